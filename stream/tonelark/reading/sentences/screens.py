"""Sentence intervals that are given: a karaoke screen's marks, or a subtitle file's cues."""

from collections.abc import Sequence
from math import inf

from msgspec import Struct

from tonelark.frames import STEP
from tonelark.reading.conditions import Trouble

_GRACE = 0.5
"""Seconds. Speech this near a cue belongs to it, unless another cue is showing."""


class Screen(Struct, array_like=True):
    index: int
    start: float
    end: float = inf
    claims: tuple[float, float] = (0, inf)
    """The seconds whose syllables are this screen's."""
    shown: bool = False
    trouble: Trouble | None = None
    """Once it has passed: what kept the voice from being heard, or an empty string."""


def cue_screens(intervals: Sequence[tuple[float, float]]) -> list[Screen]:
    cues = sorted((start, end, index) for index, (start, end) in enumerate(intervals))
    screens: list[Screen] = []
    for start, end, index in cues:
        first = start - _GRACE
        if screens:
            previous = screens[-1]
            previous.end = min(previous.end, start)
            if first < previous.claims[1]:
                first = (previous.end + start) / 2
                previous.claims = (previous.claims[0], first)
        screens.append(Screen(index, start, end, (first, end + _GRACE)))
    return screens


def add_mark(screens: list[Screen], index: int, time: float) -> None:
    if screens and screens[-1].index != index:
        previous = screens[-1]
        previous.end, previous.claims = time, (previous.claims[0], time)
        # One that was replaced at once was never seen, so its words were not missed.
        if time - previous.start < STEP:
            screens.pop()
    if not screens or screens[-1].end < inf:
        screens.append(Screen(index, time, claims=(time, inf)))
