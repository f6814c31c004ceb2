"""Tells a sheet's word counts, line numbers and page numbers from the numbers in its story."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from tonelark.languages.syllables import HAN

_PAGE = re.compile(
    r"(?i)[-–—(\[ ]*(?:(?:page|pg?\.?) ?\d{1,4}(?: ?(?:of|/) ?\d{1,4})?|\d{1,3}(?: (?:of|/) \d+)?"
    r"|\d{1,4} words|(?:total|total words|words|word count):? \d{1,4}(?: words)?)[-–—)\] ]*"
)
_COUNT = re.compile(r"[(\[]\d{1,4}[)\]]|(?:^|(?<=[\s|/])|(?<=\D[.!?,;]))\d{1,4}$")
_LEADING = re.compile(r"\(?(\d{1,4})[.):|]?\s+(?=\S)")
_TOKEN = re.compile(rf"[{HAN}]|[^\s{HAN}—]+")
_SET_APART = re.compile(r"(?:\t|  |(?<!\bNo)(?<!\b[A-Z]..)[|.!?][\"”’']? ?)$")
_HEADING_WORDS = 20
"""The most that a title and byline may add before the words that a sheet counts."""


class _Number(NamedTuple):
    line: int
    start: int
    stop: int
    value: int
    words_before: int


def without_numbering(lines: Sequence[str]) -> list[str]:
    """Each line without them. A line that is only such a number is left empty."""
    story = ["" if _PAGE.fullmatch(" ".join(line.split())) else line for line in lines]
    if not any(story):
        return list(lines)
    starts = _leading_numbers(story)
    story = _cut(story, max(_line_numbers(story, starts), _leading_counts(story, starts), key=len))
    return _cut(story, _running_counts(story))


def _count_words(text: str) -> int:
    return sum(any(map(str.isalnum, token)) for token in _TOKEN.findall(text))


def _cut(lines: list[str], numbers: list[_Number]) -> list[str]:
    kept = list(lines)
    for line, start, stop, *_ in reversed(numbers):
        kept[line] = (kept[line][:start] + kept[line][stop:]).strip().rstrip("|/ \t")
    return kept


def _near(counted: int, words: int) -> bool:
    """People count hyphens and dashes in their own ways."""
    return words > 0 and abs(counted - words) <= min(words // 5, 3)


def _running_counts(lines: list[str]) -> list[_Number]:
    found, words = [], 0
    for at, line in enumerate(lines):
        done = 0
        for number in _COUNT.finditer(line):
            words += _count_words(line[done : number.start()])
            found.append(_Number(at, *number.span(), int(number[0].strip("()[]")), words))
            done = number.end()
        words += _count_words(line[done:])
    apart = [
        each
        for each in found
        if each.value < 1000
        and each.stop == len(lines[each.line])
        and _SET_APART.search(lines[each.line][max(each.start - 8, 0) : each.start])
    ]
    counts = _counting(found)
    if len(counts) < 2:
        counts = [each for each in counts if lines[each.line][each.start] in "(["]
    return sorted({*apart, *counts})


def _counting(numbers: list[_Number]) -> list[_Number]:
    """Those that count the words so far, or the words of their line, if most of them do."""
    fits = {each for each in numbers[:1] if _near(each.value, each.words_before)}
    for gap in (1, 2):  # A story's number may stand between two counts.
        for one, other in zip(numbers, numbers[gap:], strict=False):
            words = other.words_before - one.words_before
            from_start = -(one.value // 5) <= one.words_before - one.value <= _HEADING_WORDS
            if _near(other.value - one.value, words) and (
                one in fits or (from_start and words > 2)
            ):
                fits |= {one, other}
    each_line = {
        each
        for one, other in pairwise(numbers)
        if other.value == other.words_before - one.words_before
        for each in (one, other)
    }
    best = max(fits, each_line if len(each_line) > 2 else set(), key=len)
    return sorted(best) if 2 * len(best) > len(numbers) else []


def _leading_numbers(lines: list[str]) -> list[_Number]:
    found, words = [], 0
    for at, line in enumerate(lines):
        if number := _LEADING.match(line):
            found.append(_Number(at, *number.span(), int(number[1]), words))
        words += _count_words(line) - bool(number)
    return found


def _leading_counts(lines: list[str], numbers: list[_Number]) -> list[_Number]:
    """In the left margin, a count is of the words before its line, or to the end of it."""
    to_end = [
        each._replace(words_before=each.words_before + _count_words(lines[each.line]) - 1)
        for each in numbers
    ]
    counts = max(_counting(numbers), _counting(to_end), key=len)
    return counts if len(counts) > 1 else [n for n in numbers if "\t" in lines[n.line][: n.stop]]


def _line_numbers(lines: list[str], numbers: list[_Number]) -> list[_Number]:
    """Numbers on each line or paragraph in turn, or on every fifth line."""
    places = list(accumulate(map(bool, lines)))
    fifths = [n for n in numbers if n.value % 5 == 0 and 0 <= places[n.line] - n.value <= 2]
    in_turn = {
        each
        for one, other in pairwise(numbers)
        if other.value - one.value in (1, places[other.line] - places[one.line])
        for each in (one, other)
    }
    # "1 red hen", "2 fat ducks": a counting rhyme says its numbers.
    if all(re.match(r"\d+ [a-z]", lines[each.line]) for each in in_turn):
        return fifths if len(fifths) > 1 or len(numbers) == 1 else []
    return sorted({*in_turn, *fifths})
