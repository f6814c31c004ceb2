import numpy as np
import pytest

from tonelark import Analyzer
from tonelark.errors import TonelarkError
from tonelark.synthesis import reading


def ends(sentences):
    return [each.end for each in sentences]


@pytest.mark.parametrize("words", [False, True])
def test_sentences_are_found_without_marks(hear, say, story, words):
    found = hear(say().samples, text=" ".join(story), words=words).of("sentence")
    assert [each.index for each in found] == list(range(6))
    assert [each.expected_syllables for each in found] == [8, 7, 9, 7, 7, 8]
    assert ends(found) == pytest.approx(ends(say().sentences), abs=0.2)


def test_each_sentence_is_reported_before_the_next_is_over(say, story):
    analyzer, speech, reported, at = Analyzer("reading", text=story, words=False), say(), [], 0
    for sentence in speech.sentences[1:]:
        events = analyzer.push(speech.samples[at : (at := round(sentence.end * 16_000))])
        reported += [event for event in events if event.type == "sentence"]
        assert len(reported) == speech.sentences.index(sentence)


@pytest.mark.parametrize("voice", ["female", "male", "child"])
def test_a_stop_in_mid_sentence_does_not_end_it(hear, story, voice):
    said = [story[0], story[1], "A girl was", "sitting under a tree.", *story[3:]]
    speech = reading(said, voice, pause=0.9)
    truth = [each.end for each in speech.sentences if each.label != "A girl was"]
    assert ends(hear(speech.samples, text=story).of("sentence")) == pytest.approx(truth, abs=0.2)


def test_running_through_a_full_stop_still_ends_the_sentence(hear, say, story):
    speech = say(story[0], story[1][:-1] + " " + story[2], *story[3:])
    ball = next(word for word in speech.words if word.label.startswith("ball"))
    found = hear(speech.samples, text=story).of("sentence")
    assert ends(found) == pytest.approx(sorted([ball.end, *ends(speech.sentences)]), abs=0.35)


def test_without_a_text_sentences_pauses_and_syllables_are_still_marked(hear, say):
    events = hear(say(pause=0.9).samples)
    assert ends(events.of("sentence")) == pytest.approx(ends(say(pause=0.9).sentences), abs=0.2)
    assert {each.expected_syllables for each in events.of("sentence")} == {None}
    assert events.final.category is None
    assert events.final.fluency is not None


def test_syllable_counts_alone_can_stand_for_the_text(hear, say):
    assert hear(say().samples, syllables=[8, 7, 9, 7, 7, 8]).final.category == "correct"


def test_marks_and_cues_give_the_same_sentences(hear, say, story):
    speech = say()
    starts = [round(each.start - 0.2, 2) for each in speech.sentences]
    cues = list(zip(starts, [*starts[1:], round(speech.seconds, 3)], strict=True))
    marked = hear(speech.samples, enumerate(starts), text=story).of("sentence")
    cued = hear(speech.samples, text=story, intervals=cues).of("sentence")
    assert [(each.start, each.end) for each in marked] == cues
    assert [(each.start, each.end) for each in cued] == cues
    assert [each.features for each in marked] == [each.features for each in cued]


def test_a_screen_can_be_shown_again_and_a_repeated_mark_changes_nothing(hear, say, story):
    marks = [(0, 0), (0, 1), (1, 3), (4, 6), (0, 6)]
    found = hear(say().samples[: 8 * 16_000], marks, text=story).of("sentence")
    assert [(each.index, each.start) for each in found] == [(0, 0), (1, 3), (0, 6)]


def test_cues_beyond_the_recording_are_not_sentences(hear, say, story):
    cues = [(3 * n, 3 * n + 3) for n in range(6)]
    found = hear(say().samples[: 5 * 16_000], text=story, intervals=cues).of("sentence")
    assert [(each.start, each.end) for each in found] == [(0, 3), (3, 5)]


@pytest.mark.parametrize("sentence", [-1, 6])
def test_a_mark_outside_the_text_is_refused(story, sentence):
    with pytest.raises(TonelarkError, match="0 to 5"):
        Analyzer("reading", text=story, words=False).mark(sentence)


def test_cues_must_match_the_sentences(story):
    with pytest.raises(TonelarkError, match="each sentence"):
        Analyzer("reading", text=story, intervals=[(0, 1)], words=False)


def test_an_empty_stream_ends_with_a_summary(hear, story):
    events = hear(np.zeros(0, np.float32), text=story, words=True)
    assert [event.type for event in events] == ["stream_start", "skill", "summary"]
