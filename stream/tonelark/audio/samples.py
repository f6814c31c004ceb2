"""Checks the arrays that callers push, and brings them to one form."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tonelark.errors import TonelarkError
from tonelark.state import Floats

# Far above full scale, and far below where a power spectrum overflows.
_LARGEST = 1e6


def as_samples(chunk: NDArray[Any], channels: int) -> Floats:
    """A copy of `chunk` as float32 of shape (time, channels), with full scale at 1."""
    chunk = np.asarray(chunk)
    if chunk.ndim == 1 and (channels == 1 or not chunk.size):
        chunk = chunk.reshape(-1, channels)
    if chunk.ndim != 2 or chunk.shape[1] != channels:
        raise TonelarkError(
            "bad_audio",
            f"Audio of shape {chunk.shape} does not fit channels={channels}. "
            "Give one row a sample and one column a channel.",
        )
    if chunk.dtype.kind == "i" and chunk.itemsize <= 4:
        scaled = chunk.astype(np.float32)
        scaled *= 2.0 ** (1 - 8 * chunk.itemsize)
        return scaled
    if chunk.dtype.kind != "f":
        raise TonelarkError(
            "bad_audio", f"Audio of type {chunk.dtype} is ambiguous. Give floats, int16 or int32."
        )
    if not -_LARGEST <= float(chunk.min(initial=0)) <= float(chunk.max(initial=0)) <= _LARGEST:
        raise TonelarkError(
            "bad_audio",
            "The audio holds NaN, infinite or huge samples. "
            "Send finite samples between -1 and 1, and check the encoding.",
        )
    return chunk.astype(np.float32)
