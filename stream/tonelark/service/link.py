"""A session with its client, and when it takes its turn in the worker's tick.

A turn costs as much as analysing 50 ms of audio does, so a stream rests between turns until it has
the audio that could end a token.
"""

import asyncio
import time
from dataclasses import dataclass, field

from tonelark.errors import TonelarkError
from tonelark.protocol import Close
from tonelark.service.access import Caller
from tonelark.service.session import Session
from tonelark.service.sockets import Socket

_LONGEST_REST_SECONDS = 0.25


@dataclass(eq=False)
class Link:
    session: Session
    study: str
    socket: Socket | None = None
    """None for a stream that was abandoned."""
    caller: Caller | None = None
    farewell: tuple[Close, TonelarkError | None] | None = None
    active_at: float = field(default_factory=time.monotonic)
    served_at: float = 0
    due_at: float = 0
    awaited_bytes: int = 0
    """Its next turn is at `due_at`, or once this much audio has arrived."""
    done: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def behind(self) -> bool:
        socket = self.socket
        return self.session.busy or bool(socket and socket.full and not socket.clogged)

    def is_due(self, now: float) -> bool:
        if now >= self.due_at or self.farewell or self.socket is None:
            return True
        return self.socket.holds(self.awaited_bytes)

    def gather(self, now: float, idle_seconds: float) -> None:
        """Begin a turn: give the session what has arrived, or tell it that its client has left."""
        session, socket = self.session, self.socket
        if socket is None or session.leaving:
            return
        if self.farewell:
            session.inbox.extend(socket.take(), socket.heard_at)
            session.leaving = True
        elif session.busy:
            self.active_at = now
        elif socket.gone:
            self.part(Close.RESTARTING, None)
            self.gather(now, idle_seconds)
        elif socket.inbox and not socket.clogged:
            session.inbox.extend(socket.take(), socket.heard_at)
            self.active_at = now
        elif now - self.active_at > idle_seconds:
            self.part(Close.IDLE, idle(idle_seconds))

    def rest(self, now: float) -> None:
        self.due_at = now if self.session.busy else now + _LONGEST_REST_SECONDS
        self.awaited_bytes = max(self.session.slack_bytes, 1)

    def part(self, code: Close, error: TonelarkError | None) -> None:
        """Close once what has arrived is analysed and checkpointed. The stream can be resumed."""
        self.farewell = self.farewell or (code, error)


def idle(seconds: float) -> TonelarkError:
    return TonelarkError(
        "limit",
        f"The connection was idle; the limit is {seconds:g} s. "
        'Send audio or {"type": "keepalive"}, and read the events.',
    )
