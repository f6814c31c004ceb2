"""The published method's two raw pitch tracks: autocorrelation and cepstrum."""

import numpy as np
import scipy

from tonelark.frames.spectrum import FREQUENCIES, TAPER
from tonelark.state import Floats

_CEILING = 4000
"""Harmonics above this add little, and leaving them out halves the transforms."""
_BINS = int(np.searchsorted(FREQUENCIES, _CEILING)) + 1
_LAG_RATE = 2 * _CEILING
_SHORTEST, _LONGEST = _LAG_RATE // 600, _LAG_RATE // 65
_LAGS = slice(_SHORTEST - 1, _LONGEST + 2)

_VOICE_BAND = np.interp(FREQUENCIES[:_BINS], [50, 90, 900, 3000], [0, 1, 1, 0]).astype("f4")
_OWN_CORRELATION = np.correlate(TAPER, TAPER, "full")[len(TAPER) - 1 :: 2]
# Undoing only part of the window's decay keeps a period ahead of its multiples.
_UNTAPER = (_OWN_CORRELATION[0] / _OWN_CORRELATION[_LAGS]) ** np.float32(0.5)
# A short period falls between two lags, where its double may not: shorter ones get a start.
_FAVOUR = (np.arange(_LAGS.start, _LAGS.stop, dtype=np.float32)[1:-1] / _SHORTEST) ** -0.12
_RANGE = np.float32(0.01)
"""Valleys further than this under the strongest harmonic hold only noise."""


def classic_pitch(spectra: Floats) -> Floats:
    """For each magnitude spectrum: F0 by autocorrelation, F0 by cepstrum, and periodicity."""
    low = spectra[:, :_BINS]
    # Magnitudes in place of powers, so that one strong formant does not pass for the pitch.
    correlation = scipy.fft.dct(low * _VOICE_BAND, type=1)
    floor = _RANGE * low.max(axis=1, keepdims=True) + np.float32(1e-3)
    cepstrum = scipy.fft.dct(np.log(low / floor + 1) * _VOICE_BAND, type=1)
    by_correlation, height = _highest_peak(correlation[:, _LAGS] * _UNTAPER)
    by_cepstrum, _ = _highest_peak(cepstrum[:, _LAGS])
    periodicity = height / (correlation[:, 0] + np.float32(1e-3))
    return np.stack((by_correlation, by_cepstrum, periodicity), axis=1)


def _highest_peak(curves: Floats) -> tuple[Floats, Floats]:
    """Its frequency in Hz, by a parabola through three lags, and its height."""
    inner = curves[:, 1:-1]
    peaks = (inner > curves[:, :-2]) & (inner >= curves[:, 2:])
    place = (inner * peaks * _FAVOUR).argmax(axis=1)
    before, at, after = np.take_along_axis(curves, place[:, None] + np.arange(3), axis=1).T
    bend = np.maximum(2 * at - before - after, np.float32(1e-6))
    lag = _SHORTEST + place.astype(np.float32) + np.clip((after - before) / (2 * bend), -0.5, 0.5)
    return _LAG_RATE / lag, at
