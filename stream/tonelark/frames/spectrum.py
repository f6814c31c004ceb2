"""Each frame's spectrum, and the measurements that are weighted sums of it."""

import numpy as np
import scipy.sparse

from tonelark.audio.resample import RATE
from tonelark.frames.table import MEL_BANDS
from tonelark.state import Doubles, Floats

HOP = 160
WINDOW = 640
"""40 ms resolves the harmonics of a low male voice."""
FFT_SIZE = 800
FREQUENCIES = np.arange(FFT_SIZE // 2 + 1) * (RATE / FFT_SIZE)

_HEARING_THRESHOLD = 2e-5
_SILENCE = np.float32(0.01)
_HANN = np.sin(np.pi * (np.arange(WINDOW) + 0.5) / WINDOW) ** 2
# Scaled so that the bins' powers add up to the mean square on Praat's scale.
TAPER = (_HANN * np.sqrt(2 / FFT_SIZE / np.sum(_HANN**2)) / _HEARING_THRESHOLD).astype(np.float32)
_AVERAGE = TAPER / TAPER.sum()
# NumPy stays in single precision, which is seven times faster, only if it normalises the transform.
_PADDED_TAPER = np.pad(TAPER, (0, FFT_SIZE - WINDOW)) * np.float32(np.sqrt(FFT_SIZE))

_MEL_EDGES: Doubles = np.geomspace(700 + 80, 700 + 7600, MEL_BANDS + 2) - 700
MEL_CENTRES = _MEL_EDGES[1:-1]
MEL_BANK = np.stack(
    [np.interp(FREQUENCIES, _MEL_EDGES[band : band + 3], [0, 1, 0]) for band in range(MEL_BANDS)]
).astype(np.float32)
_ABOVE_HUM = np.interp(FREQUENCIES, [80, 120], [0, 1]).astype(np.float32)
# Sparse products add in a fixed order, so a frame's value does not depend on its batch.
_BANDS = scipy.sparse.csr_array(np.vstack((_ABOVE_HUM, MEL_BANK)))
_MOMENTS = np.stack((_ABOVE_HUM, _ABOVE_HUM * FREQUENCIES)).astype(np.float32)


def magnitudes(audio: Floats) -> Floats:
    """Spectra (streams, frames, bins) of every whole window of `audio` (streams, samples)."""
    count = (audio.shape[1] - WINDOW) // HOP + 1
    longer = np.zeros((len(audio), audio.shape[1] + FFT_SIZE - WINDOW), np.float32)
    longer[:, : audio.shape[1]] = audio
    row, sample = longer.strides
    shape, strides = (len(audio), count, FFT_SIZE), (row, HOP * sample, sample)
    windows = np.ndarray(shape, np.float32, longer, strides=strides)
    # An offset would leak into the lowest bands.
    tapered = windows - np.vecdot(windows[..., :WINDOW], _AVERAGE)[..., None]
    tapered *= _PADDED_TAPER
    spectra: Floats = np.abs(np.fft.rfft(tapered.reshape(-1, FFT_SIZE), norm="ortho"))
    return spectra.reshape(len(audio), count, len(FREQUENCIES))


def levels(spectra: Floats) -> tuple[Floats, Floats]:
    """Intensity (frames,) and mel bands (frames, bands) in dB, of spectra (frames, bins)."""
    decibels = np.log(_BANDS @ np.square(spectra.T, order="C") + _SILENCE)
    decibels *= np.float32(10 / np.log(10))
    return decibels[0], decibels[1:].T


def centroids(spectra: Floats) -> Floats:
    moments = np.vecdot(spectra[:, None], _MOMENTS)
    centres: Floats = moments[:, 1] / (moments[:, 0] + _SILENCE)
    return centres
