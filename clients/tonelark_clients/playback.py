"""A recording that stands in for a microphone."""

import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Self

from tonelark.audio.files import AudioFile
from tonelark.protocol import Encoding
from tonelark_clients.microphone import BLOCK_SECONDS, Block


class FileSource:
    """Gives float32 blocks as they would be heard, or `speed` times as fast, and then ends."""

    encoding: Encoding = "f32le"
    connected = True

    def __init__(
        self, path: Path, speed: float = 1.0, block_seconds: float = BLOCK_SECONDS
    ) -> None:
        self.path, self.name = path, path.name
        self._file = AudioFile(path)
        self._speed = speed
        self._block_seconds = min(block_seconds * max(speed, 1), 1)
        self._stopped = False

    async def __aenter__(self) -> Self:
        self._file.__enter__()
        self.rate, self.channels = self._file.rate, self._file.channels
        return self

    async def __aexit__(self, *_: object) -> None:
        self._file.__exit__()

    def stop(self) -> None:
        self._stopped = True

    async def __aiter__(self) -> AsyncIterator[Block]:
        due = time.monotonic()
        for block in self._file.blocks(self._block_seconds):
            due += len(block) / self.rate / self._speed
            await asyncio.sleep(due - time.monotonic())
            if self._stopped:
                return
            yield block
