"""Reads recordings block by block, so that memory does not depend on their length."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

import numpy as np
import soundfile

from tonelark.audio.mix import Mixer
from tonelark.audio.resample import Resampler
from tonelark.audio.samples import as_samples
from tonelark.errors import TonelarkError
from tonelark.settings import Settings
from tonelark.state import Floats

_FOR_LIBSNDFILE = {".wav", ".flac", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".caf", ".sph"}
_FOR_FFMPEG = {".mp3", ".m4a", ".mp4", ".aac", ".3gp", ".amr", ".wma", ".webm", ".mka", ".mov"}
AUDIO_SUFFIXES = _FOR_LIBSNDFILE | _FOR_FFMPEG

# libsndfile reads a file that was cut short as if it were whole, and says so only in its log.
_CUT_SHORT = re.compile(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNKNOWN_SIZE = 0x7FFF0000
"""Programs that write to a pipe put a size above this in the header."""
_CODEC_DELAY_SECONDS = 0.25


class _Decoder(NamedTuple):
    rate: int
    channels: int
    seconds: float | None
    read: Callable[[int], Iterator[Floats]]
    """Gives blocks of this many samples, and raises EOFError where the file is damaged."""


class AudioFile:
    """An open recording, at its own rate and with its own channels.

    A bad file raises `TonelarkError`: when it is opened, or after the last block that is whole.
    """

    rate: int
    channels: int
    seconds: float | None
    """As the header has it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __enter__(self) -> Self:
        with ExitStack() as stack, self._explained():
            file = stack.enter_context(self.path.open("rb"))
            decoder = None if self.path.suffix.lower() in _FOR_FFMPEG else _libsndfile(file, stack)
            self.rate, self.channels, self.seconds, self._read = decoder or _ffmpeg(file, stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def blocks(self, seconds: float = 4.0) -> Iterator[Floats]:
        """Samples of shape (time, channels), with full scale at 1."""
        done = 0
        with self._explained():
            try:
                for block in self._read(max(1, round(seconds * self.rate))):
                    done += len(block)
                    yield block
            except EOFError:
                raise EOFError(
                    f"it is damaged or cut short after {done / self.rate:.1f} s. "
                    "Copy it again from the recorder"
                ) from None
            if not done:
                raise EOFError("it holds no audio")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise TonelarkError("bad_audio", f"Cannot read '{self.path}': {cause}.") from None


def _libsndfile(file: BinaryIO, stack: ExitStack) -> _Decoder | None:
    """None for another format, or a WAV whose length was never filled in. FFmpeg reads those."""
    try:
        # A descriptor of its own, which libsndfile closes even when it fails.
        sound = stack.enter_context(soundfile.SoundFile(os.dup(file.fileno())))
    except soundfile.SoundFileError:
        return None
    if not 0 < sound.frames < 2**62 or sound.format == "MP3":
        return None

    def read(size: int) -> Iterator[Floats]:
        with suppress(soundfile.SoundFileError):
            while len(block := sound.read(size, "float32", always_2d=True)):
                yield block
            sizes = _CUT_SHORT.findall(sound.extra_info)
            if not any(int(found) < int(promised) < _UNKNOWN_SIZE for promised, found in sizes):
                return
        raise EOFError

    return _Decoder(sound.samplerate, sound.channels, sound.frames / sound.samplerate, read)


def _ffmpeg(file: BinaryIO, stack: ExitStack) -> _Decoder:
    import av

    if not file.seek(0, 2):
        raise EOFError("it is empty")
    file.seek(0)
    try:
        # A playlist under a recording's name must not make us open the addresses in it.
        options = {"protocol_whitelist": "none"}
        container = av.open(file, "r", options=options, metadata_errors="ignore")
        track = stack.enter_context(container).streams.audio[0]
        if not (track.codec_context and track.rate and track.channels):
            raise IndexError
    except (av.FFmpegError, IndexError):
        raise EOFError("it is not a recording, or is damaged. Give WAV, FLAC, MP3 or M4A") from None
    seconds = float(track.duration * track.time_base) if track.duration and track.time_base else 0
    # These formats need no header, so their length may be a guess from the bit rate.
    promised = 0 if container.format.name in {"mp3", "aac", "amr"} else seconds
    rate, channels = track.rate, track.channels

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
            whole = done / rate >= promised - _CODEC_DELAY_SECONDS
        yield from arrays(to_blocks.resample(None))
        if not whole:
            raise EOFError

    def arrays(blocks: list[av.AudioFrame]) -> list[Floats]:
        return [np.asarray(each.to_ndarray(), np.float32).reshape(-1, channels) for each in blocks]

    return _Decoder(rate, channels, seconds or None, read)


def read_mono(path: Path) -> Floats:
    """A whole recording as the analyzer hears it: one channel at 16 kHz."""
    with AudioFile(path) as file:
        Settings(rate=file.rate, channels=file.channels)
        mixer, resampler = Mixer.of(file.channels), Resampler(file.rate)
        parts = [
            resampler.push(mixer.push(as_samples(block, file.channels))) for block in file.blocks()
        ]
    return np.concatenate((*parts, resampler.push(mixer.flush()), resampler.flush()))


def find_recordings(folder: Path) -> list[Path]:
    """Every recording under a folder, `take2` before `take10`. Hidden files are left out."""
    found = (
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )
    return sorted(found, key=lambda path: (_natural(path), path))


def _natural(path: Path) -> list[str]:
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), p.casefold()) for p in path.parts]
