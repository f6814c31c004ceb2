"""FLAC, Ogg and WebM as a byte stream, through FFmpeg.

A codec's state cannot be saved. A resumed stream instead decodes the header and then the last
second or so again, which is enough for these codecs to give the very same samples from there on.
"""

import threading
from collections import deque
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tonelark.errors import TonelarkError

if TYPE_CHECKING:
    from av import AudioFrame

CONTAINERS = {b"fLaC": "FLAC", b"OggS": "Ogg", b"\x1a\x45\xdf\xa3": "WebM"}
_WEBM_CLUSTER = b"\x1f\x43\xb6\x75"
_SETTLING_SECONDS = 1.0
_TURN_SECONDS = 2.0
"""The most audio that one `push` gives: a few bytes of FLAC can hold minutes of silence."""
_MAX_HEADER_BYTES, _MAX_BUFFER_BYTES = 2**20, 2**24
# By default FFmpeg studies the first five seconds before it gives any audio.
_AT_ONCE = {"probesize": "32", "analyzeduration": "1"}


class Restart(Struct):
    """Decoding `header` and then the stream from byte `offset` goes on after `skip` packets."""

    container: str
    header: bytes = b""
    offset: int = 0
    skip: int = 0
    tail: bytes = b""
    """Bytes from `offset` that the client need not send again."""


class _Entry(NamedTuple):
    """A page, cluster or frame: a place where decoding can begin."""

    offset: int
    packets: int
    seconds: float


class ContainerDecoder:
    """FFmpeg pulls its bytes, so it runs in a thread, which takes turns with the caller."""

    bytes_per_second = 8000
    """A guess, by which the service shares out its time."""

    def __init__(self, restart: Restart) -> None:
        self.rate = 0
        self.has_more = bool(restart.tail)
        self._container, self._header = restart.container, restart.header
        self._header_unread = restart.header
        # A place in the file that FFmpeg sees, plus this, is a place in the client's stream.
        self._shift = restart.offset - len(restart.header)
        self._entries = deque([_Entry(restart.offset, 0, 0)])
        self._buffer = bytearray(restart.tail)  # from the first of the entries
        self._read_to = 0
        self._packets_given = restart.skip
        self._blocks: list[NDArray[Any]] = []
        self._last = self._closed = False
        self._go_on: SimpleQueue[None] = SimpleQueue()
        self._paused: SimpleQueue[Exception | None] = SimpleQueue()
        threading.Thread(target=self._run, name="container", daemon=True).start()

    def push(self, data: bytes, last: bool) -> NDArray[Any] | None:
        self._buffer += data
        self._last |= last
        self._go_on.put(None)
        # The samples from before a fault come first. The thread reports it again next time.
        if (error := self._paused.get()) and not self._blocks:
            raise error
        if len(self._buffer) > (_MAX_BUFFER_BYTES if self._header else _MAX_HEADER_BYTES):
            raise TonelarkError(
                "limit",
                f"The {self._container} stream has too much that is not audio; the limit is 1 MiB "
                "of header and 16 MiB a cluster. Remove its pictures or video.",
            )
        blocks, self._blocks = self._blocks, []
        return np.concatenate(blocks) if blocks else None

    def restart(self, with_tail: bool) -> Restart:
        entry, tail = self._entries[0], bytes(self._buffer) if with_tail else b""
        skip = self._packets_given - entry.packets
        return Restart(self._container, self._header, entry.offset, skip, tail)

    def close(self) -> None:
        self._last = self._closed = True
        self._go_on.put(None)

    # The rest runs in the thread.

    def read(self, size: int) -> bytes:
        """As a file's, for FFmpeg."""
        if data := self._header_unread[:size]:
            self._header_unread = self._header_unread[size:]
            return data
        while self._read_to == len(self._buffer) and not self._last:
            self._pause(has_more=False)
        data = bytes(self._buffer[self._read_to : self._read_to + size])
        self._read_to += len(data)
        return data

    def _pause(self, *, has_more: bool, error: Exception | None = None) -> None:
        self.has_more = has_more
        self._paused.put(error)
        self._go_on.get()

    def _run(self) -> None:
        import av

        error: Exception | None = None
        self._go_on.get()
        try:
            self._decode()
        except TonelarkError as refusal:
            error = refusal
        except (av.FFmpegError, IndexError, ValueError):
            # A recorder that is stopped may well leave its last packet unfinished.
            if not (self._last and self._packets_given):
                damaged = f"The {self._container} stream is damaged or has no audio. Send it whole."
                error = TonelarkError("bad_audio", damaged)
        except Exception as unexpected:
            error = unexpected
        while not self._closed:
            self._pause(has_more=bool(error), error=error)

    def _decode(self) -> None:
        import av

        name, seconds = self._container.lower(), 0.0
        with av.open(self, "r", name, _AT_ONCE, metadata_errors="ignore") as container:
            for count, packet in enumerate(container.demux(container.streams.audio[0])):
                if self._closed:
                    return
                self._note_entry(packet.pos, count, seconds)
                for frame in packet.decode():
                    seconds += frame.samples / frame.rate
                    if count >= self._packets_given:
                        self._give(frame)
                self._packets_given = max(self._packets_given, count + 1)
                if sum(map(len, self._blocks)) > _TURN_SECONDS * self.rate:
                    self._pause(has_more=True)

    def _give(self, frame: "AudioFrame") -> None:
        if self.rate not in (0, frame.rate):
            raise TonelarkError("bad_audio", "The audio's format changed. Start a new stream.")
        samples = frame.to_ndarray()
        planar = frame.format.is_planar
        self._blocks.append(samples.T if planar else samples.reshape(frame.samples, -1))
        self.rate = frame.rate

    def _note_entry(self, position: int | None, packets: int, seconds: float) -> None:
        entries = self._entries
        place = -1 if position is None else position + self._shift - entries[0].offset
        if self._container == "WebM" and place > 0:
            newest = entries[-1].offset - entries[0].offset
            place = self._buffer.rfind(_WEBM_CLUSTER, newest, place)
        if (offset := entries[0].offset + place) > entries[-1].offset:
            entries.append(_Entry(offset, packets, seconds))
        while len(entries) > 1 and (
            not self._header or seconds - entries[1].seconds >= _SETTLING_SECONDS
        ):
            passed = entries[1].offset - entries[0].offset
            entries.popleft()
            self._header = self._header or bytes(self._buffer[:passed])
            del self._buffer[:passed]
            self._read_to -= passed
