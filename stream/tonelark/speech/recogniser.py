"""Recognisers turn frames into scores for symbols. They know nothing of the text."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct, field
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tonelark.errors import TonelarkError
from tonelark.frames.table import MEL_BANDS, STEP, Frames
from tonelark.languages.base import Language, Pronounce
from tonelark.speech.phone_text import BLANK
from tonelark.speech.search import SearchFit
from tonelark.state import Doubles, Floats, Unsaved, no_floats
from tonelark_models.encoder import BLOCK, STRIDE, Encoder, is_loud, normalise
from tonelark_models.storage import SHIPPED, StoredModel, load_model
from tonelark_models.verdict import VerdictModel

_BLOCK_FRAMES = BLOCK * STRIDE
_BATCH_FRAMES = 400
_NEAR_STEPS, _LEAST_NEAR = 12, 0.1
"""A step is silence unless a near or loud voice sounded in this many, up to the look-ahead."""
_QUIET_DB = 50
_NEVER = -20


class Recognition(Struct):
    """What a recogniser remembers of one stream."""

    scores: Floats
    """Log probabilities (steps, columns) that are yet to be aligned.

    Half precision is enough, and halves a checkpoint.
    """
    past: NDArray[Any] = field(default_factory=no_floats)
    """The network's latest input."""
    memories: Unsaved = field(default_factory=Unsaved)
    """What the network made of that."""
    sums: Doubles = field(default_factory=lambda: np.zeros(MEL_BANDS + 1))
    near: Floats = field(default_factory=lambda: np.zeros(_NEAR_STEPS - 1, np.float32))
    steps: int = 0


class Recogniser(ABC):
    name: str
    symbols: Sequence[str]
    """The first columns of the scores, of which the first is the blank. Each sound has a peak."""
    qualities: Sequence[str] = ()
    """The other columns: the same symbols and then a reduced vowel, for as long as each lasts."""
    step: float
    """Seconds."""
    verdicts: VerdictModel
    search: SearchFit
    ipa: Sequence[str]
    """Of each quality or symbol. Empty where the symbols are not sounds."""
    vowels: NDArray[np.bool_]
    """Which those are."""
    reducible: str
    """The symbol that the reduced vowel is written with."""
    margins: tuple[float, float]
    """Seconds that a word reaches before its first peak and after its last."""

    def use(self, verdicts: StoredModel) -> None:
        """Take the numbers that were fitted to this recogniser's scores."""
        self.verdicts = VerdictModel.from_arrays(verdicts.arrays)
        self.search = msgspec.convert(verdicts.config["search"], SearchFit)
        self.ipa, symbols = verdicts.config["ipa"], self.qualities or self.symbols
        self.reducible, self.margins = verdicts.config["reducible"], verdicts.config["margins"]
        self.vowels = np.isin(symbols, verdicts.config["vowels"])

    def lexicon(self, pronounce: Pronounce, overrides: Mapping[str, str]) -> Pronounce:
        """A language's pronunciations, in this recogniser's symbols."""
        return pronounce

    def begin(self) -> Recognition:
        return Recognition(np.zeros((0, len(self.symbols) + len(self.qualities)), np.float16))

    @abstractmethod
    def listen(self, recognitions: Sequence[Recognition], frames: Sequence[Frames]) -> None:
        """Add to each one's scores. The frames are whole blocks until the end of the stream."""

    @abstractmethod
    def flush(self, recognition: Recognition) -> None:
        """Add the scores that were waiting for later frames."""

    @abstractmethod
    def steps_in(self, frames: int) -> int:
        """How many steps have scores once this many frames have been heard."""


class EncoderRecogniser(Recogniser):
    """The speech encoder, through the heads that a folder of verdicts was fitted to."""

    step = STRIDE * STEP

    def __init__(self, verdicts: StoredModel, encoder: Path = SHIPPED / "encoder") -> None:
        encoder_name, self._encoder = _encoder(encoder)
        self._heads = [self._encoder.columns[head] for head in verdicts.config["heads"]]
        self.symbols, self.qualities = map(
            self._encoder.heads.__getitem__, verdicts.config["heads"]
        )
        self.name = f"{encoder_name}+{verdicts.name}"
        self.use(verdicts)
        # CTC gives the blank the benefit of every doubt, which loses quick, small words.
        self._blank_cost: float = verdicts.config["blank_cost"]
        self._silence = np.full(len(self.symbols) + len(self.qualities), _NEVER, np.float32)
        self._silence[[BLANK, len(self.symbols)]] = 0

    def begin(self) -> Recognition:
        recognition = super().begin()
        recognition.past = np.zeros((1, STRIDE + 1, MEL_BANDS), np.uint8)
        return recognition

    def listen(self, recognitions: Sequence[Recognition], frames: Sequence[Frames]) -> None:
        for first in range(0, max(map(len, frames)), _BATCH_FRAMES):
            by_length, part = defaultdict(list), slice(first, first + _BATCH_FRAMES)
            for recognition, own in zip(recognitions, frames, strict=True):
                if len(mel := own.mel[part]):
                    mel, near = _in_whole_blocks(mel, own.near[part])
                    by_length[len(mel)].append((recognition, mel, near))
            for length, streams in by_length.items():
                together = _BATCH_FRAMES // length
                for at in range(0, len(streams), together):
                    batch, mels, nears = zip(*streams[at : at + together], strict=True)
                    self._hear(batch, np.array(mels), np.array(nears))

    def flush(self, recognition: Recognition) -> None:
        if recognition.steps:
            quiet = (recognition.sums[:-1] / recognition.sums[-1] - _QUIET_DB).astype(np.float32)
            mel = np.tile(quiet, (1, _BLOCK_FRAMES, 1))
            for _ in range(0, self._encoder.delay, BLOCK):
                self._hear([recognition], mel, np.zeros((1, _BLOCK_FRAMES), np.float32))

    def steps_in(self, frames: int) -> int:
        return max(frames // _BLOCK_FRAMES * BLOCK - self._encoder.delay, 0)

    def _hear(self, batch: Sequence[Recognition], mel: Floats, near: Floats) -> None:
        encoder = self._encoder
        steps, sums = normalise(mel, np.array([each.sums for each in batch]))
        memories = [each.memories.arrays or encoder.recall(each.past, each.steps) for each in batch]
        logits, kept = encoder(
            np.concatenate(([each.past[-1:] for each in batch], steps), axis=1),
            [each.steps for each in batch],
            memories[0]
            if len(batch) == 1
            else list(map(np.concatenate, zip(*memories, strict=True))),
        )
        logits[..., self._heads[0].start + BLANK] -= self._blank_cost
        scores = np.concatenate([_log_softmax(logits[..., head]) for head in self._heads], axis=-1)
        # A reader in an echoing room can sound distant, so loud speech is always heard.
        near = np.maximum(near.reshape(len(batch), -1, STRIDE).max(axis=2), is_loud(steps))
        nears = np.hstack(([each.near for each in batch], near))
        # A classmate who talks while the reader is silent has not read a word.
        nearest = sliding_window_view(nears, _NEAR_STEPS, axis=1).max(axis=2)
        scores[nearest < _LEAST_NEAR] = self._silence
        for row, each in enumerate(batch):
            before_the_start = max(encoder.delay - each.steps, 0)
            each.scores = np.concatenate(
                (each.scores, scores[row, before_the_start:]), dtype=np.float16
            )
            each.past = np.concatenate((each.past, steps[row]))[-1 - encoder.reach :]
            # Copies, or an idle stream would keep its whole batch alive.
            each.memories.arrays = (
                kept if len(batch) == 1 else [own[row, None].copy() for own in kept]
            )
            each.sums, each.near = sums[row].copy(), nears[row, 1 - _NEAR_STEPS :].copy()
            each.steps += steps.shape[1]


def _in_whole_blocks(mel: Floats, near: Floats) -> tuple[Floats, Floats]:
    if not (lacking := -len(mel) % _BLOCK_FRAMES):
        return mel, near
    return np.vstack((mel, np.tile(mel[-1] - _QUIET_DB, (lacking, 1)))), np.pad(near, (0, lacking))


def _log_softmax(logits: Floats) -> Floats:
    """SciPy's costs more than the sums on so few steps."""
    shifted: Floats = logits - logits.max(axis=-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return shifted


@cache
def _encoder(folder: Path) -> tuple[str, Encoder]:
    stored = load_model(folder)
    return stored.name, Encoder(stored)


@lru_cache(maxsize=8)
def load_recogniser(language: Language, name: str | None = None) -> Recogniser:
    """The shipped one for a language's symbols, or a large model by hub name or folder."""
    if not name:
        return EncoderRecogniser(load_model(SHIPPED / f"verdicts-{language.symbols}"))
    if Path(name, "model.json").is_file():
        raise TonelarkError(
            "bad_model",
            f"'{Path(name).name}' is not a recogniser. Name a pretrained CTC model, or leave "
            "`recogniser` out.",
        )
    from tonelark.speech.large import load_large

    return load_large(name)
