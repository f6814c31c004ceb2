"""`/v1/stream`: admits a client, starts or resumes its stream, and hands it to the scheduler."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from starlette.websockets import WebSocket

from tonelark.errors import TonelarkError
from tonelark.events import Error, Ready, encode_event
from tonelark.protocol import Close, End, Start, close_code, encode_request, parse_request
from tonelark.service.access import Access, Caller
from tonelark.service.config import Config
from tonelark.service.live.analysis import LiveStream
from tonelark.service.live.connection import Connection
from tonelark.service.live.errors import INTERNAL, RESTARTING, TAKEN_OVER, idle
from tonelark.service.live.inbox import Inbox
from tonelark.service.live.scheduler import Scheduler
from tonelark.service.live.screening import without_scores
from tonelark.service.live.sockets import Socket
from tonelark.service.live.viewers import send_stored
from tonelark.service.metrics import Metrics
from tonelark.store import journal, models
from tonelark.store.database import Store
from tonelark.store.journal import Head, Opening, Write
from tonelark.store.keys import KEYS
from tonelark.store.studies import NOT_ON_THE_ROSTER, STUDIES, Study, speaker_meant
from tonelark.tokens.labeller import SHIPPED_MODELS

log = logging.getLogger(__name__)

_SHIPPED_READING_MODELS = ("default", "reading")
_MAX_WAITING = 2000
_LATE_SECONDS, _FEW_STREAMS = 0.2, 50


class Admission:
    def __init__(
        self, config: Config, store: Store, access: Access, scheduler: Scheduler, metrics: Metrics
    ) -> None:
        self._config, self._store, self._access = config, store, access
        self._scheduler, self._metrics = scheduler, metrics
        self._waiting = self._opening = 0

    def refusal(self, *, resuming: bool = False) -> TonelarkError | None:
        """Why this worker cannot take a stream now, if it cannot."""
        if self._scheduler.draining:
            return RESTARTING
        advice, streams = "Try again shortly, or add workers.", len(self._scheduler.connections)
        if streams + self._opening >= (most := self._config.max_streams):
            return TonelarkError("capacity", f"The limit is {most:,} streams a worker. {advice}")
        late = self._scheduler.batch_seconds > _LATE_SECONDS and streams >= _FEW_STREAMS
        if late and not resuming:
            return TonelarkError("capacity", f"This worker is at capacity. {advice}")
        return None

    async def connect(self, websocket: WebSocket) -> None:
        socket: Socket = websocket.state.socket
        await websocket.accept()
        try:
            if start := await self._first_message(socket):
                caller = await asyncio.to_thread(self._access.identify, websocket, start.key)
                if caller.role == "tablet":
                    socket.screen = without_scores
                if start.resume:
                    await self._resume(socket, caller, start.resume, start.after)
                else:
                    await self._begin(socket, caller, start)
        except TonelarkError as error:
            self._metrics.refused.labels(error.code).inc()
            log.info("A stream was refused.", extra={"outcome": error.code})
            socket.close(close_code(error), error)
        except Exception:
            log.exception("A stream could not be opened.")
            socket.close(Close.REFUSED, INTERNAL)

    async def close_abandoned(self) -> None:
        """Summarise the streams, of any worker, that were not resumed in time."""
        seconds = self._config.resume_seconds
        for head in await asyncio.to_thread(journal.abandoned, self._store, seconds):
            if head.id in self._scheduler.connections or self._scheduler.draining:
                continue
            if stream := await asyncio.to_thread(self._claim_abandoned, head):
                await self._scheduler.serve(Connection(stream))

    @contextmanager
    def place(self, *, resuming: bool = False) -> Iterator[None]:
        """Hold a place for a stream while it is opened."""
        if error := self.refusal(resuming=resuming):
            raise TonelarkError(error.code, error.message)
        self._opening += 1
        try:
            yield
        finally:
            self._opening -= 1

    async def _first_message(self, socket: Socket) -> Start | None:
        if self._waiting >= _MAX_WAITING:
            raise TonelarkError("capacity", "Too many clients are connecting. Try again shortly.")
        self._waiting += 1
        try:
            async with asyncio.timeout(self._config.idle_seconds):
                await socket.woken.wait()
        except TimeoutError:
            raise idle(self._config.idle_seconds) from None
        finally:
            self._waiting -= 1
        if not socket.inbox.messages:
            return None
        socket.begin_turn()
        first = socket.inbox.take()
        if isinstance(first, str) and isinstance(start := parse_request(first), Start):
            return start
        raise TonelarkError("bad_message", 'Begin with the text message {"type": "start"}.')

    async def _begin(self, socket: Socket, caller: Caller, start: Start) -> None:
        with self.place():
            opening = await asyncio.to_thread(self.settle, caller, start)
            stream = await asyncio.to_thread(LiveStream.new, start, opening, socket.inbox)
        log.info("A stream began.", extra={"stream": stream.id, "mode": start.mode})
        await self._scheduler.serve(Connection(stream, socket, caller))

    def settle(self, caller: Caller, start: Start) -> Opening:
        """Check a new stream's `start`, and fill in what its study and roster decide."""
        if start.after:
            raise TonelarkError("bad_settings", "`after` needs `resume`, with the stream's id.")
        if any("\0" in name for name in (start.device, start.speaker, start.title) if name):
            raise TonelarkError("bad_settings", "A name holds a NUL character. Remove it.")
        study = STUDIES.get(self._store, self._access.study_for(caller, start.study))
        if start.recogniser not in (None, *self._config.recognisers):
            advice = "This service does not offer that recogniser. Start it with --recogniser."
            raise TonelarkError("bad_model", advice)
        opening = Opening(
            study=study.id,
            key=caller.key,
            keep_audio=start.keep_audio,
            rate=start.rate,
            channels=start.channels,
            grade=start.grade,
            season=start.season,
            title=start.title,
        )
        if start.mode == "tokens" and not (start.vowels or start.model):
            start.vowels = study.vowels
        start.model = self._model(start, study)
        start.speaker = self._speaker(caller, start, study)
        return opening

    def _speaker(self, caller: Caller, start: Start, study: Study) -> str | None:
        """The name as it is now. A tablet adds no one, and keeps to the child it was joined for."""
        speaker = speaker_meant(self._store, study.id, start.speaker) if start.speaker else None
        if caller.role == "tablet" and caller.key:
            if start.speaker and not speaker:
                raise TonelarkError("not_found", NOT_ON_THE_ROSTER)
            if KEYS.get(self._store, caller.key).speaker not in (None, speaker and speaker.id):
                raise TonelarkError("forbidden", "This tablet was joined for another child.")
        return speaker.name if speaker else start.speaker

    def _model(self, start: Start, study: Study) -> str | None:
        """A client's `model` is only ever a name to look up. It never reaches the file system."""
        if start.model in (SHIPPED_MODELS if start.mode == "tokens" else _SHIPPED_READING_MODELS):
            return start.model
        if not (start.model or study.model):
            return None
        offered = self._config.models.get(start.model or "")
        if folder := offered or models.folder_for(self._store, study.id, start.model, start.mode):
            return str(folder)
        if start.model is not None:
            raise TonelarkError(
                "bad_model",
                "This service has no such model. Name a shipped one, one that the study has "
                "retrained, or one given to `tonelark serve --model`. A path is not accepted.",
            )
        return None

    async def _resume(self, socket: Socket, caller: Caller, stream: str, after: int | None) -> None:
        head, live = await asyncio.to_thread(self._resumable, caller, stream), None
        if head.state == "live":
            await self._scheduler.evict(stream, TAKEN_OVER)
            if socket.gone:
                return  # A claim now could oust the connection that has replaced this one.
            with self.place(resuming=True):
                head, live = await asyncio.to_thread(self._claim, head, socket.inbox)
        if not live and not head.connected:
            raise self._cannot_resume()  # It was closed as abandoned, without the client's `end`.
        try:
            received = live.pending.received if live else head.received
            socket.send_all([encode_event(Ready(stream=stream, received=received))])
            # Without `after`, a stream that has ended still says how.
            first = min(head.seq - (live is None) if after is None else after, head.seq)
            await send_stored(self._store, socket, stream, first, self._config.patience_seconds)
            if live:
                log.info("A stream was resumed.", extra={"stream": stream})
                await self._scheduler.serve(Connection(live, socket, caller))
            else:
                socket.close(Close.DONE if head.state == "ended" else Close.REFUSED)
        except TonelarkError:
            if live:
                live.decoder.close()
            raise

    def _resumable(self, caller: Caller, stream: str) -> Head:
        caller.require("stream", caller.study)
        head = None if "\0" in stream else journal.head(self._store, stream)
        if head is None or not caller.may_resume(head):
            raise self._cannot_resume()
        waited = (datetime.now(UTC) - head.updated_at).total_seconds()
        if waited > self._config.resume_seconds and stream not in self._scheduler.connections:
            raise self._cannot_resume()
        return head

    def _claim(self, head: Head, inbox: Inbox) -> tuple[Head, LiveStream | None]:
        if not (claimed := journal.claim(self._store, head.id)):
            raise self._cannot_resume()
        head, checkpoint = claimed
        return head, LiveStream.restored(head, checkpoint, inbox) if head.state == "live" else None

    def _claim_abandoned(self, head: Head) -> LiveStream | None:
        claimed = journal.claim(self._store, head.id, head.epoch)
        if not claimed or claimed[0].state != "live":
            return None
        head, checkpoint = claimed
        try:
            stream = LiveStream.restored(head, checkpoint, inbox := Inbox())
        except TonelarkError as error:
            last = Error(stream=head.id, seq=head.seq + 1, code=error.code, message=error.message)
            journal.write(self._store, [Write(head.id, head.epoch, events=[last], connected=False)])
            return None
        stream.abandoned = True
        inbox.add(encode_request(End()))
        inbox.begin_turn()
        return stream

    def _cannot_resume(self) -> TonelarkError:
        minutes = self._config.resume_seconds / 60
        reason = f"This key has no such stream that was live in the last {minutes:g} minutes."
        return TonelarkError("cannot_resume", f"{reason} Start a new stream.")
