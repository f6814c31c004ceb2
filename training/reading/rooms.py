"""Lessons for the nuclei network: stretches of tape in random rooms, mixed as mel powers."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from tonelark.frames.spectrum import MEL_CENTRES
from tonelark.frames.table import MEL_BANDS
from training.fitting import wavy
from training.reading.tapes import LEVEL_DB, Tape

_ECHO_FRAMES = 50
_SILENCE = 0.01


class Rooms:
    def __init__(
        self, tapes: Sequence[Tape], shares: Sequence[float], backgrounds: NDArray[np.uint8]
    ) -> None:
        firsts = np.cumsum([0] + [len(tape.frames) for tape in tapes[:-1]])
        orders = [tape.order + first for tape, first in zip(tapes, firsts, strict=True)]
        self._frames = torch.as_tensor(np.concatenate([tape.frames for tape in tapes]))
        self._order = torch.as_tensor(np.concatenate(orders))
        self._lengths = torch.tensor([len(order) for order in orders])
        self._shares = torch.tensor(shares)
        self._backgrounds = torch.as_tensor(backgrounds)
        self._hertz = torch.tensor(MEL_CENTRES, dtype=torch.float32)

    def lesson(self, count: int, length: int) -> tuple[Tensor, Tensor]:
        """Mel frames in dB, and their labels."""
        time = torch.arange(length)[:, None]
        voice, labels = self._voices(count, length)
        present = _chance(count, 0.97) & (time >= _chance(count, 0.2) * _between(count, 0, 400))
        voice = voice * present * _power(wavy(count, length, 3, 8))[..., None]
        labels = torch.cat((labels[..., :-1] * present, labels[..., -1:]), 2)
        jitter = torch.randn_like(voice)
        grain = _power(1.8 * jitter)
        voice = voice + _echoes(voice) * _sometimes(count, 0.35, -20, 2) * grain

        # Until the reader has been heard, a classmate is the nearest voice.
        heard = labels[..., 1:2].cumsum(1) > 30
        noise = voice.roll(1, 0) * heard * _sometimes(count, 0.25, -26, -12)
        noise += self._noise(count, length) * _sometimes(count, 0.55, -28, -6)
        noise += _hiss(count, 5) * _sometimes(count, 0.6, -60, -22) * grain
        burst = (time - _between(count, 0, length)).abs() < _between(count, 1, 7) ** 2
        noise += _hiss(count, 6) * _sometimes(count, 0.15, -5, 25) * burst * grain

        interference = (voice * noise).sqrt() * jitter.flip(0).clamp(-2.5, 2.5) * 0.7
        mixed = (voice + noise + interference) * self._microphones(count)
        mixed *= time >= _chance(count, 0.4) * _between(count, 30, 40)
        return 10 * (mixed + _SILENCE).log10(), labels

    def _voices(self, count: int, length: int) -> tuple[Tensor, Tensor]:
        """At another tempo, with another vocal tract and another contrast."""
        tape = torch.multinomial(self._shares, count, replacement=True)
        first = self._lengths.cumsum(0)[tape] - self._lengths[tape]
        first += (torch.rand(count) * (self._lengths[tape] - 2 * length)).long()
        tempo = (_between(count, -0.25, 0.38)[:, 0] + wavy(count, length, 0.07, 12)).exp()
        frames = self._frames[self._order[first[:, None] + tempo.cumsum(1).long()]].float()
        bands = torch.arange(MEL_BANDS)
        source = bands + _between(count, -2.5, 2.5)[:, 0] * (bands / 12).clamp(max=1)
        source = (source + wavy(count, MEL_BANDS, 0.4)).clamp(0, MEL_BANDS - 1)
        warp = (1 - (source[:, None] - bands[:, None]).abs()).relu()
        mel = frames[..., :MEL_BANDS] / 2
        contrast = (mel - LEVEL_DB + 15) * _between(count, -0.15, 0.2)
        return (_power(mel + contrast) * (mel > 0)) @ warp, frames[..., MEL_BANDS:] / 255

    def _noise(self, count: int, length: int) -> Tensor:
        first = torch.randint(len(self._backgrounds) - length, (count, 1))
        colour = wavy(count, MEL_BANDS, 2.5)[:, None]
        return _power(self._backgrounds[first + torch.arange(length)] / 2 + colour)

    def _microphones(self, count: int) -> Tensor:
        """An uneven response at any gain, sometimes with no bass or a telephone's bandwidth."""
        tilt = torch.linspace(-1, 1, MEL_BANDS) * 4 * torch.randn(count, 1, 1)
        gains = _power(wavy(count, MEL_BANDS, 3, 9)[:, None] + tilt + _between(count, -40, 0))
        gains /= 1 + _chance(count, 0.25) * (_between(count, 100, 450) / self._hertz) ** 8
        return gains / (1 + _chance(count, 0.2) * (self._hertz / _between(count, 3000, 5500)) ** 50)


def _between(count: int, low: float, high: float) -> Tensor:
    return low + (high - low) * torch.rand(count, 1, 1)


def _chance(count: int, share: float) -> Tensor:
    return torch.rand(count, 1, 1) < share


def _power(decibels: Tensor) -> Tensor:
    return (decibels * (np.log(10) / 10)).exp()


def _sometimes(count: int, share: float, lowest_db: float, highest_db: float) -> Tensor:
    """A random gain for this share of the lessons, and zero for the others."""
    return _chance(count, share) * _power(_between(count, lowest_db, highest_db))


def _hiss(count: int, spread_db: float) -> Tensor:
    """A random spectrum, about as loud as the voice."""
    return _power(LEVEL_DB + wavy(count, MEL_BANDS, spread_db)[:, None]) / MEL_BANDS


def _echoes(voice: Tensor) -> Tensor:
    count = len(voice)
    decay = _power(-60 * torch.arange(_ECHO_FRAMES, 0, -1) / _between(count, 15, 110))
    decay /= decay.sum(2, keepdim=True)
    past = functional.pad(voice, (0, 0, _ECHO_FRAMES, -1))
    return functional.conv2d(past[None], decay[..., None], groups=count)[0].relu()
