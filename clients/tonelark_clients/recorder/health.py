"""What a recorder says about itself. It names no speaker, since the broker retains it."""

import asyncio
import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Literal

import aiomqtt
import msgspec

from tonelark.errors import TonelarkError
from tonelark.events import AudioWarning, Message, StreamStart
from tonelark_clients.recorder.clock import Clock
from tonelark_clients.recorder.spool import Spool

log = logging.getLogger(__name__)

State = Literal["listening", "waiting", "no_microphone"]

_EVERY_SECONDS = 30


class Health:
    def __init__(self, spool: Spool, clock: Clock) -> None:
        self._spool, self._clock = spool, clock
        self._began = time.monotonic()
        self._news: dict[str, str | None] = dict.fromkeys(("microphone", "warning", "problem"))
        self._news |= {"state": "no_microphone", "version": version("tonelark")}
        self._logged = ""
        self._changed = asyncio.Event()

    def set_state(self, state: State, microphone: str | None = None) -> None:
        self._update(state=state, microphone=microphone, problem=None)

    def notice(self, events: Iterable[Message]) -> None:
        for event in events:
            if isinstance(event, StreamStart):
                log.info("Listening in %s mode, as stream %s.", event.mode, event.stream)
                self._update(warning=None, problem=None)
                self._logged = ""
            elif isinstance(event, AudioWarning):
                self._update(warning=event.code)

    def report(self, error: TonelarkError) -> None:
        if error.message != self._logged:
            log.warning("%s", error.message)
        self._logged = error.message
        self._update(problem=error.code)

    async def publish(self, client: aiomqtt.Client, topic: str) -> None:
        """At every change, as a sign of life, and on leaving, since the last one is retained."""
        try:
            while True:
                self._changed.clear()
                await client.publish(topic, self._encode(), qos=1, retain=True)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_EVERY_SECONDS):
                        await self._changed.wait()
        finally:
            with suppress(aiomqtt.MqttError):
                await client.publish(topic, self._encode(), qos=1, retain=True, timeout=1)

    def _encode(self) -> bytes:
        figures = {
            "spooled": len(self._spool),
            "dropped": self._spool.dropped,
            "clock": "set" if self._clock.is_set else "unset",
            "time": datetime.now(UTC).replace(microsecond=0),
            "uptime": round(time.monotonic() - self._began),
        }
        return msgspec.json.encode(self._news | figures)

    def _update(self, **news: str | None) -> None:
        if not news.items() <= self._news.items():
            self._news |= news
            self._changed.set()
