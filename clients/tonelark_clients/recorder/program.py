"""A recorder as a process: its input, its log and its signals."""

import asyncio
import logging
import signal
from contextlib import closing
from pathlib import Path

from tonelark.audio.files import AUDIO_SUFFIXES
from tonelark_clients.microphone import Microphone
from tonelark_clients.playback import FileSource
from tonelark_clients.recorder.options import Options
from tonelark_clients.recorder.recorder import Recorder
from tonelark_clients.recorder.sessions import BLOCK_SECONDS
from tonelark_clients.recorder.spool import Spool


def open_input(name: str | None) -> Microphone | FileSource:
    """A mistyped file must be an error, and not a microphone to wait for."""
    if name and (Path(name).suffix.lower() in AUDIO_SUFFIXES or Path(name).is_file()):
        return FileSource(Path(name), block_seconds=BLOCK_SECONDS)
    return Microphone(name, BLOCK_SECONDS)


def run(options: Options, source: Microphone | FileSource) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    # aiomqtt needs the selector loop, which is not the default on Windows.
    with (
        closing(Spool(options.data, options.spool_bytes)) as spool,
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
    ):
        recorder, loop = Recorder(options, source, spool), runner.get_loop()
        earlier = {
            number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(recorder.stop))
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            runner.run(recorder.run())
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
        if waiting := len(spool):
            logging.info("%d events wait in %s for the next start.", waiting, options.data)
