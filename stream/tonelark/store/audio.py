"""Kept audio: the very samples that arrived, at their own rate and with all their channels."""

import io
import struct
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from tonelark.audio.samples import as_samples
from tonelark.errors import TonelarkError
from tonelark.store.database import Store
from tonelark.store.schema import audio, streams

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_BLOCK_SAMPLES = 1 << 18
# What readers take to mean "to the end of the file", for audio beyond WAV's 4 GiB.
_UNKNOWN_SIZE = 0xFFFFFFFF


class KeptAudio(io.RawIOBase):
    """A stream's audio, or a clip of it, as a seekable WAV file that is read only on demand."""

    def __init__(
        self, store: Store, stream: str, start: float = 0, end: float | None = None
    ) -> None:
        columns = streams.c["rate", "channels", "sample_type", "samples"]
        with store.reading() as db:
            row = db.execute(select(*columns).where(streams.c.id == stream)).first()
        if row is None or not row.samples:
            raise TonelarkError("not_found", "The audio of this session was not kept.")
        self._store, self._stream, self._type = store, stream, np.dtype(row.sample_type)
        self.rate: int = row.rate
        self.channels: int = row.channels
        last = row.samples if end is None else min(row.samples, round(end * self.rate))
        self.first: int = min(round(start * self.rate), last)
        self.length: int = last - self.first
        self._width = self.channels * self._type.itemsize
        self._header = self._wav_header()
        self.size = len(self._header) + self.length * self._width
        self._position = 0

    def samples(self, first: int, last: int) -> NDArray[Any]:
        """Counted from the start of the clip."""
        first, last = self.first + first, self.first + min(last, self.length)
        own = audio.c.stream == self._stream
        holder = select(func.max(audio.c.first)).where(own, audio.c.first <= first).correlate(None)
        pieces = select(*audio.c["first", "pcm"]).where(
            own, audio.c.first >= func.coalesce(holder.scalar_subquery(), 0), audio.c.first < last
        )
        samples = np.zeros((max(0, last - first), self.channels), self._type)
        with self._store.reading() as db:
            for at, pcm in db.execute(pieces):
                piece = np.frombuffer(pcm, self._type).reshape(-1, self.channels)
                piece = piece[max(0, first - at) : last - at]
                samples[max(0, at - first) :][: len(piece)] = piece
        return samples

    def peaks(self, points: int) -> list[float]:
        """The loudest sample, from 0 to 1, in each of so many equal stretches."""
        peaks = np.zeros(min(points, self.length))
        edges = np.arange(len(peaks)) * self.length // max(1, len(peaks))
        for first in range(0, self.length, _BLOCK_SAMPLES):
            block = as_samples(self.samples(first, first + _BLOCK_SAMPLES), self.channels)
            low, high = np.searchsorted(edges, [first, first + len(block) - 1], "right")
            starts = np.maximum(edges[low - 1 : high] - first, 0)
            loudest = np.maximum.reduceat(np.abs(block), starts).max(axis=1)
            peaks[low - 1 : high] = np.maximum(peaks[low - 1 : high], loudest)
        return [round(min(peak, 1.0), 4) for peak in peaks.tolist()]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = max(0, offset + (0, self._position, self.size)[whence])
        return self._position

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        target = memoryview(buffer).cast("B")
        content = self.bytes_between(self._position, self._position + len(target))
        target[: len(content)] = content
        self._position += len(content)
        return len(content)

    def bytes_between(self, start: int, stop: int) -> bytes:
        header = self._header[start:stop]
        start, stop = max(0, start - len(self._header)), stop - len(self._header)
        if stop <= start:
            return header
        first, skipped = divmod(start, self._width)
        pcm = self.samples(first, -(-stop // self._width)).tobytes()
        return header + pcm[skipped : skipped + stop - start]

    def _wav_header(self) -> bytes:
        # By hand, since a library writes the header only after all the samples.
        size = self.length * self._width
        encoding = 3 if self._type.kind == "f" else 1
        layout = (self.channels, self.rate, self.rate * self._width, self._width)
        return (
            struct.pack("<4sI4s", b"RIFF", min(36 + size, _UNKNOWN_SIZE), b"WAVE")
            + struct.pack("<4sIHHIIHH", b"fmt ", 16, encoding, *layout, 8 * self._type.itemsize)
            + struct.pack("<4sI", b"data", min(size, _UNKNOWN_SIZE))
        )
