"""Uncompressed samples as a byte stream: bare, after a WAV header, or between many of them."""

import io
import re
import struct
from typing import Any

import numpy as np
import soundfile
from msgspec import Struct
from numpy.typing import NDArray

from tonelark.errors import TonelarkError
from tonelark.settings import Settings

WAV_HEADER = re.compile(rb"RIFF....WAVE", re.DOTALL)
_PART_OF_HEADER = re.compile(rb"R(I(F(F.{0,7})?)?)?\Z", re.DOTALL)
_TRAILER = re.compile(rb"LIST|JUNK|PEAK|[iI][dD]3 |cue |smpl|bext|iXML|_PMX|fact")
_HEADER_BYTES, _CHUNK_NAME_BYTES = 12, 8
_FMT = struct.Struct("<HHI6xH8xH")
_EXTENSIBLE = 0xFFFE

# libsndfile's names, by WAV's format tag and bits a sample.
_SUBTYPES = {
    (1, 8): "PCM_U8",
    (1, 16): "PCM_16",
    (1, 24): "PCM_24",
    (1, 32): "PCM_32",
    (3, 32): "FLOAT",
    (3, 64): "DOUBLE",
    (6, 8): "ALAW",
    (7, 8): "ULAW",
}
_WIDTHS = {subtype: bits // 8 for (_, bits), subtype in _SUBTYPES.items()}
_NATIVE = {"PCM_16": "<i2", "PCM_32": "<i4", "FLOAT": "<f4"}
_WIDENED = {"PCM_24": "int32", "DOUBLE": "float32"}


class WavChunks(Struct):
    """Takes the samples out of WAV files sent end to end, whose sizes may well be wrong."""

    pending: bytes = b""
    format: tuple[str, int, int] | None = None
    """Subtype, rate and channels."""
    in_header: bool = False
    skip: int = 0
    promised: int | None = None
    """The bytes of samples still to come, going by the header."""
    padded: bool = False

    def push(self, data: bytes, last: bool) -> bytes:
        samples, rest = [], memoryview(self.pending + data)
        while rest:
            if self.skip:
                used = min(self.skip, len(rest))
                self.skip -= used
                rest = rest[used:]
            elif self.in_header or self.promised == 0:
                if not (self._in_header(rest) if self.in_header else self._after_data(rest, last)):
                    break
            elif WAV_HEADER.match(rest):
                self.in_header, self.skip = True, _HEADER_BYTES
            elif used := self._samples_in(rest, last):
                samples.append(rest[:used])
                self.promised = self.promised and self.promised - used
                rest = rest[used:]
            else:
                break
        self.pending = bytes(rest)
        return b"".join(samples)

    def _samples_in(self, rest: memoryview, last: bool) -> int:
        header = WAV_HEADER.search(rest)
        if not header and not last:
            header = _PART_OF_HEADER.search(rest, max(0, len(rest) - _HEADER_BYTES))
        return min(header.start() if header else len(rest), self.promised or len(rest))

    def _in_header(self, rest: memoryview) -> bool:
        """Take in the next chunk's name and size. False: more bytes are needed."""
        if len(rest) < _CHUNK_NAME_BYTES:
            return False
        name, size = struct.unpack_from("<4sI", rest)
        if not name.isascii() or (name == b"data" and not self.format):
            raise TonelarkError("bad_audio", "The WAV header is damaged. Send the whole of it.")
        if name == b"data":
            self.in_header, self.skip = False, _CHUNK_NAME_BYTES
            self.promised, self.padded = size or None, bool(size % 2)
            return True
        if name == b"fmt ":
            end = _CHUNK_NAME_BYTES + min(size, _FMT.size)
            if len(rest) < end:
                return False
            self._set_format(bytes(rest[_CHUNK_NAME_BYTES:end]))
        self.skip = _CHUNK_NAME_BYTES + size + size % 2
        return True

    def _after_data(self, rest: memoryview, last: bool) -> bool:
        """Tell a file's trailing chunks from more samples. False: more bytes are needed."""
        if len(rest) <= _HEADER_BYTES and not last:
            return False
        after_pad = rest[1:]
        if self.padded and (
            not after_pad or WAV_HEADER.match(after_pad) or _TRAILER.match(after_pad)
        ):
            self.skip, self.padded = 1, False
        elif _TRAILER.match(rest) and len(rest) >= _CHUNK_NAME_BYTES:
            size = int.from_bytes(rest[4:8], "little")
            self.skip, self.padded = _CHUNK_NAME_BYTES + size, bool(size % 2)
        else:
            self.promised = None
        return True

    def _set_format(self, chunk: bytes) -> None:
        tag, channels, rate, bits, extended_tag = _FMT.unpack(chunk.ljust(_FMT.size, b"\0"))
        subtype = _SUBTYPES.get((extended_tag if tag == _EXTENSIBLE else tag, bits))
        if not subtype:
            raise TonelarkError("bad_audio", "This WAV is compressed. Send PCM or float samples.")
        Settings(rate=rate, channels=channels)
        if self.format not in (None, (subtype, rate, channels)):
            raise TonelarkError("bad_audio", "The audio's format changed. Start a new stream.")
        self.format = subtype, rate, channels


class PcmDecoder(Struct):
    subtype: str
    rate: int
    channels: int
    wav: WavChunks | None = None
    carry: bytes = b""
    """The start of a sample that was cut."""

    @property
    def bytes_per_second(self) -> int:
        return self.rate * self.channels * _WIDTHS[self.subtype]

    def push(self, data: bytes, last: bool) -> NDArray[Any] | None:
        if self.wav:
            data = self.wav.push(data, last)
            if self.wav.format:
                self.subtype, self.rate, self.channels = self.wav.format
        data = self.carry + data
        whole = len(data) - len(data) % (self.channels * _WIDTHS[self.subtype])
        data, self.carry = data[:whole], data[whole:]
        if not data:
            return None
        if native := _NATIVE.get(self.subtype):
            return np.frombuffer(data, native).reshape(-1, self.channels)
        samples: NDArray[Any]
        samples, _ = soundfile.read(
            io.BytesIO(data),
            dtype=_WIDENED.get(self.subtype, "int16"),
            always_2d=True,
            format="RAW",
            subtype=self.subtype,
            endian="LITTLE",
            samplerate=self.rate,
            channels=self.channels,
        )
        return samples
