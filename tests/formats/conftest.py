import pytest
from msgspec.structs import replace

from support import stored
from tonelark import events as e


def token(index, start, vowel, tone, review=False):
    times = {"start": start, "voiced_start": start + 0.05}
    times |= dict.fromkeys(("end", "voiced_end"), start + 0.5)
    contour = [200.0 + point for point in range(10)]
    return replace(stored.token(index, tone, vowel, review), contour=contour, f2=None, **times)


def word(index, text, label, start):
    miscue, end = {"correct": "C", "missed": "M"}[label], start and start + 0.25
    return e.Word(
        index=index,
        text=text,
        label=label,
        miscue=miscue,
        error=label != "correct",
        start=start,
        end=end,
        confidence=0.9,
    )


@pytest.fixture
def spoken():
    """A token session's events."""
    tokens = [token(0, 0.0, "i", 1), token(1, 1.0, "u", 3, review=True), token(2, 1.625, "e", 4)]
    return [stored.opening("tokens", "=Zoë"), *tokens, e.Summary(seconds=3.0, speech_seconds=1.5)]


@pytest.fixture
def read_aloud():
    """A reading's events. The first word is missed, then found."""
    return [
        stored.opening("reading", "Wei", ['"Run, <Sam>!"']),
        word(0, "Run", "missed", None),
        e.Syllable(time=0.6),
        word(0, "Run", "correct", 0.5),
        word(1, "Sam", "missed", None),
        e.Pause(start=0.75, end=1.5),
        e.Sentence(
            index=0, start=0.5, end=1.5, syllables=1, expected_syllables=2, features={"rate": 0.5}
        ),
        e.Skill(
            time=1.5,
            category="missed",
            probabilities={"correct": 0.3, "missed": 0.6, "incorrect": 0.1},
            reason="half was heard",
            fluency=4.0,
            wcpm=20.0,
            features={},
            final=True,
        ),
        e.Summary(seconds=2.0, speech_seconds=0.25, wcpm=40.0),
    ]
