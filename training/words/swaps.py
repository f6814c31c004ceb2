"""Miscues whose truth is known: the prompt is changed, and the audio is left alone."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator

from tonelark.languages.base import Way
from tonelark.languages.english.g2p import Pronouncer
from tonelark.learn.corpora import Part, Utterance, utterances

WELL_READ, BADLY_READ = 8, 4
"""Bounds on the mean of the five experts' scores for a word, out of 10."""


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
    """The dictionary words in some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._pronounce = Pronouncer({})
        words = [word for text in texts for word in text.lower().split()]
        said = {word: self._pronounce((word,)) for word in sorted(set(words))}
        self._running = [word for word in words if not said[word].guessed]
        self._distinct = sorted(set(self._running))
        self._by_frame: defaultdict[Way, list[str]] = defaultdict(list)
        for word in self._distinct:
            for frame in _frames(said[word].ways[0]):
                self._by_frame[frame].append(word)

    @classmethod
    def of_corpora(cls, folder: Path) -> Self:
        return cls(each.text for each in spoken_by(folder, "train"))

    def other_word(self, word: str, rng: Generator) -> str:
        """Any word but a homophone. Half are drawn by frequency, so many are short."""
        while True:
            words = self._running if rng.random() < 0.5 else self._distinct
            if self._differs(other := words[rng.integers(len(words))], word):
                return other

    def near_word(self, word: str, rng: Generator) -> str | None:
        """A word with one phone swapped for another, if there is one."""
        frames = _frames(self._ways(word)[0])
        near = [w for frame in frames for w in self._by_frame[frame] if self._differs(w, word)]
        return near[rng.integers(len(near))] if near else None

    def _ways(self, word: str) -> tuple[Way, ...]:
        return self._pronounce((word.lower(),)).ways

    def _differs(self, one: str, other: str) -> bool:
        return set(self._ways(one)).isdisjoint(self._ways(other))


def _frames(way: Way) -> list[Way]:
    return [(*way[:place], "?", *way[place + 1 :]) for place in range(len(way))]
