"""A websocket that is read and written in batches.

ASGI wakes a task for every message, which nearly doubles its cost (benchmarks/sockets.py), and
hides how much is unsent. So only the handshake goes through ASGI and its guard. The messages use
parts of uvicorn that are not public, which is why pyproject.toml pins it.
"""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import apply_mask  # type: ignore[attr-defined]

from tonelark.errors import TonelarkError
from tonelark.protocol import Close
from tonelark.service.live.inbox import Inbox

_MAX_UNSENT_BYTES = 2**24
_CLOSING_SECONDS = 30
_WHOLE_BINARY, _MASKED, _LONGER_SIZES = 0x82, 0x80, {126: 2, 127: 8}


class Socket(WebSocketsSansIOProtocol):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.app_state = {**self.app_state, "socket": self}
        self.inbox = Inbox()
        self.listening = True
        """False discards what the client sends."""
        self.woken = asyncio.Event()
        """Set by a message, and by the end of the connection."""
        self.stalled = False
        self.screen: Callable[[Iterable[bytes]], Iterable[bytes]] = iter
        """Chooses what this client may see of all that is sent."""
        self._unread, self._awaited = bytearray(), 0

    @property
    def gone(self) -> bool:
        return self.close_sent or self.disconnected or self.transport.is_closing()

    @property
    def clogged(self) -> bool:
        """So much is waiting for the client to read that nothing more should be sent."""
        return self._unsent_bytes() >= _MAX_UNSENT_BYTES

    def begin_turn(self) -> None:
        """Hand what has arrived to the decoder, which makes room to read more."""
        if self.inbox.full and not self.transport.is_closing():
            self.transport.resume_reading()
        self.inbox.begin_turn()

    def send_all(self, payloads: Iterable[bytes]) -> None:
        """Send JSON texts without waiting. The caller watches `clogged`, or waits on `keeps_up`."""
        if not self.gone:
            for payload in self.screen(payloads):
                self.conn.send_text(payload)
            self._flush()

    async def keeps_up(self, seconds: float) -> bool:
        """Wait for the client to read what was sent. One that reads nothing is cut off."""
        while not self.writable.is_set():
            unsent = self._unsent_bytes()
            try:
                async with asyncio.timeout(seconds):
                    await self.writable.wait()
            except TimeoutError:
                if self._unsent_bytes() >= unsent:
                    self.stalled = True
                    self.abort()
                    return False
        return not self.gone

    def close(self, code: Close, error: TonelarkError | None = None, stream: str = "") -> None:
        """Close, perhaps after an `error` that has no `seq` and is in no stream's record."""
        if error:
            fields = {"stream": stream, "code": error.code, "message": error.message}
            self.send_all([msgspec.json.encode({"type": "error", **fields})])
        if self.gone:
            return
        self.conn.send_close(code)
        self._flush()
        self.close_sent, self.listening = True, False
        # Closing with bytes unread would reset the connection, and the last events with it.
        self.begin_turn()
        self.inbox = Inbox()
        self.close_timer = self.loop.call_later(_CLOSING_SECONDS, self.abort)
        self.woken.set()

    def abort(self) -> None:
        if not self.disconnected:
            self.transport.abort()

    def _unsent_bytes(self) -> int:
        return 0 if self.disconnected else self.transport.get_write_buffer_size()

    def _flush(self) -> None:
        if data := b"".join(self.conn.data_to_send()):
            self.transport.write(data)

    def _arrived(self, message: bytes | str) -> None:
        if self.listening:
            self.inbox.add(message, self.loop.time())
            self.woken.set()
            if self.inbox.full:  # TCP then holds the client back, and nothing is lost.
                self.transport.pause_reading()

    # uvicorn calls these.

    def data_received(self, data: bytes) -> None:
        """Unmask whole audio frames here, for two thirds of what the general parser costs."""
        if not self.handshake_initiated:
            super().data_received(data)
            return
        if self._unread:
            self._unread += data
            if len(self._unread) < self._awaited:
                return
            data, self._unread = bytes(self._unread), bytearray()
        at = 0
        while at < len(data) and not self.transport.is_closing():
            payload, stop = _extent(data, at)
            if stop - payload > self.config.ws_max_size:
                super().data_received(data[at:])  # which refuses it, and closes
            elif stop > len(data):
                self._unread, self._awaited = bytearray(data[at:]), stop - at
            elif data[at] == _WHOLE_BINARY and data[at + 1] & _MASKED and not self.frames:
                self._arrived(apply_mask(data[payload:stop], data[payload - 4 : payload]))
            else:
                super().data_received(data[at:stop])
            at = stop

    def send_receive_event_to_app(self) -> None:
        data, self.frames = b"".join(self.frames), []
        text = self.curr_msg_data_type == "text"
        self._arrived(data.decode(errors="surrogateescape") if text else data)

    def handle_ping(self) -> None:
        if self.clogged:
            self.abort()
        else:
            super().handle_ping()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.woken.set()


def _extent(data: bytes, at: int) -> tuple[int, int]:
    """Where the payload of the frame at `at` begins and ends (RFC 6455, section 5.2).

    While the frame's length has not all arrived, both are where that length will end.
    """
    second = data[at + 1] if at + 1 < len(data) else 0
    size = second & ~_MASKED
    end = at + 2 + _LONGER_SIZES.get(size, 0)
    if end > len(data):
        return end, end
    if size in _LONGER_SIZES:
        size = int.from_bytes(data[at + 2 : end])
    payload = end + (4 if second & _MASKED else 0)
    return payload, payload + size
