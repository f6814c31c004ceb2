from itertools import pairwise

import numpy as np
import pytest
import soundfile

from tonelark import TonelarkError
from tonelark.synthesis import reading, syllable, token_session


def stretch(speech, start, end):
    return speech.samples[round(start * speech.rate) : round(end * speech.rate)]


def heard_pitch(speech, time):
    window = stretch(speech, time - 0.025, time + 0.025)
    below_formants = np.abs(np.fft.rfft(window * np.hanning(800), 2000))[:75] ** 2
    lags = np.fft.irfft(below_formants, 2000)
    return 16_000 / (30 + lags[30:260].argmax())


@pytest.mark.parametrize("voice", ["female", "male", "child"])
@pytest.mark.parametrize("tone", "1234")
def test_the_pitch_heard_is_the_pitch_stated(voice, tone):
    speech = syllable(f"a{tone}", voice)
    for frame in (10, 22, 34):
        assert heard_pitch(speech, frame / 100) == pytest.approx(speech.f0[frame], rel=0.04)


def test_each_tone_has_its_shape():
    level, rising, dipping, falling = (syllable(f"yi{tone}").f0[[3, 22, 41]] for tone in "1234")
    assert np.ptp(level) < 0.05 * level[0]
    assert rising[2] > 1.3 * rising[0]
    assert dipping[1] < 0.85 * min(dipping[0], dipping[2])
    assert falling[2] < 0.6 * falling[0]


@pytest.mark.parametrize("pinyin", ["a3", "yi3", "wu3", "si3"])
def test_the_spectrum_peaks_at_the_stated_first_formant(pinyin):
    speech = syllable(pinyin, "male")
    middle = speech.seconds - 0.22
    window = stretch(speech, middle - 0.02, middle + 0.02) * np.hanning(640)
    spectrum = np.abs(np.fft.rfft(window, 16_000))[200:1000]
    assert 200 + spectrum.argmax() == pytest.approx(speech.formants[round(middle * 100), 0], abs=70)


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_there_is_sound_inside_each_token_and_none_between(rate):
    speech = token_session(["ma1", "shi4", "xiong2", "nv3", "er4"], rate=rate)
    for token, following in pairwise(speech.tokens):
        assert stretch(speech, token.start, token.start + 0.03).std() > 0.003
        assert stretch(speech, token.end - 0.03, token.end).std() > 0.003
        assert stretch(speech, token.end + 0.02, following.start - 0.01).std() < 0.0005


def test_a_reading_marks_its_sentences_words_and_syllables():
    speech = reading(["The little cat sat.", "Was it... warm?"])
    assert " ".join(word.label for word in speech.words) == "The little cat sat Was it warm"
    assert len(speech.vowels) == 8
    assert speech.sentences[1].start - speech.sentences[0].end == pytest.approx(0.6, abs=0.02)
    assert stretch(speech, speech.words[5].end + 0.05, speech.words[6].start - 0.05).std() < 0.0005
    assert all(stretch(speech, vowel.start, vowel.end).std() > 0.02 for vowel in speech.vowels)


def test_the_seed_alone_decides_the_samples():
    first, again, other = (token_session(["e2"], seed=seed).pcm for seed in (1, 1, 2))
    assert first == again != other


def test_a_written_file_holds_the_same_samples_as_the_bytes(tmp_path):
    speech = syllable("ma1")
    assert soundfile.read(speech.write(tmp_path / "a.flac"), dtype="<i2")[0].tobytes() == speech.pcm


@pytest.mark.parametrize("pinyin", ["", "ma", "ma7", "xyz1"])
def test_what_is_not_pinyin_is_refused(pinyin):
    with pytest.raises(TonelarkError, match="not pinyin"):
        syllable(pinyin)


def test_a_word_outside_the_dictionary_is_named():
    with pytest.raises(TonelarkError, match="blorft"):
        reading(["A blorft."])
