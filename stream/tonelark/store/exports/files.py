"""Exported files: their names, and their way to a folder or a download."""

import io
import os
import shutil
import tempfile
import time
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import IO, BinaryIO, NamedTuple

from pathvalidate import sanitize_filename

from tonelark.errors import TonelarkError

_MEDIA_TYPES = {
    ".TextGrid": "text/plain; charset=utf-8",
    ".csv": "text/csv; charset=utf-8",
    ".eaf": "application/xml",
    ".jsonl": "application/jsonl",
    ".wav": "audio/wav",
}
_LONGEST_NAME = 200
"""Bytes; file systems allow 255, and a number and a suffix may follow."""


class File(NamedTuple):
    name: str
    """Relative, with forward slashes, and valid on every system."""
    content: bytes = b""
    source: BinaryIO | None = None
    """In place of `content`, for a whole recording, which may be larger than memory."""

    def write_to(self, target: IO[bytes]) -> None:
        shutil.copyfileobj(self.source or io.BytesIO(self.content), target, 2**20)

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES[PurePath(self.name).suffix]


class Names:
    """Turns users' text into names that are safe, and distinct even where case is ignored."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def new(self, wanted: str | PurePath) -> str:
        parts = (
            wanted.relative_to(wanted.anchor).parts if isinstance(wanted, PurePath) else [wanted]
        )
        name = "/".join(map(safe_name, parts or [""]))
        key = unicodedata.normalize("NFC", name).casefold()
        self._uses[key] += 1
        return name if self._uses[key] == 1 else self.new(PurePath(f"{name}_{self._uses[key]}"))


def safe_name(text: str) -> str:
    # A first character that would hide the file, or make it an option or a formula.
    plain = text.lstrip(".-=+@ ")
    return str(sanitize_filename(plain, "_", "universal", _LONGEST_NAME)) or "unnamed"


def save(files: Iterable[File], folder: Path, overwrite: bool = False) -> list[Path]:
    """Write all the files or, if one is in the way or cannot be made, none."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".tonelark-", dir=folder) as waiting:
        targets: list[Path] = []
        for file in files:
            target = folder / file.name
            if os.path.lexists(target) and not overwrite:
                raise TonelarkError(
                    "exists", f"{target} exists. Choose another folder, or add --overwrite."
                )
            with Path(waiting, str(len(targets))).open("wb") as written:
                file.write_to(written)
            targets.append(target)
        for number, target in enumerate(targets):
            target.parent.mkdir(parents=True, exist_ok=True)
            Path(waiting, str(number)).replace(target)
    return targets


def write_zip(files: Iterable[File], target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in files:
            if file.source:
                entry = zipfile.ZipInfo(file.name, time.localtime()[:6])
                with archive.open(entry, "w", force_zip64=True) as written:
                    file.write_to(written)
            else:
                archive.writestr(file.name, file.content)
