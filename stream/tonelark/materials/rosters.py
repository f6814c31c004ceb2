"""Class lists, from a spreadsheet, a school's records system or a typed list of names."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path
from typing import Literal

from tonelark.errors import TonelarkError
from tonelark.materials.tables import SEPARATORS, TITLE_LINES, Row, is_data, plain, split_cells

MAX_PUPILS = 10_000
MAX_NAME_CHARACTERS = 200

Column = Literal["name", "first_name", "last_name", "grade", "id", "class", "ignore"]
Separator = Literal[",", ";", "\t", "|", "none"]

_SOURCE = "The roster"
_MAX_ROWS, _MAX_COLUMNS, _MAX_UNPACKED_BYTES = 2 * MAX_PUPILS, 100, 64 * 2**20
_PERSON = "(?:student|pupil|child|children|learner|speaker|reader|participant)s?"
_HEADINGS: dict[Column, str] = {
    "name": f"(?:{_PERSON})?(?:full)?names?|nameof(?:the)?{_PERSON}|姓名",
    "first_name": f"(?:{_PERSON})?(?:first|given|fore)names?|first",
    "last_name": f"(?:{_PERSON})?(?:last|sur|family)name|last",
    "grade": "grade(?:level)?|年级",
    "id": f"(?:{_PERSON})?(?:id|code)|(?:{_PERSON}|roll)(?:number|no)|学号",
    "class": "group|class|section|homeroom|班级",
}
_NAMING: set[Column] = {"name", "first_name", "last_name"}
_SOMEONE_ELSES = re.compile(r"(?i)parent|guardian|mother|father|carer|contact|teacher|sibling")
_SURNAME_FIRST = re.compile(r"[^,;|\t]*|[^,;|\t\d]+, [^,;|\t\d]+")
_TOTAL = re.compile(r"(?i)(grand )?totals?\b")
_NO_NAME = re.compile(r"(?i):|\b(class|grade|list|room|roster|names?|students|pupils)\b")
# What the letters of other code pages become when they are read as Western European.
_GARBLED = re.compile(r"[\xa1-\xb3\xb5\xb6\xb8-\xbf\ufffd]")


@dataclass(frozen=True)
class Pupil:
    name: str
    grade: int | None = None
    """0 is kindergarten."""
    code: str | None = None
    """The school's own identifier, which tells namesakes apart."""
    group: str | None = None
    line: int = field(default=0, compare=False)
    doubt: str | None = field(default=None, compare=False)
    """Why the row cannot be taken as it stands."""


@dataclass(frozen=True)
class Roster:
    headings: list[str] | None
    rows: list[tuple[int, list[str]]]
    """Those under the header, each with its line."""
    columns: list[Column]

    @property
    def doubt(self) -> str | None:
        """Why the columns do not say who the pupils are."""
        if not _NAMING.intersection(self.columns):
            return "Say which column holds the names, or add a header such as name,grade,id."
        for column in _HEADINGS:
            if column != "class" and self.columns.count(column) > 1:
                return f"Two columns hold the {column.replace('_', ' ')}. Keep one of them."
        return None

    def pupils(self) -> Iterator[Pupil]:
        # A class and its section are joined. Under a merged cell, the rows are saved as empty.
        group = {place: "" for place, column in enumerate(self.columns) if column == "class"}
        unmerged = list(filter(self._is_unmerged, group))
        for line, cells in self.rows:
            group = {place: cells[place] or above for place, above in group.items()}
            row = Row(dict(zip(self.columns, cells, strict=True)), line, _SOURCE, Path())
            name, grade = _name(row), _grade(row["grade"])
            joined = " ".join(filter(None, group.values())) or None
            if name or row["id"] or row["grade"]:
                code = row["id"][:MAX_NAME_CHARACTERS] or None
                classless = not all(cells[place] for place in unmerged)
                doubt = "The class is empty." if classless else _doubt(name, row["grade"])
                yield Pupil(name, grade, code, joined, line, doubt)

    def _is_unmerged(self, place: int) -> bool:
        """Whether the column holds several classes, and names them row by row."""
        values = [cells[place] for _, cells in self.rows]
        return len({*values} - {""}) > 1 and any(a and a == b for a, b in pairwise(values))


def read_roster(
    data: bytes,
    columns: Sequence[Column] | None = None,
    separator: Separator | None = None,
    encoding: str | None = None,
) -> Roster:
    """From an .xlsx file or a text. Without `columns`, only a header says what they hold."""
    is_workbook = data.startswith(b"PK\3\4")
    table = _squared(_sheet(data) if is_workbook else _split(_text(data, encoding), separator))
    top = _header(table)
    headings = None if top is None else table[top]
    header = list(map(plain, headings or [""] * len(table[0])))
    rows = [
        (line, cells)
        for line, cells in islice(enumerate(table, 1), 0 if top is None else top + 1, None)
        if is_data(cells, header) and not _TOTAL.match(next(filter(None, cells)))
    ]
    if not rows:
        raise TonelarkError("bad_file", "The roster has no names. Check that it was saved whole.")
    if len(rows) > MAX_PUPILS:
        raise _too_long()
    if columns is None:
        columns = _columns(headings) if headings else ["name"] if len(header) == 1 else []
    ignored: list[Column] = ["ignore"] * len(header)
    return Roster(headings, rows, [*columns, *ignored][: len(header)])


def _text(data: bytes, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    # Among more code pages, a few names are too little to go by.
    allowed = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    found = from_bytes(data, cp_isolation=allowed, threshold=100 if encoding else 0.2).best()
    if found is None:
        advice = "Save it as .xlsx or as CSV UTF-8, or say which encoding it has."
        raise TonelarkError("bad_file", f"The roster's letters cannot be read. {advice}")
    return str(found)


def _sheet(data: bytes) -> Iterator[list[str]]:
    """The one that was open when the workbook was saved."""
    from openpyxl import load_workbook

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > _MAX_UNPACKED_BYTES:
            raise TonelarkError(
                "limit", "The workbook is too large. Save the roster's sheet alone."
            )
        sheet = load_workbook(io.BytesIO(data), read_only=True, data_only=True).active
        sheet.reset_dimensions()  # Some programs state a size that is too small.
        for values in sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True):
            yield ["" if value is None else str(value).strip() for value in values]
    except TonelarkError:
        raise
    except Exception:  # A damaged workbook raises errors of many kinds.
        advice = "Save it again as .xlsx or CSV."
        raise TonelarkError("bad_file", f"The roster is not a whole workbook. {advice}") from None


def _split(text: str, separator: Separator | None) -> Iterator[list[str]]:
    if separator:
        return split_cells(text, None if separator == "none" else separator, _SOURCE)
    top = [line for [line] in islice(split_cells(text, None, _SOURCE), _MAX_ROWS) if line]
    headed = any(_known(cells := line.split(",")) == len(cells) > 1 for line in top[:TITLE_LINES])
    if not headed and all(map(_SURNAME_FIRST.fullmatch, top)):
        return split_cells(text, None, _SOURCE)

    def fit(mark: str) -> tuple[int, int]:
        known = max(_known(line.split(mark)) for line in top[:TITLE_LINES])
        return known, sum(mark in line for line in top)

    # Commas come last, since names hold them too.
    return split_cells(text, max(reversed(SEPARATORS), key=fit), _SOURCE)


def _squared(rows: Iterable[list[str]]) -> list[list[str]]:
    """Of one width, and without the columns that are empty throughout."""
    table = [cells[:_MAX_COLUMNS] for cells in islice(rows, _MAX_ROWS + 1)] or [[]]
    if len(table) > _MAX_ROWS:
        raise _too_long()
    used = sorted({place for cells in table for place, cell in enumerate(cells) if cell})
    return [[cells[place] if place < len(cells) else "" for place in used] for cells in table]


def _header(table: list[list[str]]) -> int | None:
    filled = [(place, cells) for place, cells in enumerate(table[:TITLE_LINES]) if any(cells)]
    candidates = [
        place
        for place, cells in filled
        if _NAMING.intersection(_columns(cells))
        # "Child" and "Reader" are also surnames, so among rows like it one of them is no heading.
        and (
            _known(cells) > 1
            or "name" in plain("".join(cells))
            or all(above.count("") > cells.count("") for at, above in filled if at < place)
        )
    ]
    return max(candidates, key=lambda place: _known(table[place]), default=None)


def _columns(headings: Sequence[str]) -> list[Column]:
    own = ["" if _SOMEONE_ELSES.search(each) else plain(each[:100]) for each in headings]
    columns: list[Column] = [
        next((column for column, way in _HEADINGS.items() if re.fullmatch(way, each)), "ignore")
        for each in own
    ]
    if "name" in columns:
        return columns
    return ["name" if re.fullmatch(_PERSON, a) else b for a, b in zip(own, columns, strict=True)]


def _known(cells: Sequence[str]) -> int:
    return sum(column != "ignore" for column in _columns(cells[:_MAX_COLUMNS]))


def _name(row: Row) -> str:
    given, whole, family = row["first_name"], row["name"], row["last_name"]
    # Beside only one of the other two, a column called "name" is the missing half.
    parts = [given, "" if given and family else whole, family]
    return " ".join((whole if given in whole and family in whole else " ".join(parts)).split())


def _grade(text: str) -> int | None:
    if plain(text) in {"k", "kg", "kindergarten"}:
        return 0
    worded = re.fullmatch(r"(?i)(?:grade|g)? ?(\d\d?)(?:[.,]0+|st|nd|rd|th)? ?(?:grade)?", text)
    return int(worded[1]) if worded and int(worded[1]) <= 12 else None


def _doubt(name: str, grade: str) -> str | None:
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        return f"The name is empty, or has over {MAX_NAME_CHARACTERS} characters."
    if _NO_NAME.search(name):
        return f"'{name}' may be a title, and not a name."
    if _GARBLED.search(name):
        return f"'{name}' may be in another encoding."
    if _grade(grade) is None and plain(grade) not in ("", "na", "nan", "null"):
        return f"The grade is '{grade[:80]}', and not K or 1 to 12."
    return None


def _too_long() -> TonelarkError:
    return TonelarkError("limit", f"The roster is over the limit of {MAX_PUPILS:,} pupils.")
