"""Recognisers turn frames into scores for symbols. They know nothing of the text."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.lib.stride_tricks import sliding_window_view

from tonelark.errors import TonelarkError
from tonelark.frames.table import MEL_BANDS, STEP, Frames
from tonelark.languages.base import Language, Pronounce
from tonelark.speech.phone_text import BLANK
from tonelark.state import Doubles, Floats
from tonelark_models.phones import STRIDE, PhoneModel, is_loud, normalise
from tonelark_models.storage import SHIPPED, load_model
from tonelark_models.verdict import VerdictModel

_BATCH_FRAMES = 1000
_NEAR_STEPS, _LEAST_NEAR = 12, 0.1
"""A step is silence unless a near or loud voice sounded in this many, up to the look-ahead."""
_QUIET_DB = 40


class Recognition(Struct):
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

    def lexicon(self, pronounce: Pronounce, overrides: Mapping[str, str]) -> Pronounce:
        """A language's pronunciations, in this recogniser's symbols."""
        return pronounce

    @abstractmethod
    def begin(self) -> Recognition: ...

    @abstractmethod
    def listen(self, recognitions: Sequence[Recognition], frames: Sequence[Frames]) -> None:
        """Add to each one's scores. The frames are whole steps until the end of the stream."""

    @abstractmethod
    def flush(self, recognition: Recognition) -> None:
        """Add the scores that were waiting for later frames."""

    @abstractmethod
    def steps_in(self, frames: int) -> int:
        """How many steps have scores once this many frames have been heard."""


class PhoneRecogniser(Recogniser):
    step = STRIDE * STEP

    def __init__(self, folder: Path, symbols: str) -> None:
        stored = load_model(folder)
        if stored.kind != "phones" or symbols != "arpabet":
            raise TonelarkError(
                "bad_model", f"'{folder.name}' is not a phone model for this language."
            )
        self._model = PhoneModel(stored)
        self.name, self.symbols = stored.name, self._model.symbols
        self.verdicts = VerdictModel.from_arrays(stored.arrays)
        self._silence = np.where(np.arange(len(self.symbols)) == BLANK, 0, -20).astype(np.float32)

    def begin(self) -> Recognition:
        return Recognition(
            np.zeros((0, len(self.symbols)), np.float32),
            np.zeros(self._model.memory_size, np.float32),
            np.zeros(MEL_BANDS + 1),
            np.zeros(_NEAR_STEPS - 1, np.float32),
        )

    def listen(self, recognitions: Sequence[Recognition], frames: Sequence[Frames]) -> None:
        by_length = defaultdict(list)
        for recognition, own in zip(recognitions, frames, strict=True):
            if whole := len(own) // STRIDE * STRIDE:
                by_length[whole].append((recognition, own.mel[:whole], own.near[:whole]))
        for length, streams in by_length.items():
            together = max(_BATCH_FRAMES // length, 1)
            for at in range(0, len(streams), together):
                own_ears, mel, near = zip(*streams[at : at + together], strict=True)
                self._hear(own_ears, np.array(mel), np.array(near))

    def flush(self, recognition: Recognition) -> None:
        if recognition.frames:
            quiet = (recognition.sums[:-1] / recognition.sums[-1] - _QUIET_DB).astype(np.float32)
            length = (self._model.delay + 1) * STRIDE
            self._hear(
                [recognition], np.tile(quiet, (1, length, 1)), np.zeros((1, length), np.float32)
            )

    def steps_in(self, frames: int) -> int:
        return max(frames // STRIDE - self._model.delay, 0)

    def _hear(self, recognitions: Sequence[Recognition], mel: Floats, near: Floats) -> None:
        frames, sums = normalise(mel, np.array([recognition.sums for recognition in recognitions]))
        scores, memories = self._model(
            frames, np.array([recognition.memory for recognition in recognitions])
        )
        # A reader in an echoing room can sound distant, so loud speech is always heard.
        near = np.maximum(near, is_loud(frames))
        nears = np.hstack(
            (
                [recognition.near for recognition in recognitions],
                near.reshape(len(recognitions), -1, STRIDE).max(2),
            )
        )
        # A classmate who talks while the reader is silent has not read a word.
        nearest = sliding_window_view(nears, _NEAR_STEPS, axis=1).max(axis=2)
        scores[nearest < _LEAST_NEAR] = self._silence
        for row, recognition in enumerate(recognitions):
            before_the_start = max(self._model.delay - recognition.frames // STRIDE, 0)
            recognition.scores = np.concatenate(
                (recognition.scores, scores[row, before_the_start:])
            )
            recognition.sums, recognition.memory = sums[row].copy(), memories[row].copy()
            recognition.near = nears[row, 1 - _NEAR_STEPS :].copy()
            recognition.frames += mel.shape[1]


@lru_cache(maxsize=4)
def load_recogniser(language: Language, name: str | None = None) -> Recogniser:
    """The language's own, a phone model's folder, or a large model by hub name or folder."""
    folder = Path(name) if name else SHIPPED / "phones-en"
    if not name or (folder / "model.json").is_file():
        return PhoneRecogniser(folder, language.symbols or "")
    from tonelark.speech.large import load_large

    return load_large(name)
