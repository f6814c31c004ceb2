"""Users' text files and tables, as people really save them."""

import csv
import io
import json
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tonelark.errors import TonelarkError

MAX_FILE_BYTES = 64 * 2**20
FORMULA_STARTS = tuple("=+-@＝＋－＠")
"""A spreadsheet runs a cell that starts with one of these, unless `'` comes first."""

SEPARATORS = ",;\t|"
TITLE_LINES = 30
"""How far down the header may be."""
_MISSING = {"", "-", "na", "n/a", "nan", "null", "#n/a"}
_TOTALS = {"total", "totals", "grandtotal"}
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff]")
_CODE_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_BULLET = re.compile(r"^(\d+[.)、]|[-*•])\s+")
_UNIT = re.compile(r"\([^()]*\)|\[[^][]*\]")

Option = TypeVar("Option", bound=str)


def read_text(path: Path) -> str:
    return decode(read_bytes(path, MAX_FILE_BYTES), path.name)


def read_bytes(path: Path, limit: int) -> bytes:
    """At most one byte more than the limit, which shows that the file is over it."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise TonelarkError("bad_file", f"Cannot read {path}: {error.strerror}.") from None


def decode(data: bytes, name: str) -> str:
    """Unicode text with plain line ends. Older encodings cannot be told apart, so are refused."""
    if len(data) > MAX_FILE_BYTES:
        raise TonelarkError("limit", f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
    try:
        return _tidy(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TonelarkError(
            "bad_file",
            f"{name}, line {line}: this is not UTF-8 text. "
            "Save it as UTF-8 (in a spreadsheet: Save As, CSV UTF-8).",
        ) from None


@dataclass(frozen=True, slots=True)
class Row:
    """One row's cells by column, and where to find it for whoever must mend it."""

    cells: dict[str, str]
    line: int
    source: str
    folder: Path

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, column: str, fix: str) -> TonelarkError:
        value = f"'{self[column][:80]}'" if self[column] else "empty"
        return TonelarkError(
            "bad_file", f"{self.source}, line {self.line}: {column} is {value}. {fix}"
        )

    def number(self, column: str) -> float | None:
        text = unicodedata.normalize("NFKC", self[column]).casefold()
        if text in _MISSING:
            return None
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise self.error(column, "Write it with a decimal point, or with no comma.")
        if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+", text):
            text = text.replace(",", "")
        try:
            value = float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(column, "Write a number, or leave it empty.")
        return value

    def integer(self, column: str) -> int | None:
        value = self.number(column)
        if value is not None and not value.is_integer():
            raise self.error(column, "Write a whole number.")
        return None if value is None else int(value)

    def choice(self, column: str, options: Sequence[Option]) -> Option | None:
        chosen = {plain(option): option for option in options}.get(plain(self[column]))
        if chosen is None and self[column].casefold() not in _MISSING:
            raise self.error(column, f"Write one of: {', '.join(options)}.")
        return chosen

    def path(self, column: str) -> Path:
        """An existing file, named relative to the table on Windows, macOS or Linux."""
        written = self[column].replace("\\", "/")
        for spelling in (written, unicodedata.normalize("NFD", written)):
            if (path := self.folder / spelling).is_file():
                return path
        raise self.error(column, f"There is no such file; paths start from {self.folder}.")


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    return parse_table(read_text(path), required, optional, path.name, path.absolute().parent)


def parse_table(
    text: str,
    required: Sequence[str],
    optional: Sequence[str] = (),
    name: str = "The table",
    folder: Path = Path(),
) -> list[Row]:
    """The rows under the header. A column is `"path"`, or with other spellings `"path|file"`."""
    lines = _lines(text)
    start, separator, header = _likeliest_header(lines, [*required, *optional])
    places = _places(header, [*required, *optional])
    needed = [column.partition("|")[0] for column in required]
    if not places or not places.keys() >= set(needed):
        wanted = needed or [column.partition("|")[0] for column in optional]
        absent = ", ".join(column for column in wanted if column not in places)
        raise TonelarkError(
            "bad_file", f"{name} has no column for: {absent}. Name them in a header row."
        )
    for column, place in places.items():
        if header.count(header[place]) > 1:
            raise TonelarkError(
                "bad_file", f"{name}, line {start + 1}: two columns are {column}. Rename one."
            )
    rows = [
        Row({column: cells[place] for column, place in places.items()}, line, name, folder)
        for line, cells in _body(lines, start, separator, header, name)
    ]
    for row in rows:
        for column in needed:
            if not row[column]:
                raise row.error(column, "Fill it in, or delete the row.")
    return _some(rows, name)


def has_header(text: str, columns: Sequence[str]) -> bool:
    return bool(_places(_likeliest_header(_lines(text), columns)[2], columns))


def parse_list(text: str, column: str, name: str) -> list[Row]:
    """A plain list with one item a line, as a table of one column."""
    items = enumerate(map(_bare, _lines(text)), 1)
    return _some([Row({column: item}, line, name, Path()) for line, item in items if item], name)


def split_cells(text: str, separator: str | None, name: str) -> Iterator[list[str]]:
    """Each row as it stands, with or without a header. With no `separator`, a line is one cell."""
    lines = _lines(text)
    if not separator:
        yield from ([_bare(line)] for line in lines)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from ([_unguarded(cell.strip()) for cell in cells] for cells in reader)
    except csv.Error as error:
        raise _misquoted(name, reader.line_num, error) from None


def _bare(line: str) -> str:
    return _BULLET.sub("", line.strip().strip(SEPARATORS + '" '))


def plain(label: str) -> str:
    """What `First_Name`, `first name` and `First name (optional)` have in common."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", unicodedata.normalize("NFKC", label))).casefold()


def _tidy(text: str) -> str:
    text = _INVISIBLE.sub("", re.sub(r"\r\n?|[\x0b\x0c\u2028]", "\n", text))
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _lines(text: str) -> list[str]:
    return io.StringIO(_CODE_FENCE.sub("", _tidy(text))).readlines()


def _places(header: list[str], columns: Sequence[str]) -> dict[str, int]:
    places = {}
    for column in columns:
        spellings = column.split("|")
        if found := [header.index(key) for key in map(plain, spellings) if key in header]:
            places[spellings[0]] = found[0]
    return places


def _likeliest_header(lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """The line and the separator that name most of the columns, and that line's headings."""
    candidates = [
        (start, separator, [plain(cell) for cell in cells])
        for start, line in enumerate(lines[:TITLE_LINES] or [""])
        for separator in SEPARATORS
        for cells in csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True)
    ]
    return max(candidates, key=lambda candidate: len(_places(candidate[2], columns)))


def _body(
    lines: list[str], start: int, separator: str, header: list[str], name: str
) -> Iterator[tuple[int, list[str]]]:
    """Each row of data with its line number, as wide as the header."""
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 2
    try:
        for written in reader:
            cells = [_unguarded(cell.strip()) for cell in written]
            if len(header) == 1:
                cells = [f"{separator} ".join(filter(None, cells))]
            if any(cells[len(header) :]):
                raise csv.Error("it has more cells than the header")
            cells += [""] * (len(header) - len(cells))
            if is_data(cells, header):
                yield line, cells
            line = start + 2 + reader.line_num
    except csv.Error as error:
        raise _misquoted(name, line, error) from None


def _misquoted(name: str, line: int, error: csv.Error) -> TonelarkError:
    return TonelarkError(
        "bad_file",
        f"{name}, line {line}: {error}. Put quotes around a cell that holds a separator, "
        "and double any quote inside it.",
    )


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_STARTS) else cell


def is_data(cells: list[str], header: list[str]) -> bool:
    """False for an empty row, a rule, a row of units or totals, and the header again."""
    filled = [cell for cell in cells if cell.strip("-=: ") and not _UNIT.fullmatch(cell)]
    if not filled or plain(filled[0]) in _TOTALS:
        return False
    return any(plain(cell) != heading for cell, heading in zip(cells, header, strict=False))


def _some(rows: list[Row], name: str) -> list[Row]:
    if not rows:
        raise TonelarkError("bad_file", f"{name} has no rows. Check that it was saved whole.")
    return rows
