"""MFCCs and formants. Both follow from the mel bands, so only frames that need them pay."""

from cmath import phase
from math import exp, nan, pi

import numpy as np
import scipy

from tonelark.frames.spectrum import FREQUENCIES, MEL_BANK, MEL_CENTRES
from tonelark.state import Doubles, Floats

_CEILING = 5500
_ORDER, _HIGH_ORDER = 12, 10
HIGH_PITCH = 270
"""Hz. Such a voice has a formant fewer below the ceiling, and a spare pole would fit a harmonic."""
_LOW = 1100
_LEAST_RADIUS, _LEAST_LOW_RADIUS = (exp(-pi * width / (2 * _CEILING)) for width in (600, 900))
"""From bandwidths in Hz. A back vowel's F1 and F2 blur each other, so low poles may be wider."""
_LAGS = np.arange(_ORDER + 1)
# Bands to the autocorrelation of the pre-emphasised spectrum below the ceiling.
_IN_RANGE = (FREQUENCIES <= _CEILING) * MEL_BANK / MEL_BANK.sum(axis=1, keepdims=True)
_EMPHASIS = np.sin(np.pi / 2 * np.minimum(MEL_CENTRES / _CEILING, 1)) ** 2
_TO_LAGS = np.cos(np.pi / _CEILING * np.outer(_LAGS, FREQUENCIES)) @ _IN_RANGE.T * _EMPHASIS
_TOEPLITZ = np.abs(_LAGS[:-1, None] - _LAGS[:-1])
_SHIFT = np.eye(_ORDER)


def mfccs(mel: Floats, count: int) -> Floats:
    """Cepstral coefficients 1 to `count`. Coefficient 0 is only the gain."""
    cepstra: Floats = scipy.fft.dct(mel, norm="ortho")[:, 1 : count + 1]
    return cepstra


def formants(mel: Floats, *, high: bool = False) -> Doubles:
    """F1 and F2 in Hz for each frame, by linear prediction; NaN where there is no such peak.

    `high` is for a voice above `HIGH_PITCH`.
    """
    order = _HIGH_ORDER if high else _ORDER
    lags = np.vecdot(10 ** (mel.astype(np.float64)[:, None] / 10), _TO_LAGS[: order + 1])
    lags[:, 0] *= 1 + 1e-7
    companion = np.zeros((len(mel), order, order))
    companion[:, :1] = np.linalg.solve(lags[:, _TOEPLITZ[:order, :order]], lags[:, 1:, None]).mT
    companion[:, 1:] = _SHIFT[: order - 1, :order]
    return np.array([_lowest_two(poles) for poles in np.linalg.eigvals(companion).tolist()])


def _lowest_two(poles: list[complex]) -> list[float]:
    centres = [
        centre
        for pole in poles
        if 150 < (centre := phase(pole) * _CEILING / pi) < 4000
        and abs(pole) > (_LEAST_LOW_RADIUS if centre < _LOW else _LEAST_RADIUS)
    ]
    return [*sorted(centres), nan, nan][:2]
