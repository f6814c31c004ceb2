"""Where passages come from: text files, karaoke subtitles, and the built-in ones."""

import html
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import srt

from tonelark.errors import TonelarkError
from tonelark.materials.tables import read_text

_STYLING = re.compile(r"</?[a-z][^<>]*>|\{\\[^{}]*\}", re.IGNORECASE)


class GradedPassage(msgspec.Struct, frozen=True):
    name: str
    title: str
    grade: int
    language: str
    text: str


@cache
def built_in_passages() -> list[GradedPassage]:
    content = tomllib.loads(Path(__file__).with_name("passages.toml").read_text(encoding="utf-8"))
    return msgspec.convert(content["passage"], list[GradedPassage])


def text_beside(audio: Path) -> Path | None:
    """The subtitles, or else the text file, with the same stem as the recording."""
    candidates = (audio.with_suffix(suffix) for suffix in (".srt", ".SRT", ".txt", ".TXT"))
    return next((path for path in candidates if path.is_file()), None)


def text_settings(path: Path) -> dict[str, Any]:
    """The `text` of a .txt file, or the `text` and `intervals` of an .srt file."""
    content = read_text(path)
    if not content.strip():
        raise TonelarkError("bad_text", f"{path.name} is empty. Put the passage in it.")
    if path.suffix.lower() != ".srt":
        return {"text": content}
    cues = _cues(content, path.name)
    return {
        "text": [html.unescape(_STYLING.sub("", cue.content)) for cue in cues],
        "intervals": [(cue.start.total_seconds(), cue.end.total_seconds()) for cue in cues],
    }


def _cues(content: str, name: str) -> list[srt.Subtitle]:
    lines = "\n".join(line.strip() for line in content.splitlines()) + "\n"
    try:
        cues = sorted(cue for cue in srt.parse(lines) if cue.content.strip())
    except srt.SRTParseError as error:
        fault = lines.count("\n", 0, error.expected_start) + 1
    else:
        for cue in cues:
            if "-->" in cue.content or cue.end <= cue.start:
                raise TonelarkError(
                    "bad_text", f"{name}: the times of cue {cue.index} or the next are wrong."
                )
        return cues
    raise TonelarkError(
        "bad_text",
        f"{name}, line {fault}: this is not a subtitle. Each one is a number, "
        "a line like 00:00:01,000 --> 00:00:04,000, and its sentence.",
    )
