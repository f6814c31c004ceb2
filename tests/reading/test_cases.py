"""Real readings that need an examiner's judgement, through the analyzer."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonelark import Analyzer, TonelarkError
from tonelark.audio.files import read_mono
from tonelark.events import ends_reading
from tonelark.materials.texts import text_settings


@pytest.fixture(scope="module")
def cases(corpora):
    return corpora.parent / "cases" / "reading"


@pytest.fixture(scope="module")
def sound(cases):
    return cache(lambda name: read_mono(cases / f"{name}.opus"))


@pytest.fixture(scope="module")
def case(cases, sound, hear):
    @cache
    def run(audio, text="stella.txt", **options):
        fields = {"words": True, "grade": 2, "season": "spring"} | text_settings(cases / text)
        return hear(sound(audio), **fields | options)

    return run


def last_words(events):
    return {word.index: word for word in events.of("word")}


@pytest.mark.parametrize(
    ("audio", "text"),
    [
        ("stella-read-again", "stella.txt"),
        ("stella-ready-begin", "stella.txt"),
        ("stella-talk-before", "stella.txt"),
        ("stella", "stella-title.txt"),
        ("stella", "stella-counts.txt"),
        ("stella", "stella-wrapped.txt"),
        ("stella", "stella.rtf"),
    ],
)
def test_what_is_no_part_of_the_reading_changes_nothing(case, audio, text):
    plain, summary = case("stella")[-1], case(audio, text)[-1]
    assert plain.wcpm == pytest.approx(175, abs=5)
    assert summary.wcpm == pytest.approx(plain.wcpm, rel=0.02)
    assert summary.errors == pytest.approx(plain.errors, abs=1)
    assert summary.fluency == pytest.approx(plain.fluency, abs=0.2)
    assert (summary.category, summary.ending) == ("correct", "finished")


@pytest.mark.parametrize(
    ("audio", "text", "wcpm"),
    [("stella-stall", "stella.txt", 20), ("child-stall", "child-stall.txt", 15)],
)
def test_a_stall_is_scored_on_the_minute(case, audio, text, wcpm):
    summary = case(audio, text)[-1]
    assert summary.wcpm == pytest.approx(wcpm, abs=1.5)
    assert (summary.ending, summary.percentile < 10) == ("timed_out", True)


def test_talk_after_a_stop_is_not_the_readers(case):
    events = case("stella-talk-after")
    assert max(last_words(events)) == 33
    assert events[-1].errors <= case("stella")[-1].errors + 1


def test_a_supplied_word_is_an_error(case):
    plain, helped = (last_words(case(audio)) for audio in ("stella", "stella-word-supplied"))
    assert (helped[39].text, helped[39].error, plain[39].error) == ("plastic", True, False)
    assert not any(helped[index].error for index in (37, 38, 40, 41))


def test_a_readers_own_wrong_words_count(sound, hear, cases):
    text = (cases / "stella.txt").read_text().partition("We also")[0]
    text += (
        "Heavy rain fell over most northern villages during lunch, although nobody knew why. " * 4
    )
    assert hear(sound("stella"), text=text, words=True)[-1].errors >= 15


def test_an_example_read_by_the_examiner_is_not_the_readers(sound, hear, cases, corpora, case):
    examiner = read_mono(min((corpora / "passages").rglob("*.opus")))[: 16_000 * 5]
    samples = np.concatenate((examiner, np.zeros(16_000, np.float32), sound("stella")))
    summary = hear(samples, text=(cases / "stella.txt").read_text(), words=True)[-1]
    assert summary.wcpm == pytest.approx(case("stella")[-1].wcpm, rel=0.05)


def test_the_end_is_announced_within_two_seconds(case):
    skill = next(filter(ends_reading, case("stella-read-again")))
    assert skill.time - skill.clock.stop < 2
    assert (skill.ending, skill.wcpm) == ("finished", case("stella")[-1].wcpm)


@pytest.mark.parametrize("words", [True, False])
def test_a_limit_ends_the_reading_with_or_without_words(case, words):
    events = case("stella-talk-before" if words else "stella", limit=10, words=words)
    skill = next(filter(ends_reading, events))
    assert (skill.ending, skill.time - skill.clock.stop < 2) == ("timed_out", True)
    assert events[-1].clock.stop - events[-1].clock.start == pytest.approx(10)
    assert events[-1].clock.start == pytest.approx(6.8 if words else 0.4, abs=0.2)
    assert events.of("sentence")[-1].end < events[-1].clock.stop + 0.5


def test_a_list_has_a_rate_but_no_fluency_or_percentile(case):
    events = case("stella", task="words")
    assert events[-1].wcpm == pytest.approx(175, abs=8)
    assert (events[-1].fluency, events[-1].percentile, events[0].task) == (None, None, "words")
    assert events.final.reason.startswith(f"{69 - events[-1].errors} of 69 words")


def test_lost_audio_makes_a_reading_incomplete(cases, sound):
    text, samples = (cases / "stella.txt").read_text(), sound("stella")
    analyzer = Analyzer("reading", text=text, grade=2, season="spring")
    analyzer.push(samples[:160_000])
    analyzer.warn("gap", "Lost.")
    analyzer.push(samples[176_000:])
    summary = analyzer.finish()[-1]
    assert (summary.ending, summary.percentile) == ("cut_off", None)


def test_cues_past_the_end_of_the_audio_are_an_error(case):
    error = case("stella", "hour-offset.srt")[-1]
    assert (error.type, "past the audio's end" in error.message) == ("error", True)


def test_one_short_sentence_unread_does_not_make_a_reader_missed(cases, sound, hear):
    text = ["Look.", *(cases / "stella.txt").read_text().split(". ")]
    for words in (True, False):
        assert hear(sound("stella"), text=text, words=words).final.category == "correct"


@pytest.mark.parametrize("audio", ["stella-talk-before", "stella-word-supplied"])
def test_chunks_and_resumes_change_no_voice(case, cases, sound, audio):
    analyzer = Analyzer("reading", grade=2, season="spring", **text_settings(cases / "stella.txt"))
    events = []
    for chunk in np.array_split(sound(audio), 83):
        events += analyzer.push(chunk)
        analyzer = Analyzer.restore(analyzer.save())
    events += analyzer.finish()

    def told(events):
        names = ("type", "index", "miscue", "scored", "start", "end", "time", "ending", "wcpm")
        return [[getattr(event, name, None) for name in names] for event in events]

    assert told(events) == told(case(audio))


ODD = [
    "a",
    "I",
    "x",
    "w",
    "Please call Stella.",
    "\n\n",
    "\n",
    "雨",
    "1½",
    "TOM:",
    "7",
    "&",
    "Title",
]


@given(
    st.lists(st.sampled_from([*ODD, "ask her", "antidisestablishmentarianism"]), max_size=8),
    st.lists(
        st.tuples(st.integers(0, 130_000), st.sampled_from([1, 900, 4000, 30_000])), max_size=6
    ),
    st.sampled_from([1, -1, 2]),
    st.sampled_from(["passage", "words", "nonsense", "letters"]),
    st.sampled_from([None, 1]),
)
def test_odd_texts_and_sounds_get_a_summary_or_a_refusal(
    sound, hear, text, cuts, step, task, limit
):
    scraps = [sound("stella-talk-before")[at : at + length][::step] for at, length in cuts]
    samples = np.concatenate([np.pad(each, 3000) for each in scraps] or [np.zeros(0, np.float32)])
    try:
        events = hear(
            samples, text=" ".join(text), words=True, task=task, limit=limit, language="en"
        )
    except TonelarkError as error:
        code = error.code
    else:
        code = events[-1].type
    assert code in ("summary", "bad_text")


def test_sounds_too_short_for_their_words_get_a_result(cases, hear):
    samples, text = (
        read_mono(cases / "letter-sounds.wav"),
        (cases / "letter-sounds.txt").read_text(),
    )
    for task in ("passage", "letters"):
        assert hear(samples, text=text, words=True, task=task)[-1].type == "summary"
