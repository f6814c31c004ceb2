"""Finds where each token starts and ends."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from msgspec import Struct, convert, field

from tonelark.frames import Frames, table
from tonelark.frames.listener import listener_model
from tonelark.state import Floats, no_floats

# Durations, in frames of 10 ms. They bound the delay of a token, so they are not fitted.
LONGEST = 220
_SURE_FRAMES = 4
"""Speech has begun once this many frames are surely the near voice."""
_HANGOVER = 11
"""Bridges a stop's closure. It delays the decision, and is not reported."""
_LONGEST_DIP, _LONGEST_NOISY_DIP = 28, 19
"""The creak in the middle of tone 3 can hide the voice. In noise, every fall has to wait."""
_LEAD_IN = 70
_STEADY_FRAMES = 8

BELOW_PEAK_DB = 34
"""A token is the stretch of sound within this of its peak."""


class EndpointFit(Struct, frozen=True):
    """Fitted to the listener network, and stored in its folder."""

    on: float
    off: float
    sure: float
    possible: float
    silent: float
    """Probabilities of the near voice."""
    longest_onset: int
    longest_noisy_onset: int
    longest_tail: int
    """Frames that a boundary may move outward. A fricative is only known as speech by its vowel."""
    above_room_db: float
    noisy_db: float
    """A room within this of the voice hides its faint parts."""
    steady_db: float
    fall: float
    """Only a pitch that has fallen to this share of its start can be heading into a dip."""


@cache
def shipped_fit() -> EndpointFit:
    return convert(listener_model().config["endpointer"], EndpointFit)


@dataclass(slots=True)
class Cut:
    decided: int
    """The frame at which this became known."""
    start: int
    frames: Frames | None = None
    """The token; None when speech has only begun."""
    overlong: bool = False


class _Recent(Struct):
    """The latest frames of a stream."""

    rows: Floats = field(default_factory=lambda: no_floats(table.COLUMNS))
    stop: int = 0

    def _append(self, frames: Frames) -> None:
        self.rows = np.concatenate((self.rows, frames.rows))
        self.stop = frames.stop

    def _between(self, first: int, stop: int) -> Frames:
        return Frames(self.stop - len(self.rows), self.rows).between(first, stop)

    def _forget_before(self, first: int) -> None:
        kept = self._between(first, self.stop).rows
        # A view would keep all of a large chunk alive.
        self.rows = kept.copy() if len(self.rows) > 2 * len(kept) else kept


class Endpointer(_Recent):
    """The VAD says that there is a token; its level says exactly where."""

    fit: EndpointFit = field(default_factory=shipped_fit)
    onset: int | None = None
    last_active: int = 0
    sure: int = 0
    peak_db: float = 0
    room_db: float = 0
    previous_end: int = 0

    @property
    def awaited(self) -> int:
        """The first frame that can end a token, unless it is overlong."""
        soonest_sure = self.stop + _SURE_FRAMES - 1
        return (soonest_sure if self.onset is None else self.last_active) + _HANGOVER

    def step(self, frames: Frames) -> list[Cut]:
        self._append(frames)
        cuts, fit = [], self.fit
        heard = zip(frames.near.tolist(), frames.intensity.tolist(), strict=True)
        for now, (near, level) in enumerate(heard, frames.first):
            if self.onset is None:
                if near <= fit.on:
                    continue
                self.onset, self.sure, self.peak_db = now, 0, level
                self._measure_room(now)
            if near > fit.off:
                self.last_active, self.peak_db = now, max(self.peak_db, level)
            if near > fit.sure:
                self.sure += 1
                if self.sure == _SURE_FRAMES:
                    cuts.append(Cut(now, self._bounded(self.onset, now).first))
            overlong, silence = now - self.onset >= LONGEST, now - self.last_active
            if overlong or (silence >= _HANGOVER and not self._in_dip(self.onset, now)):
                cuts += self._close(now, overlong)
        lead_in = (self.stop if self.onset is None else self.onset) - _LEAD_IN
        self._forget_before(max(lead_in, self.previous_end))
        return cuts

    def finish(self) -> list[Cut]:
        return self._close(self.stop - 1, overlong=False)

    def _measure_room(self, now: int) -> None:
        before = self._levels(max(now - _LEAD_IN, self.previous_end), now)
        if len(before) >= _HANGOVER:
            self.room_db = sorted(before)[len(before) // 3]

    def _levels(self, first: int, stop: int) -> list[float]:
        """As a list, which for so few frames is quicker than an array."""
        levels: list[float] = self._between(first, stop).intensity.tolist()
        return levels

    def _noisy(self) -> bool:
        return self.peak_db - self.room_db < self.fit.noisy_db

    def _audible_db(self) -> float:
        return max(self.peak_db - BELOW_PEAK_DB, self.room_db + self.fit.above_room_db)

    def _in_dip(self, onset: int, now: int) -> bool:
        """Whether the voice may only have sunk into creak, and is worth waiting for."""
        noisy = self._noisy()
        longest = _LONGEST_NOISY_DIP if noisy else _LONGEST_DIP
        if now - self.last_active >= longest or self.sure < _SURE_FRAMES:
            return False
        if not noisy:
            lately = self._between(now - 4, now + 1)
            return bool(
                lately.intensity.max() > self._audible_db() and lately.near.max() > self.fit.silent
            )
        f0 = self._between(onset, self.last_active).f0
        f0 = f0[np.isfinite(f0)]
        return len(f0) < 3 or bool(f0[-3] < self.fit.fall * f0[len(f0) // 4])

    def _close(self, now: int, overlong: bool) -> list[Cut]:
        onset, self.onset = self.onset, None
        if onset is None or self.sure < _SURE_FRAMES:
            return []
        # A gated or joined recording has its own steady noise beside the token, and none between.
        after = self._levels(self.last_active + 3, now + 1)[:_STEADY_FRAMES]
        steady = len(after) == _STEADY_FRAMES and max(after) - min(after) < self.fit.steady_db
        if steady and not self._noisy():
            self.room_db = max(self.room_db, sum(after) / _STEADY_FRAMES)
        token = self._bounded(onset, now)
        self.previous_end = token.stop
        return [Cut(now, token.first, token, overlong)]

    def _bounded(self, onset: int, now: int) -> Frames:
        """The token so far, with its quiet edges and without the hangover."""
        noisy = self._noisy()
        earliest = onset - (self.fit.longest_noisy_onset if noisy else self.fit.longest_onset)
        latest = self.last_active + (0 if noisy else self.fit.longest_tail)
        context = self._between(max(earliest, self.previous_end), min(latest, now) + 1)
        level = context.intensity
        heard = level > self._audible_db()
        audible = (heard | (context.near > self.fit.possible) if noisy else heard).tolist()
        start, stop = onset - context.first, self.last_active + 1 - context.first
        # A short gap, as between a fricative and its vowel, does not end the search.
        while any(audible[max(start - 3, 0) : start]):
            start -= 1
        while stop < len(audible) and audible[stop]:
            stop += 1
        (loud,) = (level[start:stop] > self.peak_db - BELOW_PEAK_DB).nonzero()
        first = context.first + start
        return context.between(first + int(loud[0]), first + int(loud[-1]) + 1)


class GivenIntervals(_Recent):
    """Cuts tokens at a user's own boundaries."""

    remaining: list[tuple[int, int]] = field(default_factory=list)
    """First and stop frames, the latest to end first."""

    @property
    def awaited(self) -> int:
        return self.remaining[-1][1] - 1 if self.remaining else 0

    def step(self, frames: Frames) -> list[Cut]:
        self._append(frames)
        cuts = []
        while self.remaining and self.remaining[-1][1] <= self.stop:
            cuts += self._cut(*self.remaining.pop())
        self._forget_before(self.stop - LONGEST)
        return cuts

    def finish(self) -> list[Cut]:
        begun = [first for first, _ in reversed(self.remaining) if first < self.stop]
        return [cut for first in begun for cut in self._cut(first, self.stop)]

    def _cut(self, first: int, stop: int) -> list[Cut]:
        token = self._between(max(first, stop - LONGEST), stop)
        return [Cut(stop - 1, first), Cut(stop - 1, first, token, stop - first > LONGEST)]
