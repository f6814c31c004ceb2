"""Streaming resampling to the front end's rate.

soxr's streams cannot be saved, and release their output in bursts. A polyphase filter's whole
state is its last few input samples, so a resumed stream continues bit for bit.
"""

from functools import lru_cache
from math import ceil, gcd
from typing import NamedTuple

import numpy as np
import scipy.sparse
from msgspec import Struct, field

from tonelark.state import Floats, no_floats

RATE = 16_000
_ZERO_CROSSINGS = 10
_KAISER_BETA = 6
_SHORTEST_PERIOD = 80
"""Periods overlap by the filter's length, so short ones would copy each sample many times."""


class _Filter(NamedTuple):
    """One period of the two clocks: `inputs` samples become `outputs` samples."""

    inputs: int
    outputs: int
    reach: int
    matrix: scipy.sparse.csr_array


@lru_cache(maxsize=8)
def _filter(rate: int) -> _Filter:
    common = gcd(rate, RATE)
    repeats = ceil(_SHORTEST_PERIOD * common / RATE)
    inputs, outputs = rate // common * repeats, RATE // common * repeats
    cutoff = 0.96 * min(1, RATE / rate)
    reach = ceil(_ZERO_CROSSINGS / cutoff)
    whole, fraction = np.divmod(np.arange(outputs)[:, None] * inputs, outputs)
    offsets = np.arange(1 - reach, reach + 1) - fraction / outputs
    taps = np.sinc(cutoff * offsets) * np.i0(_KAISER_BETA * np.sqrt(1 - (offsets / reach) ** 2))
    taps = (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)
    columns, rows = whole + np.arange(2 * reach), np.arange(outputs + 1) * 2 * reach
    matrix = scipy.sparse.csr_array((taps.ravel(), columns.ravel(), rows))
    return _Filter(inputs, outputs, reach, matrix)


class Resampler(Struct):
    """Output sample n lies at exactly n / 16,000 s: there is no delay to correct and no drift."""

    rate: int
    given: int = 0
    """How many outputs of the current period have been returned."""
    tail: Floats = field(default_factory=no_floats)
    """The input from the first sample that the current period needs."""

    def push(self, samples: Floats) -> Floats:
        if self.rate == RATE or not len(samples):
            return samples
        inputs, outputs, reach, matrix = _filter(self.rate)
        if not len(self.tail):
            self.tail = np.full(reach - 1, samples[0])
        known = len(self.tail) + len(samples)
        ready = max(-((2 * reach - 1 - known) * outputs // inputs), 0)
        pending = np.concatenate((self.tail, samples, np.zeros(inputs, np.float32)))
        shape, size = (matrix.shape[1], -(-ready // outputs)), pending.itemsize
        periods = np.ndarray(shape, np.float32, pending, strides=(size, inputs * size))
        output: Floats = (matrix @ periods).T.ravel()[self.given : ready]
        done, self.given = divmod(ready, outputs)
        self.tail = pending[done * inputs : known].copy()
        return output

    def flush(self) -> Floats:
        if not len(self.tail):
            return no_floats()
        return self.push(np.full(_filter(self.rate).reach, self.tail[-1]))
