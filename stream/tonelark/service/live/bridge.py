"""The worker's side of MQTT: its streams' events go out, and recorders' events come in."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Container
from typing import Any, TypeVar

import aiomqtt
import msgspec
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from tonelark.errors import TonelarkError
from tonelark.events import Annotation, decode_event
from tonelark.mqtt import Broker, device_of, is_published, publish_all, stay_connected, topic
from tonelark.protocol import MAX_MESSAGE_BYTES, RecorderStatus, Stored, parse_request
from tonelark.service.live.viewers import Encoded, StreamStatus, Viewers
from tonelark.service.metrics import Metrics
from tonelark.store import journal, recorders
from tonelark.store.database import Store, StoreError

log = logging.getLogger(__name__)
T = TypeVar("T")

MAX_OUTBOX_BYTES = 2**25
_BYTES_A_MESSAGE = 256
_BATCH, _MAX_ATTEMPTS = 100, 5
_MAX_ARRIVALS, _INGEST_SECONDS, _RETRY_SECONDS = 2000, 0.05, 1.0
_MAX_HEALTH_BYTES, _MAX_DEVICE_CHARACTERS = 4096, 200
_TOPICS = ("tonelark/+/events/+", "tonelark/+/status", "tonelark/+/health")

# Tells other workers that an event is stored already, so that they need not even decode it.
_FROM_WORKER = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
_FROM_WORKER.UserProperty = ("from", "service")


class Outbox:
    """Messages for the broker. When it is full the oldest go: the store still has them."""

    def __init__(self, metrics: Metrics, max_bytes: int = MAX_OUTBOX_BYTES) -> None:
        self._waiting: deque[tuple[str, bytes, str]] = deque()
        self._room = max_bytes
        self._sending: list[tuple[str, bytes, str]] = []
        self._attempts = 0
        self._filled, self.emptied = asyncio.Event(), asyncio.Event()
        self.emptied.set()
        self._dropped = metrics.dropped.labels("mqtt")
        metrics.outbox.set_function(lambda: len(self._waiting) + len(self._sending))

    def put(self, where: str, payload: bytes, stream: str = "") -> None:
        self._waiting.append((where, payload, stream))
        self._room -= len(payload) + _BYTES_A_MESSAGE
        while self._room < 0:
            self._pop()
            self._dropped.inc()
        self.emptied.clear()
        self._filled.set()

    def forget(self, streams: Container[str]) -> None:
        self._sending = [each for each in self._sending if each[2] not in streams]
        for _ in range(len(self._waiting)):
            if (message := self._pop())[2] not in streams:
                self.put(*message)

    async def send(self, client: aiomqtt.Client) -> None:
        while True:
            # A message that the broker will never take must not hold up the rest for good.
            if self._attempts == _MAX_ATTEMPTS:
                self._dropped.inc(len(self._sending))
                self._sending, self._attempts = [], 0
            if not self._sending:
                self._sending = [self._pop() for _ in range(min(_BATCH, len(self._waiting)))]
            if self._sending:
                self._attempts += 1
                await publish_all(client, [each[:2] for each in self._sending], _FROM_WORKER)
                self._sending, self._attempts = [], 0
            else:
                self.emptied.set()
                self._filled.clear()
                await self._filled.wait()

    def _pop(self) -> tuple[str, bytes, str]:
        message = self._waiting.popleft()
        self._room += len(message[1]) + _BYTES_A_MESSAGE
        return message


class Bridge:
    def __init__(
        self, broker: Broker, worker: str, store: Store, viewers: Viewers, metrics: Metrics
    ) -> None:
        self.outbox = Outbox(metrics)
        self.client: aiomqtt.Client | None = None
        self._broker, self._store, self._viewers, self._metrics = broker, store, viewers, metrics
        self._status_topic = topic(worker, "status").replace("/", "/_service/", 1)
        self._arrivals: asyncio.Queue[tuple[str, Annotation]] = asyncio.Queue(_MAX_ARRIVALS)
        metrics.broker_connected.set_function(lambda: self.client is not None)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._ingest())
            await stay_connected(
                self._broker,
                self._status_topic,
                topics=_TOPICS,
                receive=self._receive,
                send=self._send,
            )

    def deliver(self, status: StreamStatus, messages: Encoded) -> None:
        for message, payload in messages:
            if is_published(message):
                where = topic(status.device, "events", message.type)
                self.outbox.put(where, payload, status.stream)

    async def command(self, device: str, message: dict[str, Any]) -> None:
        """Commands skip the outbox: one that arrived an hour late would do harm."""
        payload = msgspec.json.encode(message)
        parse_request(payload)
        unreachable = TonelarkError("conflict", "The broker cannot be reached. Try again shortly.")
        if self.client is None:
            raise unreachable
        try:
            await publish_all(self.client, [(topic(device, "command"), payload)])
        except aiomqtt.MqttError:
            raise unreachable from None

    async def _send(self, client: aiomqtt.Client) -> None:
        self.client = client
        try:
            await self.outbox.send(client)
        finally:
            self.client = None

    async def _receive(self, message: aiomqtt.Message) -> None:
        if ("from", "service") in getattr(message.properties, "UserProperty", ()):
            return
        where, payload = message.topic.value, message.payload
        device, kind = device_of(where), where.split("/")[2]
        # One device, one topic: else a recorder could speak for another by spelling its name anew.
        if not (0 < len(device) <= _MAX_DEVICE_CHARACTERS and where.startswith(topic(device, ""))):
            return
        try:
            if kind == "events" and len(payload) <= MAX_MESSAGE_BYTES:
                event = decode_event(payload)
                if isinstance(event, Annotation) and event.stream and event.seq > 0:
                    await self._arrivals.put((device, event))
            elif kind == "health" and 0 < len(payload) <= _MAX_HEALTH_BYTES:
                health = msgspec.json.decode(payload, type=dict[str, Any])
                # A fresh report shows that it runs, even after an earlier connection's late will.
                alive = None if message.retain else True
                await self._persist(lambda: recorders.report(self._store, device, alive, health))
            elif kind == "status" and payload in (b"online", b"offline"):
                online = payload == b"online"
                study = await self._persist(lambda: recorders.report(self._store, device, online))
                if study:
                    self._viewers.tell_recorder(study, RecorderStatus(device, online))
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            self._metrics.dropped.labels("malformed").inc()

    async def _ingest(self) -> None:
        while True:
            batch = [await self._arrivals.get()]
            await asyncio.sleep(_INGEST_SECONDS)
            batch += [self._arrivals.get_nowait() for _ in range(self._arrivals.qsize())]
            await self._store_arrivals(batch)

    async def _store_arrivals(self, batch: list[tuple[str, Annotation]]) -> None:
        if await self._persist(lambda: journal.ingest(self._store, batch)) is not None:
            for device, event in batch:
                stored = msgspec.json.encode(Stored(event.stream, event.seq))
                self.outbox.put(topic(device, "stored"), stored)
        elif len(batch) > 1:
            await self._store_arrivals(batch[: len(batch) // 2])
            await self._store_arrivals(batch[len(batch) // 2 :])

    async def _persist(self, write: Callable[[], T]) -> T | None:
        """Write when the store is able to. None: it cannot hold what the recorder sent."""
        while True:
            try:
                return await asyncio.to_thread(write)
            except StoreError:
                await asyncio.sleep(_RETRY_SECONDS)
            except Exception:
                log.exception("A recorder's message could not be stored.")
                return None
