"""Single sentences with one word of the prompt swapped: is it caught, and are the rest accepted?"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tonelark.analyzer import Analyzer
from tonelark.events import Word
from tonelark.learn import corpora
from tonelark.learn.scoring import calibration_error
from tonelark.state import Floats
from training.words.swaps import WELL_READ, Vocabulary, expert_scores, group_of, spoken_by

Reader = Callable[[Floats, list[str]], Sequence[Word | None]]
"""From a recording and its prompt, the last event for each word."""
Swap = Literal["word", "phone"]

_NOISE_RMS = 0.1
_TIMIT = {
    "sa1": "she had your dark suit in greasy wash water all year",
    "sa2": "don't ask me to carry an oily rag like that",
}


@dataclass(frozen=True)
class Outcome:
    group: str
    speaker: str
    swap: Swap | None
    word: Word | None

    @property
    def accepted(self) -> bool:
        return self.word is not None and not self.word.error

    @property
    def probability(self) -> float:
        """That it was read correctly. A word with no label counts against us either way."""
        if not self.word:
            return float(bool(self.swap))
        return 1 - self.word.confidence if self.word.error else self.word.confidence


def left_out(folder: Path) -> dict[str, list[corpora.Utterance]]:
    """The sentences of each group of speakers that no shipped model was trained or tuned on."""
    groups = defaultdict(list)
    for each in spoken_by(folder, "test"):
        groups[group_of(each)].append(each)
    timit = [
        corpora.Utterance(path, path.parent.name, "", None, _TIMIT[path.stem], "test", {})
        for path in sorted(folder.glob("syllables/*/sa[12].flac"))
    ]
    # In some of these files, full-scale white noise has taken the place of the speech.
    damaged = [each for each in timit if corpora.load(each.path).std() > _NOISE_RMS]
    return {
        **groups,
        "TIMIT": [each for each in timit if each not in damaged],
        "TIMIT, damaged files": damaged,
    }


def through_analyzer(**options: Any) -> Reader:
    def read(samples: Floats, prompt: list[str]) -> list[Word | None]:
        analyzer = Analyzer("reading", text=[" ".join(prompt)], language="en", **options)
        events = analyzer.push(samples) + analyzer.finish()
        words = {event.index: event for event in events if isinstance(event, Word)}
        return [words.get(index) for index in range(len(prompt))]

    return read


def try_swaps(
    groups: dict[str, list[corpora.Utterance]], vocabulary: Vocabulary, read: Reader, swap: Swap
) -> Iterator[Outcome]:
    """What became of each swapped word, and of the well-read words around it."""
    rng = np.random.default_rng(0)
    other = vocabulary.other_word if swap == "word" else vocabulary.near_word
    for group, utterances in groups.items():
        for each in utterances:
            prompt = each.text.lower().split()
            choices = ((at, other(prompt[at], rng)) for at in rng.permutation(len(prompt)))
            place, word = next((choice for choice in choices if choice[1]), (0, None))
            if not word:
                continue
            prompt[place] = word
            labels = read(corpora.load(each.path), prompt)
            for at, (label, score) in enumerate(zip(labels, expert_scores(each), strict=True)):
                if at == place or score >= WELL_READ:
                    yield Outcome(group, each.speaker, swap if at == place else None, label)


def summarise(by_word: Sequence[Outcome], by_phone: Sequence[Outcome]) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for group in dict.fromkeys(outcome.group for outcome in by_word):
        own = [each for each in by_word if each.group == group]
        good = [each for each in own if not each.swap]
        speakers = defaultdict(list)
        for each in good:
            speakers[each.speaker].append(each.accepted)
        confidence, right = zip(
            *((e.word.confidence, e.accepted == (not e.swap)) for e in own if e.word), strict=True
        )
        rows.append(
            {
                "speakers": f"{len(speakers)} {group}",
                "words": len(good),
                "accepted": float(np.mean([each.accepted for each in good])),
                "worst speaker": float(min(map(np.mean, speakers.values()))),
                "swaps": len(own) - len(good),
                "caught": _caught(own),
                "accepted at 93% caught": _accepted_at(0.93, own),
                "one phone caught": _caught([each for each in by_phone if each.group == group]),
                "calibration error": calibration_error(confidence, right),
            }
        )
    return rows


def _accepted_at(caught: float, outcomes: Sequence[Outcome]) -> float:
    """Had the threshold been set on these very words, to catch this share of the swaps."""
    swapped = [each.probability for each in outcomes if each.swap]
    threshold = np.quantile(swapped, caught, method="higher")
    return float(np.mean([each.probability > threshold for each in outcomes if not each.swap]))


def _caught(outcomes: Sequence[Outcome]) -> float | None:
    """A swapped word with no label at all is not caught: no teacher would hear of it."""
    caught = [bool(each.word and each.word.error) for each in outcomes if each.swap]
    return float(np.mean(caught)) if caught else None
