"""What to teach next: words to practise, and spelling patterns missed more than the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from pydantic import BaseModel

from tonelark.events import Word
from tonelark.languages import guess, language
from tonelark.review.recording import Recording

_MOST_SHOWN, _EXAMPLES = 12, 4
_SKIPPED_LINE = 3
"""This many words left out in a row are a lost place, and say nothing of their spelling."""
_SURE = 0.5
_LEAST_WORDS, _LEAST_READINGS, _LEAST_RATIO = 4, 2, 2
_CHANCE = 0.05


class Pattern(BaseModel):
    name: str
    missed: int
    """Different words, as is `tried`."""
    tried: int
    examples: list[str]


class Advice(BaseModel):
    readings: int
    """How many it rests on."""
    words: list[str]
    letters: list[str]
    patterns: list[Pattern]


@dataclass
class _Item:
    text: str
    task: str
    patterns: tuple[str, ...]
    tries: list[bool] = field(default_factory=list)
    """Whether each was an error, oldest first."""
    missed_in: set[int] = field(default_factory=set)

    @property
    def is_hard(self) -> bool:
        return 2 * sum(self.tries) >= len(self.tries)


def advise(readings: Sequence[Recording]) -> Advice:
    """From a child's readings, oldest first."""
    items: dict[tuple[str, str], _Item] = {}
    for number, reading in enumerate(readings):
        assert reading.opening
        code, task = reading.opening.language, reading.opening.task
        spelling = language(code) if code else guess({word.now.text for word in reading.words})
        task = "words" if task == "passage" else task
        for word in _tried(reading):
            key = (task, word.text if task == "letters" else word.text.casefold())
            if key not in items:
                patterns = () if task == "letters" else spelling.spelling_patterns(word.text)
                items[key] = _Item(word.text, task, patterns)
            item = items[key]
            item.text = max(item.text, word.text)  # Keeps a capital only if it always had one.
            item.tries.append(word.error)
            if word.error:
                item.missed_in.add(number)
    unlearnt = [item for item in items.values() if item.is_hard and item.tries[-1]]
    unlearnt.sort(key=lambda item: (sum(item.tries), max(item.missed_in)), reverse=True)
    return Advice(
        readings=len(readings),
        words=[item.text for item in unlearnt if item.task == "words"][:_MOST_SHOWN],
        letters=[item.text for item in unlearnt if item.task == "letters"][:_MOST_SHOWN],
        patterns=list(_weak_patterns([item for item in items.values() if item.patterns])),
    )


def _tried(reading: Recording) -> Iterator[Word]:
    scored = (word for word in reading.words if word.now.scored)
    for left_out, group in groupby(scored, key=lambda word: word.now.label == "missed"):
        run = list(group)
        if not (left_out and len(run) >= _SKIPPED_LINE):
            yield from (word.now for word in run if word.checked or word.now.confidence >= _SURE)


def _weak_patterns(items: list[_Item]) -> Iterator[Pattern]:
    """The clearest first. Its words are then set aside, or their other patterns would share it."""
    while True:
        having = defaultdict(list)
        for item in items:
            for name in item.patterns:
                having[name].append(item)
        chances = {name: _chance(own, items) for name, own in having.items()}
        if not chances or min(chances.values()) > _CHANCE / len(chances):
            return
        name = min(chances, key=chances.__getitem__)
        hard = [item.text for item in having[name] if item.is_hard]
        yield Pattern(
            name=name, missed=len(hard), tried=len(having[name]), examples=hard[-_EXAMPLES:]
        )
        items = [item for item in items if name not in item.patterns]


def _chance(own: list[_Item], items: list[_Item]) -> float:
    """Of so many hard words among `own` by luck (Fisher's exact test); 1 on too little evidence."""
    hard = [item for item in own if item.is_hard]
    all_hard = sum(item.is_hard for item in items)
    rate_of_rest = (all_hard - len(hard)) / max(len(items) - len(own), 1)
    if (
        len(hard) < _LEAST_WORDS
        or len({number for item in hard for number in item.missed_in}) < _LEAST_READINGS
        or len(hard) / len(own) < _LEAST_RATIO * rate_of_rest
    ):
        return 1
    from scipy.stats import hypergeom  # Slow to import, and seldom needed.

    return float(hypergeom.sf(len(hard) - 1, len(items), all_hard, len(own)))
