"""Recognisers turn frames into scores for symbols. They know nothing of the text."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.lib.stride_tricks import sliding_window_view

from tonelark.errors import TonelarkError
from tonelark.frames.table import MEL_BANDS, STEP, Frames
from tonelark.languages.english.g2p import Pronouncer, Pronunciation
from tonelark.speech.script import BLANK
from tonelark.state import Doubles, Floats
from tonelark_models.phones import STRIDE, PhoneModel, is_loud, normalise
from tonelark_models.storage import SHIPPED, load_model
from tonelark_models.verdict import VerdictModel

Pronounce = Callable[[tuple[str, ...]], Pronunciation]

LANGUAGES: dict[str, tuple[Path, Callable[[Mapping[str, str]], Pronounce]]] = {
    "en": (SHIPPED / "phones-en", Pronouncer)
}
"""A language is a phone model, and a lexicon that takes the teacher's pronunciations."""

_BATCH_FRAMES = 1000
_NEAR_STEPS, _LEAST_NEAR = 12, 0.1
"""A step is silence unless a near or loud voice sounded in this many, up to the look-ahead."""
_QUIET_DB = 40


class Ear(Struct):
    """What a recogniser remembers of one stream."""

    scores: Floats
    """Log probabilities (steps, symbols) that are yet to be aligned."""
    memory: Floats
    sums: Doubles
    near: Floats
    frames: int = 0


class Recogniser(ABC):
    name: str
    symbols: Sequence[str]
    """The first is the blank."""
    step: float
    """Seconds."""
    verdicts: VerdictModel

    @abstractmethod
    def lexicon(self, overrides: Mapping[str, str]) -> Pronounce: ...

    @abstractmethod
    def new_ear(self) -> Ear: ...

    @abstractmethod
    def listen(self, ears: Sequence[Ear], frames: Sequence[Frames]) -> None:
        """Add to each ear's scores. The frames are whole steps until the end of the stream."""

    @abstractmethod
    def flush(self, ear: Ear) -> None:
        """Add the scores that were waiting for later frames."""

    @abstractmethod
    def steps_in(self, frames: int) -> int:
        """How many steps have scores once this many frames have been heard."""


class PhoneRecogniser(Recogniser):
    step = STRIDE * STEP

    def __init__(self, folder: Path, language: str) -> None:
        stored = load_model(folder)
        if stored.kind != "phones" or stored.config["language"] != language:
            raise TonelarkError(
                "bad_model", f"'{folder.name}' is not a phone model for the language '{language}'."
            )
        self._model, self._lexicon = PhoneModel(stored), LANGUAGES[language][1]
        self.name, self.symbols = stored.name, self._model.symbols
        self.verdicts = VerdictModel.from_arrays(stored.arrays)
        self._silence = np.where(np.arange(len(self.symbols)) == BLANK, 0, -20).astype(np.float32)

    def lexicon(self, overrides: Mapping[str, str]) -> Pronounce:
        return self._lexicon(overrides)

    def new_ear(self) -> Ear:
        return Ear(
            np.zeros((0, len(self.symbols)), np.float32),
            np.zeros(self._model.memory_size, np.float32),
            np.zeros(MEL_BANDS + 1),
            np.zeros(_NEAR_STEPS - 1, np.float32),
        )

    def listen(self, ears: Sequence[Ear], frames: Sequence[Frames]) -> None:
        by_length = defaultdict(list)
        for ear, own in zip(ears, frames, strict=True):
            if whole := len(own) // STRIDE * STRIDE:
                by_length[whole].append((ear, own.mel[:whole], own.near[:whole]))
        for length, streams in by_length.items():
            together = max(_BATCH_FRAMES // length, 1)
            for at in range(0, len(streams), together):
                own_ears, mel, near = zip(*streams[at : at + together], strict=True)
                self._hear(own_ears, np.array(mel), np.array(near))

    def flush(self, ear: Ear) -> None:
        if ear.frames:
            quiet = (ear.sums[:-1] / ear.sums[-1] - _QUIET_DB).astype(np.float32)
            length = (self._model.delay + 1) * STRIDE
            self._hear([ear], np.tile(quiet, (1, length, 1)), np.zeros((1, length), np.float32))

    def steps_in(self, frames: int) -> int:
        return max(frames // STRIDE - self._model.delay, 0)

    def _hear(self, ears: Sequence[Ear], mel: Floats, near: Floats) -> None:
        frames, sums = normalise(mel, np.array([ear.sums for ear in ears]))
        scores, memories = self._model(frames, np.array([ear.memory for ear in ears]))
        # A reader in an echoing room can sound distant, so loud speech is always heard.
        near = np.maximum(near, is_loud(frames))
        nears = np.hstack(([ear.near for ear in ears], near.reshape(len(ears), -1, STRIDE).max(2)))
        # A classmate who talks while the reader is silent has not read a word.
        nearest = sliding_window_view(nears, _NEAR_STEPS, axis=1).max(axis=2)
        scores[nearest < _LEAST_NEAR] = self._silence
        for row, ear in enumerate(ears):
            before_the_start = max(self._model.delay - ear.frames // STRIDE, 0)
            ear.scores = np.concatenate((ear.scores, scores[row, before_the_start:]))
            ear.sums, ear.memory = sums[row].copy(), memories[row].copy()
            ear.near = nears[row, 1 - _NEAR_STEPS :].copy()
            ear.frames += mel.shape[1]


@lru_cache(maxsize=4)
def load_recogniser(language: str, name: str | None = None) -> Recogniser:
    """The language's own, a phone model's folder, or a large model by hub name or folder."""
    folder = Path(name) if name else LANGUAGES[language][0]
    if not name or (folder / "model.json").is_file():
        return PhoneRecogniser(folder, language)
    from tonelark.speech.large import load_large

    return load_large(name)
