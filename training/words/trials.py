"""Readings against prompts with some words swapped: are those caught, and the rest accepted?"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.random import Generator

from tonelark.analyzer import Analyzer
from tonelark.events import AudioWarning, Word
from tonelark.learn.scoring import calibration_error
from tonelark.state import Floats
from training.words.readers import Reading
from training.words.swaps import Swap, Vocabulary

Listener = Callable[[Floats, list[str]], tuple[Sequence[Word | None], bool]]
"""From a recording and its prompt, the last event for each word, and any mismatch."""
Swapper = Callable[[str, Generator], str | None]

_WORDS_A_SWAP = 12
_INDEPENDENT = 0.95
"""The accuracy that a school calls independent reading."""
NEAREST_VOWELS = {
    "heed": "hid",
    "hid": "head heed",
    "hayed": "head hid",
    "head": "hid had",
    "had": "head hod",
    "hod": "hud had",
    "hawed": "hud hoed",
    "hoed": "hood hawed",
    "hood": "hud who'd",
    "who'd": "hood hoed",
    "hud": "hod hood",
    "heard": "hood head",
}
"""Not "hod" against "hawed", which many accents merge."""


@dataclass(frozen=True)
class Outcome:
    group: str
    speaker: str
    swap: str | None
    word: Word | None
    withheld: bool

    @property
    def accepted(self) -> bool:
        return self.word is not None and not self.word.error

    @property
    def caught(self) -> bool:
        """A swapped word with no label at all is not: no teacher would hear of it."""
        return self.word is not None and self.word.error


def through_analyzer(**options: Any) -> Listener:
    def listen(samples: Floats, prompt: list[str]) -> tuple[list[Word | None], bool]:
        analyzer = Analyzer("reading", text=[" ".join(prompt)], language="en", **options)
        events = analyzer.push(samples) + analyzer.finish()
        words = {event.index: event for event in events if isinstance(event, Word)}
        warned = any(isinstance(e, AudioWarning) and e.code == "model_mismatch" for e in events)
        return [words.get(index) for index in range(len(prompt))], warned

    return listen


def word_swappers(
    vocabulary: Vocabulary, kinds: Iterable[Swap] = get_args(Swap)
) -> dict[str, Swapper]:
    return {kind: lambda word, rng, kind=kind: vocabulary.swap(word, kind, rng) for kind in kinds}


def vowel_swappers() -> dict[str, Swapper]:
    return {
        "any vowel": lambda word, rng: rng.choice(
            [each for each in NEAREST_VOWELS if each != word]
        ),
        "nearest vowel": lambda word, rng: rng.choice(NEAREST_VOWELS[word].split()),
    }


def try_swaps(
    readings: Sequence[Reading],
    swappers: dict[str, Swapper],
    listen: Listener,
    words_a_swap: int = _WORDS_A_SWAP,
) -> Iterator[Outcome]:
    """What became of each swapped word and, for the first kind, of the well-read words."""
    rng = np.random.default_rng(0)
    for each in readings:
        for number, (kind, swap) in enumerate(swappers.items()):
            prompt, swapped = list(each.words), set[int]()
            for at in rng.permutation(len(prompt)):
                bare, wanted = (
                    re.sub(r"[^\w']", "", prompt[at]),
                    max(len(prompt) // words_a_swap, 1),
                )
                if (
                    len(swapped) < wanted
                    and not swapped & {at - 1, at + 1}
                    and (other := swap(bare.lower(), rng))
                ):
                    prompt[at] = prompt[at].replace(bare, other)
                    swapped.add(at)
            labels, withheld = listen(each.samples, prompt) if swapped else ([], False)
            for at in swapped:
                yield Outcome(each.group, each.speaker, kind, labels[at], withheld)
            if not number:
                if len(prompt) == len(swapped) or not swapped:
                    (labels, withheld), swapped = listen(each.samples, each.words), set()
                for at in sorted(set(np.flatnonzero(each.well_read)) - swapped):
                    yield Outcome(each.group, each.speaker, None, labels[at], withheld)


def summarise(outcomes: Iterable[Outcome]) -> list[dict[str, object]]:
    groups = defaultdict(list)
    for each in outcomes:
        groups[each.group].append(each)
    return [_row(name, own) for name, own in groups.items()]


def _row(group: str, outcomes: list[Outcome]) -> dict[str, object]:
    speakers, kinds = defaultdict(list), defaultdict(list)
    for each in outcomes:
        if each.swap:
            kinds[each.swap].append(each.caught)
        else:
            speakers[each.speaker].append(each.accepted)
    shares = np.array([np.mean(own) for own in speakers.values()])
    first = next(iter(kinds))
    confidence, right = zip(
        *(
            (e.word.confidence, e.accepted == (not e.swap))
            for e in outcomes
            if e.word and e.swap in (None, first)
        ),
        strict=True,
    )
    return {
        "speakers": f"{len(speakers)} {group}",
        "words": sum(map(len, speakers.values())),
        "accepted": float(np.mean(np.concatenate(list(speakers.values())))),
        "worst speaker": float(shares.min()),
        "speakers at .95": float(np.mean(shares >= _INDEPENDENT)),
        "swaps": len(kinds[first]),
        **{f"caught: {kind}": float(np.mean(own)) for kind, own in kinds.items()},
        "calibration error": calibration_error(confidence, right),
        "withheld": len({each.speaker for each in outcomes if each.withheld}),
    }
