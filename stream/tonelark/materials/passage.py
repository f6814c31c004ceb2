"""Sentences, words and expected syllables, from text as teachers type it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import accumulate, pairwise

from tonelark import languages
from tonelark.errors import TonelarkError
from tonelark.languages import Language, SentenceCues
from tonelark.languages.syllables import HAN
from tonelark.materials.sheet import (
    NOT_SCORED,
    OWN_COUNT,
    SCORED,
    STOPS,
    Line,
    list_lines,
    passage_lines,
)
from tonelark.materials.wrapping import unwrap

# Python's \w leaves out vowel signs and other combining marks.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0e4e\u200c\u200d"
_LETTER = rf"(?:[^\W_{HAN}]|[{_MARKS}])"
_WORD = re.compile(
    rf"[{HAN}]|&|(?:[A-Za-z]\.){{2,}}(?!\w)"
    rf"|[$£€₹]?(?=\w){_LETTER}+(?:(?:['’‘`´\-‐‑]|(?<=\d)[.,:/⁄](?=\d)){_LETTER}+)*%?"
)
_LIST_NUMBER = re.compile(r"\(?\d{1,3}[.)] (?=\S)")
_NOT_AN_ITEM = re.compile(r"^[a-z]\) |(?i:^row \d+)|[\d.,:/_]")
_FULL_STOP = re.compile(f"[{STOPS}]")
_CONTEXT = 30
"""Characters on each side of a word that decide how it is said."""
_OPENERS = "“‘«「『（(¿¡"


@dataclass(frozen=True, slots=True)
class PassageWord:
    text: str
    piece: str
    """As typed, with its punctuation and the space after it."""
    spoken: tuple[str, ...]
    syllables: int
    sentence: int
    also_spoken: tuple[tuple[str, ...], ...] = ()
    """Its other fair readings, such as "street" for St."""
    scored: bool = True
    """False in a title, a byline or a speaker's label, which a reader may leave out."""


@dataclass(frozen=True, eq=False)
class Passage:
    language: str
    sentences: list[str]
    words: list[PassageWord]
    bounds: list[int]
    """Sentence k is `words[bounds[k] : bounds[k + 1]]`."""
    syllables: list[int]
    """Expected in each sentence."""

    def by_sentence(self) -> list[list[PassageWord]]:
        return [self.words[first:stop] for first, stop in pairwise(self.bounds)]

    def pieces(self) -> list[list[str]]:
        """For display: one piece a word, and a sentence's pieces join to its text."""
        return [[word.piece for word in words] for words in self.by_sentence()]

    def marked(self) -> list[str]:
        """Its sentences as a `text` in which the same words are scored."""
        marks = {frozenset([True]): SCORED, frozenset([False]): NOT_SCORED}
        return [
            marks.get(frozenset(word.scored for word in words), "") + sentence
            for sentence, words in zip(self.sentences, self.by_sentence(), strict=True)
        ]


def read_passage(
    text: str | Sequence[str],
    language: str | None = None,
    syllables: Sequence[int] | None = None,
    task: str = "passage",
) -> Passage:
    """Split a text, or take a list as one sentence an item. `syllables` overrides the counts.

    So does a count in braces at the end of a line, which makes that line one sentence. With a
    `task` of words, nonsense or letters, each item is a word and each row a sentence.
    """
    counts = None if syllables is None else tuple(syllables)
    return _read(text if isinstance(text, str) else tuple(text), language, counts, task)


@lru_cache(maxsize=16)
def _read(
    text: str | tuple[str, ...], code: str | None, counts: tuple[int, ...] | None, task: str
) -> Passage:
    lines = passage_lines(text) if task == "passage" else _rows(text, task)
    written = {word[0] for line in lines for word in _find_words(line.text)}
    if task in ("nonsense", "letters"):
        written = set("".join(written).upper())  # No dictionary has them: go by the script.
    language = languages.language(code) if code else languages.guess(written)
    if isinstance(text, str) and task == "passage":
        as_typed = _split(lines, language.cues)
        keeps_lines = counts is not None and len(counts) == len(as_typed)
        lines = as_typed if keeps_lines else _split(unwrap(lines, language), language.cues)
    sentences = [OWN_COUNT.sub("", line.text).replace("\u00ad", "") for line in lines]
    count = cache(language.syllables)
    split = [
        list(_words(replace(line, text=sentence), index, language, task, count))
        for index, (line, sentence) in enumerate(zip(lines, sentences, strict=True))
    ]
    words = [word for own in split for word in own]
    if not any(word.scored for word in words):
        raise TonelarkError("bad_text", _nothing_to_score(task))
    if counts is None:
        counts = tuple(
            _expected(line, [word.syllables for word in own if word.scored])
            for line, own in zip(lines, split, strict=True)
        )
    elif len(counts) != len(sentences):
        raise TonelarkError(
            "bad_text",
            f"syllables has {len(counts)} counts, but the text has {len(sentences)} sentences.",
        )
    bounds = list(accumulate(map(len, split), initial=0))
    return Passage(language.code, sentences, words, bounds, list(counts))


def _nothing_to_score(task: str) -> str:
    if task == "letters":
        return "The text has no single letters. Put spaces or commas between them."
    what = "passage" if task == "passage" else "list"
    return f"The text has no words to score. Give the {what} that is read."


def _rows(text: str | tuple[str, ...], task: str) -> list[Line]:
    """Only the items, so that a word's index is its place in the list."""
    rows = []
    for line in list_lines(text, task):
        items = _WORD.findall(_NOT_AN_ITEM.sub(" ", line.text)) if line.scored else []
        if items or not isinstance(text, str):
            own = OWN_COUNT.search(line.text)
            rows.append(replace(line, text=" ".join(items) + (own[0] if own else "")))
    return rows


def _split(lines: list[Line], cues: SentenceCues) -> list[Line]:
    """One for each sentence. A heading is one sentence, and a label is part of the first."""
    return [
        replace(line, text=sentence, label="" if at else line.label)
        for line in lines
        for at, sentence in enumerate(_sentences(line.text, cues) if line.scored else [line.text])
    ]


def _find_words(line: str) -> list[re.Match[str]]:
    numbered = _LIST_NUMBER.match(line)
    return list(_WORD.finditer(line, numbered.end() if numbered else 0))


def _cut_between(line: str, word: re.Match[str], following: re.Match[str]) -> int:
    """Opening quotes and brackets go with the next word, and other punctuation with the last."""
    gap = line[word.end() : following.start()]
    return word.end() + (gap.rfind(" ") + 1 or len(gap.rstrip(_OPENERS)))


def _sentences(line: str, cues: SentenceCues) -> list[str]:
    words = _find_words(line)
    if not words or OWN_COUNT.search(line):
        return [line] if words else []
    cuts = [
        _cut_between(line, *pair) for pair in pairwise(words) if _ends_sentence(line, *pair, cues)
    ]
    return [line[start:stop].strip() for start, stop in pairwise([0, *cuts, len(line)])]


def _ends_sentence(
    line: str, word: re.Match[str], following: re.Match[str], cues: SentenceCues
) -> bool:
    gap, text, lower_next = line[word.end() : following.start()], word[0], following[0][0].islower()
    if text.endswith(".") and gap == " ":
        return text.lower() in cues.times and following[0].istitle()
    if not _FULL_STOP.search(gap):
        return False
    if gap.strip() == ".":
        is_initial = len(text) == 1 and text.isupper() and text != "I" and not lower_next
        if text.lower() in cues.titles or is_initial:
            return following[0] in cues.starters
        if (
            text.lower() in (*cues.abbreviations, *cues.before_numbers)
            and following[0][0].isdigit()
        ):
            return False
        return not (lower_next and (gap == "." or text.lower() in cues.abbreviations))
    quoted = re.search("[!?][\"”’']", gap)
    return not (
        (lower_next and (quoted or re.search(r"\.\.|…|\)|,", gap)))
        or (
            quoted
            and gap.endswith(" ")
            and re.compile(cues.who_said).match(line, following.start())
        )
    )


def _words(
    sentence: Line, index: int, language: Language, task: str, count: Callable[[str], int]
) -> Iterator[PassageWord]:
    text, words = sentence.text, _find_words(sentence.text)
    cuts = [0, *(_cut_between(text, *pair) for pair in pairwise(words)), len(text)]
    for word, (start, stop) in zip(words, pairwise(cuts), strict=False):
        shortened = word[0].lower() in language.cues.titles and text.startswith(".", word.end())
        written, end = word[0] + "." * shortened, word.end() + shortened
        before = text[max(word.start() - _CONTEXT, 0) : word.start()]
        spoken, *others = language.readings(written, task, before, text[end : end + _CONTEXT])
        scored = sentence.scored and word.start() >= len(sentence.label)
        syllables = sum(map(count, spoken))
        yield PassageWord(
            written, text[start:stop], spoken, syllables, index, tuple(others), scored
        )


def _expected(sentence: Line, syllables: list[int]) -> int:
    if sentence.scored and (own := OWN_COUNT.search(sentence.text)):
        return int(own[1])
    if 2 * syllables.count(0) > len(syllables) > 1:
        raise TonelarkError(
            "bad_text",
            f"Syllables cannot be counted in the script of '{sentence.text[:40]}'. "
            "End each line with its count, like {7}, or give `syllables`.",
        )
    return sum(syllables)
