"""The examiner's clock where words cannot be followed: it runs from the first syllable."""

from math import inf

from msgspec import Struct, field

from tonelark.events import Clock, Ending
from tonelark.reading.clock import stopped

_QUIET_SECONDS = 5.0
"""After the last sentence. Syllable counts alone may end it too soon."""


class SoundClock(Struct):
    start: float | None = None
    spoke: float = 0
    finished: float | None = None
    """When the last sentence ended."""
    gaps: list[float] = field(default_factory=list)

    def hear(self, time: float) -> None:
        self.start, self.spoke = time if self.start is None else self.start, time

    def time_up(self, limit: float | None) -> float:
        return self.start + limit if limit and self.start is not None else inf

    def read(
        self, now: float, limit: float | None, self_paced: bool, final: bool
    ) -> tuple[Clock | None, Ending | None]:
        """The ending is None while the reading goes on."""
        if self.start is None:
            return None, None
        gaps = tuple(time for time in self.gaps if time <= now)
        read = Clock(self.start, self.finished or self.spoke, gaps=gaps, self_paced=self_paced)
        finished = self.finished is not None and self.finished <= self.time_up(limit)
        clock, ending = stopped(read, finished, now, limit)
        over = now > self.time_up(limit) or (finished and now > self.spoke + _QUIET_SECONDS)
        return clock, ending if over or final else None
