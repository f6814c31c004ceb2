"""Counts each address's recent failures, to slow down guessing."""

import threading
import time
from collections import deque
from collections.abc import Callable

MAX_FAILURES = 10
WINDOW_SECONDS = 60
_MAX_ADDRESSES = 10_000


class Attempts:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failures: dict[str, deque[float]] = {}
        self._lock = threading.Lock()

    def exhausted(self, address: str) -> bool:
        with self._lock:
            times = self._failures.get(address, ())
            return len(times) == MAX_FAILURES and self._clock() - min(times) < WINDOW_SECONDS

    def failed(self, address: str) -> None:
        with self._lock:
            times = self._failures.pop(address, deque(maxlen=MAX_FAILURES))
            times.append(self._clock())
            self._failures[address] = times
            if len(self._failures) > _MAX_ADDRESSES:
                del self._failures[next(iter(self._failures))]
