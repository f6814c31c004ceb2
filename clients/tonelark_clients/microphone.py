"""A microphone as an async stream of blocks, which outlives being unplugged."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tonelark.errors import TonelarkError
from tonelark.protocol import Encoding
from tonelark_clients import portaudio

BLOCK_SECONDS = 0.04
_BACKLOG_SECONDS = 60
"""Audio that waits for a slow reader. Beyond it the newest is dropped, and reported as a gap."""
_STALL_SECONDS = 3
_DEAD_SECONDS = 20
"""An unplugged device may go on giving zeros, so after this many it is opened again."""
_RETRY_SECONDS = 1


class Gap(NamedTuple):
    """Audio was lost here."""

    seconds: float
    """0 where that is not known."""
    message: str


Block = NDArray[Any] | Gap


class Microphone:
    """Gives int16 blocks of shape (time, channels) at the device's own rate, and any `Gap`."""

    encoding: Encoding = "s16le"

    def __init__(self, name: str | None = None, block_seconds: float = BLOCK_SECONDS) -> None:
        self._wanted = name
        self._block_seconds = block_seconds
        self.name, self.rate, self.channels = "", 0, 0
        self._stream: Any = None
        self._backlog: deque[Block] = deque()
        self._dropped = 0
        self._arrived = asyncio.Event()
        self._stopped = self._tried = False

    @property
    def connected(self) -> bool:
        return self._stream is not None

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        await asyncio.to_thread(self._open)
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self._close)

    def stop(self) -> None:
        """End the iteration, after the audio that has already been heard."""
        self._stopped = True
        self._arrived.set()

    async def __aiter__(self) -> AsyncIterator[Block]:
        zeros = 0
        while self._backlog or not self._stopped:
            if self._backlog:
                yield (block := self._backlog.popleft())
                zeros = 0 if isinstance(block, Gap) or block.any() else zeros + len(block)
            elif zeros > _DEAD_SECONDS * self.rate:
                began, zeros = time.monotonic(), 0
                if await self._reopen():
                    lost = round((time.monotonic() - began) * self.rate)
                    yield np.zeros((lost, self.channels), np.int16)
            elif not await self._wait(_STALL_SECONDS * self.connected):
                began = time.monotonic() - _STALL_SECONDS
                await asyncio.to_thread(self._close)
                yield Gap(0, f"The microphone '{self.name}' has stopped. Check its cable.")
                while not self._stopped and not await self._reopen():
                    await self._wait(_RETRY_SECONDS)
                if self.connected:
                    lost_seconds = round(time.monotonic() - began, 1)
                    yield Gap(lost_seconds, f"The microphone is back after {lost_seconds} s.")

    async def _wait(self, seconds: float) -> bool:
        self._arrived.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._arrived.wait(), seconds)
        return self._arrived.is_set()

    def _on_audio_thread(self, samples: NDArray[np.int16], _: int, __: Any, status: Any) -> None:
        # PortAudio reuses its buffer.
        self._loop.call_soon_threadsafe(self._receive, samples.copy(), status.input_overflow)

    def _receive(self, samples: NDArray[np.int16], overflowed: bool) -> None:
        if self._stopped:
            return
        # Once full, half of it must drain, so that there is one gap and not one for each block.
        room = _BACKLOG_SECONDS / (2 if self._dropped else 1)
        if len(self._backlog) * self._block_seconds >= room:
            self._dropped += len(samples)
            return
        if self._dropped or overflowed:
            seconds, self._dropped = round(self._dropped / self.rate, 2), 0
            self._backlog.append(Gap(seconds, "Audio was lost: it could not be read in time."))
        self._backlog.append(samples)
        self._arrived.set()

    async def _reopen(self) -> bool:
        with suppress(TonelarkError):
            await asyncio.to_thread(self._open)
        return self.connected

    def _open(self) -> None:
        sounddevice = portaudio.library()
        self._close()
        try:
            if self._tried:
                portaudio.rescan()
            self._tried = True
            device = portaudio.choose(portaudio.input_devices(), self._wanted)
            self.name, self.rate = device.name, self.rate or device.rate
            # Two channels, because an interface's microphone may be in either socket.
            self.channels = self.channels or min(device.channels, 2)
            self._stream = sounddevice.InputStream(
                self.rate,
                round(self._block_seconds * self.rate),
                device.number,
                self.channels,
                "int16",
                callback=self._on_audio_thread,
            )
            self._stream.start()
        except sounddevice.PortAudioError as error:
            self._close()
            raise TonelarkError(
                "no_microphone",
                f"Cannot open the microphone '{self.name}': {error.args[0]}. "
                "Close other programs that use it, or choose another from `tonelark devices`.",
            ) from None

    def _close(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            stream.close()
