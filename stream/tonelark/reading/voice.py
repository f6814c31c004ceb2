"""Follows the reader's voice: stretches of speech, the pauses between them, and syllables."""

from collections.abc import Sequence
from math import inf, log
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from tonelark.events import Annotation, Pause, SpeechEnd, SpeechStart, Syllable
from tonelark.frames import table
from tonelark.frames.tracks import seconds_at
from tonelark.reading.nuclei import AFTER, BEFORE, STRIDE, WEAKEST, threshold
from tonelark.state import Floats, no_floats

BLOCK = 20
"""Frames. Everything is decided at the edges of blocks, so chunks cannot change a decision."""
LAG = AFTER
"""How far the decisions run behind the frames."""
PAUSE = 20
"""A silence of more frames than this is a pause."""

_LONGEST_ONSET, _LONGEST_CODA = 45, 90
_HALF_SYLLABLE = 7
_AROUND = BEFORE + np.arange(-10, 11)
_MEMORY = 25
_LONGEST_STEP = 50
_AS_LOUD_DB, _OPENING_DB, _UNSTRESSED_DB = 6, 9, 20
_FEWEST_LEVELS = 4
_PATIENCE = 400
_CLOSE = 22
"""The most frames on either side of its nucleus that a syllable keeps amid chatter."""
_SILENT_DB = -20
_MOST_PIECES = 32

# The columns that are kept of each frame of speech.
FRAME, LEVEL, CENTROID, VOICING, PITCH = range(5)
BANDS = slice(5, 11)
_KEPT = [table.SPEECH, table.INTENSITY, table.CENTROID, table.VOICING, table.PITCH]


class Beat(Struct, array_like=True):
    """One syllable, in frames. Those of one stretch of speech share out all of its sound."""

    nucleus: int
    start: int
    end: int
    sentence: int = -1
    """Where the recogniser puts it, if it does."""


class Peak(NamedTuple):
    """Perhaps a syllable's nucleus."""

    strength: float
    level: float
    near: bool
    voiced: bool


class Block(Struct):
    """What one block holds."""

    stop: int
    changes: list[tuple[int, Peak | None]]
    """In order of their frames: peaks, and None where the near voice starts or stops."""
    quietest: float
    loudest: float


def _silence(frames: int) -> Floats:
    rows = np.zeros((frames, table.COLUMNS), np.float32)
    rows[:, table.MEL] = rows[:, table.INTENSITY] = _SILENT_DB
    return rows


class Voice(Struct):
    history: Floats = field(default_factory=lambda: _silence(BEFORE + AFTER))
    scanned: int = -LAG
    speech: list[Floats] = field(default_factory=lambda: [no_floats(BANDS.stop)])
    """The frames of speech that no sentence has taken yet."""
    beats: list[Beat] = field(default_factory=list)
    """Likewise the syllables. The last one is still growing while `speaking`."""
    levels: list[float] = field(default_factory=list)
    """Of the near voice's recent syllables."""
    pace: float = log(24)
    """The mean log of the frames from one syllable to the next."""
    chatter: int | None = None
    """The first peak since the last syllable that was too quiet to be the reader's."""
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

    def window(self, rows: Floats) -> Floats:
        """Whole blocks of new frames with their context."""
        window = np.concatenate((self.history, rows))
        self.history = window[-BEFORE - AFTER :].copy()
        return window

    def flushing(self, rest: Floats) -> Floats:
        """The stream's last frames, and the silence that brings out every decision."""
        return np.concatenate((rest, _silence(-len(rest) % BLOCK + LAG + BLOCK + PAUSE)))

    def scan(self, window: Floats, curve: Floats) -> list[Block]:
        """The work on whole arrays. `follow` must then take each block in turn."""
        rows, first = window[BEFORE:-AFTER], self.scanned
        self.scanned += len(rows)
        sounding = window[BEFORE - 1 : -AFTER, table.NEAR] > 0.5
        edges = (sounding[1:] != sounding[:-1]).nonzero()[0].tolist()
        changes: list[tuple[int, Peak | None]] = [(first + edge, None) for edge in edges]
        [voiced] = sounding[1:].nonzero()
        if len(voiced):
            self._keep(rows[voiced], first + voiced)
        [steps] = (curve > WEAKEST).nonzero()
        if len(steps):
            at = STRIDE * steps
            # A reduced vowel can be too weak to count as the near voice by itself.
            near = window[at[:, None] + _AROUND, table.NEAR].max(axis=1) > 0.5
            levels = rows[at, table.INTENSITY].tolist()
            has_pitch = (rows[at, table.VOICING] > 0.5).tolist()
            peaks = map(Peak, curve[steps].tolist(), levels, near.tolist(), has_pitch)
            changes += zip((first + at).tolist(), peaks, strict=True)
            changes.sort(key=lambda change: change[0])

        intensity = rows[:, table.INTENSITY].reshape(-1, BLOCK)
        extremes = zip(intensity.min(axis=1).tolist(), intensity.max(axis=1).tolist(), strict=True)
        blocks = [Block(first + BLOCK * n, [], *pair) for n, pair in enumerate(extremes, 1)]
        for change in changes:
            blocks[(change[0] - first) // BLOCK].changes.append(change)
        return blocks

    def follow(self, block: Block) -> list[Annotation]:
        events: list[Annotation] = []
        for frame, peak in block.changes:
            if peak:
                if self._is_syllable(frame, peak):
                    events += self._syllable(frame)
            elif self.sounding:
                self.sounding, self.sound_end = False, frame
            else:
                events += self._sound_starts(frame)
                self.sounding = True
        return events + self._end_stretch(block.stop)

    def take(self, count: int) -> tuple[list[Beat], Floats]:
        """Hand over the first `count` syllables with their frames."""
        if not count:
            return [], no_floats(BANDS.stop)
        beats, self.beats = self.beats[:count], self.beats[count:]
        speech = np.concatenate(self.speech)
        self.speech = [speech[speech[:, FRAME] >= beats[-1].end]]
        return beats, speech[_claimed(speech, beats)]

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

    def _is_syllable(self, frame: int, peak: Peak) -> bool:
        if peak.strength < threshold(self.pace):
            return False
        usual = self.level
        if not peak.near:
            # After a bang the front end takes every voice for a distant one, but the level tells.
            if usual is None or peak.level < usual - _AS_LOUD_DB:
                return False
        elif usual is not None and peak.level < usual - self._leeway(frame, usual):
            self.chatter = self.chatter or frame
            return False
        elif peak.voiced:
            self.levels = [*self.levels[1 - _MEMORY :], peak.level]
        if self.speaking:
            step = min(frame - self.beats[-1].nucleus, _LONGEST_STEP)
            self.pace += (log(step) - self.pace) / min(self.syllables + 2, _MEMORY)
        return True

    def _leeway(self, frame: int, usual: float) -> float:
        """How far under the usual level a syllable may be. A quieter reader is heard in time."""
        if len(self.levels) < _FEWEST_LEVELS:
            return inf
        follows = self.speaking and frame - self.beats[-1].nucleus <= _LONGEST_STEP
        if follows and not self.chatter and max(self.levels[-3:]) > usual - _OPENING_DB:
            return _UNSTRESSED_DB
        if frame - self.end > 2 * _PATIENCE and not self.speaking:
            self.levels = []
        return _OPENING_DB + max(frame - self.end - _PATIENCE, 0) / 100 * (not self.speaking)

    def _sound_starts(self, frame: int) -> list[Annotation]:
        events = self._end_stretch(frame)
        if frame - self.sound_end > PAUSE:
            self.sound_start = frame
        elif frame - self.sound_end > self.widest_gap[1] - self.widest_gap[0]:
            self.widest_gap = (self.sound_end, frame)
        return events

    def _syllable(self, frame: int) -> list[Annotation]:
        if self.sounding:
            events = self._end_stretch(frame)
        else:
            events = self._sound_starts(frame - _HALF_SYLLABLE)
            self.sound_end = frame + _HALF_SYLLABLE
        if self.speaking:
            previous = self.beats[-1]
            previous.end, start = self.widest_gap
            if start <= previous.nucleus:
                previous.end = start = max(frame - 15, (previous.nucleus + frame + 1) // 2)
        else:
            onset = _CLOSE if self.chatter else _LONGEST_ONSET
            start = self.stretch_start = max(self.sound_start, frame - onset, self.end)
            if self.syllables and start - self.end > PAUSE:
                events.append(Pause(start=seconds_at(self.end), end=seconds_at(start)))
            events.append(SpeechStart(time=seconds_at(start)))
        self.speaking, self.widest_gap, self.chatter = True, (0, 0), None
        self.beats.append(Beat(frame, start, frame + 1))
        self.syllables += 1
        return [*events, Syllable(time=seconds_at(frame))]

    def _end_stretch(self, now: int) -> list[Annotation]:
        """End the stretch of speech if, by `now`, a pause has followed it."""
        if not self.speaking:
            return []
        beat = self.beats[-1]
        beat.end = min(now if self.sounding else self.sound_end, beat.nucleus + _LONGEST_CODA)
        onset = _LONGEST_ONSET * self.sounding
        if self.chatter:
            onset, beat.end = _CLOSE, min(beat.end, max(beat.nucleus + _CLOSE, self.chatter - 15))
        if now - beat.end <= PAUSE + onset:
            return []
        self.speaking, self.end = False, beat.end
        self.speech_frames += beat.end - self.stretch_start
        return [SpeechEnd(time=seconds_at(beat.end))]


def _claimed(speech: Floats, beats: Sequence[Beat]) -> NDArray[np.bool_]:
    edges = np.array([edge for beat in beats for edge in (beat.start, beat.end)], np.float32)
    inside: NDArray[np.bool_] = edges.searchsorted(speech[:, FRAME], "right") % 2 == 1
    return inside
