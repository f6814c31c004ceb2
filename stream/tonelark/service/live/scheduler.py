"""The worker's tick: the streams that are due are analysed together, stored, and then delivered.

The event loop only moves bytes. Analysis and the store's one transaction a tick run in a thread.
"""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tonelark.errors import TonelarkError
from tonelark.protocol import Close, close_code
from tonelark.service.live.analysis import analyse
from tonelark.service.live.connection import Connection
from tonelark.service.live.delivery import Delivery
from tonelark.service.live.errors import RESTARTING, TAKEN_OVER
from tonelark.service.live.storing import Committer, Refusals, Report
from tonelark.service.metrics import Metrics

_TICK_SECONDS = 0.03
_LIVE_SECONDS = 1.0
"""A stream with no more than this waiting is served whole in each tick."""
_SPARE_SECONDS, _SLICE_SECONDS = 0.02, 2.0
"""The others take turns at a slice of their audio, for this long a tick."""
_SMOOTHING = 0.05
_DRAIN_SECONDS = 3


class Scheduler:
    def __init__(
        self, committer: Committer, delivery: Delivery, metrics: Metrics, idle_seconds: float
    ) -> None:
        self.connections: dict[str, Connection] = {}
        self.draining = False
        self.batch_seconds = 0.0
        """How long the live streams' analysis has lately taken a tick."""
        self._committer, self._delivery, self._metrics = committer, delivery, metrics
        self._idle_seconds = idle_seconds
        self._thread = ThreadPoolExecutor(1, "analysis")
        self._has_streams, self._caught_up = asyncio.Event(), asyncio.Event()

    async def serve(self, connection: Connection) -> None:
        """Tick this stream until it ends or its client leaves."""
        # Of two resumes that cross, the store honours the one that claimed last.
        while other := self.connections.get(connection.stream.id):
            if other.stream.pending.epoch > connection.stream.pending.epoch:
                raise TonelarkError(TAKEN_OVER.code, TAKEN_OVER.message)
            other.close_soon(Close.REFUSED, TAKEN_OVER)
            await other.closed.wait()
        self.connections[connection.stream.id] = connection
        self._has_streams.set()
        await connection.closed.wait()

    async def evict(self, stream: str, error: TonelarkError) -> None:
        while connection := self.connections.get(stream):
            connection.close_soon(Close.REFUSED, error)
            await connection.closed.wait()

    async def drain(self) -> None:
        """Analyse what has arrived, checkpoint every stream, and tell its client to resume."""
        self.draining, self._committer.patience_seconds = True, 0
        if self.connections:
            self._caught_up.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._caught_up.wait(), _DRAIN_SECONDS)
        while connections := list(self.connections.values()):
            for each in connections:
                each.close_soon(Close.RESTARTING, RESTARTING)
            await connections[0].closed.wait()

    async def run(self) -> None:
        try:
            while True:
                if not self.connections:
                    self._has_streams.clear()
                    await self._has_streams.wait()
                began = time.monotonic()
                if due := [each for each in self.connections.values() if each.is_due(began)]:
                    await self._tick(due, began)
                    self._metrics.tick_seconds.observe(time.monotonic() - began)
                if not any(each.behind for each in due):
                    self._caught_up.set()
                    await asyncio.sleep(began + _TICK_SECONDS - time.monotonic())
        finally:
            self._thread.shutdown(wait=False)

    async def _tick(self, due: list[Connection], now: float) -> None:
        for each in due:
            each.begin_turn(now, self._idle_seconds)
        loop = asyncio.get_running_loop()
        reports, refused = await loop.run_in_executor(self._thread, self._process, due)
        for each in due:
            each.end_turn(now)
            if error := refused.get(each.stream.id):
                self._delivery.close(each, close_code(error), error)
            elif each in reports:
                self._delivery.send(each, reports[each].messages)
            if each.closed.is_set():
                del self.connections[each.stream.id]

    def _process(self, due: list[Connection]) -> tuple[dict[Connection, Report], Refusals]:
        """Analyse and store, in the thread."""
        began = time.monotonic()
        busy = [each for each in due if each.stream.busy]
        live = [c.stream for c in busy if c.stream.decoder.backlog_seconds <= _LIVE_SECONDS]
        analyse(live, _LIVE_SECONDS)
        now = time.monotonic()
        self.batch_seconds += _SMOOTHING * (now - began - self.batch_seconds)
        until = now + _SPARE_SECONDS
        while (busy := [each for each in busy if each.stream.busy]) and time.monotonic() < until:
            turn = min(busy, key=lambda each: each.served_at)
            analyse([turn.stream], _SLICE_SECONDS)
            turn.served_at = time.monotonic()
        backlogs = (each.stream.decoder.backlog_seconds for each in busy)
        self._metrics.lag_seconds.set(max(backlogs, default=0))
        reports = {each: report for each in due if (report := each.stream.report(now))}
        writes = [report.write for report in reports.values() if report.write]
        return reports, self._committer.commit(writes)
