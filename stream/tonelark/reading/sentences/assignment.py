"""Shares the syllables out among sentences: by the screens, or else by the segmenter."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from msgspec import Struct, field

from tonelark.frames import STEP
from tonelark.frames.tracks import seconds_at
from tonelark.reading.conditions import Trouble
from tonelark.reading.sentences.screens import Screen
from tonelark.reading.sentences.segmenter import LONGEST, Segmenter
from tonelark.reading.syllables.tracker import Beat, SyllableTracker
from tonelark.state import Floats

_WAIT_FOR_WORDS = 1.5
_MOST_ON_A_SCREEN = 5 * LONGEST


class Reading(NamedTuple):
    """What was heard of one sentence."""

    number: int
    start: float
    end: float
    beats: list[Beat]
    speech: Floats
    trouble: Trouble | None = None
    """None if it has yet to be judged."""
    passed: bool = True
    """False if the stream ended before the reader had moved on."""


class Sentences(Struct):
    screens: list[Screen]
    """Those not yet closed, in order."""
    screened: bool
    segmenter: Segmenter = field(default_factory=Segmenter)
    end: float = 0

    def close(
        self, tracker: SyllableTracker, now: int, settled: float, expected: Sequence[int] | None
    ) -> Iterator[Reading]:
        """The sentences complete by frame `now`. Words are decided up to `settled` seconds."""
        settled = max(settled, now * STEP - _WAIT_FOR_WORDS)
        if self.screened:
            return self._close_screens(tracker, now * STEP, settled)
        quiet = not tracker.speaking and tracker.end * STEP - 0.2 <= settled
        until = tracker.sound_start if tracker.sounding else now
        return self._find(tracker, max(until - tracker.end, 0) * quiet, expected, final=False)

    def finish(
        self, tracker: SyllableTracker, seconds: float, expected: Sequence[int] | None
    ) -> Iterator[Reading]:
        if not self.screened:
            yield from self._find(tracker, 1, expected, final=True)
        for screen in self.screens:
            if screen.shown:
                yield self._take(tracker, screen, min(screen.end, seconds))

    def _close_screens(
        self, tracker: SyllableTracker, now: float, settled: float
    ) -> Iterator[Reading]:
        while self.screens and self.screens[0].trouble is not None:
            screen = self.screens[0]
            growing = tracker.speaking and tracker.beats[-1].nucleus * STEP < screen.claims[1]
            if growing or now < screen.claims[1] or settled < screen.end - 0.2:
                return
            yield self._take(tracker, self.screens.pop(0), screen.end)
        if not tracker.speaking:
            tracker.take(_before(tracker, self.screens[0].claims[0] if self.screens else inf))
        if len(tracker.beats) > _MOST_ON_A_SCREEN:
            tracker.take(LONGEST)

    def _take(self, tracker: SyllableTracker, screen: Screen, end: float) -> Reading:
        tracker.take(_before(tracker, screen.claims[0]))
        beats, speech = tracker.take(_before(tracker, screen.claims[1]))
        start, passed = round(screen.start, 3), screen.trouble is not None
        return Reading(screen.index, start, round(end, 3), beats, speech, screen.trouble, passed)

    def _find(
        self, tracker: SyllableTracker, silence: int, expected: Sequence[int] | None, final: bool
    ) -> Iterator[Reading]:
        while tracker.beats:
            index = self.segmenter.index
            if expected is not None and index == len(expected):
                tracker.take(len(tracker.beats) - tracker.speaking)
                return
            tracker.take(self.segmenter.reread(tracker.beats))
            count = self.segmenter.cut(tracker.beats, silence, expected, final)
            if count is None:
                return
            beats, speech = tracker.take(count)
            start = seconds_at(beats[0].start) if beats else self.end
            self.end = seconds_at(beats[-1].end) if beats else self.end
            yield Reading(
                index, start, self.end, beats, speech, passed=bool(tracker.beats) or not final
            )


def _before(tracker: SyllableTracker, seconds: float) -> int:
    return bisect_left(tracker.beats, seconds, key=lambda beat: beat.nucleus * STEP)
