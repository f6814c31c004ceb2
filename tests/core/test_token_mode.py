import numpy as np
import pytest

from support.events import annotate, of_type
from tonelark import Analyzer, synthesis
from tonelark.learn import augment
from tonelark.tokens.annotator import tone_label

SYLLABLES = ["yi2", "ma1", "wu3", "sa4", "fu1", "ha3"]
SPEECH = synthesis.token_session(SYLLABLES)
TIME = np.arange(len(SPEECH.samples)) / 16_000


def tokens(samples, **options):
    return of_type(annotate(samples, **options), "token")


def labels(found):
    return [(token.tone, token.vowel, token.gender) for token in found]


@pytest.mark.parametrize("voice", ["female", "male", "child"])
def test_tokens_are_cut_with_their_quiet_onsets_and_without_the_hangover(voice):
    speech = synthesis.token_session(SYLLABLES, voice=voice)
    found = np.array([(token.start, token.end) for token in tokens(speech.samples)])
    truth = np.array([(each.start, each.end) for each in speech.tokens])
    assert found == pytest.approx(truth, abs=0.04)


@pytest.mark.parametrize("voice", ["female", "male"])
def test_tone_vowel_and_gender_are_labelled(voice):
    speech = synthesis.token_session(["yi1", "wu2", "a3", "yi4"], voice=voice)
    expected = [(1, "i", voice), (2, "u", voice), (3, "a", voice), (4, "i", voice)]
    assert labels(tokens(speech.samples, vowels=["a", "I", " u"])) == expected


def test_the_contour_is_the_pitch_of_the_voiced_part():
    speech = synthesis.token_session(["sa2"])
    (token,) = tokens(speech.samples)
    voiced = np.flatnonzero(np.isfinite(speech.f0))
    assert token.start < token.voiced_start == pytest.approx(voiced[0] / 100, abs=0.03)
    points = np.linspace(token.voiced_start, token.voiced_end, 10) * 100
    assert token.contour == pytest.approx(np.interp(points, voiced, speech.f0[voiced]), rel=0.04)


@pytest.mark.parametrize(
    "distorted",
    [
        SPEECH.samples + 0.3,
        SPEECH.samples + 0.02 * np.sin(2 * np.pi * 50 * TIME),
        SPEECH.samples * 10 ** (-30 / 20),
    ],
    ids=["offset", "hum", "gain"],
)
def test_labels_survive_an_offset_hum_and_low_gain(distorted):
    vowels = ["a", "i", "u"]
    assert labels(tokens(distorted, vowels=vowels)) == labels(tokens(SPEECH.samples, vowels=vowels))


def test_telephone_audio_gives_the_same_tones():
    narrow = synthesis.token_session(SYLLABLES, rate=8000).samples
    assert [token.tone for token in tokens(narrow, rate=8000)] == [2, 1, 3, 4, 1, 3]


def test_speech_from_the_first_sample_to_the_last_is_one_token():
    speech = synthesis.syllable("a1")
    (token,) = tokens(speech.samples)
    assert token.start <= 0.03
    assert speech.seconds - 0.04 <= token.end <= round(speech.seconds, 3)


def test_a_token_is_given_within_a_quarter_second_of_audio_after_its_end():
    analyzer, delays = Analyzer(), []
    for chunk in np.split(SPEECH.samples, range(160, len(SPEECH.samples), 160)):
        delays += [analyzer.seconds - token.end for token in of_type(analyzer.push(chunk), "token")]
    assert len(delays) == len(SYLLABLES)
    assert max(delays) <= 0.27


def test_two_syllables_in_one_breath_are_two_tokens_or_for_review():
    joined = np.concatenate([synthesis.syllable(each).samples for each in ("ni3", "ma4")])
    found = tokens(np.pad(joined, 8000))
    assert len(found) == 2 or [token.review for token in found] == [True]


def test_endless_speech_gives_no_long_or_confident_token_and_state_stays_small():
    analyzer, found, sizes = Analyzer(), [], []
    vowel = synthesis.syllable("a1", seconds=5).samples[4000:-4000]
    for _ in range(8):
        found += of_type(analyzer.push(vowel), "token")
        sizes.append(len(analyzer.save()))
    assert found
    assert all(token.review and token.end - token.start < 2.5 for token in found)
    assert max(sizes) < 100_000


def test_claps_and_thuds_give_no_confident_token():
    rng = np.random.default_rng(0)
    time = np.arange(16_000) / 16_000
    bursts = [rng.normal(0, 0.3, 16_000) * np.exp(-time / decay) for decay in (0.01, 0.04, 0.12)]
    thuds = [augment.shape_spectrum(burst.astype("f"), [200, 900], [10, -40]) for burst in bursts]
    samples = np.concatenate([np.zeros(8000), *bursts, *thuds])
    assert all(token.review for token in tokens(samples + rng.normal(0, 1e-4, len(samples))))


def test_gender_holds_for_one_speaker_and_follows_a_change():
    voices = ["female", "male", "female"]
    samples = np.concatenate([synthesis.token_session(SYLLABLES, voice=v).samples for v in voices])
    found = tokens(samples)
    assert [token.gender for token in found] == [voice for voice in voices for _ in SYLLABLES]
    assert [token.tone for token in found] == [2, 1, 3, 4, 1, 3] * 3


def test_a_womans_high_first_token_is_not_confidently_a_childs():
    (token,) = tokens(synthesis.token_session(["ma1"], voice="female").samples)
    assert token.gender == "female" or token.review


def test_given_intervals_are_labelled_as_they_stand():
    intervals = [(round(each.start, 2), round(each.end, 2)) for each in SPEECH.tokens[1:3]]
    found = tokens(SPEECH.samples, intervals=[*intervals, (0.0, 0.2)])
    assert [(token.start, token.end) for token in found] == [(0, 0.2), *intervals]
    assert (found[0].review, found[0].f1, found[0].contour) == (True, None, [None] * 10)
    assert [token.tone for token in found[1:]] == [1, 3]


def test_a_labs_tone_labels_become_numbers_only_where_nothing_is_lost():
    assert [tone_label(each) for each in ("3", "214", "03", "high")] == [3, 214, "03", "high"]
