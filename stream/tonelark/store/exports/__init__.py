"""Annotations as files for Praat, ELAN, R and spreadsheets. Nothing here knows the database."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, get_args

from tonelark.errors import TonelarkError
from tonelark.events import encode_event
from tonelark.review.recording import Recording
from tonelark.store.exports.clips import clips, whole_recordings
from tonelark.store.exports.elan import eaf
from tonelark.store.exports.files import File, Names, save, write_zip
from tonelark.store.exports.tables import annotation_tables, class_table, contour_table
from tonelark.store.exports.textgrid import textgrid

__all__ = ["File", "Format", "Recording", "export", "save", "write_zip"]

Format = Literal["textgrid", "eaf", "csv", "contours", "wav", "audio", "class", "jsonl"]


def export(recordings: Iterable[Recording], format: str) -> Iterator[File]:
    """The files, made as they are asked for, from one recording at a time."""
    match format:
        case "textgrid":
            return _one_each(recordings, textgrid, ".TextGrid")
        case "eaf":
            return _one_each(recordings, eaf, ".eaf")
        case "jsonl":
            return _one_each(recordings, _json_lines, ".jsonl")
        case "csv":
            return annotation_tables(recordings)
        case "contours":
            return contour_table(recordings)
        case "class":
            return class_table(recordings)
        case "wav":
            return clips(recordings)
        case "audio":
            return whole_recordings(recordings)
    known = ", ".join(get_args(Format))
    raise TonelarkError("bad_format", f"No format '{format[:40]}'. Use: {known}.")


def _one_each(
    recordings: Iterable[Recording], write: Callable[[Recording], bytes], suffix: str
) -> Iterator[File]:
    names = Names()
    for recording in recordings:
        yield File(names.new(recording.name) + suffix, write(recording))


def _json_lines(recording: Recording) -> bytes:
    return b"".join(encode_event(event) + b"\n" for event in recording.events)
