"""Notices a live client whose declared rate is not its microphone's."""

_STANDARD_RATES = (8_000, 11_025, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000)
_WINDOW_SECONDS = 1.5
_TOLERANCE = 0.03
_WINDOWS_NEEDED = 3
# A sender that is merely a little slow also turns 48 kHz into 44.1, so that takes longer to show.
_NEAR, _WINDOWS_NEEDED_WHEN_NEAR = 0.15, 10


class Pace:
    """Compares the samples that arrive with the wall clock."""

    def __init__(self) -> None:
        self._since: tuple[float, int] | None = None
        self._suspect: int | None = None
        self._windows = 0

    def real_rate(self, declared: int, samples: int, now: float) -> int | None:
        """Note that `samples` in all had arrived by `now`. Gives another rate once it is sure."""
        then, earlier = self._since = self._since or (now, samples)
        if now - then < _WINDOW_SECONDS:
            return None
        self._since = now, samples
        pace = (samples - earlier) / (now - then)
        nearest = min((declared, *_STANDARD_RATES), key=lambda rate: abs(pace / rate - 1))
        if nearest == declared or abs(pace / nearest - 1) > _TOLERANCE:
            self._suspect = None
            return None
        self._windows = self._windows + 1 if nearest == self._suspect else 1
        self._suspect = nearest
        near = abs(nearest / declared - 1) < _NEAR
        needed = _WINDOWS_NEEDED_WHEN_NEAR if near else _WINDOWS_NEEDED
        return nearest if self._windows >= needed else None
