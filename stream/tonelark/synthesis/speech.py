"""What the synthesiser gives: samples, and the truth about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from tonelark.audio.resample import RATE
from tonelark.frames.table import STEP
from tonelark_models.arrays import Doubles, Floats

_ROOM_NOISE = 2e-4


class Segment(NamedTuple):
    label: str
    start: float
    end: float


@dataclass
class Speech:
    samples: Floats
    f0: Doubles
    """Hz every 10 ms; NaN where there is no voice."""
    formants: Doubles
    """F1 to F3 in Hz, likewise."""
    rate: int = RATE
    tokens: list[Segment] = field(default_factory=list)
    sentences: list[Segment] = field(default_factory=list)
    words: list[Segment] = field(default_factory=list)
    vowels: list[Segment] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @property
    def pcm(self) -> bytes:
        """The samples as `s16le`."""
        return self._integers().tobytes()

    def write(self, path: Path) -> Path:
        """Save the same samples as `pcm`, in the format that the suffix names."""
        soundfile.write(path, self._integers(), self.rate)
        return path

    def _integers(self) -> NDArray[np.int16]:
        return np.round(self.samples * 2**15).astype("<i2")


def in_a_room(parts: Sequence[Speech], gap: float, rate: int, rng: np.random.Generator) -> Speech:
    """One after another over faint noise, with `gap` seconds before, between and after."""
    frames = round(gap / STEP)
    silence = Speech(
        np.zeros(round(frames * STEP * RATE), np.float32),
        np.full(frames, np.nan),
        np.full((frames, 3), np.nan),
    )
    spaced = [silence, *(each for part in parts for each in (part, silence))]
    starts = np.cumsum([0, *(part.seconds for part in spaced)]).tolist()

    def shifted(tier: str) -> list[Segment]:
        return [
            Segment(label, round(offset + start, 3), round(offset + end, 3))
            for part, offset in zip(spaced, starts, strict=False)
            for label, start, end in getattr(part, tier)
        ]

    samples = np.concatenate([part.samples for part in spaced])
    samples += _ROOM_NOISE * rng.standard_normal(len(samples), np.float32)
    return Speech(
        samples if rate == RATE else soxr.resample(samples, RATE, rate),
        np.concatenate([part.f0 for part in spaced]),
        np.concatenate([part.formants for part in spaced]),
        rate,
        *map(shifted, ("tokens", "sentences", "words", "vowels")),
    )
