"""The two libraries that decode files, and how to tell from each that some audio is missing.

Both read most files that were cut short as if they were whole.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import soundfile

from tonelark_models.arrays import Floats

if TYPE_CHECKING:
    from av.container import InputContainer

_SIZES_IN_LOG = re.compile(r"^ *(?:data|SSND|Riff size) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNKNOWN_SIZES = range(0x7FFF0000, 2**32)
"""What programs that write to a pipe put in the header."""
_OGG_PAGE, _LONGEST_OGG_PAGE = b"OggS\0", 2**16
_OGG_SERIAL, _OGG_SEGMENTS = slice(14, 18), 26
_GUESSED_FROM_SIZE = {"aac", "amr", "mp3", "nistsphere"}
_CODEC_DELAY_SECONDS = 0.3
_CLOCK_SLACK_SECONDS = 1


class FileDecoder(NamedTuple):
    rate: int
    channels: int
    seconds: float | None
    subtype: str | None
    read: Callable[[int], Iterator[Floats]]
    """Gives blocks of this many samples, and raises EOFError where the file is damaged."""


def libsndfile(path: Path, stack: ExitStack) -> FileDecoder | None:
    """None for another format, a WAV whose length was never filled in, or Ogg files end to end."""
    first, last = _outer_ogg_pages(path)
    if first[_OGG_SERIAL] != last[_OGG_SERIAL]:
        return None
    try:
        # By descriptor, so that only its content counts. libsndfile closes it even when it fails.
        with path.open("rb") as file:
            sound = stack.enter_context(soundfile.SoundFile(os.dup(file.fileno())))
    except soundfile.SoundFileError:
        return None
    if not 0 < sound.frames < 2**62 or sound.format in ("MP3", "NIST"):
        return None
    sizes = [(int(a), int(b)) for a, b in _SIZES_IN_LOG.findall(sound.extra_info)]
    cut = any(found < stated and stated not in _UNKNOWN_SIZES for stated, found in sizes)

    def read(size: int) -> Iterator[Floats]:
        done = 0
        with suppress(soundfile.SoundFileError):
            while len(block := sound.read(size, "float32", always_2d=True)):
                done += len(block)
                yield block
        if cut or done < sound.frames or _is_unfinished(last) or "a hole" in sound.extra_info:
            raise EOFError

    seconds = sound.frames / sound.samplerate
    return FileDecoder(sound.samplerate, sound.channels, seconds, sound.subtype, read)


def ffmpeg(path: Path, stack: ExitStack) -> FileDecoder:
    import av

    if not (length := path.stat().st_size):
        raise EOFError("it is empty")
    cut = _is_unfinished(_outer_ogg_pages(path)[1])
    file = stack.enter_context(path.open("rb"))
    try:
        # A playlist under a recording's name must not make us open the addresses in it.
        options = {"protocol_whitelist": "none"}
        container = av.open(file, "r", options=options, metadata_errors="ignore")
        track = stack.enter_context(container).streams.audio[0]
        if not (track.codec_context and track.rate and track.channels):
            raise IndexError
    except (av.FFmpegError, IndexError):
        raise EOFError("it is not a recording, or is damaged. Give WAV, FLAC, MP3 or M4A") from None
    rate, channels = track.rate, track.channels
    seconds = float(track.duration * track.time_base) if track.duration and track.time_base else 0
    stated = _stated_seconds(container, seconds, length)

    def read(size: int) -> Iterator[Floats]:
        to_blocks = av.AudioResampler("flt", frame_size=size)
        done, failed, whole = 0, False, False
        with suppress(av.FFmpegError, ValueError, IndexError, EOFError):
            for packet in container.demux(track):
                try:
                    frames = packet.decode()
                except av.InvalidDataError:
                    # Tags and padding before or after the audio do no harm.
                    frames, failed = [], done > 0
                if failed and frames:
                    raise EOFError
                for frame in frames:
                    done += frame.samples
                    yield from arrays(to_blocks.resample(frame))
            whole = done / rate >= stated - _CODEC_DELAY_SECONDS
        yield from arrays(to_blocks.resample(None))
        if cut or not whole:
            raise EOFError

    def arrays(blocks: list[av.AudioFrame]) -> list[Floats]:
        return [np.asarray(each.to_ndarray(), np.float32).reshape(-1, channels) for each in blocks]

    return FileDecoder(rate, channels, seconds or None, None, read)


def _stated_seconds(container: "InputContainer", seconds: float, size: int) -> float:
    """The length that the file itself gives, or 0."""
    if container.format.name in _GUESSED_FROM_SIZE:
        needed = seconds * (container.streams.audio[0].bit_rate or 0) / 8
        # A guess fills the file and no more, so what overflows it came from a header.
        return seconds if needed > 1.01 * size else 0
    if "webm" in container.format.name and len(container.streams) == 1:
        # A browser goes by the wall clock.
        return (container.duration or 0) / 1e6 - _CLOCK_SLACK_SECONDS
    return seconds


def _outer_ogg_pages(path: Path) -> tuple[bytes, bytes]:
    """The file's start, and all from its last page on. Both are empty unless it is Ogg."""
    with path.open("rb") as file:
        if not (first := file.read(_OGG_SEGMENTS)).startswith(_OGG_PAGE):
            return b"", b""
        file.seek(max(0, file.seek(0, 2) - _LONGEST_OGG_PAGE))
        return first, b"".join(file.read().rpartition(_OGG_PAGE)[1:])


def _is_unfinished(page: bytes) -> bool:
    """An Ogg file states no length, but each page does. Many whole files lack an end flag."""
    body = _OGG_SEGMENTS + 1 + sum(page[_OGG_SEGMENTS:][:1])
    return 0 < len(page) < body + sum(page[_OGG_SEGMENTS + 1 : body])
