import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonelark.frames import Frames, table
from tonelark.frames.classic_pitch import classic_pitch
from tonelark.frames.front_end import measure_whole
from tonelark.frames.spectrum import magnitudes
from tonelark.synthesis import syllable
from tonelark.tokens.paper_features import (
    combined_pitch,
    gender_features,
    paper_features,
    tone_features,
)


def harmonics(f0, lowest=1):
    time = np.arange(4000) / 16_000
    waves = [np.sin(2 * np.pi * n * f0 * time) / n for n in range(lowest, int(4000 / f0))]
    return (0.1 * np.sum(waves, axis=0)).astype(np.float32)


def token_with(by_correlation, by_cepstrum, periodicity=0.8):
    rows = np.full((len(by_correlation), table.COLUMNS), 60, np.float32)
    rows[:, table.CLASSIC_PITCH] = np.column_stack(
        np.broadcast_arrays(by_correlation, by_cepstrum, periodicity)
    )
    return Frames(0, rows)


def hertz(token):
    return 2 ** (combined_pitch(token)[1] / 12)


@pytest.mark.parametrize("f0", [80, 123, 220, 410])
@pytest.mark.parametrize("lowest_harmonic", [1, 2])
def test_both_tracks_find_the_pitch_with_or_without_its_fundamental(f0, lowest_harmonic):
    tracks = classic_pitch(magnitudes(harmonics(f0, lowest_harmonic)[None])[0])
    assert np.median(tracks[:, :2], axis=0) == pytest.approx([f0, f0], rel=0.01)


def test_noise_is_less_periodic_than_a_voice():
    noise = np.random.default_rng(0).normal(0, 0.1, 4000).astype(np.float32)
    of_noise, of_voice = (classic_pitch(magnitudes(x[None])[0]) for x in (noise, harmonics(150)))
    assert of_noise[:, 2].max() < 0.3 < of_voice[:, 2].min()


@given(st.integers(1, 20))
def test_a_frames_tracks_do_not_depend_on_its_batch(size):
    spectra = magnitudes(syllable("sha4").samples[None])[0]
    batches = [classic_pitch(spectra[at : at + size]) for at in range(0, len(spectra), size)]
    assert np.array_equal(np.concatenate(batches), classic_pitch(spectra))


def test_tracks_that_agree_are_averaged():
    assert hertz(token_with([200] * 9, [204] * 9)) == pytest.approx([202] * 9, abs=0.1)


def test_the_previous_value_is_held_where_the_tracks_differ():
    token = token_with([200] * 8 + [400] * 4 + [220] * 8, [200] * 8 + [100] * 4 + [220] * 8)
    assert hertz(token)[8:12] == pytest.approx([200] * 4)


def test_a_gap_from_creak_is_bridged_by_a_straight_line():
    track = [200] * 8 + [70] * 5 + [240] * 8
    token = token_with(track, track, [0.8] * 8 + [0] * 5 + [0.8] * 8)
    assert hertz(token)[7:14] == pytest.approx(np.geomspace(200, 240, 7))


def test_an_octave_error_in_both_tracks_is_left_out():
    track = [200] * 12 + [100] * 4 + [200] * 8
    assert hertz(token_with(track, track)) == pytest.approx([200] * 24)


@pytest.mark.parametrize("voice", ["male", "female", "child"])
def test_the_combined_track_follows_a_falling_tone(voice):
    speech = syllable("ba4", voice)
    voiced, semitones = combined_pitch(measure_whole(speech.samples, classic=True))
    truth = 12 * np.log2(speech.f0[voiced.first : voiced.stop])
    assert len(voiced) > 0.7 * np.isfinite(speech.f0).sum()
    assert np.nanmedian(np.abs(semitones[: len(truth)] - truth)) < 0.3


def test_tone_features_describe_a_dip():
    features = tone_features(90 + 4 * np.linspace(-1, 1, 40) ** 2)
    curvature, slope, _, lowest_at = features[:4]
    assert (curvature, slope, lowest_at) == pytest.approx((4, 0, 0.5), abs=0.03)
    assert np.sign(features[5:10].round(6)).tolist() == [-1, -1, 0, 1, 1]
    assert features[10:] == pytest.approx([4, 4, 2.84, 0], abs=0.01)


def test_gender_features_measure_jitter_and_the_spread_of_pitch():
    features = gender_features(np.array([100.0, 200, 100, 100, 100]), np.zeros(40), f1=500)
    assert features[:9] == pytest.approx([0.0025, 0.0025 / 0.009, 120, 40, 100, 100, 100, 200, 0])
    assert features[12:] == pytest.approx([0, 0.01, 0.2])


def test_features_do_not_depend_on_the_gain():
    samples = syllable("li2").samples
    loud, faint = (paper_features(measure_whole(samples * g, classic=True)) for g in (1, 0.1))
    assert len(loud) == 15 + 14 + 19
    assert faint == pytest.approx(loud, rel=0.03, abs=0.03)


@given(st.integers(1, 2000), st.sampled_from([0, 1e-4, 1]))
def test_any_sound_has_features_but_perhaps_no_formants(length, level):
    noise = np.random.default_rng(length).uniform(-level, level, length).astype(np.float32)
    features = paper_features(measure_whole(noise, classic=True))
    assert np.isfinite(np.delete(features, [14, 46, 47])).all()
