"""Whole recordings that arrive by HTTP. Each is fed to the scheduler as a fast client's would be.

So an upload shares the live streams' analyzer, store and viewers, and gets only their spare time.
"""

import asyncio
import logging
import shutil
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.types import Message

from tonelark.errors import TonelarkError
from tonelark.protocol import Start
from tonelark.service.access import Caller
from tonelark.service.config import Config
from tonelark.service.live.admission import Admission
from tonelark.service.live.analysis import LiveStream
from tonelark.service.live.connection import Connection
from tonelark.service.live.feeder import Feeder
from tonelark.service.live.scheduler import Scheduler
from tonelark.settings import parse_fields
from tonelark.store.studies import Study

log = logging.getLogger(__name__)

MAX_UPLOADS = 4
_MAX_METADATA_BYTES = 2**14
_LEFT_OVER_SECONDS = 3600
_NOT_THE_SENDERS = {"rate", "channels", "encoding", "study", "key", "resume", "after"}
_USAGE = "Send a form with the file as `audio`, and `settings` as a JSON object."


class RecordingSettings(Start, kw_only=True):
    metadata: dict[str, Any] | None = None
    recorded_at: Annotated[datetime, Meta(tz=True)] | None = None


class Uploads:
    def __init__(self, config: Config, admission: Admission, scheduler: Scheduler) -> None:
        self._config, self._admission, self._scheduler = config, admission, scheduler
        self._folder = config.data / "uploads"
        self._places = asyncio.Semaphore(MAX_UPLOADS)
        self._running: set[asyncio.Task[None]] = set()

    async def annotate(self, caller: Caller, study: Study, request: Request) -> str:
        """Gives the stream's id once it is stored. Its analysis goes on from there."""
        if self._places.locked():
            busy = f"The limit is {MAX_UPLOADS} recordings at once. Try again shortly."
            raise TonelarkError("capacity", busy)
        async with AsyncExitStack() as held:
            await held.enter_async_context(self._places)
            async with self._form(request) as (audio, start):
                name = audio.filename or "audio"
                feeder = await asyncio.to_thread(Feeder, audio.file, name, self._folder)
            held.callback(feeder.opened.close)
            start.study, start.encoding = study.id, "s16le" if feeder.is_16_bit else "f32le"
            start.rate, start.channels = feeder.audio.rate, feeder.audio.channels
            with self._admission.place():
                stream = await asyncio.to_thread(self._open, caller, start, feeder)
            task = asyncio.create_task(self._serve(stream, feeder, held.pop_all()))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        await feeder.answered.wait()
        if refusal := feeder.refusal:
            raise TonelarkError(refusal.code, refusal.message)
        return stream.id

    async def sweep(self) -> None:
        """Delete the copies that a crash left behind."""
        for folder in await asyncio.to_thread(lambda: list(self._folder.glob("*"))):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _LEFT_OVER_SECONDS:
                    await asyncio.to_thread(shutil.rmtree, folder)

    @asynccontextmanager
    async def _form(self, request: Request) -> AsyncIterator[tuple[UploadFile, RecordingSettings]]:
        async def receive() -> Message:
            with suppress(TimeoutError):
                message = await asyncio.wait_for(request.receive(), self._config.idle_seconds)
                if message["type"] == "http.request":
                    return message
            raise TonelarkError("bad_request", "The upload stopped part of the way. Send it again.")

        async with Request(request.scope, receive).form(max_files=1, max_fields=1) as form:
            audio, settings = form.get("audio"), form.get("settings", "{}")
            if form.keys() - {"audio", "settings"} or not isinstance(audio, UploadFile):
                raise TonelarkError("bad_request", _USAGE)
            yield audio, _parse(str(settings))

    def _open(self, caller: Caller, start: RecordingSettings, feeder: Feeder) -> LiveStream:
        opening = self._admission.settle(caller, start)
        opening = replace(opening, metadata=start.metadata, expected=feeder.expected_bytes)
        at = start.recorded_at and min(start.recorded_at, datetime.now(UTC)).astimezone(UTC)
        return LiveStream.new(start, opening, feeder.inbox, at)

    async def _serve(self, stream: LiveStream, feeder: Feeder, held: AsyncExitStack) -> None:
        async with held:
            log.info("An upload began.", extra={"stream": stream.id})
            await asyncio.gather(
                self._scheduler.serve(Connection(stream, feeder)), feeder.feed(stream)
            )


def _parse(settings: str) -> RecordingSettings:
    try:
        fields = msgspec.json.decode(settings, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise TonelarkError("bad_request", _USAGE) from None
    for name in sorted(fields.keys() & _NOT_THE_SENDERS):
        raise TonelarkError("bad_settings", f"An upload takes no `{name}`. Leave it out.")
    if len(msgspec.json.encode(fields.get("metadata"))) > _MAX_METADATA_BYTES:
        raise TonelarkError("limit", f"The limit is {_MAX_METADATA_BYTES >> 10} KiB of metadata.")
    return parse_fields({"device": "upload", **fields}, RecordingSettings)
