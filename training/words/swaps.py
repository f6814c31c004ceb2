"""Miscues whose truth is known: the prompt is changed, and the audio is left alone."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.random import Generator

from tonelark.languages.base import Way
from tonelark.languages.english.accents import VOWELS
from tonelark.languages.english.dictionary import lookup
from tonelark.languages.english.g2p import Pronouncer
from tonelark.learn.corpora import Part, Utterance, utterances

WELL_READ, BADLY_READ = 8, 4
"""Bounds on the mean of the five experts' scores for a word, out of 10."""
Swap = Literal["word", "sound", "vowel", "ending", "look"]
"""Any other word; one sound or vowel off; an ending dropped or added; a word that looks alike."""
_ENDINGS = ("s", "es", "d", "ed", "ing", "er", "ly")


def spoken_by(folder: Path, part: Part) -> list[Utterance]:
    """One part's sentences: the learners', and then the native adults'."""
    both = utterances(folder / "reading") + utterances(folder / "native-reading")
    return [each for each in both if each.part == part]


def group_of(utterance: Utterance) -> str:
    if utterance.age is None:
        return "native adults"
    return "children" if utterance.is_child else "adult learners"


def expert_scores(utterance: Utterance) -> list[float]:
    """A score a word. Native adults' words have none, and are taken to be right."""
    if "words" not in utterance.record:
        return [10.0] * len(utterance.text.split())
    return [float(np.mean(word["accuracy"])) for word in utterance.record["words"]]


class Vocabulary:
    """The dictionary words in some texts, and ways to mistake one for another."""

    def __init__(self, texts: Iterable[str]) -> None:
        words = [word for text in texts for word in text.lower().split()]
        self._running = [word for word in words if lookup(word)]
        self._distinct = sorted(set(self._running))
        self._by_frame: defaultdict[Way, list[str]] = defaultdict(list)
        self._by_opening: defaultdict[str, list[str]] = defaultdict(list)
        for word in self._distinct:
            self._by_opening[word[:2]].append(word)
            for frame in _frames(_ways(word)[0]):
                self._by_frame[frame].append(word)

    @classmethod
    def of_corpora(cls, folder: Path) -> Self:
        return cls(each.text for each in spoken_by(folder, "train"))

    def swap(self, word: str, kind: Swap, rng: Generator) -> str | None:
        """A word that does not sound the same, if there is one of that kind."""
        if kind == "word":
            # Half are drawn by frequency, so many are short.
            words = self._running if rng.random() < 0.5 else self._distinct
            found = [words[at] for at in rng.integers(len(words), size=8)]
        else:
            found = self._like(word, kind)
        found = [other for other in found if set(_ways(word)).isdisjoint(_ways(other))]
        return found[rng.integers(len(found))] if found else None

    def _like(self, word: str, kind: Swap) -> list[str]:
        if kind == "ending":
            forms = [word + ending for ending in _ENDINGS] + [
                word.removesuffix(e) for e in _ENDINGS
            ]
            return [form for form in forms if form in self._by_opening[form[:2]]]
        if kind == "look":
            return get_close_matches(word, self._by_opening[word[:2]], 5, 0.7)
        way = _ways(word)[0]
        frames = [
            f for f, own in zip(_frames(way), way, strict=True) if kind == "sound" or own in VOWELS
        ]
        return [other for frame in frames for other in self._by_frame[frame]]


@cache
def _ways(word: str) -> tuple[Way, ...]:
    return Pronouncer({})((word,)).ways


def _frames(way: Way) -> list[Way]:
    return [(*way[:place], "?", *way[place + 1 :]) for place in range(len(way))]
