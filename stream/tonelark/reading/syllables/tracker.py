"""Follows the reader's voice: stretches of speech, the pauses between them, and syllables."""

from collections.abc import Sequence
from functools import cache
from itertools import compress
from math import pi, sqrt
from operator import not_
from typing import NamedTuple

import numpy as np
from msgspec import Struct, convert, field
from numpy.typing import NDArray

from tonelark.events import Annotation, Pause, SpeechEnd, SpeechStart, Syllable
from tonelark.frames import table
from tonelark.frames.tracks import seconds_at
from tonelark.reading.syllables.nuclei import (
    AFTER,
    BEFORE,
    NUCLEUS_WIDTH,
    STRIDE,
    blank_memory,
    curves_of,
    nuclei_model,
)
from tonelark.state import Floats, no_floats

BLOCK = 20
"""Frames. Everything is decided at the edges of blocks, so chunks cannot change a decision."""
LAG = AFTER
"""How far the decisions run behind the frames."""
PAUSE = 20
"""A silence of more frames than this is a pause."""

_SYLLABLE_AREA = NUCLEUS_WIDTH * sqrt(2 * pi) / STRIDE
_LONGEST_STEP = 40
_LONGEST_ONSET, _LONGEST_CODA = 45, 120
_HALF_SYLLABLE = 7
_REMEMBERED_LEVELS = 25
_SILENT_DB = -20
_MOST_PIECES = 32

# The columns that are kept of each frame of speech.
FRAME, LEVEL, CENTROID, VOICING, PITCH = range(5)
BANDS = slice(5, 11)
_KEPT = [table.SPEECH, table.INTENSITY, table.CENTROID, table.VOICING, table.PITCH]


class TrackerFit(Struct, frozen=True):
    """Fitted to the nuclei network, and stored in its folder."""

    flat: float
    dip: float
    """A hump ends where the curve is flat, or rises again from under this share of its top."""
    enough: float
    """The least hump that is a syllable, as a share of a sure one's area."""
    chatter_in_speech: tuple[float, float]
    chatter_in_pause: tuple[float, float]
    """A syllable this many dB under the reader's needs this chance of being their voice."""


@cache
def shipped_fit() -> TrackerFit:
    return convert(nuclei_model().config["tracker"], TrackerFit)


class Beat(Struct, array_like=True):
    """One syllable, in frames. Those of one stretch of speech share out all of its sound."""

    nucleus: int
    start: int
    end: int
    weight: float = 1
    """How many syllables it counts for: less if it is doubtful, and more if it may be two."""
    garbled: float = 0
    ending: float = 0
    """The chances that it is gibberish, and that it ends a sentence, by its sound."""
    sentence: int = -1
    """Where the recogniser puts it, if it does."""


class Block(NamedTuple):
    stop: int
    points: list[list[float]]
    """Of the network's curves."""
    levels: list[float]
    """Of each frame, in dB."""


class _Hump(Struct, array_like=True):
    """The nucleus curve from one dip to the next."""

    area: float = 0
    last: float = 0
    top: float = 0
    frame: int = 0
    level: float = 0
    sounding: float = 0
    garbled: float = 0

    def is_over(self, frame: int, height: float, fit: TrackerFit) -> bool:
        """Half a syllable is not cut off at a dip, or a slow one would be lost in two halves."""
        rises_again = height > self.last < fit.dip * self.top and self.area >= fit.enough
        return height < fit.flat or rises_again or frame > self.frame + PAUSE


def _silence(frames: int) -> Floats:
    rows = np.zeros((frames, table.COLUMNS), np.float32)
    rows[:, table.MEL] = rows[:, table.INTENSITY] = _SILENT_DB
    return rows


class SyllableTracker(Struct):
    fit: TrackerFit = field(default_factory=shipped_fit)
    history: Floats = field(default_factory=lambda: _silence(BEFORE + AFTER))
    memory: Floats = field(default_factory=blank_memory)
    scanned: int = -LAG
    speech: list[Floats] = field(default_factory=lambda: [no_floats(BANDS.stop)])
    """The frames of speech that no sentence has taken yet."""
    beats: list[Beat] = field(default_factory=list)
    """Likewise the syllables. The last one is still growing while `speaking`."""
    levels: list[float] = field(default_factory=list)
    """Of the recent syllables."""
    hump: _Hump | None = None
    sounding: bool = False
    speaking: bool = False
    """In a stretch that has had a syllable. A cough or a click has none, and is no speech."""
    sound_start: int = 0
    sound_end: int = -PAUSE - LAG - 1
    widest_gap: tuple[int, int] = (0, 0)
    stretch_start: int = 0
    end: int = 0
    """Of the last whole stretch."""
    speech_frames: int = 0
    syllables: int = 0

    @property
    def level(self) -> float | None:
        """The reader's usual level in dB, once there has been a syllable."""
        return sorted(self.levels)[(len(self.levels) - 1) // 2] if self.levels else None

    def scan(self, window: Floats, curves: Floats, memory: Floats) -> list[Block]:
        rows, first = window[BEFORE:-AFTER], self.scanned
        self.scanned, self.memory = first + len(rows), memory.copy()
        self.history = window[-BEFORE - AFTER :].copy()
        [near] = (rows[:, table.NEAR] > 0.5).nonzero()
        if len(near):
            self._keep(rows[near], first + near)
        stops = range(first + BLOCK, self.scanned + 1, BLOCK)
        points = curves.reshape(len(stops), BLOCK // STRIDE, -1).tolist()
        blocks = map(Block, stops, points, rows[:, table.INTENSITY].reshape(-1, BLOCK).tolist())
        return [block for block in blocks if block.stop > 0]

    def follow(self, block: Block) -> list[Annotation]:
        events: list[Annotation] = []
        frames = range(block.stop - BLOCK, block.stop, STRIDE)
        hump, fit = self.hump, self.fit
        for frame, (height, sounding, garbled, ending) in zip(frames, block.points, strict=True):
            if hump and hump.is_over(frame, height, fit):
                events += self._weigh(hump)
                hump = None
            if (sounding > 0.5) != self.sounding:
                events += self._sound_changes(frame)
            if height >= fit.flat:
                hump = hump or _Hump()
                hump.area += height / _SYLLABLE_AREA
                hump.last = height
                if height > hump.top:
                    hump.top, hump.frame = height, frame
                    hump.sounding, hump.garbled = sounding, garbled
                    hump.level = block.levels[frame - block.stop]
            if self.speaking and ending > self.beats[-1].ending:
                self.beats[-1].ending = ending
        self.hump = hump
        return events if hump else events + self._end_stretch(block.stop)

    def take(self, count: int) -> tuple[list[Beat], Floats]:
        """Hand over the first `count` syllables with their frames."""
        if not count:
            return [], no_floats(BANDS.stop)
        beats, self.beats = self.beats[:count], self.beats[count:]
        speech = np.concatenate(self.speech)
        self.speech = [speech[speech[:, FRAME] >= beats[-1].end]]
        return beats, speech[_claimed(speech, beats)]

    def drop(self, spans: Sequence[tuple[float, float]]) -> bool:
        """Forget the syllables in these seconds. False if one is still growing, and so is kept."""
        if not (spans and self.beats):
            return True
        inside = [any(a <= beat.nucleus * table.STEP < b for a, b in spans) for beat in self.beats]
        growing = self.speaking and inside[-1]
        inside[-1] &= not growing
        self.beats = list(compress(self.beats, map(not_, inside)))
        return not growing

    def _keep(self, rows: Floats, frames: NDArray[np.intp]) -> None:
        kept = np.empty((len(rows), BANDS.stop), np.float32)
        kept[:, : BANDS.start] = rows[:, _KEPT]
        kept[:, FRAME] = frames
        kept[:, BANDS] = rows[:, table.MEL].reshape(len(rows), -1, 8).sum(axis=2) / 8
        if len(self.speech) > _MOST_PIECES:
            speech = np.concatenate(self.speech)
            recent = speech[:, FRAME] > frames[0] - 2 * (_LONGEST_ONSET + _LONGEST_CODA)
            self.speech = [speech[recent | _claimed(speech, self.beats)]]
        self.speech.append(kept)

    def _weigh(self, hump: _Hump) -> list[Annotation]:
        if hump.area < self.fit.enough:
            if self.speaking:
                self.beats[-1].weight += hump.area
            return []
        if self._is_chatter(hump):
            return []
        self.levels = [*self.levels[1 - _REMEMBERED_LEVELS :], hump.level]
        return self._syllable(hump)

    def _is_chatter(self, hump: _Hump) -> bool:
        """The network gives a quiet voice the benefit of the doubt, so its level decides."""
        usual, fit = self.level or 0, self.fit
        follows = self.speaking and hump.frame - self.beats[-1].nucleus <= _LONGEST_STEP
        in_speech = follows and self.levels[-1] > usual - fit.chatter_in_speech[0]
        quieter, sure = fit.chatter_in_speech if in_speech else fit.chatter_in_pause
        return hump.level < usual - quieter and hump.sounding < sure

    def _sound_changes(self, frame: int) -> list[Annotation]:
        if self.sounding:
            self.sounding, self.sound_end = False, frame
            return []
        events = self._sound_starts(frame)
        self.sounding = True
        return events

    def _sound_starts(self, frame: int) -> list[Annotation]:
        events = self._end_stretch(frame)
        if frame - self.sound_end > PAUSE:
            self.sound_start = frame
        elif frame - self.sound_end > self.widest_gap[1] - self.widest_gap[0]:
            self.widest_gap = (self.sound_end, frame)
        return events

    def _syllable(self, hump: _Hump) -> list[Annotation]:
        frame = hump.frame
        if self.sounding or self.sound_end > frame:
            events = self._end_stretch(frame)
        else:
            events = self._sound_starts(frame - _HALF_SYLLABLE)
            self.sound_end = frame + _HALF_SYLLABLE
        if self.speaking:
            previous = self.beats[-1]
            previous.end, start = self.widest_gap
            if not previous.nucleus < previous.end < start <= frame:
                previous.end = start = max(frame - 15, (previous.nucleus + frame + 1) // 2)
        else:
            start = max(min(self.sound_start, frame), frame - _LONGEST_ONSET, self.end)
            self.stretch_start = start
            if self.syllables and start - self.end > PAUSE:
                events.append(Pause(start=seconds_at(self.end), end=seconds_at(start)))
            events.append(SpeechStart(time=seconds_at(start)))
        self.speaking, self.widest_gap = True, (0, 0)
        self.beats.append(Beat(frame, start, frame + 1, hump.area, hump.garbled))
        self.syllables += 1
        return [*events, Syllable(time=seconds_at(frame))]

    def _end_stretch(self, now: int) -> list[Annotation]:
        """End the stretch of speech if, by `now`, a pause has followed it."""
        if not self.speaking:
            return []
        beat = self.beats[-1]
        end = min(now if self.sounding else self.sound_end, beat.nucleus + _LONGEST_CODA)
        beat.end = max(end, beat.nucleus + 1)
        if now - beat.end <= PAUSE + _LONGEST_ONSET * self.sounding:
            return []
        self.speaking, self.end = False, beat.end
        self.speech_frames += beat.end - self.stretch_start
        return [SpeechEnd(time=seconds_at(beat.end))]


def scan_all(streams: Sequence[tuple[SyllableTracker, Floats]]) -> list[list[Block]]:
    """The work on each tracker's next whole blocks of frames. `follow` must take them in turn."""
    trackers = [tracker for tracker, _ in streams]
    windows = [np.concatenate((tracker.history, rows)) for tracker, rows in streams]
    found = curves_of([each[:, table.MEL] for each in windows], [each.memory for each in trackers])
    return [
        tracker.scan(window, *own)
        for tracker, window, own in zip(trackers, windows, found, strict=True)
    ]


def flushing(rest: Floats) -> Floats:
    """A stream's last frames, and the silence that brings out every decision."""
    return np.concatenate((rest, _silence(-len(rest) % BLOCK + LAG + BLOCK + PAUSE)))


def _claimed(speech: Floats, beats: Sequence[Beat]) -> NDArray[np.bool_]:
    edges = np.array([edge for beat in beats for edge in (beat.start, beat.end)], np.float32)
    inside: NDArray[np.bool_] = edges.searchsorted(speech[:, FRAME], "right") % 2 == 1
    return inside
