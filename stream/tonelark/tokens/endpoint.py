"""Finds where each token starts and ends."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct, field

from tonelark.frames import Frames, table
from tonelark.state import Floats, no_floats

# Durations are in frames of 10 ms.
_ON, _OFF = 0.6, 0.4
_HANGOVER = 14
"""Bridges a creaky dip or a stop's closure. It delays the decision, and is not reported."""
_SHORTEST = 8
LONGEST = 220
_MARGIN = 12
"""How far a boundary may move outward to take in a quiet onset or ending."""
_BELOW_PEAK_DB = 34
_ABOVE_ROOM_DB = 7
_SMEAR = 1
"""A frame's window hears a sound this long before its centre does."""


@dataclass(slots=True)
class Cut:
    decided: int
    """The frame at which this became known."""
    start: int
    frames: Frames | None = None
    """The token; None when speech has only begun."""
    overlong: bool = False


class Endpointer(Struct):
    rows: Floats = field(default_factory=lambda: no_floats(table.COLUMNS))
    stop: int = 0
    onset: int | None = None
    last_active: int = 0
    active: int = 0
    previous_end: int = 0

    def step(self, frames: Frames) -> list[Cut]:
        self.rows = np.concatenate((self.rows, frames.rows))
        self.stop = frames.stop
        cuts = []
        for now, near in enumerate(frames.near.tolist(), frames.first):
            if self.onset is None:
                if near <= _ON:
                    continue
                self.onset, self.active = now, 0
            if near > _OFF:
                self.last_active = now
                self.active += 1
                if self.active == _SHORTEST:
                    cuts.append(Cut(now, self.onset))
            overlong = now - self.onset >= LONGEST
            if overlong or now - self.last_active >= _HANGOVER:
                cuts += self._close(now, overlong)
        needed_from = (self.stop if self.onset is None else self.onset) - 3 * _MARGIN
        self.rows = self.rows[needed_from - self.stop :]
        if len(frames) > LONGEST:
            self.rows = self.rows.copy()
        return cuts

    def finish(self) -> list[Cut]:
        return self._close(self.stop - 1, overlong=False)

    def _close(self, now: int, overlong: bool) -> list[Cut]:
        onset, self.onset = self.onset, None
        if onset is None or self.active < _SHORTEST:
            return []
        recent = Frames(self.stop - len(self.rows), self.rows)
        context = recent.between(max(onset - 3 * _MARGIN, self.previous_end), now + 1)
        token = _refine(context, onset, self.last_active + 1)
        self.previous_end = token.stop
        return [Cut(now, token.first, token, overlong)]


def _refine(context: Frames, onset: int, offset: int) -> Frames:
    """Set the boundaries by level, now that the token's peak is known.

    In noise the level says nothing about faint edges, and the detector's boundaries stand.
    """
    level = context.intensity
    start, stop = onset - context.first, offset - context.first
    around = np.sort(np.concatenate((level[:start], level[stop:])))
    room = around[len(around) // 2] if len(around) else -np.inf
    faint = level[start:stop].max() - _BELOW_PEAK_DB
    audible = (level > max(faint, room + _ABOVE_ROOM_DB)).tolist()
    earliest, latest = max(start - _MARGIN, 0), min(stop + _MARGIN, len(level))
    if room < faint + _ABOVE_ROOM_DB:
        while start > earliest and audible[start - 1]:
            start -= 1
        while stop < latest and audible[stop]:
            stop += 1
    loud = np.flatnonzero(level[start:stop] > faint)
    start, stop = start + int(loud[0]), start + int(loud[-1]) + 1
    if stop - start > _SHORTEST:
        start += _SMEAR * (start > 0)
        stop -= _SMEAR * (stop < len(level))
    return context.between(context.first + start, context.first + stop)


class GivenIntervals(Struct):
    """Cuts tokens at a user's own boundaries."""

    remaining: list[tuple[int, int]]
    """First and stop frames, the latest to end first."""
    rows: Floats = field(default_factory=lambda: no_floats(table.COLUMNS))
    stop: int = 0

    def step(self, frames: Frames) -> list[Cut]:
        self.rows = np.concatenate((self.rows, frames.rows))
        self.stop = frames.stop
        cuts = []
        while self.remaining and self.remaining[-1][1] <= self.stop:
            cuts += self._cut(*self.remaining.pop())
        self.rows = self.rows[-LONGEST:].copy()
        return cuts

    def finish(self) -> list[Cut]:
        begun = [first for first, _ in reversed(self.remaining) if first < self.stop]
        return [cut for first in begun for cut in self._cut(first, self.stop)]

    def _cut(self, first: int, stop: int) -> list[Cut]:
        token = Frames(self.stop - len(self.rows), self.rows).between(
            max(first, stop - LONGEST), stop
        )
        return [Cut(stop - 1, first), Cut(stop - 1, first, token, stop - first > LONGEST)]
