"""A websocket that is read and written in batches.

ASGI wakes a task for every message, which would cost as much as analysing the audio in it. So
the handshake goes through ASGI and its guard, and the messages go round it.
"""

import asyncio
from collections import deque
from collections.abc import Iterable
from typing import Any

import msgspec
from starlette.websockets import WebSocket
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from tonelark.errors import TonelarkError
from tonelark.protocol import Close

_FULL_BYTES = 2**18
_BYTES_A_MESSAGE = 64
"""What holding a message costs, so that empty ones fill the inbox too."""
_CLOSING_SECONDS = 30


class Socket(WebSocketsSansIOProtocol):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.app_state = {**self.app_state, "socket": self}
        self.inbox: deque[bytes | str] = deque()
        self.heard_at = 0.0
        self.listening = True
        """False discards what the client sends."""
        self.stirred = asyncio.Event()
        """Set by a message, and by the end of the connection."""
        self.stalled = False
        self._inbox_bytes = 0

    @staticmethod
    def of(websocket: WebSocket) -> "Socket":
        socket: Socket = websocket.state.socket
        return socket

    @property
    def gone(self) -> bool:
        return self.close_sent or self.transport.is_closing()

    @property
    def full(self) -> bool:
        """Reading has stopped until `take`. TCP then holds the client back, and nothing is lost."""
        return self._inbox_bytes >= _FULL_BYTES

    @property
    def unsent_bytes(self) -> int:
        return self.transport.get_write_buffer_size()

    def take(self) -> deque[bytes | str]:
        if self.full and not self.transport.is_closing():
            self.transport.resume_reading()
        messages, self.inbox, self._inbox_bytes = self.inbox, deque(), 0
        return messages

    def take_first(self) -> bytes | str:
        if len(self.inbox) == 1:
            return self.take()[0]
        return self.inbox.popleft()

    def send_all(self, payloads: Iterable[bytes]) -> None:
        """Send JSON texts without waiting. The caller watches `unsent_bytes`."""
        if not self.gone:
            for payload in payloads:
                self.conn.send_text(payload)
            self._flush()

    async def keeps_up(self, seconds: float) -> bool:
        """Wait for the client to read what was sent. One that reads nothing is cut off."""
        while not self.writable.is_set():
            unsent = self.unsent_bytes
            try:
                async with asyncio.timeout(seconds):
                    await self.writable.wait()
            except TimeoutError:
                if self.unsent_bytes >= unsent:
                    self.stalled = True
                    self.transport.abort()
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
        self.take()
        self.close_timer = self.loop.call_later(_CLOSING_SECONDS, self.transport.abort)
        self.stirred.set()

    def _flush(self) -> None:
        if data := b"".join(self.conn.data_to_send()):
            self.transport.write(data)

    # uvicorn calls these.

    def send_receive_event_to_app(self) -> None:
        data, self.frames = b"".join(self.frames), []
        if not self.listening:
            return
        text = self.curr_msg_data_type == "text"
        self.inbox.append(data.decode(errors="surrogateescape") if text else data)
        self.heard_at = self.loop.time()
        self._inbox_bytes += len(data) + _BYTES_A_MESSAGE
        self.stirred.set()
        if self._inbox_bytes >= _FULL_BYTES:
            self.transport.pause_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.stirred.set()
