import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonelark import TonelarkError
from tonelark.audio.mix import Mixer
from tonelark.audio.resample import RATE, Resampler
from tonelark.audio.samples import as_samples


def sine(hertz, rate, count):
    return np.sin(2 * np.pi * hertz / rate * np.arange(count)).astype(np.float32)


def through(stage, chunks):
    return np.concatenate([*map(stage.push, chunks), stage.flush()])


@pytest.mark.parametrize("rate", [8000, 11_025, 22_050, 44_100, 44_101, 48_000, 192_000])
def test_a_resampled_tone_keeps_its_phase_and_level(rate):
    output = through(Resampler(rate), np.array_split(sine(1000, rate, rate), 37))
    assert len(output) == RATE
    assert np.abs(output - sine(1000, RATE, RATE))[50:-50].max() < 0.002


def test_sound_above_the_new_nyquist_frequency_does_not_fold_back():
    output = through(Resampler(48_000), [sine(10_000, 48_000, 48_000)])
    assert np.abs(output[50:-50]).max() < 0.003


def test_the_resampler_does_not_drift_in_an_hour():
    resampler, seconds = Resampler(11_025), sine(441, 11_025, 11_025 * 10)
    lengths = [len(resampler.push(seconds)) for _ in range(360)]
    last = resampler.push(seconds)
    assert sum(lengths) + len(last) + len(resampler.flush()) == 3610 * RATE
    expected = np.sin(2 * np.pi * 441 / RATE * (sum(lengths) + np.arange(len(last))))
    assert np.abs(last - expected).max() < 0.002


@given(st.integers(8000, 50_000), st.lists(st.integers(0, 3000), max_size=8).map(sorted))
def test_resampling_is_the_same_however_the_input_is_cut(rate, places):
    noise = np.random.default_rng(0).standard_normal(3000, dtype=np.float32)
    pieces = through(Resampler(rate), np.split(noise, places))
    assert np.array_equal(pieces, through(Resampler(rate), [noise]))


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 1, -1), (0, 0, 0, 1)])
def test_mixing_keeps_the_signal_whichever_channels_are_dead_or_inverted(gains):
    tone = sine(200, RATE, 5000)
    hiss = np.random.default_rng(0).normal(0, 1e-4, (5000, len(gains)))
    channels = (np.outer(tone, gains) + hiss).astype(np.float32)
    mixed = through(Mixer.of(len(gains)), np.array_split(channels, 7))
    assert np.abs(mixed - tone).max() < 0.001


def test_integers_are_scaled_to_full_scale():
    assert as_samples(np.array([-32768, 16384], np.int16), 1).ravel().tolist() == [-1, 0.5]
    assert as_samples(np.array([2**30], np.int32), 1).item() == 0.5


@pytest.mark.parametrize(
    "chunk", [np.zeros((2, 100)), np.zeros(100, np.uint8), np.zeros((4, 1, 1))]
)
def test_arrays_that_could_be_misread_are_refused(chunk):
    with pytest.raises(TonelarkError, match="Give"):
        as_samples(chunk, 1)
