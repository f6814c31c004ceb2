"""What a phonetician reads off a token: its voiced part, pitch contour and formants."""

from itertools import filterfalse
from math import isnan, nan

import numpy as np

from tonelark.frames import Frames
from tonelark.frames.envelope import HIGH_PITCH, formants
from tonelark.state import Doubles

CONTOUR_POINTS = 10
_EVEN_POINTS = np.linspace(0, 1, CONTOUR_POINTS)
_FORMANT_PARTS = 3
"""A few mean spectra are as steady as all of the frames, and each costs a polynomial's roots."""


def voiced_part(token: Frames) -> Frames:
    """From the first to the last voiced frame; empty for a sound with no voice."""
    voiced = (token.voicing > 0.5).nonzero()[0] + token.first
    if len(voiced) < 3:
        return token.between(token.first, token.first)
    return token.between(int(voiced[0]), int(voiced[-1]) + 1)


def contour(voiced: Frames) -> Doubles:
    """F0 in Hz at even points, interpolated across creak."""
    if not len(voiced):
        return np.full(CONTOUR_POINTS, np.nan)
    (known,) = (voiced.voicing > 0.5).nonzero()
    hertz: Doubles = np.interp(_EVEN_POINTS * (len(voiced) - 1), known, voiced.pitch[known])
    return hertz


def middle_formants(voiced: Frames) -> Doubles:
    """The medians of F1 and F2 in Hz over the middle half."""
    edge = len(voiced) // 4
    middle = voiced.between(voiced.first + edge, voiced.stop - edge)
    if not (count := len(middle)):
        return np.full(2, np.nan)
    starts = range(0, count, -(-count // _FORMANT_PARTS))
    sizes = [[min(starts.step, count - start)] for start in starts]
    spectra = np.divide(np.add.reduceat(middle.mel, starts), sizes, dtype=np.float32)
    found = formants(spectra, high=_median(middle.pitch.tolist()) > HIGH_PITCH)
    return np.array([_median(track) for track in found.T.tolist()])


def _median(values: list[float]) -> float:
    """Of those that are not NaN. NumPy's own takes longer than finding the formants does."""
    known = sorted(filterfalse(isnan, values)) or [nan]
    return (known[(len(known) - 1) // 2] + known[len(known) // 2]) / 2
