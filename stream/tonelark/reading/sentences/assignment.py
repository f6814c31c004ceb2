"""Shares the syllables out among sentences: by the screens if there are any, or else by ear."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from msgspec import Struct, field

from tonelark.frames import STEP
from tonelark.frames.tracks import seconds_at
from tonelark.reading.conditions import Trouble
from tonelark.reading.sentences.screens import Screen
from tonelark.reading.sentences.segmenter import LONGEST, SentenceFinder
from tonelark.reading.syllables.tracker import Beat, Voice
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
    finder: SentenceFinder = field(default_factory=SentenceFinder)
    end: float = 0

    def close(
        self, voice: Voice, now: int, settled: float, expected: Sequence[int] | None
    ) -> Iterator[Reading]:
        """The sentences complete by frame `now`. Words are decided up to `settled` seconds."""
        settled = max(settled, now * STEP - _WAIT_FOR_WORDS)
        if self.screened:
            return self._close_screens(voice, now * STEP, settled)
        quiet = not voice.speaking and voice.end * STEP - 0.2 <= settled
        until = voice.sound_start if voice.sounding else now
        return self._find(voice, max(until - voice.end, 0) * quiet, expected, final=False)

    def finish(
        self, voice: Voice, seconds: float, expected: Sequence[int] | None
    ) -> Iterator[Reading]:
        if not self.screened:
            yield from self._find(voice, 1, expected, final=True)
        for screen in self.screens:
            if screen.shown:
                yield self._take(voice, screen, min(screen.end, seconds))

    def _close_screens(self, voice: Voice, now: float, settled: float) -> Iterator[Reading]:
        while self.screens and self.screens[0].trouble is not None:
            screen = self.screens[0]
            growing = voice.speaking and voice.beats[-1].nucleus * STEP < screen.claims[1]
            if growing or now < screen.claims[1] or settled < screen.end - 0.2:
                return
            yield self._take(voice, self.screens.pop(0), screen.end)
        if not voice.speaking:
            voice.take(_before(voice, self.screens[0].claims[0] if self.screens else inf))
        if len(voice.beats) > _MOST_ON_A_SCREEN:
            voice.take(LONGEST)

    def _take(self, voice: Voice, screen: Screen, end: float) -> Reading:
        voice.take(_before(voice, screen.claims[0]))
        beats, speech = voice.take(_before(voice, screen.claims[1]))
        start, passed = round(screen.start, 3), screen.trouble is not None
        return Reading(screen.index, start, round(end, 3), beats, speech, screen.trouble, passed)

    def _find(
        self, voice: Voice, silence: int, expected: Sequence[int] | None, final: bool
    ) -> Iterator[Reading]:
        while voice.beats:
            index = self.finder.index
            if expected is not None and index == len(expected):
                voice.take(len(voice.beats) - voice.speaking)
                return
            voice.take(self.finder.reread(voice.beats))
            count = self.finder.cut(voice.beats, silence, expected, final)
            if count is None:
                return
            beats, speech = voice.take(count)
            start = seconds_at(beats[0].start) if beats else self.end
            self.end = seconds_at(beats[-1].end) if beats else self.end
            yield Reading(
                index, start, self.end, beats, speech, passed=bool(voice.beats) or not final
            )


def _before(voice: Voice, seconds: float) -> int:
    return bisect_left(voice.beats, seconds, key=lambda beat: beat.nucleus * STEP)
