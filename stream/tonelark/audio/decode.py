"""A client's bytes in, samples out, however the bytes are cut."""

import re
from typing import Any

from msgspec import Struct
from numpy.typing import NDArray

from tonelark.audio.decode_container import CONTAINERS, ContainerDecoder, Restart
from tonelark.audio.decode_pcm import WAV_HEADER, PcmDecoder, WavChunks
from tonelark.errors import TonelarkError
from tonelark.protocol import Encoding

_SIGNATURE_BYTES = 12
_SUBTYPES = {"s16le": "PCM_16", "f32le": "FLOAT", "mulaw": "ULAW", "container": "PCM_16"}
_MP3_OR_MP4 = re.compile(rb"ID3[\x02-\x04]\0|....ftyp", re.DOTALL)


class SavedDecoder(Struct):
    encoding: Encoding
    rate: int
    channels: int
    received: int = 0
    """The byte from which a client must send again."""
    pcm: PcmDecoder | None = None
    restart: Restart | None = None


class Decoder:
    """Decodes one stream. A header in the bytes overrules the declared rate and channels."""

    def __init__(self, saved: SavedDecoder) -> None:
        self._declared = saved
        self.position = saved.received
        """How many bytes have been pushed."""
        self._first_bytes = b""
        self._inner = ContainerDecoder(saved.restart) if saved.restart else saved.pcm

    @property
    def rate(self) -> int:
        """Of the samples that `push` gave last."""
        return (self._inner or self._declared).rate

    @property
    def bytes_per_second(self) -> int:
        return self._inner.bytes_per_second if self._inner else self.rate

    @property
    def headerless(self) -> bool:
        """Whether the rate is only the client's word."""
        return isinstance(self._inner, PcmDecoder) and self._inner.wav is None

    @property
    def has_more(self) -> bool:
        """Whether `push` would give more samples with no more bytes."""
        return isinstance(self._inner, ContainerDecoder) and self._inner.has_more

    def push(self, data: bytes, *, last: bool = False) -> NDArray[Any] | None:
        """The next samples, of shape (time, channels), if there are any."""
        self.position += len(data)
        if self._inner is None:
            data = self._first_bytes = self._first_bytes + data
            if not data or (len(data) < _SIGNATURE_BYTES and not last):
                return None
            self._inner, self._first_bytes = self._recognise(data), b""
        return self._inner.push(data, last)

    def save(self, *, with_audio: bool) -> SavedDecoder:
        """What a resumed stream needs. `with_audio` lets it hold a few seconds of the bytes."""
        saved = SavedDecoder(self._declared.encoding, self._declared.rate, self._declared.channels)
        if isinstance(self._inner, PcmDecoder):
            saved.pcm, saved.received = self._inner, self.position
        elif self._inner:
            saved.restart = self._inner.restart(with_audio)
            saved.received = saved.restart.offset + len(saved.restart.tail)
        return saved

    def close(self) -> None:
        if isinstance(self._inner, ContainerDecoder):
            self._inner.close()

    def _recognise(self, start: bytes) -> PcmDecoder | ContainerDecoder:
        declared = self._declared
        pcm = PcmDecoder(_SUBTYPES[declared.encoding], declared.rate, declared.channels)
        if WAV_HEADER.match(start):
            pcm.wav = WavChunks()
            return pcm
        if name := CONTAINERS.get(start[:4]):
            if declared.encoding == "container":
                return ContainerDecoder(Restart(name))
            raise TonelarkError(
                "bad_audio",
                f"The audio is {name}, not {declared.encoding} samples. "
                'Set "encoding" to "container".',
            )
        if declared.encoding == "container" or _MP3_OR_MP4.match(start):
            raise TonelarkError(
                "bad_audio",
                "The audio is not a container that can be streamed. Send WAV, FLAC, Ogg or WebM "
                'from its first byte as "container", or bare samples as s16le, f32le or mulaw.',
            )
        return pcm
