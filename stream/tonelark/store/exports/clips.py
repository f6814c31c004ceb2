"""Audio: whole recordings, or one WAV a token with the index that `train tokens` reads."""

import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO

import numpy as np
import soundfile

from tonelark.audio.files import AudioFile
from tonelark.errors import TonelarkError
from tonelark.events import Token
from tonelark.review.recording import Recording
from tonelark.store.exports.files import File, Names, safe_name
from tonelark.store.exports.tables import Table, token_row

MARGIN = 0.25
"""Seconds on each side, or as much as there is before the next sound."""

_COLUMNS = "path speaker gender vowel tone review checked prompt repetition style verdict recording"
_HOW_TO_KEEP = "Audio is kept only if that was chosen before recording."


def whole_recordings(recordings: Iterable[Recording]) -> Iterator[File]:
    """Kept audio, under the names that the same recordings' TextGrids get."""
    names, found = Names(), False
    for recording in recordings:
        name = names.new(recording.name)
        if recording.audio and not isinstance(recording.audio, Path):
            found = True
            yield File(f"{name}.wav", source=recording.audio)
    if not found:
        raise TonelarkError("no_audio", f"No session here has audio. {_HOW_TO_KEEP}")


def clips(recordings: Iterable[Recording]) -> Iterator[File]:
    names, index = Names(), Table("index.csv", _COLUMNS)
    for recording in recordings:
        if recording.audio is None or not recording.tokens:
            continue
        folder = names.new(recording.name)
        tokens = sorted(recording.tokens, key=lambda token: token.now.start)
        spans = _with_margins([token.now for token in tokens])
        for token, wav in zip(tokens, _cut(recording.audio, spans), strict=True):
            label = safe_name(f"{token.now.index:04}_{token.now.vowel}{token.now.tone}")
            path = f"{folder}/{label}.wav"
            speaker = recording.who or str(recording.name)
            index.add(token_row(recording, token) | {"path": path, "speaker": speaker})
            yield File(path, wav)
    if not index:
        raise TonelarkError("no_audio", f"No token here has audio. {_HOW_TO_KEEP}")
    yield index.file()


def _with_margins(tokens: Sequence[Token]) -> list[tuple[float, float]]:
    befores = [0.0, *(token.end for token in tokens[:-1])]
    afters = [*(token.start for token in tokens[1:]), np.inf]
    return [
        (np.clip(before, t.start - MARGIN, t.start), np.clip(after, t.end, t.end + MARGIN))
        for t, before, after in zip(tokens, befores, afters, strict=True)
    ]


def _cut(audio: Path | BinaryIO, spans: list[tuple[float, float]]) -> Iterator[bytes]:
    with _seekable(audio) as source, soundfile.SoundFile(source) as file:
        for start, end in spans:
            first, stop = (min(round(time * file.samplerate), file.frames) for time in (start, end))
            file.seek(first)
            samples = file.read(stop - first)
            subtype = file.subtype if file.subtype in {"PCM_24", "PCM_32", "FLOAT"} else "PCM_16"
            soundfile.write(wav := io.BytesIO(), samples, file.samplerate, subtype, format="WAV")
            yield wav.getvalue()


@contextmanager
def _seekable(audio: Path | BinaryIO) -> Iterator[Path | IO[bytes]]:
    """A phone's formats cannot be cut at an exact sample until they are decoded."""
    if not isinstance(audio, Path):
        yield audio
        return
    with AudioFile(audio) as file, tempfile.TemporaryFile() as decoded:
        if file.subtype not in (None, "VORBIS", "OPUS"):
            yield audio
            return
        out = soundfile.SoundFile(decoded, "w", file.rate, file.channels, "PCM_24", format="W64")
        # The tokens from before a fault are kept. Whoever annotated the file has reported it.
        with out, suppress(TonelarkError):
            for block in file.blocks():
                out.write(block)
        decoded.seek(0)
        yield decoded
