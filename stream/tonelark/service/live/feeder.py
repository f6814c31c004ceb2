"""An uploaded file in the place of a stream's client."""

import asyncio
import logging
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO

from tonelark.audio.files import AUDIO_SUFFIXES, AudioFile
from tonelark.errors import TonelarkError
from tonelark.protocol import MAX_MESSAGE_BYTES, Close, End, encode_request
from tonelark.service.live.analysis import LiveStream
from tonelark.service.live.errors import INTERNAL
from tonelark.service.live.inbox import Inbox

log = logging.getLogger(__name__)


class Feeder:
    """Decodes a file into an inbox, no faster than the scheduler empties it."""

    gone = clogged = False

    def __init__(self, sent: BinaryIO, name: str, folder: Path) -> None:
        self.inbox, self._room, self._name = Inbox(), asyncio.Event(), name[-200:]
        self.answered = asyncio.Event()
        """Set once its stream is in the store, or there is a `refusal`."""
        self.refusal: TonelarkError | None = None
        suffix = PurePath(name).suffix.lower()
        folder.mkdir(mode=0o700, exist_ok=True)
        with ExitStack() as stack:
            own = stack.enter_context(tempfile.TemporaryDirectory(dir=folder))
            self._path = Path(own, "audio" + (suffix if suffix in AUDIO_SUFFIXES else ""))
            with self._explained():
                with self._path.open("wb") as copy:
                    shutil.copyfileobj(sent, copy)
                self.audio = stack.enter_context(AudioFile(self._path))
            # Where an open file can lose its name, not even a crash leaves the voice behind.
            shutil.rmtree(own, ignore_errors=True)
            self.opened = stack.pop_all()
        self.is_16_bit = self.audio.subtype == "PCM_16"

    @property
    def expected_bytes(self) -> int | None:
        samples = round((self.audio.seconds or 0) * self.audio.rate) * self.audio.channels
        return samples * (2 if self.is_16_bit else 4) or None

    async def feed(self, stream: LiveStream) -> None:
        blocks = self._blocks()
        try:
            while not self.gone and (data := await asyncio.to_thread(next, blocks, b"")):
                for at in range(0, len(data), MAX_MESSAGE_BYTES):
                    self.inbox.add(data[at : at + MAX_MESSAGE_BYTES])
                while self.inbox.full and not self.gone:
                    self._room.clear()
                    await self._room.wait()
        except TonelarkError as error:
            stream.fault = error
        except Exception:
            log.exception("An upload could not be decoded.", extra={"stream": stream.id})
            stream.fault = TonelarkError(INTERNAL.code, INTERNAL.message)
        self.inbox.add(encode_request(End()))

    def begin_turn(self) -> None:
        self.inbox.begin_turn()
        self._room.set()

    def send_all(self, payloads: Iterable[bytes]) -> None:
        self.answered.set()

    def close(self, code: Close, error: TonelarkError | None, stream: str) -> None:
        self.gone = True
        if not self.answered.is_set():
            self.refusal = error
        self.answered.set()
        self._room.set()

    def _blocks(self) -> Iterator[bytes]:
        with self._explained():
            for block in self.audio.blocks():
                yield ((block * 2**15).astype("<i2") if self.is_16_bit else block).tobytes()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """By the name that its sender knows."""
        try:
            yield
        except TonelarkError as error:
            message = error.message.replace(str(self._path), self._name)
            raise TonelarkError(error.code, message) from None
