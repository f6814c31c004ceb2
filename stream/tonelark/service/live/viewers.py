"""`/v1/events`: every stream that a viewer's key allows, whichever worker has it.

A viewer is a cursor into each stream. This worker's new events go straight to viewers that are up
to date. Everything else is read from the store: the past, other workers' streams, recorders', and
what a slow viewer could not take at the time. So no viewer has a queue.
"""

import asyncio
import logging
import time
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, NamedTuple, Self

import msgspec
from msgspec import Meta, Struct
from starlette.datastructures import QueryParams
from starlette.websockets import WebSocket

from tonelark.errors import TonelarkError
from tonelark.events import Annotation, FrameTracks, Message
from tonelark.protocol import Presence, RecorderStatus, Seq, StreamState, close_code
from tonelark.service.access import Access, Caller
from tonelark.service.config import Config
from tonelark.service.live.sockets import Socket
from tonelark.service.metrics import Metrics
from tonelark.settings import Name
from tonelark.store import journal
from tonelark.store.database import Store, StoreError

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_OVERLAP = timedelta(seconds=10)
"""Allows for transactions in flight, and for the clocks of other machines."""
_FORGET_SECONDS = 600
_PAGE = 500
_MAX_VIEWERS = 1000

Encoded = Sequence[tuple[Message, bytes]]


class StreamStatus(NamedTuple):
    stream: str
    study: str
    device: str
    seq: int
    state: StreamState

    @classmethod
    def of(cls, head: journal.Head) -> Self:
        known = (head.id, head.study, head.device, head.seq)
        if head.state != "live":
            return cls(*known, "ended")
        return cls(*known, "live" if head.connected else "interrupted")


class Query(Struct, forbid_unknown_fields=True):
    """The query of `/v1/events`."""

    study: Name | None = None
    stream: Name | None = None
    device: Name | None = None
    frames: bool = False
    presence: bool = False
    history: Annotated[float, Meta(ge=0, le=7 * 86_400)] | None = None
    after: Annotated[dict[Name, Seq], Meta(max_length=1000)] = {}

    @classmethod
    def parse(cls, given: QueryParams) -> Self:
        pairs = [each.rpartition(":") for each in given.getlist("after")]
        after = {stream or given.get("stream", ""): seq for stream, _, seq in pairs}
        try:
            return msgspec.convert({**given, "after": after}, cls, strict=False)
        except msgspec.ValidationError as error:
            raise TonelarkError("bad_settings", f"In the query: {str(error)[:200]}.") from None


@dataclass
class _Cursor:
    seq: int
    latest: StreamStatus
    state_sent: StreamState | None = None
    moved_at: float = 0


class Viewer:
    def __init__(self, socket: Socket, caller: Caller, query: Query) -> None:
        self.socket, self.caller, self.query = socket, caller, query
        self.cursors: dict[str, _Cursor] = {}
        self.behind: dict[str, _Cursor] = {}

    def sees(self, study: str, device: str, stream: str | None = None) -> bool:
        query = self.query
        return (
            query.study in (None, study)
            and query.device in (None, device)
            and query.stream in (None, stream)
            and self.caller.may("view", study)
        )

    def notice(self, status: StreamStatus, messages: Encoded) -> None:
        """A stream has got this far, perhaps by these messages."""
        if not self.sees(status.study, status.device, status.stream):
            return
        cursor = self.cursors.get(status.stream)
        if cursor is None:
            first = self.query.after.get(status.stream, 0)
            cursor = self.cursors[status.stream] = _Cursor(first, status)
        if status.seq >= cursor.latest.seq:
            cursor.latest, cursor.moved_at = status, time.monotonic()
        if self.socket.writable.is_set() and status.stream not in self.behind:
            self._pass_on(cursor, messages)
        if cursor.seq < cursor.latest.seq or not self.socket.writable.is_set():
            self.behind[status.stream] = cursor
            self.socket.woken.set()

    def _pass_on(self, cursor: _Cursor, messages: Encoded) -> None:
        self.tell_state(cursor)
        due = []
        for message, payload in messages:
            if isinstance(message, Annotation) and message.seq == cursor.seq + 1:
                cursor.seq += 1
                due.append(payload)
            elif isinstance(message, FrameTracks) and self.query.frames:
                due.append(payload)
        self.socket.send_all(due)
        self.tell_state(cursor)

    def tell_state(self, cursor: _Cursor) -> None:
        """A stream is live for this viewer until it has had all of the stream's events."""
        latest = cursor.latest
        state = latest.state if cursor.seq >= latest.seq else cursor.state_sent or "live"
        if self.query.presence and state != cursor.state_sent:
            cursor.state_sent = state
            presence = Presence(latest.stream, latest.device, latest.study, state)
            self.socket.send_all([msgspec.json.encode(presence)])


class Viewers:
    def __init__(self, config: Config, store: Store, access: Access, metrics: Metrics) -> None:
        self.connected: set[Viewer] = set()
        self._config, self._store, self._access, self._metrics = config, store, access, metrics

    async def connect(self, websocket: WebSocket) -> None:
        socket: Socket = websocket.state.socket
        socket.listening = False
        try:
            try:
                viewer = await asyncio.to_thread(self._admit, websocket)
            finally:
                # Only now, so that a client that is connected misses nothing from then on.
                await websocket.accept()
            await self._serve(viewer)
        except TonelarkError as error:
            socket.close(close_code(error), error)

    def deliver(self, status: StreamStatus, messages: Encoded = ()) -> None:
        for viewer in self.connected:
            viewer.notice(status, messages)

    def tell_recorder(self, study: str, status: RecorderStatus) -> None:
        for viewer in self.connected:
            wanted = viewer.query.presence and viewer.sees(study, status.device)
            if wanted and viewer.socket.writable.is_set():
                viewer.socket.send_all([msgspec.json.encode(status)])

    async def follow(self, own: Container[str]) -> None:
        """Watch the store for the streams that are not this worker's own."""
        since = datetime.now(UTC)
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            now = datetime.now(UTC)
            with suppress(StoreError):
                if self.connected:
                    changed = asyncio.to_thread(journal.active, self._store, since - _OVERLAP, True)
                    for head in await changed:
                        if head.id not in own:
                            self.deliver(StreamStatus.of(head))
                since = now

    async def forget_ended(self) -> None:
        long_ago = time.monotonic() - _FORGET_SECONDS
        for viewer in self.connected:
            for stream, cursor in list(viewer.cursors.items()):
                if cursor.moved_at < long_ago and cursor.latest.state == "ended":
                    del viewer.cursors[stream]

    def _admit(self, websocket: WebSocket) -> Viewer:
        caller = self._access.identify(websocket)
        query = Query.parse(websocket.query_params)
        caller.require("view", query.study or caller.study)
        if len(self.connected) >= _MAX_VIEWERS:
            raise TonelarkError("capacity", f"The limit is {_MAX_VIEWERS:,} viewers a worker.")
        viewer = Viewer(websocket.state.socket, caller, query)
        wanted_since = datetime.now(UTC) - timedelta(seconds=query.history or 0)
        heads = {each.id: each for each in journal.active(self._store, wanted_since - 2 * _OVERLAP)}
        named = (journal.head(self._store, stream) for stream in query.after.keys() - heads.keys())
        for head in (*heads.values(), *filter(None, named)):
            if viewer.sees(head.study, head.device, head.id):
                status = StreamStatus.of(head)
                current = head.state == "live" or head.updated_at > wanted_since
                first = 0 if current and query.history is not None else head.seq
                cursor = _Cursor(query.after.get(head.id, first), status, None, time.monotonic())
                viewer.cursors[head.id] = cursor
                if current or cursor.seq < head.seq:
                    viewer.behind[head.id] = cursor
                else:
                    cursor.state_sent = status.state
        return viewer

    async def _serve(self, viewer: Viewer) -> None:
        socket, patience = viewer.socket, self._config.patience_seconds
        self.connected.add(viewer)
        try:
            while await socket.keeps_up(patience):
                if not viewer.behind:
                    socket.woken.clear()
                    await socket.woken.wait()
                    continue
                stream, cursor = next(iter(viewer.behind.items()))
                viewer.tell_state(cursor)
                if (known := cursor.latest.seq) > cursor.seq:
                    sent = await send_stored(self._store, socket, stream, cursor.seq, patience)
                    cursor.seq = max(sent, known)
                viewer.tell_state(cursor)
                del viewer.behind[stream]
                if cursor.seq < cursor.latest.seq:
                    viewer.behind[stream] = cursor
        finally:
            self.connected.remove(viewer)
        if socket.stalled:
            self._metrics.dropped.labels("viewer").inc()
            log.info("A viewer stopped reading, and was dropped.")

    def close_all(self, error: TonelarkError, callers: Container[Caller] | None = None) -> None:
        for viewer in self.connected:
            if callers is None or viewer.caller in callers:
                viewer.socket.close(close_code(error), error)


class _Numbered(Struct):
    seq: int


async def send_stored(store: Store, socket: Socket, stream: str, after: int, wait: float) -> int:
    """Send the stored events that follow `after`, at the client's pace. Gives the last `seq`."""
    while await socket.keeps_up(wait):
        page = await asyncio.to_thread(journal.events, store, stream, after, _PAGE)
        socket.send_all(page)
        if page:
            after = msgspec.json.decode(page[-1], type=_Numbered).seq
        if len(page) < _PAGE:
            break
    return after
