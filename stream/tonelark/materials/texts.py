"""Where passages come from: documents, karaoke subtitles, and the built-in ones."""

import html
import re
import tomllib
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import srt

from tonelark.errors import TonelarkError
from tonelark.events import Task
from tonelark.materials.documents import MAX_DOCUMENT_BYTES, document_text, refuse_unless_text
from tonelark.materials.tables import read_bytes
from tonelark.settings import MAX_TEXT_CHARACTERS

TEXT_SUFFIXES = (".srt", ".vtt", ".txt", ".docx", ".rtf", ".pdf")
"""In the order in which they are looked for."""
_STYLING = re.compile(r"</?[a-z][^<>]*>|\{\\[^{}]*\}", re.IGNORECASE)


class GradedPassage(msgspec.Struct, frozen=True):
    name: str
    title: str
    grade: int
    language: str
    text: str
    task: Task = "passage"


@cache
def built_in_passages() -> list[GradedPassage]:
    """The passages by grade, and then the lists."""
    files = (Path(__file__).with_name(name) for name in ("passages.toml", "lists.toml"))
    found = [each for file in files for each in tomllib.loads(file.read_text("utf-8"))["passage"]]
    return msgspec.convert(found, list[GradedPassage])


def text_beside(audio: Path) -> Path | None:
    """The subtitles, or else the text or document, with the same stem as the recording."""
    candidates = (audio.with_suffix(each) for own in TEXT_SUFFIXES for each in (own, own.upper()))
    return next((path for path in candidates if path.is_file()), None)


def text_settings(path: Path) -> dict[str, Any]:
    """As `file_settings`, for a file on disk."""
    refuse_unless_text(path.name)
    return file_settings(read_bytes(path, MAX_DOCUMENT_BYTES), path.name)


def file_settings(data: bytes, name: str) -> dict[str, Any]:
    """The `text` of a text file or document, or the `text` and `intervals` of subtitles."""
    content = document_text(data, name)
    if not content.strip():
        raise TonelarkError("bad_text", f"{name} is empty. Put the passage in it.")
    reader = {".srt": _srt_cues, ".vtt": _vtt_cues}.get(Path(name).suffix.lower())
    # The times and numbers of subtitles take more room than their words.
    if len(content) > MAX_TEXT_CHARACTERS * (10 if reader else 1):
        raise TonelarkError(
            "limit", f"{name} is over the limit of {MAX_TEXT_CHARACTERS:,} characters of text."
        )
    if reader is None:
        return {"text": content}
    cues = reader("\n".join(line.strip() for line in content.splitlines()) + "\n", name)
    for cue in cues:
        if "-->" in cue.content or cue.end <= cue.start:
            raise TonelarkError(
                "bad_text", f"{name}: the times of cue {cue.index} or the next are wrong."
            )
    cues = sorted(cue for cue in cues if cue.content.strip())
    if not cues:
        raise TonelarkError("bad_text", f"{name} has no cue with words. Put the passage in it.")
    return {
        "text": [html.unescape(_STYLING.sub("", cue.content)) for cue in cues],
        "intervals": [(cue.start.total_seconds(), cue.end.total_seconds()) for cue in cues],
    }


def _srt_cues(content: str, name: str) -> list[srt.Subtitle]:
    try:
        return [cue for cue in srt.parse(content) if cue.content.strip()]
    except srt.SRTParseError as error:
        fault = content.count("\n", 0, error.expected_start) + 1
        raise TonelarkError(
            "bad_text",
            f"{name}, line {fault}: this is not a subtitle. Each one is a number, "
            "a line like 00:00:01,000 --> 00:00:04,000, and its sentence.",
        ) from None


def _vtt_cues(content: str, name: str) -> list[srt.Subtitle]:
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    try:
        captions = webvtt.from_string(content.lstrip(), strict=True).captions
    except (MalformedFileError, MalformedCaptionError):
        raise TonelarkError(
            "bad_text",
            f"{name} is not WebVTT. Its first line is WEBVTT, and each cue is a blank line, "
            "a line like 00:00:01.000 --> 00:00:04.000, and its sentence.",
        ) from None
    return [
        srt.Subtitle(
            index,
            timedelta(milliseconds=caption.start_time.in_milliseconds()),
            timedelta(milliseconds=caption.end_time.in_milliseconds()),
            caption.text,
        )
        for index, caption in enumerate(captions, 1)
    ]
