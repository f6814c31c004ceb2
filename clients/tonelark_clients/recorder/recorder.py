"""Joins a microphone to one session after another, and obeys the broker's commands."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import aiomqtt
import msgspec

from tonelark import protocol
from tonelark.errors import TonelarkError
from tonelark.events import Error, Message, encode_event
from tonelark.mqtt import publish_all, stay_connected, topic
from tonelark.settings import MAX_STREAM_SECONDS
from tonelark_clients.client import Stream
from tonelark_clients.microphone import Block, Gap, Microphone
from tonelark_clients.playback import FileSource
from tonelark_clients.recorder.clock import Clock
from tonelark_clients.recorder.health import Health
from tonelark_clients.recorder.home_assistant import discovery
from tonelark_clients.recorder.options import Options
from tonelark_clients.recorder.publisher import Publisher
from tonelark_clients.recorder.sessions import OnDevice, Relay
from tonelark_clients.recorder.spool import Spool

log = logging.getLogger(__name__)

_LONGEST_SESSION_SECONDS = MAX_STREAM_SECONDS - 60
_RETRY_SECONDS = 2
_FAREWELL_SECONDS = 3
_MAX_RELAYS = 2
"""The present one, and the one before it, which may still be delivering."""


class Recorder:
    def __init__(self, options: Options, source: Microphone | FileSource, spool: Spool) -> None:
        self._options, self._source = options, source
        self._publisher = Publisher(
            spool, options.device, feed_service=options.feed_service, compact=options.compact
        )
        self._clock = Clock()
        self._health = Health(spool, self._clock)
        self._fields = None if options.wait else options.session
        """What to listen for, or None while waiting for a command."""
        self._session: OnDevice | Relay | None = None
        self._samples = 0
        self._open = False
        self._relays: deque[asyncio.Task[None]] = deque()
        self._refusals: asyncio.Queue[Error] = asyncio.Queue(10)
        self._stopping = asyncio.Event()

    def stop(self) -> None:
        """End the session well, and give the broker a moment to take its last events."""
        self._stopping.set()
        self._source.stop()

    async def run(self) -> None:
        """Until stopped, or until a file has been played and all its events delivered."""
        async with _task_group() as self._tasks:
            connection = self._tasks.create_task(self._connect())
            await self._listen()
            delivered = self._tasks.create_task(self._delivered())
            stopped = self._tasks.create_task(self._stopping.wait())
            await asyncio.wait([delivered, stopped], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([delivered], timeout=_FAREWELL_SECONDS)
            for task in (delivered, stopped, connection, *self._relays):
                task.cancel()

    async def _listen(self) -> None:
        while not self._stopping.is_set():
            try:
                async with self._source as source:
                    log.info("Opened %s at %d Hz.", source.name, source.rate)
                    self._open = True
                    self._switch(self._fields)
                    try:
                        async for block in source:
                            self._hear(block)
                    finally:
                        self._switch(None)
                        self._open = False
                return
            except TonelarkError as error:
                if error.code != "no_microphone":
                    raise
                self._health.report(error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _delivered(self) -> None:
        await asyncio.gather(*self._relays, return_exceptions=True)
        if self._options.broker:
            await self._publisher.empty.wait()

    def _hear(self, block: Block) -> None:
        if step := self._clock.step():
            log.info("The clock has moved by %d s.", step.total_seconds())
            self._publisher.correct_clock(step)
        if isinstance(block, Gap):
            log.warning("%s", block.message)
            self._show_state()
        elif self._samples > _LONGEST_SESSION_SECONDS * self._source.rate:
            self._switch(self._fields)
        elif self._session and self._session.over:
            # With nobody to command it, a recorder waits for the next reader by listening.
            again = self._fields is self._options.session
            self._switch(
                self._fields if again and not isinstance(self._source, FileSource) else None
            )
        if self._session:
            self._samples += 0 if isinstance(block, Gap) else len(block)
            self._session.take(block)

    def _switch(self, fields: dict[str, Any] | None) -> None:
        """Change session. Fields that are refused leave the present one running."""
        ending, self._session = self._session, None if fields is None else self._begin(fields)
        self._fields, self._samples = fields, 0
        if ending:
            ending.end()
        self._show_state()

    def _begin(self, fields: dict[str, Any]) -> OnDevice | Relay:
        options, source = self._options, self._source
        if not self._open:
            raise TonelarkError("no_microphone", "The recorder has no microphone. Plug it in.")
        fields = fields | {
            "device": options.device,
            "rate": source.rate,
            "channels": source.channels,
        }
        if not options.server:
            return OnDevice(fields, self._keep)
        fields |= {"encoding": source.encoding, "ca_file": options.ca_file}
        open_stream = partial(Stream, options.server, options.key, **fields)
        open_stream()  # Refuses a bad address or field now, and not at every retry.
        strict = isinstance(source, FileSource)
        relay = Relay(open_stream, self._health.notice, self._health.report, strict=strict)
        self._relays.append(self._tasks.create_task(relay.run()))
        if len(self._relays) > _MAX_RELAYS:
            self._relays.popleft().cancel()
        return relay

    def _keep(self, events: Iterable[Message]) -> None:
        self._publisher.add(events := list(events))
        self._health.notice(events)

    def _show_state(self) -> None:
        if not (self._open and self._source.connected):
            self._health.set_state("no_microphone")
        else:
            self._health.set_state("listening" if self._session else "waiting", self._source.name)

    async def _connect(self) -> None:
        if broker := self._options.broker:
            status, *topics = map(self._topic, ("status", "command", "stored"))
            await stay_connected(
                broker, status, topics=topics, receive=self._receive, send=self._send
            )

    async def _send(self, client: aiomqtt.Client) -> None:
        if self._options.home_assistant:
            for where, payload in discovery(self._options.device):
                await client.publish(where, payload, qos=1, retain=True)
        async with _task_group() as tasks:
            tasks.create_task(self._publisher.drain(client))
            tasks.create_task(self._health.publish(client, self._topic("health")))
            while True:
                refusal = encode_event(await self._refusals.get())
                await publish_all(client, [(self._topic("events/error"), refusal)])

    async def _receive(self, message: aiomqtt.Message) -> None:
        if message.topic.value == self._topic("stored"):
            with suppress(msgspec.DecodeError, UnicodeError):
                self._publisher.confirm(msgspec.json.decode(message.payload, type=protocol.Stored))
        # A retained command would start a long-past child's session at every reconnection.
        elif message.payload and not message.retain:
            try:
                self._obey(message.payload)
            except TonelarkError as error:
                self._health.report(error)
                with suppress(asyncio.QueueFull):
                    self._refusals.put_nowait(Error(code=error.code, message=error.message))

    def _obey(self, command: bytes) -> None:
        if len(command) > protocol.MAX_MESSAGE_BYTES:
            raise TonelarkError("limit", "The limit is 1 MiB a message.")
        match protocol.parse_request(command):
            case protocol.Start():
                self._switch(self._options.commanded(msgspec.json.decode(command)))
            case protocol.End():
                self._switch(None)
            case protocol.Mark() as mark if self._session:
                self._session.take(mark)

    def _topic(self, level: str) -> str:
        return topic(self._options.device, level)


@asynccontextmanager
async def _task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """Fails with its first error itself, whose message a user needs to see."""
    try:
        async with asyncio.TaskGroup() as tasks:
            yield tasks
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
