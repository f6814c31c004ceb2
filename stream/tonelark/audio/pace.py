"""Notices a live client whose declared rate is not its microphone's."""

from typing import NamedTuple

_STANDARD_RATES = (8_000, 11_025, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000)
_WINDOW_SECONDS = 1.5
_STEADY = 0.1
"""How far one window's pace may stray from that of the run of windows before it."""
_SECONDS, _TOLERANCE = 4.5, 0.03
# A sender that is merely a little slow also turns 48 kHz into 44.1, so that takes more proof.
_NEAR, _SECONDS_WHEN_NEAR, _TOLERANCE_WHEN_NEAR = 0.15, 15, 0.01


class _Arrival(NamedTuple):
    time: float
    samples: int

    def pace_since(self, earlier: "_Arrival") -> float:
        return (self.samples - earlier.samples) / (self.time - earlier.time)


class Pace:
    """Compares the samples that arrive with the wall clock."""

    def __init__(self) -> None:
        self._steady_since: _Arrival | None = None
        self._latest = _Arrival(0, 0)

    def real_rate(self, declared: int, samples: int, now: float) -> int | None:
        """Note that `samples` in all had arrived by `now`. Gives another rate once it is sure."""
        if self._steady_since is None:
            self._steady_since = self._latest = _Arrival(now, samples)
        if now - self._latest.time < _WINDOW_SECONDS:
            return None
        before, self._latest = self._latest, _Arrival(now, samples)
        if before != self._steady_since:
            usual = before.pace_since(self._steady_since)
            if abs(self._latest.pace_since(before) - usual) > _STEADY * usual:
                self._steady_since = before
        pace = self._latest.pace_since(self._steady_since)
        nearest = min((declared, *_STANDARD_RATES), key=lambda rate: abs(pace / rate - 1))
        near = abs(nearest / declared - 1) < _NEAR
        sustained = now - self._steady_since.time >= (_SECONDS_WHEN_NEAR if near else _SECONDS)
        matches = abs(pace / nearest - 1) <= (_TOLERANCE_WHEN_NEAR if near else _TOLERANCE)
        return nearest if nearest != declared and sustained and matches else None
