"""Sentences, words and expected syllables, from text as teachers type it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

from tonelark import languages
from tonelark.errors import TonelarkError
from tonelark.languages import Language, SentenceCues
from tonelark.languages.base import Way
from tonelark.languages.syllables import HAN

# Python's \w leaves out vowel signs and other combining marks.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0e4e\u200c\u200d"
_LETTER = rf"(?:[^\W_{HAN}]|[{_MARKS}])"
_WORD = re.compile(
    rf"[{HAN}]|&|(?:[A-Za-z]\.){{2,}}(?!\w)"
    rf"|[$£€₹]?(?=\w){_LETTER}+(?:(?:['’‘`´\-‐‑]|(?<=\d)[.,:/](?=\d)){_LETTER}+)*%?"
)
_INVISIBLE = re.compile("[\ufeff\u200b\u00ad\u200e\u200f\x00-\x08\x0e-\x1f]")
_LIST_NUMBER = re.compile(r"\(?\d{1,3}[.)] (?=\S)")
_OWN_COUNT = re.compile(r" ?\{(\d{1,5})\}$")
_FULL_STOP = re.compile("[.!?…。！？।॥|؟۔]")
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


def read_passage(
    text: str | Sequence[str],
    language: str | None = None,
    syllables: Sequence[int] | None = None,
    task: str = "passage",
) -> Passage:
    """Split a text, or take a list as one sentence an item. `syllables` overrides the counts.

    So does a count in braces at the end of a line, which makes that line one sentence.
    """
    counts = None if syllables is None else tuple(syllables)
    return _read(text if isinstance(text, str) else tuple(text), language, counts, task)


@lru_cache(maxsize=16)
def _read(
    text: str | tuple[str, ...], code: str | None, counts: tuple[int, ...] | None, task: str
) -> Passage:
    typed = [_tidy(line) for line in (text.splitlines() if isinstance(text, str) else text)]
    if task != "passage":
        typed = [" ".join(re.findall(r"[^\W\d_]+(?:['’-][^\W\d_]+)*", line)) for line in typed]
    written = {word[0] for line in typed for word in _find_words(line)}
    if task in ("nonsense", "letters"):
        written = set("".join(written).upper())
    language = languages.language(code) if code else languages.guess(written)
    if isinstance(text, str):
        typed = [each for line in typed for each in _sentences(line, language.cues)]
    sentences = [_OWN_COUNT.sub("", each) for each in typed]
    split = [list(_words(each, language.cues)) for each in sentences]
    distinct = {word for words in split for word, _ in words}
    if not distinct:
        raise TonelarkError("bad_text", "The text has no words. Give the passage that is read.")
    said = {word: _say(word, language, task) for word in distinct}
    words = [
        PassageWord(word, piece, *said[word][:2], index, said[word][2])
        for index, own in enumerate(split)
        for word, piece in own
    ]
    if counts is None:
        counts = tuple(
            _expected(sentence, [said[word][1] for word, _ in own])
            for sentence, own in zip(typed, split, strict=True)
        )
    elif len(counts) != len(sentences):
        raise TonelarkError(
            "bad_text",
            f"syllables has {len(counts)} counts, but the text has {len(sentences)} sentences.",
        )
    bounds = list(accumulate(map(len, split), initial=0))
    return Passage(language.code, sentences, words, bounds, list(counts))


def _tidy(line: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", line)).split())


def _find_words(line: str) -> list[re.Match[str]]:
    numbered = _LIST_NUMBER.match(line)
    return list(_WORD.finditer(line, numbered.end() if numbered else 0))


def _cut_between(line: str, word: re.Match[str], following: re.Match[str]) -> int:
    """Opening quotes and brackets go with the next word, and other punctuation with the last."""
    gap = line[word.end() : following.start()]
    return word.end() + (gap.rfind(" ") + 1 or len(gap.rstrip(_OPENERS)))


def _sentences(line: str, cues: SentenceCues) -> list[str]:
    words = _find_words(line)
    if not words or _OWN_COUNT.search(line):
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


def _words(sentence: str, cues: SentenceCues) -> Iterator[tuple[str, str]]:
    """Each word and its piece."""
    words = _find_words(sentence)
    cuts = [0, *(_cut_between(sentence, *pair) for pair in pairwise(words)), len(sentence)]
    for word, (start, stop) in zip(words, pairwise(cuts), strict=False):
        shortened = word[0].lower() in cues.titles and sentence.startswith(".", word.end())
        yield word[0] + "." * shortened, sentence[start:stop]


def _say(word: str, language: Language, task: str) -> tuple[Way, int, tuple[Way, ...]]:
    spoken, *others = language.readings(word, task)
    return spoken, sum(map(language.syllables, spoken)), tuple(others)


def _expected(sentence: str, syllables: list[int]) -> int:
    if own := _OWN_COUNT.search(sentence):
        return int(own[1])
    if 2 * syllables.count(0) > len(syllables) > 1:
        raise TonelarkError(
            "bad_text",
            f"Syllables cannot be counted in the script of '{sentence[:40]}'. "
            "End each line with its count, like {7}, or give `syllables`.",
        )
    return sum(syllables)
