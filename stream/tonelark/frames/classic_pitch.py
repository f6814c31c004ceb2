"""The published method's two raw pitch tracks: autocorrelation and cepstrum."""

import numpy as np
import scipy.fft

from tonelark.audio.resample import RATE
from tonelark.state import Floats

_SHORTEST, _LONGEST = RATE // 600, RATE // 65


def classic_pitch(spectra: Floats) -> Floats:
    """For each magnitude spectrum: F0 by autocorrelation, F0 by cepstrum, and periodicity."""
    correlation = scipy.fft.irfft(spectra**2)
    cepstrum = scipy.fft.irfft(np.log(spectra + 0.01))
    periods = [
        track[:, _SHORTEST:_LONGEST].argmax(axis=1) + _SHORTEST for track in (correlation, cepstrum)
    ]
    periodicity = correlation[np.arange(len(spectra)), periods[0]] / (correlation[:, 0] + 1e-6)
    return np.stack((RATE / periods[0], RATE / periods[1], periodicity), axis=1).astype(np.float32)
