"""Cuts speech into phrases, each of one voice, and remembers how the reader sounds."""

from math import inf, sqrt
from typing import Literal

import numpy as np
from msgspec import Struct, field

from tonelark.frames.table import STEP, Frames
from tonelark.reading.voices.prints import SIZE, STRIDE, frame_prints, is_voice, likeness
from tonelark.state import Floats, no_floats

LEAD = 0.2
"""Seconds before a phrase in which the recogniser may hear its first sound."""
_TRAIL = 0.6
_PAUSE = 0.2
_MOST_FRAMES = 100
"""In a phrase. Longer speech goes on in another, which starts from part of this one's print."""
_REMEMBERED_FRAMES = 600
_KEPT_PHRASES = 64

# Fitted on the tuning speakers: the likeness of two scraps of one voice, by their lengths.
_USUAL, _USUAL_FALL, _SPREAD, _SPREAD_RISE = 0.96, 0.92, 0.015, 0.55

Who = Literal["reader", "other"]


class Print(Struct, array_like=True):
    total: Floats = field(default_factory=lambda: np.zeros(SIZE, np.float32))
    frames: float = 0

    def plus(self, other: "Print", kept: float = 1) -> "Print":
        return Print(kept * self.total + other.total, kept * self.frames + other.frames)

    def distance(self, other: "Print") -> float:
        """How much less alike they are than two of one voice, in standard deviations."""
        if not (self.frames and other.frames):
            return 0
        brevity = sqrt(1 / self.frames + 1 / other.frames)
        usual, spread = _USUAL - _USUAL_FALL * brevity, _SPREAD + _SPREAD_RISE * brevity
        return (usual - likeness(self.total, other.total)) / spread


class Phrase(Struct, array_like=True):
    start: float
    end: float
    pause: float
    """Before it."""
    voice: Print
    ended: bool = False
    who: Who | None = None


class Turns(Struct):
    waiting: Floats = field(default_factory=lambda: no_floats(1 + SIZE))
    """The index and print of each frame of speech that is in no phrase yet."""
    phrases: list[Phrase] = field(default_factory=list)
    reader: Print = field(default_factory=Print)
    other: Print = field(default_factory=Print)
    supplied: int = 0
    """Phrases in which another voice has said words of the text, since the reader last spoke."""

    def listen(self, frames: Frames) -> None:
        first = -frames.first % STRIDE
        rows = frames.rows[first::STRIDE]
        [used] = is_voice(rows).nonzero()
        if len(used):
            indexes = (frames.first + first + STRIDE * used).astype(np.float32)
            found = np.column_stack((indexes, frame_prints(rows[used])))
            self.waiting = np.concatenate((self.waiting, found))

    def advance(self, stop: float) -> None:
        """Put the frames before `stop` into phrases."""
        count = int(self.waiting[:, 0].searchsorted(stop))
        rows, self.waiting = self.waiting[:count], self.waiting[count:]
        times, first = (rows[:, 0].astype(float) * STEP).tolist(), 0
        for at, time in enumerate(times, 1):
            if at == count or times[at] - time > _PAUSE:
                self._extend(times[first], time, Print(rows[first:at, 1:].sum(axis=0), at - first))
                first = at
        if self.phrases and stop * STEP - self.phrases[-1].end > _PAUSE + STEP:
            self.phrases[-1].ended = True
        del self.phrases[:-_KEPT_PHRASES]

    def undecided(self) -> Phrase | None:
        if self.phrases and self.phrases[-1].who is None:
            return next(each for each in self.phrases if each.who is None)
        return None

    def decide(self, phrase: Phrase, who: Who, *, learn: bool = True) -> None:
        phrase.who, self.supplied = who, self.supplied * (who == "other")
        if who == "other":
            self.other = self.other.plus(phrase.voice, 0.7)
        elif learn:
            kept = min(1, _REMEMBERED_FRAMES / (self.reader.frames + 1))
            self.reader = self.reader.plus(phrase.voice, kept)

    def follows_other(self, phrase: Phrase) -> bool:
        before = [each for each in self.phrases if each.start < phrase.start]
        return bool(before) and before[-1].who == "other"

    def claim(self, phrase: Phrase) -> tuple[float, float]:
        """The seconds whose sounds are this phrase's."""
        following = next((each.start for each in self.phrases if each.start > phrase.start), inf)
        return phrase.start - LEAD, min(phrase.end + _TRAIL, following - LEAD)

    def others(self, since: float) -> list[tuple[float, float]]:
        """When other voices spoke."""
        return [
            self.claim(each)
            for each in self.phrases
            if each.who == "other" and each.end + _TRAIL > since
        ]

    def _extend(self, start: float, end: float, voice: Print) -> None:
        last = self.phrases[-1] if self.phrases else None
        pause = start - last.end if last else inf
        if last is None or last.ended or pause > _PAUSE:
            self.phrases.append(Phrase(start, end, pause, voice))
        elif last.voice.frames >= _MOST_FRAMES:
            self.phrases.append(Phrase(start, end, 0, last.voice.plus(voice, 0.3)))
        else:
            last.end, last.voice = end, last.voice.plus(voice)
            return
        if last:
            last.ended = True
