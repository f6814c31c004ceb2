"""The worker's tick: gather streams' messages, analyse them together, store, and deliver.

The event loop only moves bytes. Analysis and the store's one transaction a tick run in a thread.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from tonelark.errors import TonelarkError
from tonelark.events import Message, Summary, encode_event
from tonelark.protocol import Close, StreamState, close_code
from tonelark.service.config import Config
from tonelark.service.ledger import Report
from tonelark.service.link import Link
from tonelark.service.metrics import Metrics
from tonelark.service.session import INTERNAL, analyse
from tonelark.service.viewers import Progress
from tonelark.store import journal
from tonelark.store.database import Store, StoreError

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.03
_LIVE_SECONDS = 1.0
"""A stream with no more than this waiting is served whole in each tick."""
_SPARE_SECONDS, _SLICE_SECONDS = 0.02, 2.0
"""The others take turns at a slice of their audio, for this long a tick."""
_LATE_SECONDS, _FEW_STREAMS, _SMOOTHING = 0.2, 50, 0.05
_RETRY_SECONDS = 0.25
_DRAIN_SECONDS = 3

TAKEN_OVER = TonelarkError("resumed_elsewhere", "Another connection has resumed this stream.")
DELETED = TonelarkError("deleted", "This stream, or its class or study, has been deleted.")
RESTARTING = TonelarkError("restarting", "The service is stopping. Connect again, and resume.")
_REFUSALS = {"claimed": TAKEN_OVER, "deleted": DELETED}

Deliver = Callable[[Progress, Sequence[Message], Sequence[bytes]], None]


class Pump:
    def __init__(self, config: Config, store: Store, metrics: Metrics, deliver: Deliver) -> None:
        self.links: dict[str, Link] = {}
        self.draining = False
        self._config, self._store, self._metrics, self._deliver = config, store, metrics, deliver
        self._thread = ThreadPoolExecutor(1, "analysis")
        self._has_links = asyncio.Event()
        self._caught_up = asyncio.Event()
        self._opening = 0
        self._live_pass_seconds = 0.0
        self._store_fault: tuple[float, StoreError] | None = None

    def refusal(self, *, resuming: bool = False) -> TonelarkError | None:
        """Why this worker cannot take a stream now, if it cannot."""
        if self.draining:
            return RESTARTING
        advice = "Try again shortly, or add workers."
        if len(self.links) + self._opening >= (most := self._config.max_streams):
            return TonelarkError("capacity", f"The limit is {most:,} streams a worker. {advice}")
        late = self._live_pass_seconds > _LATE_SECONDS and len(self.links) >= _FEW_STREAMS
        if late and not resuming:
            return TonelarkError("capacity", f"This worker is at capacity. {advice}")
        return None

    @contextmanager
    def room(self, *, resuming: bool = False) -> Iterator[None]:
        """Hold a place for a stream while it is opened."""
        if error := self.refusal(resuming=resuming):
            raise TonelarkError(error.code, error.message)
        self._opening += 1
        try:
            yield
        finally:
            self._opening -= 1

    def recent_store_fault(self) -> StoreError | None:
        when, error = self._store_fault or (0, None)
        return error if time.monotonic() - when < self._config.patience_seconds else None

    async def serve(self, link: Link) -> None:
        """Tick this stream until it ends or its client leaves."""
        # Of two resumes that cross, the store honours the one that claimed last.
        while other := self.links.get(link.session.id):
            if other.session.ledger.epoch > link.session.ledger.epoch:
                raise TonelarkError(TAKEN_OVER.code, TAKEN_OVER.message)
            other.part(Close.REFUSED, TAKEN_OVER)
            await other.done.wait()
        self.links[link.session.id] = link
        self._has_links.set()
        await link.done.wait()

    async def evict(self, stream: str, error: TonelarkError) -> None:
        while link := self.links.get(stream):
            link.part(Close.REFUSED, error)
            await link.done.wait()

    async def run(self) -> None:
        try:
            while True:
                if not self.links:
                    self._has_links.clear()
                    await self._has_links.wait()
                began = time.monotonic()
                if due := [link for link in self.links.values() if link.is_due(began)]:
                    await self._tick(due, began)
                    self._metrics.tick_seconds.observe(time.monotonic() - began)
                if not any(link.behind for link in due):
                    self._caught_up.set()
                    await asyncio.sleep(began + _TICK_SECONDS - time.monotonic())
        finally:
            self._thread.shutdown(wait=False)

    async def drain(self) -> None:
        """Analyse what has arrived, checkpoint every stream, and tell its client to resume."""
        self.draining = True
        if self.links:
            self._caught_up.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._caught_up.wait(), _DRAIN_SECONDS)
        while links := list(self.links.values()):
            for link in links:
                link.part(Close.RESTARTING, RESTARTING)
            await links[0].done.wait()

    async def _tick(self, links: list[Link], now: float) -> None:
        for link in links:
            link.gather(now, self._config.idle_seconds)
        loop = asyncio.get_running_loop()
        reports, refused = await loop.run_in_executor(self._thread, self._work, links)
        for link in links:
            link.rest(now)
        for link, report in reports:
            if error := refused.get(link.session.id):
                self._release(link, close_code(error), error)
            else:
                self._send(link, report)

    def _work(
        self, links: list[Link]
    ) -> tuple[list[tuple[Link, Report]], dict[str, TonelarkError]]:
        began = time.monotonic()
        busy = [link for link in links if link.session.busy]
        analyse(
            [link.session for link in busy if link.session.backlog_seconds <= _LIVE_SECONDS],
            _LIVE_SECONDS,
        )
        now = time.monotonic()
        self._live_pass_seconds += _SMOOTHING * (now - began - self._live_pass_seconds)
        while (busy := [link for link in busy if link.session.busy]) and (
            time.monotonic() < now + _SPARE_SECONDS
        ):
            turn = min(busy, key=lambda link: link.served_at)
            analyse([turn.session], _SLICE_SECONDS)
            turn.served_at = time.monotonic()
        self._metrics.lag_seconds.set(
            max((link.session.backlog_seconds for link in busy), default=0)
        )
        reports = [(link, report) for link in links if (report := link.session.report(now))]
        return reports, self._commit([report.write for _, report in reports if report.write])

    def _commit(self, writes: list[journal.Write]) -> dict[str, TonelarkError]:
        """Store the tick. Gives the streams for which nothing was stored, and why."""
        deadline = time.monotonic() + self._config.patience_seconds
        while writes:
            try:
                with self._metrics.store_seconds.time():
                    refused = journal.write(self._store, writes)
            except StoreError as error:
                self._store_fault = time.monotonic(), error
                if error.code == "disk_full" or time.monotonic() > deadline or self.draining:
                    log.error(error.message)
                    return {write.stream: error for write in writes}
                time.sleep(_RETRY_SECONDS)
            except Exception:
                if len(writes) > 1:
                    return {k: v for write in writes for k, v in self._commit([write]).items()}
                log.exception("A stream could not be stored.", extra={"stream": writes[0].stream})
                return {writes[0].stream: INTERNAL}
            else:
                self._store_fault = None
                return {stream: _REFUSALS[why] for stream, why in refused.items()}
        return {}

    def _send(self, link: Link, report: Report) -> None:
        session, messages = link.session, report.messages
        payloads = list(map(encode_event, messages))
        if link.socket:
            link.socket.send_all(payloads)
        left = session.leaving and not session.busy
        state: StreamState = "ended" if session.ended else "interrupted" if left else "live"
        device = session.analyzer.settings.device
        self._deliver(
            Progress(session.id, link.study, device, session.ledger.seq, state), messages, payloads
        )
        if session.ended:
            self._release(link, Close.DONE if isinstance(messages[-1], Summary) else Close.REFUSED)
        elif left and link.farewell:
            self._release(link, *link.farewell)

    def _release(self, link: Link, code: Close, error: TonelarkError | None = None) -> None:
        session = link.session
        del self.links[session.id]
        if link.socket:
            link.socket.close(code, error, session.id)
        session.close()
        link.done.set()
        if error:
            outcome = error.code
        else:
            outcome = {Close.DONE: "ended", Close.REFUSED: "failed"}.get(code, "interrupted")
        self._metrics.closed.labels(outcome).inc()
        facts = {"stream": session.id, "outcome": outcome, "seconds": session.analyzer.seconds}
        log.info("A stream closed.", extra=facts)
