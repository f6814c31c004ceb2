"""From the paths and options that a user typed to one job for each recording."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import tonelark
from tonelark.audio.files import find_recordings
from tonelark.errors import TonelarkError


@dataclass(frozen=True)
class Job:
    path: Path
    name: PurePath
    """What its exports are called: its path under the batch's root, with no suffix."""
    options: dict[str, Any]
    textgrid: Path | None = None
    tier: str | None = None

    @property
    def stream(self) -> str:
        return as_text(str(self.path))

    def settings(self) -> dict[str, Any]:
        """The batch's options, and what the files beside the recording add to them."""
        settings = with_text_beside(self.path, self.options)
        if self.textgrid:
            from tonelark.materials.textgrids import read_intervals

            return settings | {"intervals": read_intervals(self.textgrid, self.tier)}
        return settings


@dataclass(frozen=True)
class Batch:
    root: Path
    """The deepest folder that holds every recording."""
    jobs: list[Job]


def plan(
    paths: Sequence[Path], options: dict[str, Any], textgrid: Path | None, tier: str | None
) -> Batch:
    # A mistake in the options is one error now, and not one for each file.
    tonelark.Analyzer(**options)
    # A folder with no recordings gets a job too, which reports that.
    found = {_absolute(each): each for path in paths for each in find_recordings(path) or [path]}
    folders = [_absolute(path if path.is_dir() else path.parent) for path in paths]
    # Without the anchors, since on Windows they may be different drives.
    shared = os.path.commonpath([folder.relative_to(folder.anchor) for folder in folders])
    root = Path(folders[0].anchor, shared)
    if textgrid and textgrid.is_file() and len(found) > 1:
        raise TonelarkError("bad_settings", "For several recordings, --textgrid takes a folder.")
    stems = Counter(_stem(path) for path in found)
    jobs = []
    for absolute, path in found.items():
        relative = PurePath(*absolute.parts[len(root.parts) :])
        name = relative.parent / (relative.stem if stems[_stem(absolute)] == 1 else relative.name)
        grid = _textgrid(path, relative, textgrid) if textgrid or tier else None
        jobs.append(Job(path, PurePath(as_text(str(name))), options, grid, tier))
    return Batch(root, jobs)


def with_text_beside(recording: Path, options: dict[str, Any]) -> dict[str, Any]:
    if options["mode"] != "reading" or "text" in options:
        return options
    from tonelark.materials.texts import text_beside, text_settings

    beside = text_beside(recording)
    return options | text_settings(beside) if beside else options


def as_text(name: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which JSON cannot."""
    return name.encode(errors="backslashreplace").decode()


def _absolute(path: Path) -> Path:
    # A link keeps its own name and place.
    return Path(os.path.normpath(path.absolute()))


def _stem(path: Path) -> str:
    return str(path.parent / path.stem).casefold()


def _textgrid(recording: Path, relative: PurePath, given: Path | None) -> Path:
    if given and given.is_file():
        return given
    folder = given / relative.parent if given else recording.parent
    if given and not folder.is_dir():
        folder = given
    candidates = [folder / f"{recording.stem}{suffix}" for suffix in (".TextGrid", ".textgrid")]
    return next(filter(Path.is_file, candidates), candidates[0])
