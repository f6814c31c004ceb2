"""Tells whose recording a file is, from its name or its folder's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from pydantic import BaseModel

from tonelark.audio.files import AUDIO_SUFFIXES
from tonelark.store.search import folded
from tonelark.store.studies import Speaker

_MOST_WORDS = 12


class Match(BaseModel):
    path: str
    speaker_id: str | None
    """None unless it names just one speaker."""


def match_files(paths: Iterable[str], speakers: Sequence[Speaker]) -> list[Match]:
    whole: dict[str, set[str]] = defaultdict(set)
    short: dict[str, set[str]] = defaultdict(set)
    for speaker in speakers:
        words = _words(speaker.name)
        for order in (words, words[-1:] + words[:-1], words[1:] + words[:1]):
            whole["".join(order)].add(speaker.id)
        for part in (words[:1], _words(speaker.code or "")):
            short["".join(part)].add(speaker.id)

    matches = []
    for given in paths:
        path = PurePosixPath(given)
        if path.suffix.lower() in AUDIO_SUFFIXES and not any(p[0] == "." for p in path.parts):
            parts = [_words(part)[:_MOST_WORDS] for part in (path.stem, *path.parent.parts)]
            found = {id for words in parts for id in _longest_run(words, whole)}
            # A first name or an id counts only where it stands alone.
            found = found or {id for words in parts if words for id in short["".join(words)]}
            matches.append(Match(path=given, speaker_id=found.pop() if len(found) == 1 else None))
    return matches


def _longest_run(words: list[str], names: Mapping[str, set[str]]) -> set[str]:
    for size in range(len(words), 0, -1):
        runs = ("".join(words[at : at + size]) for at in range(len(words) - size + 1))
        if found := {id for run in runs for id in names.get(run, ())}:
            return found
    return set()


def _words(text: str) -> list[str]:
    words = re.findall(r"\d+|[^\d\s_.,()\[\]-]+", folded(text).replace("'", ""))
    return [word.lstrip("0") or "0" for word in words]
