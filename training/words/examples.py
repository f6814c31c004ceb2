"""Matches of words that were read, against prompts of which some are wrong."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from numpy.random import Generator

from tonelark.languages.english.g2p import Pronouncer
from tonelark.materials.passage import read_passage
from tonelark.speech.aligner import Aligner
from tonelark.speech.attempts import NO_ATTEMPT, Attempt, examine, judge
from tonelark.speech.phone_text import PhoneText
from tonelark.speech.recogniser import Recogniser
from tonelark.speech.verifier import Match
from training.words.swaps import BADLY_READ, WELL_READ, Swap, Vocabulary
from training.words.takes import Source, Take

_NEAR_MISSES: dict[Swap, float] = {"sound": 0.35, "vowel": 0.35, "ending": 0.15, "look": 0.15}
_READINGS = {(0.1, 0.1): 0.8, (0.2, 0.3): 0.13, (1, 0): 0.07}
"""Shares of other words and near misses: most readers are good, some poor, some off the text."""


class Example(NamedTuple):
    group: str
    kind: str
    """`good`, `bad` by the experts' scores, or the kind of swap."""
    found: Match
    attempt: Attempt
    reading: int


def collect(
    by: Recogniser,
    takes: Sequence[Take],
    vocabulary: Vocabulary,
    rng: Generator,
    sentences: float = 3,
) -> Iterator[Example]:
    """A speaker's takes are joined into readings of about this many sentences."""
    lexicon, last, speaker, reading = by.lexicon(Pronouncer({}), {}), NO_ATTEMPT, None, 0
    for source, scores in takes:
        last = Attempt(NO_ATTEMPT.visit, profile=last.profile)
        if speaker != (speaker := source.speaker) or rng.random() < 1 / sentences:
            last, reading = NO_ATTEMPT, reading + 1
            shares = rng.choice(list(_READINGS), p=list(_READINGS.values()))
        words, kinds = _prompt(source, *shares, vocabulary, rng)
        text = PhoneText(read_passage([" ".join(words)], "en"), by.symbols, lexicon)
        if len(text) != len(words):
            continue
        visits = [each for each in Aligner(text, by).align_whole(scores) if text.ways[each.word]]
        visited = [visit.word for visit in visits]
        for visit in visits:
            found = examine(visit, last, scores, 0, text, by)
            last, kind = judge(visit, found, last, 0, by), kinds[visit.word]
            if kind and (kind != "good" or visited.count(visit.word) == 1):
                yield Example(source.group, kind, found, last, reading)


def _prompt(
    source: Source, others: float, near: float, vocabulary: Vocabulary, rng: Generator
) -> tuple[list[str], list[str | None]]:
    """The sentence with some words changed or dropped, and each word's kind where it is clear."""
    words: list[str] = []
    kinds: list[str | None] = []
    for word, score in zip(source.words, source.scores, strict=True):
        draw = rng.random()
        kind = "good" if score >= WELL_READ else "bad" if score <= BADLY_READ else None
        if draw < others + near:
            swap = (
                "word"
                if draw < others
                else rng.choice(list(_NEAR_MISSES), p=list(_NEAR_MISSES.values()))
            )
            if other := vocabulary.swap(word, swap, rng):
                word, kind = other, str(swap)
        elif draw > 0.98 and words:
            continue
        words.append(word)
        kinds.append(kind)
    return words, kinds
