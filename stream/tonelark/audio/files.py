"""Reads recordings block by block, so that memory does not depend on their length."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import numpy as np

from tonelark.audio.decode_file import ffmpeg, libsndfile
from tonelark.audio.mix import Mixer
from tonelark.audio.resample import Resampler
from tonelark.audio.samples import as_samples
from tonelark.errors import TonelarkError
from tonelark.settings import Settings
from tonelark_models.arrays import Floats

_FOR_LIBSNDFILE = {".wav", ".flac", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".caf", ".sph"}
_FOR_FFMPEG = {".mp3", ".m4a", ".mp4", ".aac", ".3gp", ".amr", ".wma", ".webm", ".mka", ".mov"}
AUDIO_SUFFIXES = _FOR_LIBSNDFILE | _FOR_FFMPEG


class AudioFile:
    """An open recording, at its own rate and with its own channels.

    A bad file raises `TonelarkError`: when it is opened, or after the last block that is whole.
    """

    rate: int
    channels: int
    seconds: float | None
    """As the header has it."""
    subtype: str | None
    """Such as `PCM_16`, where soundfile can read the file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __enter__(self) -> Self:
        with ExitStack() as stack, self._explained():
            path = self.path
            decoder = None if path.suffix.lower() in _FOR_FFMPEG else libsndfile(path, stack)
            decoder = decoder or ffmpeg(path, stack)
            self.rate, self.channels, self.seconds, self.subtype, self._read = decoder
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
