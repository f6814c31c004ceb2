import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from tonelark.learn import augment
from tonelark.learn import corpora as public
from training.reading.garble import GARBLES, HELD_OUT_GARBLES, muffled

both_ways = pytest.mark.parametrize("words", [False, True])


def session(utterances, change=lambda samples: samples):
    clips = [change(public.load(each.path)) for each in utterances]
    edges = np.cumsum([0, *map(len, clips)]) / 16_000
    fields = {"text": [each.text for each in utterances], "intervals": list(pairwise(edges))}
    return np.concatenate(clips), fields


def cues(speech):
    return list(pairwise([*(each.start - 0.2 for each in speech.sentences), speech.seconds]))


@both_ways
def test_children_who_read_the_text_are_correct(hear, children, words):
    for own in children:
        samples, fields = session(own)
        assert hear(samples, text=fields["text"], words=words).final.category == "correct"


@both_ways
def test_a_prompt_twice_as_long_as_the_reading_is_missed(hear, children, words):
    samples, fields = session(children[0])
    fields["text"] = [f"{a.text} {b.text}" for a, b in zip(*children[:2], strict=True)]
    skill = hear(samples, **fields, words=words).final
    assert skill.category == "missed"
    assert ("were left out" if words else "About half of the expected syllables") in skill.reason


@both_ways
def test_mumbling_is_incorrect(hear, children, words):
    rng = np.random.default_rng(0)
    samples, fields = session(children[1], lambda clip: muffled(clip, rng))
    assert hear(samples, **fields, words=words).final.category == "incorrect"


@pytest.mark.parametrize("garble", GARBLES + HELD_OUT_GARBLES)
def test_gibberish_is_incorrect_by_its_sound_alone(hear, children, garble):
    rng = np.random.default_rng(0)

    def garbled(clip):
        changed = garble(clip, rng)
        return changed * clip.std() / changed.std()

    samples, fields = session(children[3], garbled)
    assert hear(samples, **fields).final.category == "incorrect"


@both_ways
def test_babble_does_not_hide_screens_that_pass_unread(hear, children, corpora, words):
    samples, fields = session(children[2])
    babble = augment.Surroundings.of(corpora, "test", 12).babble(
        len(samples), np.random.default_rng(0)
    )
    for start, end in fields["intervals"][1::2]:
        samples[round(start * 16_000) : round(end * 16_000)] = 0
    assert (
        hear(augment.add_at(samples, babble, 10), **fields, words=words).final.category == "missed"
    )


def test_fluent_speech_that_is_not_the_text_is_incorrect(hear, children, story):
    samples, fields = session(children[2])
    skill = hear(samples, text=story, intervals=fields["intervals"], words=True).final
    assert skill.category == "incorrect"


def test_the_estimate_comes_after_each_sentence_and_every_few_seconds(hear, say, story):
    events = hear(say().samples, text=story)
    skills = events.of("skill")
    assert all(b.type == "skill" for a, b in pairwise(events) if a.type == "sentence")
    assert max(np.diff([0] + [each.time for each in skills])) <= 4.5
    assert [each.final for each in skills] == [False] * (len(skills) - 1) + [True]
    first = events[events.index(events.of("sentence")[0]) + 1]
    assert (first.category, first.probabilities) == (None, None)
    assert 0 < first.fluency <= 10
    assert sum(events.final.probabilities.values()) == pytest.approx(1, abs=1e-3)
    assert events.final.wcpm is None


def test_a_halting_reading_is_less_fluent(hear, say, story):
    halting = say(*(sentence.replace(" ", "... ") for sentence in story[:2]), pace=0.7)
    smooth = hear(say(*story[:2]).samples, text=story[:2]).final.fluency
    assert hear(halting.samples, text=story[:2]).final.fluency < smooth - 1.5


def test_text_that_was_never_reached_is_not_missed(hear, say, story):
    speech = say()
    stopped = speech.samples[: round((speech.sentences[4].start + 0.4) * 16_000)]
    marks = [(index, start) for index, (start, _) in enumerate(cues(speech)[:5])]
    for events in (hear(stopped, text=story * 3), hear(stopped, marks, text=story * 3)):
        assert events.final.category == "correct"
        assert events.final.features["heard_share"] > 0.85


def test_screens_that_pass_unread_are_missed(hear, say, story):
    speech = say()
    samples, room = speech.samples.copy(), speech.samples[:3000]
    for start, end in cues(speech)[2:]:
        span = slice(round(start * 16_000), round(end * 16_000))
        samples[span] = np.resize(room, len(samples[span]))
    assert hear(samples, text=story, intervals=cues(speech)).final.category == "missed"


@both_ways
@pytest.mark.parametrize("level", [0, 1e-5, 1e-3])
def test_a_dead_microphone_is_not_a_poor_reader(hear, say, story, level, words):
    samples = np.random.default_rng(0).normal(0, level, len(say().samples))
    skill = hear(samples, text=story, intervals=cues(say()), words=words).final
    assert (skill.category, skill.fluency, skill.wcpm) == (None, None, None)
    assert "microphone" in skill.reason


@pytest.mark.parametrize(("sentences", "category"), [(1, None), (3, "correct")])
def test_screens_after_the_microphone_dies_do_not_count(hear, say, story, sentences, category):
    samples = say().samples.copy()
    samples[round(cues(say())[sentences][0] * 16_000) :] = 0
    assert hear(samples, text=story, intervals=cues(say())).final.category == category


@both_ways
def test_a_very_loud_room_gives_no_category(hear, children, words):
    samples, fields = session(children[0])
    noise = augment.coloured_noise(len(samples), np.random.default_rng(0))
    events = hear(augment.add_at(samples, noise, -3) / 4, **fields, words=words)
    assert {each.category for each in events.of("skill")} == {None}
    assert "loud" in events.final.reason


def test_another_language_loads_neither_the_recogniser_nor_scikit_learn():
    code = (
        "import sys, numpy, tonelark;"
        "analyzer = tonelark.Analyzer('reading', text='राम घर जाता है।');"
        "analyzer.push(numpy.zeros(16000)); analyzer.finish();"
        "print([m for m in sys.modules if 'reading.words' in m or m == 'sklearn'])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
