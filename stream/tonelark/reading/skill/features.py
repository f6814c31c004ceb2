"""The features of Vitthal, Shreeharsha, Sabu and Rao, and a few of our own.

Each sentence is measured once, when it ends, and the reading keeps only running sums of those
measurements. Times are seconds, levels dB, and what cannot be measured is NaN.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import inf, isnan, log, nan, sqrt

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from tonelark.events import Features
from tonelark.frames import STEP
from tonelark.reading.syllables import tracker
from tonelark.reading.syllables.tracker import PAUSE, Beat
from tonelark.state import Floats

CENTROID_BAND_HZ, CENTROID_BANDS = 400, 20
_MACRO_FRAMES = 30
_MICRO_FRAMES = 4

Measures = dict[str, float]


def reported(measures: Mapping[str, float]) -> Features:
    return {
        name: None if isnan(value) else round(float(value), 4) for name, value in measures.items()
    }


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else nan


class Moments(Struct, array_like=True):
    count: int = 0
    total: float = 0
    squares: float = 0
    least: float = inf
    most: float = -inf

    def add(self, value: float) -> None:
        if not isnan(value):
            self.count += 1
            self.total += value
            self.squares += value * value
            self.least, self.most = min(self.least, value), max(self.most, value)

    @property
    def mean(self) -> float:
        return ratio(self.total, self.count)

    @property
    def deviation(self) -> float:
        return sqrt(max(self.squares / self.count - self.mean**2, 0)) if self.count else nan


def timing(beats: Sequence[Beat], expected: int | None) -> Measures:
    """A sentence's pauses and rates, between its first sound and its last."""
    gaps = [(later.start - earlier.end) * STEP for earlier, later in pairwise(beats)]
    pauses = [gap for gap in gaps if gap > (PAUSE + 0.5) * STEP]
    seconds = (beats[-1].end - beats[0].start) * STEP if beats else 0
    speech = seconds - sum(pauses)
    steps = [log(later.nucleus - earlier.nucleus) for earlier, later in pairwise(beats)]
    return {
        "seconds": seconds,
        "speech_seconds": speech,
        "pauses": len(pauses),
        "pause_seconds": sum(pauses),
        "pause_max": max(pauses, default=nan),
        "breaks": sum(gap > 0.065 for gap in gaps),
        "syllable_ratio": ratio(len(beats), expected or 0),
        "speech_rate": ratio(len(beats), seconds),
        "articulation_rate": ratio(len(beats), speech),
        "garbled": ratio(sum(beat.garbled for beat in beats), len(beats)),
        "step_median": np.exp(sorted(steps)[len(steps) // 2]).item() * STEP if steps else nan,
        "step_change": ratio(sum(abs(b - a) for a, b in pairwise(steps)), max(len(steps) - 1, 0)),
    }


def centroid_counts(speech: Floats) -> NDArray[np.int64]:
    bands = np.minimum(speech[:, tracker.CENTROID] // CENTROID_BAND_HZ, CENTROID_BANDS - 1)
    return np.bincount(bands.astype(np.intp), minlength=CENTROID_BANDS)


def spectral_dynamics(counts: NDArray[np.int64]) -> Measures:
    """How much the centroid stays in its commonest band. With no second band, c2 counts as 1."""
    *_, second, first = ordered = sorted(counts.tolist())
    return {
        "centroid_ratio": first / max(second, 1) if first else nan,
        "centroid_share": ratio(first, sum(ordered)),
    }


DYNAMICS = ("macro", "micro", "attack", "spectral_change", "spectral_spread", "voiced_share")
_PITCH = ("pitch_spread", "pitch_change")


def dynamics(speech: Floats) -> Measures:
    """How level, spectrum and pitch move over a sentence's frames of speech."""
    if len(speech) <= _MACRO_FRAMES:
        return dict.fromkeys(DYNAMICS + _PITCH, nan)
    level = speech[:, tracker.LEVEL].astype(np.float64)
    sums = level.cumsum()
    smooth = (sums[_MACRO_FRAMES:] - sums[:-_MACRO_FRAMES]) / _MACRO_FRAMES
    lags = [level[lag:] - level[:-lag] for lag in range(1, _MICRO_FRAMES + 1)]
    rises = lags[2]
    shapes = speech[:, tracker.BANDS] - speech[:, tracker.LEVEL, None]
    pitch = 12 * np.log2(speech[speech[:, tracker.VOICING] > 0.5, tracker.PITCH] + 1)
    has_pitch = len(pitch) > _MICRO_FRAMES
    return {
        "macro": _deviation(smooth),
        "micro": _mean(np.abs(np.concatenate(lags))),
        # Speech rises faster than it decays.
        "attack": ratio(_mean(rises * rises * rises), _mean(rises * rises) ** 1.5),
        "spectral_change": _mean(np.abs(shapes[_MICRO_FRAMES:] - shapes[:-_MICRO_FRAMES])),
        "spectral_spread": _mean(np.abs(shapes - shapes.sum(axis=0) / len(shapes))),
        "voiced_share": len(pitch) / len(speech),
        "pitch_spread": _deviation(pitch) if has_pitch else nan,
        "pitch_change": _mean(np.minimum(np.abs(pitch[1:] - pitch[:-1]), 1)) if has_pitch else nan,
    }


def _mean(values: NDArray[np.floating]) -> float:
    return float(values.sum(dtype=np.float64)) / values.size


def _deviation(values: NDArray[np.floating]) -> float:
    return sqrt(_mean(np.square(values - _mean(values))))


_ACROSS_SENTENCES = (
    "syllable_ratio",
    "garbled",
    "centroid_share",
    "step_change",
    *DYNAMICS,
    *_PITCH,
)


class RunningFeatures(Struct):
    """The whole reading so far."""

    sentences: int = 0
    syllables: int = 0
    speech_seconds: float = 0
    expected: int = 0
    heard: int = 0
    """Syllables, in the sentences that `expected` covers."""
    heard_seconds: float = 0
    pauses: Moments = field(default_factory=Moments)
    centroids: NDArray[np.int64] = field(default_factory=lambda: np.zeros(CENTROID_BANDS, np.int64))
    across: dict[str, Moments] = field(
        default_factory=lambda: {name: Moments() for name in _ACROSS_SENTENCES}
    )

    def add(
        self, measures: Measures, syllables: int, expected: int | None, counts: NDArray[np.int64]
    ) -> None:
        self.sentences += 1
        self.syllables += syllables
        self.speech_seconds += measures["speech_seconds"]
        self.centroids = self.centroids + counts
        if expected:
            self.expected += expected
            self.heard += syllables
            self.heard_seconds += measures["speech_seconds"]
        for name, moments in self.across.items():
            moments.add(measures[name] if expected or name != "syllable_ratio" else nan)

    def measures(self) -> Measures:
        pauses, ratios = self.pauses, self.across["syllable_ratio"]
        measures = {
            "pause_mean": pauses.mean,
            "pause_deviation": pauses.deviation,
            "pause_min": pauses.least if pauses.count else nan,
            "pause_max": pauses.most if pauses.count else nan,
            "pause_frequency": ratio(pauses.count, self.speech_seconds + pauses.total),
            "pauses_per_sentence": ratio(pauses.count, self.sentences),
            "syllable_ratio_variation": ratio(ratios.deviation, ratios.mean),
            "articulation_rate": ratio(self.syllables, self.speech_seconds),
            "heard_share": ratio(self.heard, self.expected),
            "seconds_per_expected": ratio(self.heard_seconds, self.expected),
            **spectral_dynamics(self.centroids),
        }
        for name, moments in self.across.items():
            measures[f"{name}_mean"] = moments.mean
            measures[f"{name}_deviation"] = moments.deviation
        return measures
