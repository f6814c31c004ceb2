"""Small boards have no battery: their clock is wrong from boot until the network sets it.

Times within a stream come from the audio, so only `started_at` ever needs mending.
"""

import sys
import time
from datetime import UTC, datetime, timedelta

_EARLIEST = datetime(2026, 1, 1, tzinfo=UTC)
_SMALLEST_STEP_SECONDS = 5


class Clock:
    def __init__(self) -> None:
        self._booted_at = _booted_at()

    @property
    def is_set(self) -> bool:
        return time.time() > _EARLIEST.timestamp()

    def step(self) -> timedelta | None:
        """How far the wall clock has been moved since the last call, if it has."""
        before, self._booted_at = self._booted_at, _booted_at()
        moved = self._booted_at - before
        return timedelta(seconds=moved) if abs(moved) > _SMALLEST_STEP_SECONDS else None


def _booted_at() -> float:
    # Each system's own steady clock that runs on through sleep, which is not a step.
    if sys.platform == "linux":
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.time() - time.clock_gettime(time.CLOCK_MONOTONIC)
    return time.time() - time.monotonic()
