"""Streaming resampling to the front end's rate.

soxr's streams cannot be saved, and release their output in bursts. A polyphase filter's whole
state is its last few input samples, so a resumed stream continues bit for bit.
"""

from functools import lru_cache
from math import ceil, gcd

import numpy as np
from msgspec import Struct, field
from numpy.lib.stride_tricks import as_strided

from tonelark.state import Floats, no_floats

RATE = 16_000
_ZERO_CROSSINGS = 12
_KAISER_BETA = 6.5


@lru_cache(maxsize=16)
def _taps(rate: int) -> Floats:
    """A windowed sinc for each output sample of one period of the two clocks."""
    cutoff = 0.96 * min(1, RATE / rate)
    reach = ceil(_ZERO_CROSSINGS / cutoff)
    phases = np.arange(RATE // gcd(rate, RATE)) * rate % RATE / RATE
    offsets = np.arange(1 - reach, reach + 1) - phases[:, None]
    taps = np.sinc(cutoff * offsets) * np.i0(_KAISER_BETA * np.sqrt(1 - (offsets / reach) ** 2))
    normalised: Floats = (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)
    return normalised


class Resampler(Struct):
    """Output sample n lies at exactly n / 16,000 s: there is no delay to correct and no drift."""

    rate: int
    produced: int = 0
    tail: Floats = field(default_factory=no_floats)
    """The input from the first sample that the next output needs."""

    def push(self, samples: Floats) -> Floats:
        if self.rate == RATE or not len(samples):
            return samples
        taps = _taps(self.rate)
        period, width = taps.shape
        if not len(self.tail):
            self.tail = np.full(width // 2 - 1, samples[0])
        pending = np.concatenate((self.tail, samples))
        origin = self.produced * self.rate // RATE
        starts = len(pending) - width + 1
        stop = max(self.produced, -(-(origin + starts) * RATE // self.rate))
        windows = as_strided(pending, (max(starts, 0), width), pending.strides * 2)
        output: Floats
        if period == 1:
            output = np.vecdot(windows[:: self.rate // RATE], taps[0])
        else:
            wanted = np.arange(self.produced, stop)
            output = np.vecdot(windows[wanted * self.rate // RATE - origin], taps[wanted % period])
        self.produced = stop
        self.tail = pending[stop * self.rate // RATE - origin :].copy()
        return output

    def flush(self) -> Floats:
        if not len(self.tail):
            return no_floats()
        return self.push(np.full(_taps(self.rate).shape[1] // 2, self.tail[-1]))
