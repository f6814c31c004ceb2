"""One stream to the service, which broken connections and restarts do not interrupt."""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from tonelark import protocol
from tonelark.audio.samples import as_samples
from tonelark.errors import TonelarkError
from tonelark.events import Ack, Annotation, Error, Message, Ready, Summary, decode_event
from tonelark.settings import parse_fields
from tonelark_clients.client.connection import DEFAULT_URL, Endpoint, Interrupted, Retries
from tonelark_clients.client.send_buffer import Item, SendBuffer
from tonelark_clients.microphone import Block, Gap

BUFFER_BYTES = 2**26
MAX_UNREAD_EVENTS = 100_000
_MESSAGE_BYTES = 2**16
_KEEPALIVE_SECONDS = protocol.IDLE_SECONDS / 3


class Stream:
    """Sends audio, and gives each of its events once and in order.

        async with Stream(url, mode="tokens", rate=48_000) as stream:
            await stream.send(samples)
            await stream.end()
            async for event in stream:
                print(event)

    `start` holds the fields of the protocol's `start` message. A lost service is tried for
    `patience` seconds. Whatever ends the stream early raises `TonelarkError`.
    """

    def __init__(
        self,
        url: str = DEFAULT_URL,
        key: str | None = None,
        *,
        ca_file: Path | None = None,
        patience: float = protocol.RESUME_SECONDS,
        **start: Any,
    ) -> None:
        self.id = ""
        self._endpoint = Endpoint(url, key, ca_file)
        self._start = parse_fields(start, protocol.Start)
        self._retries = Retries(patience)
        self._buffer = SendBuffer()
        self._events: deque[Message] = deque()
        self._seq = 0
        self._ended = self._reading = False
        self._changed = asyncio.Event()
        self._feeding: asyncio.Task[None] | None = None

    @property
    def connected(self) -> bool:
        return self._retries.working

    async def __aenter__(self) -> Self:
        self._running = asyncio.create_task(self._run())
        self._running.add_done_callback(lambda _: self._notify())
        try:
            await self._until(lambda: self.id)
        except BaseException:
            await _cancel(self._running)
            raise
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        """Unless the block failed, wait until the service has everything."""
        try:
            await _cancel(self._feeding)
            if failure is None and not self._running.done():
                self._events = deque(maxlen=0)
                await self.end()
                await self._running
        finally:
            await _cancel(self._running)

    async def send(self, audio: bytes | NDArray[Any]) -> None:
        """Bytes in the stream's encoding, or an array of samples. Waits if the buffer is full."""
        data = self._encode(audio) if isinstance(audio, np.ndarray) else bytes(audio)
        for at in range(0, len(data), _MESSAGE_BYTES):
            await self._add(data[at : at + _MESSAGE_BYTES])

    async def mark(self, sentence: int) -> None:
        """From here in the audio, the screen shows this sentence, counted from 0."""
        await self._add(protocol.encode_request(protocol.Mark(sentence)))

    async def gap(self, seconds: float = 0) -> None:
        """Audio was lost here."""
        await self._add(protocol.encode_request(protocol.Gap(seconds)))

    async def end(self) -> None:
        """There is no more audio. The events go on to the `summary`."""
        if not self._ended:
            await self._add(protocol.encode_request(protocol.End()))
            self._ended = True

    def feed(self, source: AsyncIterable[Block | bytes]) -> None:
        """Send all of a source in the background, and then end the stream."""
        self._feeding = asyncio.create_task(self._send_all(source))

    async def __aiter__(self) -> AsyncIterator[Message]:
        self._reading = True
        while self._events or not self._running.done():
            if self._events:
                self._notify()
                yield self._events.popleft()
            else:
                await self._changed.wait()
        self._running.result()
        if self._feeding and self._feeding.done():
            self._feeding.result()

    async def _send_all(self, source: AsyncIterable[Block | bytes]) -> None:
        try:
            async for block in source:
                await (self.gap(block.seconds) if isinstance(block, Gap) else self.send(block))
        except Exception:
            await self.end()  # Not `finally`: a cancelled feed must not wait for room.
            raise
        await self.end()

    def _encode(self, chunk: NDArray[Any]) -> bytes:
        samples = as_samples(chunk, self._start.channels)
        if self._start.encoding == "f32le":
            return samples.astype("<f4").tobytes()
        if self._start.encoding == "s16le":
            return np.clip(np.round(samples * 2**15), -(2**15), 2**15 - 1).astype("<i2").tobytes()
        raise TonelarkError("bad_audio", f"Send {self._start.encoding} audio as bytes.")

    async def _add(self, item: Item) -> None:
        if self._ended:
            raise TonelarkError("finished", "This stream has ended. Open a new one.")
        await self._until(lambda: self._buffer.size < BUFFER_BYTES and not self._running.done())
        self._buffer.add(item)
        self._notify()

    def _notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def _until(self, condition: Callable[[], object]) -> None:
        while not condition():
            if self._running.done():
                self._running.result()
                raise TonelarkError("finished", "The service has ended this stream.")
            await self._changed.wait()

    async def _run(self) -> None:
        while True:
            try:
                async with self._endpoint.connect("/v1/stream") as socket:
                    return await self._converse(socket)
            except Interrupted as failure:
                await self._retries.wait(failure)

    async def _converse(self, socket: ClientConnection) -> None:
        start, said, sending = self._start, None, None
        if self.id:
            start = msgspec.structs.replace(start, resume=self.id, after=self._seq)
        try:
            await socket.send(protocol.encode_request(start))
            while True:
                event = decode_event(await socket.recv())
                if isinstance(event, Ready):
                    self.id = event.stream
                    self._retries.working = True
                    self._buffer.rewind(event.received)
                    sending = asyncio.create_task(self._transmit(socket))
                elif isinstance(event, Ack):
                    self._buffer.acknowledge(event.received)
                elif isinstance(event, Error) and not event.seq:
                    said = event
                else:
                    await self._deliver(event)
                    if isinstance(event, Error):
                        raise TonelarkError(event.code, event.message)
                    if isinstance(event, Summary):
                        return
                self._notify()
        except ConnectionClosed as closing:
            raise self._endpoint.closed(closing, said) from None
        finally:
            await _cancel(sending)

    async def _deliver(self, event: Message) -> None:
        if len(self._events) >= MAX_UNREAD_EVENTS and not self._reading:
            raise TonelarkError("limit", "Too many unread events. Read them while you send.")
        await self._until(lambda: len(self._events) < MAX_UNREAD_EVENTS)
        self._events.append(event)
        if isinstance(event, Annotation):
            self._seq = event.seq

    async def _transmit(self, socket: ClientConnection) -> None:
        while True:
            try:
                async with asyncio.timeout(None if self._ended else _KEEPALIVE_SECONDS):
                    while (item := self._buffer.take()) is None:
                        await self._changed.wait()
            except TimeoutError:
                item = protocol.encode_request(protocol.Keepalive())
            await socket.send(item)


async def _cancel(task: asyncio.Task[None] | None) -> None:
    """Stop a task. If it had failed, its owner has been told or no longer cares."""
    if task:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
