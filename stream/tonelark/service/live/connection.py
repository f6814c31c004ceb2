"""A stream and its client: when the stream is due a turn, and when the client has left.

A turn costs as much as analysing 50 ms of audio does, so a stream waits between turns until it has
enough audio to end a token.
"""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from tonelark.errors import TonelarkError
from tonelark.protocol import Close
from tonelark.service.access import Caller
from tonelark.service.live.analysis import LiveStream
from tonelark.service.live.errors import idle
from tonelark.service.live.inbox import Inbox

_LONGEST_WAIT_SECONDS = 0.25


class Client(Protocol):
    """A websocket, or an uploaded file that stands in for one."""

    inbox: Inbox

    @property
    def gone(self) -> bool: ...

    @property
    def clogged(self) -> bool: ...

    def begin_turn(self) -> None: ...

    def send_all(self, payloads: Iterable[bytes]) -> None: ...

    def close(self, code: Close, error: TonelarkError | None, stream: str) -> None: ...


@dataclass(eq=False)
class Connection:
    stream: LiveStream
    socket: Client | None = None
    """None for a stream that was abandoned."""
    caller: Caller | None = None
    closing: tuple[Close, TonelarkError | None] | None = None
    active_at: float = field(default_factory=time.monotonic)
    served_at: float = 0
    due_at: float = 0
    awaited_bytes: int = 0
    """Its next turn is at `due_at`, or once this much audio has arrived."""
    closed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def behind(self) -> bool:
        socket = self.socket
        return self.stream.busy or bool(socket and socket.inbox.full and not socket.clogged)

    def is_due(self, now: float) -> bool:
        if now >= self.due_at or self.closing or self.socket is None:
            return True
        return self.socket.inbox.has_new(self.awaited_bytes)

    def begin_turn(self, now: float, idle_seconds: float) -> None:
        """Let the stream have what has arrived, or tell it that its client has left."""
        stream, socket = self.stream, self.socket
        if socket is None or stream.leaving:
            return
        if socket.gone and not stream.busy:
            self.close_soon(Close.RESTARTING, None)
        if self.closing:
            socket.begin_turn()
            stream.leaving = True
        elif stream.busy:
            self.active_at = now
        elif socket.inbox.messages and not socket.clogged:
            socket.begin_turn()
            self.active_at = now
        elif now - self.active_at > idle_seconds:
            self.close_soon(Close.IDLE, idle(idle_seconds))

    def end_turn(self, now: float) -> None:
        self.due_at = now if self.stream.busy else now + _LONGEST_WAIT_SECONDS
        self.awaited_bytes = max(self.stream.decoder.bytes_for(self.stream.analyzer.slack), 1)

    def close_soon(self, code: Close, error: TonelarkError | None) -> None:
        """Close once what has arrived is analysed and checkpointed. The stream can be resumed."""
        self.closing = self.closing or (code, error)
