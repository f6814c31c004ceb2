from math import isnan

import numpy as np
import pytest

from tonelark.reading.skill import features
from tonelark.reading.syllables import tracker
from tonelark.reading.syllables.tracker import Beat


def frames(level, centroid=1000):
    rows = np.zeros((len(level), tracker.BANDS.stop), np.float32)
    rows[:, tracker.LEVEL], rows[:, tracker.CENTROID] = level, centroid
    return rows


def test_timing_tells_speech_rate_from_articulation_rate():
    beats = [Beat(10, 0, 25), Beat(35, 25, 50), Beat(160, 150, 200)]
    measures = features.timing(beats, expected=6)
    assert measures["syllable_ratio"] == 0.5
    assert (measures["pauses"], measures["pause_seconds"]) == (1, 1)
    assert (measures["speech_rate"], measures["articulation_rate"]) == (1.5, 3)


def test_spectral_dynamics_count_the_two_commonest_400_hz_bands():
    centroids = np.repeat([810, 1190, 1300, 7999], [30, 30, 30, 10])
    counts = features.centroid_counts(frames(np.zeros(100), centroids))
    assert features.spectral_dynamics(counts) == {"centroid_ratio": 2, "centroid_share": 0.6}


def test_a_slow_swell_is_macro_and_a_fast_flutter_is_micro():
    time = np.arange(3000) / 100
    swell = features.dynamics(frames(60 + 6 * np.sin(2 * np.pi * 0.2 * time)))
    flutter = features.dynamics(frames(60 + 6 * (np.arange(3000) % 2)))
    assert swell["macro"] == pytest.approx(6 / np.sqrt(2), rel=0.02)
    assert swell["micro"] < 0.15
    assert (flutter["macro"], flutter["micro"]) == pytest.approx((0, 3), abs=0.01)


def test_dynamics_do_not_depend_on_the_gain():
    level = np.random.default_rng(0).uniform(50, 70, 200)
    loud, quiet = features.dynamics(frames(level)), features.dynamics(frames(level - 30))
    assert (quiet["macro"], quiet["micro"]) == pytest.approx((loud["macro"], loud["micro"]), 1e-4)


def test_a_reading_has_the_mean_and_deviation_of_its_sentences():
    running = features.RunningFeatures()
    for heard, centroid, flutter in ((4, 500, 2), (8, [500, 900] * 50, 6)):
        beats = [Beat(25 * n + 10, 25 * n, 25 * n + 25) for n in range(heard)]
        speech = frames(flutter * (np.arange(100) % 2), centroid)
        counts = features.centroid_counts(speech)
        measures = features.timing(beats, 8) | features.dynamics(speech)
        running.add(measures | features.spectral_dynamics(counts), heard, 8, counts)
    expected = {
        "syllable_ratio_mean": 0.75,
        "syllable_ratio_deviation": 0.25,
        "syllable_ratio_variation": 1 / 3,
        "articulation_rate": 4,
        "centroid_ratio": 3,
        "centroid_share": 0.75,
        "centroid_share_deviation": 0.25,
        "micro_mean": 2,
        "micro_deviation": 1,
    }
    assert {name: running.measures()[name] for name in expected} == pytest.approx(expected, 0.02)


def test_what_cannot_be_measured_is_null_and_not_zero():
    assert all(map(isnan, features.dynamics(frames([])).values()))
    assert features.reported(features.RunningFeatures().measures())["pause_mean"] is None
