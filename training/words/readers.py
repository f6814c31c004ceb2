"""The readers that words are scored on. None of them trains a model.

The `tune` half of `passages/` and `minimal-pairs/` only chooses settings, such as the threshold.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import scipy.signal

from tonelark.audio.resample import RATE
from tonelark.learn import augment, corpora
from tonelark.state import Floats
from training.rooms import room_responses
from training.words.swaps import WELL_READ, expert_scores, group_of, spoken_by

_BABBLE_DB = 10


@dataclass(frozen=True)
class Reading:
    group: str
    speaker: str
    samples: Floats
    words: list[str]
    """As written, with their punctuation."""
    well_read: list[bool]


def sentences(folder: Path, part: corpora.Part) -> list[Reading]:
    """Of the two corpora that the encoder trains on."""
    return [
        Reading(
            group_of(each),
            each.speaker,
            corpora.load(each.path),
            each.text.lower().split(),
            [score >= WELL_READ for score in expert_scores(each)],
        )
        for each in spoken_by(folder, part)
    ]


def passages(folder: Path, part: corpora.Part) -> list[Reading]:
    """Every word counts as well read, though a few readers slip."""

    def group(record: dict[str, Any]) -> str:
        return f"{'native' if record['first_language'] == 'english' else 'learner'} passages"

    return list(_half(folder / "passages", part, group))


def vowel_words(folder: Path, part: corpora.Part) -> list[Reading]:
    """Each of a speaker's twelve words alone."""

    def group(record: dict[str, Any]) -> str:
        return "adults" if record["speaker"][0] in "mw" else "children"

    return list(_half(folder / "minimal-pairs", part, group))


def as_lists(words: list[Reading]) -> list[Reading]:
    """Each speaker's words in one recording, shuffled."""
    rng, lists = np.random.default_rng(0), []
    for _, own in groupby(words, lambda each: each.speaker):
        shuffled = sorted(own, key=lambda _: rng.random())
        parts = [np.pad(each.samples, int(rng.uniform(0.2, 0.5) * RATE)) for each in shuffled]
        texts = [each.words[0] for each in shuffled]
        lists.append(
            replace(
                shuffled[0],
                samples=np.concatenate(parts),
                words=texts,
                well_read=[True] * len(texts),
            )
        )
    return lists


def in_babble(readings: list[Reading], folder: Path, part: corpora.Part) -> list[Reading]:
    rng, around = np.random.default_rng(0), augment.Surroundings.of(folder, part)
    return [
        replace(
            each,
            samples=augment.add_at(each.samples, around.babble(len(each.samples), rng), _BABBLE_DB),
        )
        for each in readings
    ]


def in_echo(readings: list[Reading], folder: Path, part: corpora.Part) -> list[Reading]:
    rooms = room_responses(folder, part)
    return [
        replace(
            each,
            samples=scipy.signal.fftconvolve(each.samples, rooms[place % len(rooms)])[
                : len(each.samples) + RATE // 4
            ]
            / 4,
        )
        for place, each in enumerate(readings)
    ]


def _half(
    corpus: Path, part: corpora.Part, group: Callable[[dict[str, Any]], str]
) -> Iterator[Reading]:
    """Each group's speakers are dealt out in turn, by name."""
    dealt: defaultdict[str, list[str]] = defaultdict(list)
    for record in sorted(corpora.records(corpus), key=itemgetter("speaker")):
        name, speaker, words = group(record), record["speaker"], record["text"].split()
        if speaker not in dealt[name]:
            dealt[name].append(speaker)
        if dealt[name].index(speaker) % 2 == (part == "tune"):
            yield Reading(
                name, speaker, corpora.load(corpus / record["path"]), words, [True] * len(words)
            )
