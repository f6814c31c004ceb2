"""MFCCs and formants. Both follow from the mel bands, so only frames that need them pay."""

import numpy as np
import scipy.fft

from tonelark.frames.spectrum import FREQUENCIES, MEL_BANK, MEL_CENTRES
from tonelark.state import Doubles, Floats

_CEILING = 5500
_ORDER = 12
_WIDEST_FORMANT, _WIDEST_LOW_FORMANT, _LOW = 600, 900, 1100
"""Hz. The close F1 and F2 of a back vowel blur each other, so low poles may be wider."""
_LAGS = np.arange(_ORDER + 1)
# Bands to the autocorrelation of the pre-emphasised spectrum below the ceiling.
_IN_RANGE = (FREQUENCIES <= _CEILING) * MEL_BANK / MEL_BANK.sum(axis=1, keepdims=True)
_EMPHASIS = np.sin(np.pi / 2 * np.minimum(MEL_CENTRES / _CEILING, 1)) ** 2
_TO_LAGS = np.cos(np.pi / _CEILING * np.outer(_LAGS, FREQUENCIES)) @ _IN_RANGE.T * _EMPHASIS
_TOEPLITZ = np.abs(_LAGS[:-1, None] - _LAGS[:-1])


def mfccs(mel: Floats, count: int) -> Floats:
    """Cepstral coefficients 1 to `count`. Coefficient 0 is only the gain."""
    cepstra: Floats = scipy.fft.dct(mel, norm="ortho")[:, 1 : count + 1]
    return cepstra


def formants(mel: Floats) -> Doubles:
    """F1 and F2 in Hz for each frame, by linear prediction; NaN where there is no such peak."""
    lags = np.vecdot(10 ** (mel.astype(np.float64)[:, None] / 10), _TO_LAGS)
    lags[:, 0] *= 1 + 1e-7
    companion = np.zeros((len(mel), _ORDER, _ORDER))
    companion[:, 0] = np.linalg.solve(lags[:, _TOEPLITZ], lags[:, 1:, None])[..., 0]
    companion[:, 1:, :-1] = np.eye(_ORDER - 1)
    poles = np.linalg.eigvals(companion)
    centres = np.angle(poles) * _CEILING / np.pi
    widest = np.where(centres < _LOW, _WIDEST_LOW_FORMANT, _WIDEST_FORMANT)
    sharp = np.abs(poles) > np.exp(-np.pi * widest / (2 * _CEILING))
    return np.sort(np.where(sharp & (centres > 150) & (centres < 4000), centres, np.nan))[:, :2]
