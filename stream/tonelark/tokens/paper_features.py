"""A token's features G1-15, T1-14 and V1-19.

From Garg, Hamarneh, Jongman, Sereno and Wang, "Joint gender-, tone-, vowel- classification via
novel hierarchical classification for annotation of monosyllabic Mandarin word tokens".
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tonelark.frames import STEP, Frames
from tonelark.frames.envelope import mfccs
from tonelark.tokens.measures import middle_formants
from tonelark_models.arrays import Doubles, Floats

_VOICED_ENERGY_DB = 26
"""The paper's threshold: a short-time magnitude of 0.05 of the token's highest."""
_PERIODIC = 0.15
_AGREEMENT = 2.0
"""Semitones. Tracks that are further apart disagree."""
_LONGEST_STEP = 2.5
"""Semitones. No voice moves further in one frame."""
_SHORTEST_RUN = 3
_MEDIAN_FRAMES = 5
_POINTS = 40
_TIME = np.linspace(-1, 1, _POINTS)
_TO_QUADRATIC = np.linalg.pinv(np.vander(_TIME, 3))
_TO_SLOPE = np.linalg.pinv(np.vander(_TIME[: _POINTS // 5], 2))[0]
_MFCCS = 16
_QUANTILE = 0.04


def paper_features(token: Frames) -> Doubles:
    """The 48 features of a token whose frames have `classic_pitch`; NaN where unmeasurable."""
    voiced, semitones = combined_pitch(token)
    f0 = 2 ** (semitones / 12)
    contour = np.interp(_TIME, np.linspace(-1, 1, len(f0)), semitones)
    f1, f2 = middle_formants(voiced)
    median = _quantiles(f0, 0.5)[0]
    return np.concatenate(
        (
            gender_features(f0, contour, f1),
            tone_features(contour),
            _normalised_cepstrum(voiced.mel),
            np.log([median, f1, f2]),
        )
    )


def combined_pitch(token: Frames) -> tuple[Frames, Doubles]:
    """The voiced part, and its pitch in semitones above 1 Hz.

    The two tracks are averaged where they agree, and the previous value is held where they
    differ. Gaps from creak are bridged by straight lines.
    """
    tracks = _median_filtered(token.classic_pitch).astype(np.float64)
    by_correlation, by_cepstrum = 12 * np.log2(tracks[:, :2].T)
    periodic = tracks[:, 2] >= min(_PERIODIC, tracks[:, 2].max())
    sounding = periodic & (token.intensity >= token.intensity[periodic].max() - _VOICED_ENERGY_DB)
    agreed = sounding & (np.abs(by_correlation - by_cepstrum) < _AGREEMENT)
    pitch = np.where(agreed, (by_correlation + by_cepstrum) / 2, by_correlation)
    known = _continuous(np.flatnonzero(agreed if agreed.any() else sounding), pitch)

    span = np.arange(known[0], known[-1] + 1)
    previous = known[np.searchsorted(known, span, side="right") - 1]
    held = sounding[span] & ~agreed[span]
    semitones = np.where(held, pitch[previous], np.interp(span, known, pitch[known]))
    return token.between(token.first + int(span[0]), token.first + int(span[-1]) + 1), semitones


def gender_features(f0: Doubles, contour: Doubles, f1: float) -> Doubles:
    """G1-15, from F0 in Hz for each frame, the time-normalised contour and F1 in Hz."""
    periods = 1 / f0
    jitter = np.abs(np.diff(periods)).sum() / max(len(f0) - 1, 1)
    lowest, lower, median, upper, highest = _quantiles(f0, 0, 0.25, 0.5, 0.75, 1)
    mode = 5 * np.bincount(np.rint(f0 / 5).astype(int)).argmax()
    return np.array(
        [
            *(jitter, jitter / periods.mean()),
            *(f0.mean(), f0.std(), mode, median, lowest, highest, upper - lower),
            *np.vecdot(_TO_QUADRATIC, contour),
            *(f0.argmin() * STEP, f0.argmax() * STEP, median / f1),
        ]
    )


def tone_features(contour: Doubles) -> Doubles:
    """T1-14, from the time-normalised contour in semitones."""
    shape = contour - contour.mean()
    a, b, c = np.split(shape, [_POINTS // 4, 3 * _POINTS // 4])
    return np.array(
        [
            *np.vecdot(_TO_QUADRATIC, shape),
            *(shape.argmin() / _POINTS, shape.argmax() / _POINTS),
            *np.vecdot(shape.reshape(5, -1), _TO_SLOPE),
            *(a.max() - b.min(), c.max() - b.min(), c.max() - a.min(), a.max() - c.max()),
        ]
    )


def _normalised_cepstrum(mel: Floats) -> Doubles:
    """V1-16. The quantiles are over all coefficients: each one's own would erase the vowel."""
    cepstra = mfccs(mel, _MFCCS).astype(np.float64)
    low, high = _quantiles(cepstra.ravel(), _QUANTILE, 1 - _QUANTILE)
    means: Doubles = (cepstra.mean(axis=0) - (low + high) / 2) / (high - low + 1e-6)
    return means


def _continuous(frames: np.ndarray, pitch: Doubles) -> np.ndarray:
    """These frames, without the stray runs that creak and consonants make in both tracks."""
    steps = np.abs(np.diff(pitch[frames]))
    runs = np.split(frames, np.flatnonzero((steps > _LONGEST_STEP) | (np.diff(frames) > 3)) + 1)
    longest = max(range(len(runs)), key=lambda place: len(runs[place]))
    kept = [runs[longest]]
    for neighbours, near, far in ((runs[longest + 1 :], 0, -1), (runs[:longest][::-1], -1, 0)):
        edge = runs[longest][far]
        for run in neighbours:
            reach = min(_LONGEST_STEP + 0.7 * abs(run[near] - edge), 9)
            if len(run) >= _SHORTEST_RUN and abs(pitch[run[near]] - pitch[edge]) < reach:
                kept.append(run)
                edge = run[far]
    return np.sort(np.concatenate(kept))


def _median_filtered(tracks: Floats) -> Floats:
    reach = _MEDIAN_FRAMES // 2
    padded = tracks[np.clip(np.arange(-reach, len(tracks) + reach), 0, len(tracks) - 1)]
    return np.sort(sliding_window_view(padded, _MEDIAN_FRAMES, axis=0))[..., reach]


def _quantiles(values: Doubles, *shares: float) -> Doubles:
    """As `np.quantile`, which takes ten times as long on so few values."""
    places = np.array(shares) * (len(values) - 1)
    quantiles: Doubles = np.interp(places, np.arange(len(values)), np.sort(values))
    return quantiles
