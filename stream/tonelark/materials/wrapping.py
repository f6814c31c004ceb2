"""Joins the lines of wrapped prose. Verse and lists keep theirs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from tonelark.languages import Language
from tonelark.languages.syllables import HAN
from tonelark.materials.sheet import ENDS_SENTENCE, OWN_COUNT, STOPS, Line, first_word

_SPLIT_WORD = re.compile("(?<=[^\\W\\d_])[-‐\u00ad]$")
_STOP_INSIDE = re.compile(r"[^\W\d]{2}[.!?][\"”’']? [\"“‘']?[^\Wa-z]|[。！？।]\W*\w")
_BULLET = re.compile(r"[-*•◦▪] ")
_UNSPACED = re.compile(f"[{HAN}\u3000-\u30ff\uff00-\uffef]")
_FULL, _SHORT = 0.75, 0.5
"""Of the longest line. In print, full lines differ in length because letters differ in width."""
_WIDER_THAN_VERSE = 50


def unwrap(lines: list[Line], language: Language) -> list[Line]:
    runs: list[list[Line]] = []
    punctuated = any(re.search(f"[{STOPS}]", line.text) for line in lines)
    for block in _blocks(lines):
        width = max(len(line.text) for line in block)
        is_prose = _is_prose([line.text for line in block], width, punctuated)
        runs.append(block[:1])
        for line, following in pairwise(block):
            if _runs_on(line.text, following.text, width, is_prose, language):
                runs[-1].append(following)
            else:
                runs.append([following])
    return [replace(run[0], text=_join([line.text for line in run], language)) for run in runs]


def _blocks(lines: list[Line]) -> Iterator[list[Line]]:
    """Lines that may belong together: no heading, speaker or paragraph break comes between."""
    pairs = list(pairwise(lines))
    carried = [
        (b.text[0].islower() or b.text[0].isdigit()) and not ENDS_SENTENCE.search(a.text)
        for a, b in pairs
    ]
    gaps = [line.gap for (_, line), carries in zip(pairs, carried, strict=True) if carries]
    spacing = min(gaps, default=0)
    block = lines[:1]
    for (line, following), carries in zip(pairs, carried, strict=True):
        if (
            (following.gap > spacing and not (carries and len(line.text) > _WIDER_THAN_VERSE / 2))
            or not (line.scored and following.scored)
            or following.label
            or _BULLET.match(following.text)
            or OWN_COUNT.search(line.text)
            or OWN_COUNT.search(following.text)
        ):
            yield block
            block = []
        block.append(following)
    if block:
        yield block


def _filled(line: str, following: str) -> int:
    """How long the line would be with the next word on it."""
    return len(line) + 1 + len(first_word(following))


def _is_prose(lines: list[str], width: int, punctuated: bool) -> bool:
    breaks = [(a, b) for a, b in pairwise(lines) if not ENDS_SENTENCE.search(a)]
    if not breaks:
        return False
    full = sum(_filled(*pair) >= _FULL * width for pair in breaks) / len(breaks)
    at_commas = sum(a[-1] in ",;:—，；" for a, _ in breaks) / len(breaks)
    stops_inside = sum(bool(_STOP_INSIDE.search(line)) for line in lines)
    capitals = all(b.lstrip("\"“‘'(")[:1].isupper() and not b.isupper() for _, b in breaks)
    if not punctuated:
        return width > _WIDER_THAN_VERSE and full > 0.9 and not capitals
    if capitals and (len(breaks) > 2 or at_commas or not stops_inside):
        ends_on_a_name = len(breaks) == 1 and len(breaks[0][1]) < _SHORT * len(breaks[0][0])
        return ends_on_a_name or (width > 1.4 * _WIDER_THAN_VERSE and full == 1)
    if stops_inside > len(lines) // 8 or (width > _WIDER_THAN_VERSE and full > 0.6):
        return True
    return at_commas <= 0.5 and not _rhymes(lines) and (full > 0.6 or len(breaks) < 3)


def _rhymes(lines: list[str]) -> bool:
    endings = [re.sub(r"\W", "", line[-12:])[-2:] for line in lines]
    rhymed = sum(ending in endings[at + 1 : at + 3] for at, ending in enumerate(endings))
    return len(lines) > 3 and 3 * rhymed > len(lines)


def _runs_on(line: str, following: str, width: int, is_prose: bool, language: Language) -> bool:
    if _SPLIT_WORD.search(line[-2:]) and following[0].isalpha():
        return True
    if ENDS_SENTENCE.search(line):
        # Whether it ends the sentence is then decided as it is within a line.
        is_title = line.split()[-1].rstrip(".").lower() in language.cues.titles
        quoted = line[-1] in "\"”’'" and following[0].islower()
        is_full = is_prose and _filled(line, following) >= _FULL * width
        return is_full or quoted or (is_title and not line.endswith("St."))
    return is_prose and (following[0].islower() or _filled(line, following) >= _SHORT * width)


def _join(lines: list[str], language: Language) -> str:
    parts = []
    for line, following in pairwise(lines):
        if _SPLIT_WORD.search(line[-2:]) and following[0].isalpha():
            parts.append(line if _is_compound(line, following, language) else line[:-1])
        else:
            closed_up = _UNSPACED.match(line[-1]) or re.search(r"\w—$", line[-2:])
            parts.append(line if closed_up else f"{line} ")
    return "".join([*parts, lines[-1]])


def _is_compound(line: str, following: str, language: Language) -> bool:
    """`well-known` keeps its hyphen: each half is a word, and the two closed up are not."""
    left = re.findall(r"\w+", line[-60:])[-1]
    right = re.findall(r"\w+", following[:60])[0]
    pronounce = language.pronouncer({})
    if line[-1] == "\u00ad" or pronounce is None:
        return False
    known = [not pronounce(language.spoken(word)).guessed for word in (left, right, left + right)]
    return known == [True, True, False] or (right.istitle() and not known[2])
