"""Streams a microphone or a file to a service, and shows what comes back."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from tonelark.errors import TonelarkError
from tonelark.events import Message, encode_event, ends_reading
from tonelark_clients.client import Stream, connection
from tonelark_clients.client.connection import Interrupted
from tonelark_clients.commands.data_options import data_folder
from tonelark_clients.commands.options import Session
from tonelark_clients.microphone import Microphone
from tonelark_clients.playback import FileSource
from tonelark_clients.terminal import tell
from tonelark_clients.terminal.interrupt import on_interrupt
from tonelark_clients.terminal.screen import Screen
from tonelark_clients.terminal.view import StreamView


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


async def run_session(
    source: Microphone | FileSource,
    settings: dict[str, Any],
    session: Session,
    seconds: float | None = None,
) -> None:
    connection.log.handlers = [_Teller()]
    connection.log.setLevel(logging.INFO)
    async with source:
        start = settings | {
            "rate": source.rate,
            "channels": source.channels,
            "encoding": source.encoding,
            "keep_audio": session.keep_audio,
            "study": session.study,
            "device": session.device,
        }
        async with _opened(session, start) as stream:
            tell(f"Listening to {source.name} at {source.rate} Hz.")
            if seconds:
                asyncio.get_running_loop().call_later(seconds, source.stop)
            view = StreamView(source.name)
            stream.feed(view.metered(source, source.rate))
            with on_interrupt(source.stop):
                events = _until_read(stream, source)
                await (
                    _print_events(events)
                    if session.format == "jsonl"
                    else _show(stream, events, view)
                )


async def _until_read(stream: Stream, source: Microphone | FileSource) -> AsyncIterator[Message]:
    """A microphone is closed when the reading is over."""
    async for event in stream:
        if ends_reading(event) and isinstance(source, Microphone):
            source.stop()
        yield event


@asynccontextmanager
async def _opened(session: Session, start: dict[str, Any]) -> AsyncIterator[Stream]:
    """On the service that was named, or else this computer's, or else one of our own."""
    async with AsyncExitStack() as stack:

        async def open_at(url: str) -> Stream:
            stream = Stream(url, session.key, ca_file=session.ca_file, **start)
            try:
                return await stack.enter_async_context(stream)
            except TonelarkError as error:
                if error.code == "unauthorized" and not session.key:
                    error.message += " Then give it in TONELARK_KEY, or with --key."
                raise

        # A service never opens a folder or fetches a model on a client's word.
        local = start.get("recogniser") or _model_folders(start)
        stream = None
        if session.url or not (local or session.data):
            try:
                stream = await open_at(session.url or connection.DEFAULT_URL)
            except Interrupted as failure:
                if session.url or failure.code != "unreachable":
                    raise
        yield stream or await open_at(await stack.enter_async_context(_own_service(session, start)))


@asynccontextmanager
async def _own_service(session: Session, start: dict[str, Any]) -> AsyncIterator[str]:
    from tonelark.service.config import Config
    from tonelark.service.server import running
    from tonelark_clients.dashboard import FOLDER

    recogniser = start.get("recogniser")
    config = Config(
        data=data_folder(session.data),
        port=0,
        dashboard=FOLDER,
        models=_model_folders(start),
        recognisers=[recogniser] if recogniser else [],
    )
    async with running(config) as service:
        tell(f"Started a service for this session, with its dashboard at {service.url}")
        tell(f"Annotations are kept in {config.data}; `tonelark export` writes them out.")
        yield service.url


def _model_folders(start: dict[str, Any]) -> dict[str, Path]:
    model = start.get("model")
    return {model: Path(model)} if model and Path(model).is_dir() else {}


async def _show(stream: Stream, events: AsyncIterator[Message], view: StreamView) -> None:
    screen = Screen()
    async with screen.live(
        lambda: [screen.boxed(view.title, view.status(connected=stream.connected))],
        "Ctrl-C ends the session.",
    ):
        async for event in events:
            screen.print(view.take(event))


async def _print_events(events: AsyncIterator[Message]) -> None:
    async for event in events:
        sys.stdout.buffer.write(encode_event(event) + b"\n")
        sys.stdout.buffer.flush()
