"""What a phonetician reads off a token: its voiced part, pitch contour and formants."""

import numpy as np

from tonelark.frames import Frames
from tonelark.frames.envelope import formants
from tonelark.state import Doubles

CONTOUR_POINTS = 10
_FORMANT_FRAMES = 7
"""A median of more frames is no steadier, and each costs a polynomial's roots."""


def voiced_part(token: Frames) -> Frames:
    """From the first to the last voiced frame; empty for a sound with no voice."""
    voiced = np.flatnonzero(token.voicing > 0.5) + token.first
    if len(voiced) < 3:
        return token.between(token.first, token.first)
    return token.between(int(voiced[0]), int(voiced[-1]) + 1)


def contour(voiced: Frames) -> Doubles:
    """F0 in Hz at even points, interpolated across creak."""
    if not len(voiced):
        return np.full(CONTOUR_POINTS, np.nan)
    known = np.flatnonzero(voiced.voicing > 0.5)
    points = np.arange(CONTOUR_POINTS) * ((len(voiced) - 1) / (CONTOUR_POINTS - 1))
    hertz: Doubles = np.interp(points, known, voiced.pitch[known])
    return hertz


def middle_formants(voiced: Frames) -> Doubles:
    """The medians of F1 and F2 in Hz over the middle half."""
    middle = voiced.mel[len(voiced) // 4 : len(voiced) - len(voiced) // 4]
    if not len(middle):
        return np.full(2, np.nan)
    ordered = np.sort(formants(middle[:: -(-len(middle) // _FORMANT_FRAMES)]), axis=0)
    found = np.isfinite(ordered).sum(axis=0)
    medians: Doubles = (ordered[(found - 1) // 2, [0, 1]] + ordered[found // 2, [0, 1]]) / 2
    return medians
