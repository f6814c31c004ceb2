import numpy as np
import pytest

from support.events import annotate, of_type
from tonelark import synthesis
from tonelark.frames.envelope import formants, mfccs
from tonelark.frames.front_end import measure_whole
from tonelark.learn import augment

TIME = np.arange(16_000) / 16_000
SYLLABLES = ["a1", "yi2", "wu3", "e4"]


def warnings(samples):
    return [event.code for event in of_type(annotate(samples), "warning")]


def test_intensity_is_on_praats_scale_and_the_centroid_in_hertz():
    frames = measure_whole((0.1 * np.sin(2 * np.pi * 2000 * TIME)).astype(np.float32))
    assert len(frames) == 100
    assert frames.intensity[5:-5] == pytest.approx(70.97, abs=0.05)
    assert frames.centroid[5:-5] == pytest.approx(2000, abs=10)


def test_a_frame_is_centred_on_its_own_time():
    click = np.zeros(16_000, np.float32)
    click[8000] = 1
    assert measure_whole(click).intensity.argmax() == 50


def test_mfccs_ignore_gain():
    noise = np.random.default_rng(0).normal(0, 0.2, 8000).astype(np.float32)
    loud, soft = (mfccs(measure_whole(noise * gain).mel, 16)[3:-3] for gain in (1, 0.1))
    assert np.abs(loud - soft).max() < 0.05 < np.abs(loud).mean()


@pytest.mark.parametrize("voice", ["male", "female", "child"])
@pytest.mark.parametrize("lowest", [0, 300], ids=["whole", "without its fundamental"])
def test_pitch_follows_a_known_contour_without_octave_jumps(voice, lowest):
    speech = synthesis.token_session(["a1", "ai2", "o3", "e4"], voice=voice)
    samples = augment.shape_spectrum(speech.samples, [lowest - 50, lowest], [-60, 0])
    f0 = measure_whole(samples).f0[: len(speech.f0)]
    errors = np.abs(f0 / speech.f0[: len(f0)] - 1)[np.isfinite(speech.f0[: len(f0)])]
    assert np.isfinite(errors).mean() > 0.85
    assert np.nanmedian(errors) < 0.015
    assert (errors > 0.2).mean() < 0.02


@pytest.mark.parametrize("voice", ["male", "female"])
@pytest.mark.parametrize("syllable", ["a3", "yi3", "e3"])
def test_formants_are_near_the_known_ones(voice, syllable):
    speech = synthesis.syllable(syllable, voice=voice)
    middle = slice(15, 30)
    found = np.median(formants(measure_whole(speech.samples).mel[middle]), axis=0)
    assert found == pytest.approx(np.median(speech.formants[middle, :2], axis=0), rel=0.1, abs=50)


def test_frames_events_tile_the_stream_and_leave_silence_null():
    speech = synthesis.token_session(["a1"])
    samples = np.concatenate((np.zeros(80_000), speech.samples))
    tracks = of_type(annotate(samples, frames=True), "frames")
    counts = np.cumsum([len(each.speech) for each in tracks])
    assert [each.start for each in tracks] == pytest.approx([0, *counts[:-1] / 100])
    assert counts[-1] == -(-len(samples) // 160)
    assert {*tracks[0].f0, *tracks[0].f1, *tracks[0].intensity} == {None}
    assert max(tracks[0].speech) < 0.5 < max(value for each in tracks for value in each.speech)


def test_good_audio_gives_no_warning():
    assert warnings(synthesis.token_session(SYLLABLES * 3).samples) == []


def test_a_dead_microphone_is_reported_once_in_a_while():
    assert warnings(np.zeros(40 * 16_000)) == ["no_signal"] * 2


def test_clipping_is_reported_and_its_tokens_are_for_review():
    found = annotate(np.clip(synthesis.token_session(["a1"]).samples * 30, -1, 1))
    assert [event.code for event in of_type(found, "warning")] == ["clipping"]
    assert [(token.clipped, token.review) for token in of_type(found, "token")] == [(True, True)]


def test_a_very_faint_voice_is_reported():
    assert warnings(synthesis.token_session(SYLLABLES).samples / 300) == ["too_quiet"]


def test_a_loud_room_is_reported():
    speech = synthesis.token_session(SYLLABLES * 2).samples
    noise = np.random.default_rng(0).standard_normal(len(speech), dtype=np.float32)
    assert warnings(augment.add_at(speech, noise, 3)) == ["noisy"]
