"""One worker: its parts, its routes and its chores."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi import Depends, FastAPI, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tonelark.errors import TonelarkError
from tonelark.protocol import Close
from tonelark.service.access import Access
from tonelark.service.api import create_app, whole_service_viewer
from tonelark.service.config import Config
from tonelark.service.live.admission import Admission
from tonelark.service.live.bridge import Bridge
from tonelark.service.live.delivery import Delivery
from tonelark.service.live.errors import DELETED, RESTARTING
from tonelark.service.live.scheduler import Scheduler
from tonelark.service.live.storing import Committer
from tonelark.service.live.uploads import Uploads
from tonelark.service.live.viewers import Viewers
from tonelark.service.metrics import Metrics
from tonelark.service.retraining.supervisor import fail_overdue
from tonelark.store import erase
from tonelark.store.database import Store, StoreError

log = logging.getLogger(__name__)

_KEY_CHECK_SECONDS, _TIDY_SECONDS, _RETENTION_SECONDS = 2, 60, 3600
_SWEEPS_A_RESUME_PERIOD = 40
_OUTBOX_GRACE_SECONDS = 3
_LAPSED = TonelarkError("unauthorized", "This needs a key that is still good. Sign in again.")


class Worker:
    def __init__(self, config: Config, store: Store, name: str) -> None:
        self.store = store
        self._config = config
        self._access = Access(store, config.host, config.public_urls)
        self._metrics = metrics = Metrics(name)
        self._viewers = Viewers(config, store, self._access, metrics)
        broker = config.mqtt
        self._bridge = Bridge(broker, name, store, self._viewers, metrics) if broker else None
        self._committer = Committer(store, metrics, config.patience_seconds)
        delivery = Delivery(self._viewers, self._bridge, metrics)
        self._scheduler = Scheduler(self._committer, delivery, metrics, config.idle_seconds)
        self._admission = Admission(config, store, self._access, self._scheduler, metrics)
        self._uploads = Uploads(config, self._admission, self._scheduler)
        metrics.streams.set_function(lambda: len(self._scheduler.connections))
        metrics.viewers.set_function(lambda: len(self._viewers.connected))

    def app(self) -> FastAPI:
        app = create_app(
            self.store,
            self._access,
            self._config.dashboard,
            send_command=self._bridge.command if self._bridge else None,
            forget=self._forget,
            annotate=self._uploads.annotate,
        )
        app.add_api_websocket_route("/v1/stream", self._admission.connect)
        app.add_api_websocket_route("/v1/events", self._viewers.connect)
        app.add_api_route("/healthz", self.health, tags=["Service"])
        viewer = Depends(whole_service_viewer)
        app.add_api_route("/metrics", self.metrics, tags=["Service"], dependencies=[viewer])
        return app

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        """What runs for as long as the worker does."""
        sweep_seconds = self._config.resume_seconds / _SWEEPS_A_RESUME_PERIOD
        return [
            self._scheduler.run(),
            self._viewers.follow(self._scheduler.connections),
            _every(sweep_seconds, self._admission.close_abandoned),
            _every(_KEY_CHECK_SECONDS, self._drop_lapsed),
            _every(_TIDY_SECONDS, self._viewers.forget_ended),
            _every(_RETENTION_SECONDS, self._expire),
            _every(_RETENTION_SECONDS, self._uploads.sweep),
            *([self._bridge.run()] if self._bridge else []),
        ]

    async def drain(self) -> None:
        await self._scheduler.drain()
        self._viewers.close_all(RESTARTING)
        if self._bridge and self._bridge.client:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._bridge.outbox.emptied.wait(), _OUTBOX_GRACE_SECONDS)

    async def health(self) -> JSONResponse:
        """200 when this worker can take a stream, else 503 and the reason."""
        problem = self._admission.refusal() or self._committer.recent_fault()
        try:
            if not problem:
                await asyncio.to_thread(self.store.ping)
        except StoreError as error:
            problem = error
        if problem:
            return JSONResponse({"code": problem.code, "message": problem.message}, 503)
        return JSONResponse({"status": "ok"})

    async def metrics(self) -> Response:
        """This worker's figures, for Prometheus."""
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    async def _forget(self, streams: list[str]) -> None:
        own = self._scheduler.connections.keys() & streams
        await asyncio.gather(*(self._scheduler.evict(stream, DELETED) for stream in own))
        if self._bridge:
            self._bridge.outbox.forget(set(streams))

    async def _expire(self) -> None:
        await asyncio.to_thread(fail_overdue, self.store)
        if gone := await asyncio.to_thread(erase.expire, self.store, self._config.retention_days):
            log.info("Deleted %d streams that were past their retention period.", len(gone))
            await self._forget(gone)

    async def _drop_lapsed(self) -> None:
        # A stream that began before there was any key may finish: it cannot be recorded again.
        connections = self._scheduler.connections.values()
        keyed = {each: each.caller for each in connections if each.caller and each.caller.key}
        callers = {*keyed.values(), *(viewer.caller for viewer in self._viewers.connected)}
        if callers and (lapsed := await asyncio.to_thread(self._access.lapsed, callers)):
            self._viewers.close_all(_LAPSED, lapsed)
            for connection, caller in keyed.items():
                if caller in lapsed:
                    connection.close_soon(Close.REFUSED, _LAPSED)


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except StoreError as error:
            log.warning(error.message)
        except Exception:
            log.exception("A chore failed.")
        await asyncio.sleep(seconds)
