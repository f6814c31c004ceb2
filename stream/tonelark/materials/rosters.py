"""Class lists, from a spreadsheet, a school's records system or a typed list of names."""

import re

from msgspec import Struct

from tonelark.errors import TonelarkError
from tonelark.materials.tables import Row, has_header, parse_list, parse_table

MAX_PUPILS = 10_000
MAX_NAME_CHARACTERS = 200

_SOURCE = "The roster"
_COLUMNS = (
    "name|full name|student name|pupil name|child name|speaker name|names|姓名",
    "first name|given name|forename|first|student first name",
    "last name|surname|family name|last|student last name",
    "pupil|student|child|speaker|reader|participant|pupils|students",
    "grade|grade level|年级",
    "code|id|student id|pupil id|speaker id|student number|roll number|roll no|学号",
    "group|class|section|homeroom|班级",
)


class Pupil(Struct, frozen=True):
    name: str
    grade: int | None = None
    """0 is kindergarten."""
    code: str | None = None
    """The school's own identifier, which tells namesakes apart."""
    group: str | None = None


def parse_roster(text: str) -> list[Pupil]:
    rows = parse_table(text, (), _COLUMNS, _SOURCE) if has_header(text, _COLUMNS) else _names(text)
    if len(rows) > MAX_PUPILS:
        raise TonelarkError("limit", f"The roster is over the limit of {MAX_PUPILS:,} pupils.")
    lines: dict[tuple[str, str | None], int] = {}
    pupils = []
    for row in rows:
        pupil = Pupil(_name(row), _grade(row), row["code"] or None, row["group"] or None)
        earlier = lines.setdefault((pupil.code or pupil.name.casefold(), pupil.group), row.line)
        if earlier != row.line:
            raise TonelarkError(
                "bad_file",
                f"The roster, line {row.line}: '{pupil.code or pupil.name}' is also on line "
                f"{earlier}. Delete one, or give each pupil a different id or name.",
            )
        pupils.append(pupil)
    return pupils


def _names(text: str) -> list[Row]:
    rows = parse_list(text, "name", _SOURCE)
    if re.search(r"(?i):$|\b(class|grade|list|room|roster)\b", rows[0]["name"]):
        raise rows[0].error("name", "If that is a title, delete it, or add the header: name.")
    for row in rows:
        # One comma is "Berg, Anna"; anything more is a table whose columns we would be guessing.
        if re.search(r"[;\t|]|,.*[,\d]|\d.*,", row["name"][:MAX_NAME_CHARACTERS]):
            raise row.error("name", "For several columns, add a header such as name,grade,id.")
    return rows


def _name(row: Row) -> str:
    given, whole, family = row["first name"], row["name"] or row["pupil"], row["last name"]
    # Beside only one of the other two, a column called "name" is the missing half.
    parts = [given, "" if given and family else whole, family]
    name = " ".join((whole if given in whole and family in whole else " ".join(parts)).split())
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise row.error("name", f"Give a name of up to {MAX_NAME_CHARACTERS} characters.")
    return name


def _grade(row: Row) -> int | None:
    if row["grade"].casefold() in {"k", "kg", "kindergarten"}:
        return 0
    worded = re.fullmatch(r"(?i)(?:grade|g)? ?(\d\d?)(?:st|nd|rd|th)? ?(?:grade)?", row["grade"])
    grade = int(worded[1]) if worded else row.integer("grade")
    if grade is not None and not 0 <= grade <= 12:
        raise row.error("grade", "Write K, or 1 to 12.")
    return grade
