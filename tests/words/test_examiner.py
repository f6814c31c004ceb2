from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tonelark.events import Clock, StreamStart, Summary, Word
from tonelark.reading.examiner import score

OPENING = StreamStart(
    mode="reading",
    device="default",
    speaker=None,
    passage=["word " * 40],
    words=[["word"] * 40],
    language="en",
    started_at=datetime.now(UTC),
    models={},
)
SUMMARY = Summary(
    seconds=90, speech_seconds=20, category="correct", clock=Clock(10, 30), ending="finished"
)
RIGHT = Word(
    index=0, text="word", label="correct", miscue="C", error=False, start=0, end=0, confidence=1
)
WORDS = [replace(RIGHT, index=at, start=10 + at / 2, end=10.5 + at / 2) for at in range(40)]
WRONG = {"label": "incorrect", "miscue": "I", "error": True}
MISSED = {"label": "missed", "miscue": "M", "error": True, "start": None, "end": None}


def scored(words=WORDS, summary=SUMMARY, opening=OPENING, **teachers):
    return score(opening, summary, words, **{"grade": 2, "season": "spring"} | teachers)


@pytest.mark.parametrize(
    ("teachers", "counted", "errors", "seconds", "ending"),
    [
        ({}, 40, 0, 20, "finished"),
        ({"start": 15}, 30, 0, 15, "finished"),
        ({"start": 5, "stop": 35}, 40, 0, 30, "finished"),
        ({"stop": 20}, 20, 0, 10, "cut_off"),
        ({"stuck": 10}, 11, 1, 60, "timed_out"),
        ({"stuck": 10, "stop": 25}, 11, 1, 15, "cut_off"),
        ({"whole": False}, 40, 0, 20, "cut_off"),
    ],
)
def test_a_teacher_sets_the_clock(teachers, counted, errors, seconds, ending):
    result = scored(**teachers)
    assert (len(result.counted), result.errors) == (counted, errors)
    assert (result.reading_seconds, result.ending) == (seconds, ending)
    assert result.wcpm == 60 * (counted - errors) / seconds
    assert (result.percentile is None) == (ending == "cut_off")


def test_the_percentile_goes_by_the_grade_and_season_that_are_given_now():
    assert [scored(grade=grade).percentile for grade in (2, 4, None)] == [71, 38, None]
    assert scored(season=None).percentile is None
    assert scored(opening=replace(OPENING, task="words")).percentile is None


def test_a_summary_without_a_clock_keeps_its_seconds():
    old = Summary(seconds=90, speech_seconds=20, reading_seconds=24, percentile=50.0)
    result = scored(summary=old, opening=replace(OPENING, language=None))
    assert (result.wcpm, result.percentile, result.ending) == (100, 50, None)
    assert scored(summary=replace(old, percentile=None)).percentile is None


@given(st.integers(0, 40), st.integers(0, 40))
def test_the_category_and_the_reason_fit_the_figures(wrong, missed):
    changes = ([WRONG] * wrong + [MISSED] * missed + [{}] * 40)[:40]
    result = scored([replace(word, **own) for word, own in zip(WORDS, changes, strict=True)])
    assert result.reason.startswith(f"{round(40 * result.accuracy)} of 40 words")
    assert (result.category == "correct") == (result.accuracy >= 0.65)
    assert result.labels[result.category] >= 4
