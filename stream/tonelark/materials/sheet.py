"""What each line of a sheet is for: to be read and scored, or a heading, a label or a number."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from tonelark.languages.syllables import HAN
from tonelark.materials.numbering import without_numbering

NOT_SCORED, SCORED = "# ", "+ "
"""What a teacher puts at the start of a line to overrule the guess."""
STOPS = ".!?…。！？।॥|؟۔"
ENDS_SENTENCE = re.compile(rf"[{STOPS}][\"”’'»」』)\]*_]*$")
OWN_COUNT = re.compile(r" ?\{(\d{1,5})\}$")

_MARK = re.compile(r"(#{1,6}|\+)\s+")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\x00-\x08\x0e-\x1f]")
_NAME = r"[^\W\d_a-z][\w.'’-]*"
_BYLINE = re.compile(
    r"[(*_—–-]* ?(?i:(?:(?:an? )?(?:written|retold|adapted|illustrated|translated|story|poem|play"
    r"|tale|pictures|words|and) ){0,3}by:?|authors?:|adapted from)"
    rf"(?: (?:{_NAME},?|and|&|de|van|von|the)){{1,8}}[)*_]*"
)
_FORM = re.compile(
    r"(?i)(?:title|name|(?:student|pupil)(?: name)?|date|grade|class|level|score|directions"
    r"|instructions|examples?|practice|source) ?(?::|_{3})|©|copyright (?:©|\d)"
    r"|(?:grade|level|passage|form|list) \w{1,2}$"
)
_LABEL = re.compile(
    rf"(?=[^\u2e80-\U000323af]){_NAME}(?: (?:{_NAME}|\d\d?|and|&)){{0,2}}(?: \([^()]*\))?:(?: |$)"
    r"|[\u3400-\u9fff]{1,3}(?<![说问道喊])："
)
_LIST_HEADING = re.compile(r"(?i)\b(?:list|words|letters|form|grade|sheet|test|reading)\b")
_MINOR_WORDS = "a an and at but by for from in into is of on or the to with"
_MOST_HEADINGS, _LONGEST_TITLE = 5, 12
_PARAGRAPH = 35
"""Characters. Lines this long are not those of a first reader, with a few words each."""


@dataclass(frozen=True, slots=True)
class Line:
    index: int
    """Among the lines as typed, from 0."""
    text: str
    """Without its mark, and without numbers that are not read."""
    scored: bool = True
    label: str = ""
    """The start of `text` that names a speaker, and is not scored."""
    marked: bool = False
    gap: int = 0
    """The blank lines before it."""


def passage_lines(text: str | Sequence[str]) -> list[Line]:
    """The lines that have words. Of a list of sentences, every item, with all its numbers."""
    lines = _lines(text, isinstance(text, str))
    worded = [line for line in lines if _has_words(line.text)]
    headings = _headings(worded)
    labels = _labels([line for line in worded if line.index not in headings])
    return [
        line
        if line.marked
        else replace(line, scored=line.index not in headings, label=labels.get(line.index, ""))
        for line in lines
    ]


def list_lines(text: str | Sequence[str], task: str) -> list[Line]:
    """The rows of a list of words or letters, and its headings."""
    lines = _lines(text, numbered=False)
    rows = [line for line in lines if any(map(str.isalpha, line.text))]
    headings = {line.index for line in rows if _FORM.match(line.text) or line.text.endswith(":")}
    headings |= {line.index for line in rows if re.match(r"(?i)\W*page \d+\W*$", line.text)}
    rows = [line for line in rows if line.index not in headings and line.scored]
    if task == "letters":
        headings |= {line.index for line in rows if re.search(r"[^\W\d_]{3}", line.text)}
    elif len(rows) > 1 and _heads_list(rows[0], rows[1:]):
        headings.add(rows[0].index)
    return [
        replace(line, scored=False) if line.index in headings and not line.marked else line
        for line in lines
    ]


def sheet_lines(text: str, task: str = "passage") -> list[Line]:
    """For an editor: each line that has words, and whether it will be scored."""
    return passage_lines(text) if task == "passage" else list_lines(text, task)


def set_scored(text: str, index: int, scored: bool, task: str = "passage") -> str:
    """The text with that line scored or not. It gets a mark only if it needs one."""
    typed = text.splitlines()
    typed[index] = _unmarked(typed[index])[1]
    lines = sheet_lines("\n".join(typed), task)
    if not any(each.index == index and each.scored == scored for each in lines):
        typed[index] = (SCORED if scored else NOT_SCORED) + typed[index]
    return "\n".join(typed)


def first_word(text: str) -> str:
    """What a line would have had to make room for."""
    return text[0] if re.match(f"[{HAN}]", text) else text.partition(" ")[0][:20]


def _has_words(text: str) -> bool:
    return any(char.isalnum() or char == "&" for char in text)


def _unmarked(typed: str) -> tuple[str, str]:
    line = unicodedata.normalize("NFC", _INVISIBLE.sub("", typed)).strip()
    mark = _MARK.match(line)
    return (mark[1], line[mark.end() :]) if mark else ("", line)


def _lines(text: str | Sequence[str], numbered: bool) -> list[Line]:
    typed = [_unmarked(line) for line in (text.splitlines() if isinstance(text, str) else text)]
    bare = [line for _, line in typed]
    lines: list[Line] = []
    gap, turned = 0, False
    for index, story in enumerate(without_numbering(bare) if numbered else bare):
        mark, whole = typed[index]
        # A soft hyphen matters only at the end of a line, where it splits a word.
        kept = " ".join(re.sub("\u00ad(?!$)", "", whole if mark == "+" else story).split())
        if isinstance(text, str) and not _has_words(kept):
            gap, turned = gap + 1, turned or _has_words(whole)
            continue
        runs_over_page = turned and lines and not ENDS_SENTENCE.search(lines[-1].text)
        lines.append(
            Line(index, kept, "#" not in mark, "", bool(mark), 0 if runs_over_page else gap)
        )
        gap, turned = 0, False
    return lines


def _in_title_case(text: str) -> bool:
    words = re.findall(r"[^\W\d_][\w'’-]*", text)
    capitals = (word[0].isupper() or word in _MINOR_WORDS.split() for word in words)
    return bool(words) and words[0][0].isupper() and all(capitals)


def _headings(lines: list[Line]) -> set[int]:
    """Titles, bylines and the blanks of a form. Something is always left to score."""
    if len(lines) < 2:
        return set()
    width = median([len(line.text) for line in lines[1:] if not _in_title_case(line.text)] or [0])
    is_prose = any(
        re.search(f"[{STOPS},]", line.text) and not _in_title_case(line.text) for line in lines[1:]
    )
    found: set[int] = set()
    titled = False
    for at, line in enumerate(lines[: min(_MOST_HEADINGS, len(lines) - 1)]):
        is_credit = _is_credit(line.text) and (at or not lines[at + 1].text[0].islower())
        if is_credit or _FORM.match(line.text):
            found.add(line.index)
        elif not line.scored or _is_title(lines[at : at + 3], width, is_prose, titled):
            found.add(line.index)
            titled = True
        else:
            break
    for before, line, after in zip(lines, lines[1:], [*lines[2:], None], strict=False):
        signs = after is None and (_is_credit(line.text) or line.text.startswith("©"))
        heads = is_prose and _is_subheading(line, after, width)
        if (signs or heads) and (line.gap or ENDS_SENTENCE.search(before.text)):
            found.add(line.index)
    return found if len(found) < len(lines) else set()


def _is_credit(text: str) -> bool:
    return len(text) < 100 and bool(_BYLINE.fullmatch(text)) and not text.endswith(",")


def _may_head(text: str, following: str) -> bool:
    return (
        len(text.split()) <= _LONGEST_TITLE
        and not re.search("[,;，、\u00ad-]$|[.。] ?[^.]{25}", text[-200:])
        and not OWN_COUNT.search(text)
        and not text[0].islower()
        and not following[:1].islower()
    )


def _is_title(lines: list[Line], width: float, is_prose: bool, titled: bool) -> bool:
    line, following, *others = lines
    text = line.text
    if _is_credit(following.text) and len(text.split()) <= _LONGEST_TITLE:
        return True
    stands_alone = following.gap > (others[0].gap if others else 0)
    if not _may_head(text, "" if stands_alone else following.text):
        return False
    if ENDS_SENTENCE.search(text):
        asks = text[-1] in "!?" and len(text.split()) > 1
        set_apart = stands_alone or (width > _PARAGRAPH and len(text) < width / 2)
        fits = _in_title_case(text) and not re.search(f'[{STOPS}:] |["“”]', text)
        return is_prose and not titled and fits and (asks or set_apart)
    if _LABEL.match(text) and _LABEL.match(following.text):
        return False
    if stands_alone or following.gap:
        return stands_alone or (is_prose and (_in_title_case(text) or len(text) < 0.6 * width))
    # A wrapped line is full: the next word would not have fitted on it.
    has_room = len(text) + len(first_word(following.text)) < 0.65 * width
    if _in_title_case(text) and (is_prose or not _in_title_case(following.text)):
        return has_room or len(text.split()) > 1 or (len(text) < width and width > 20)
    return is_prose and has_room and not titled


def _is_subheading(line: Line, following: Line | None, width: float) -> bool:
    text = line.text
    if following is None and re.fullmatch(r"(?i)\W*the end\W*", text) and _in_title_case(text):
        return True
    return (
        following is not None
        and _in_title_case(text)
        and _may_head(text, following.text)
        and not re.search(f"[{STOPS}:]", text)
        and (line.gap > 0 or width > 30)
        and len(text) < 0.6 * width
    )


def _labels(lines: list[Line]) -> dict[int, str]:
    """One name with a colon may be the story's own, unless a new sentence follows it."""
    found: dict[int, str] = {}
    speakers: set[str] = set()
    closed, certain = True, False
    for line in lines:
        label = _LABEL.match(line.text[:100])
        if label and (closed or line.gap or label[0] in speakers):
            found[line.index] = label[0]
            speakers.add(label[0])
            certain |= label[0].isupper() or line.text[label.end() :][:1].isupper()
        closed = bool(label or not line.scored or ENDS_SENTENCE.search(line.text))
    return found if certain or len(found) > 1 else {}


def _heads_list(first: Line, rows: list[Line]) -> bool:
    def size(line: Line) -> int:
        return len(re.findall(r"[^\W\d_][\w'’-]*", line.text))

    sizes = {size(row) for row in rows[:-1]}
    if size(first) > 1 and len(rows) > 2 and sizes == {1}:
        return True
    capitalised = re.match(r"[A-Z]\w", first.text) and not re.match(r"[A-Z]\w", rows[0].text)
    stands_alone = rows[0].gap > max((row.gap for row in rows[1:2]), default=0)
    return bool(capitalised and (stands_alone or _LIST_HEADING.search(first.text)))
