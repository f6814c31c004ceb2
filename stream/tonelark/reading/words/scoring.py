"""The teachers' rules: from labelled words to accuracy and words correct per minute."""

from collections.abc import Iterable
from typing import Protocol, get_args

from msgspec import Struct, field

from tonelark.events import Miscue, WordLabel

LABEL_OF: dict[Miscue, WordLabel] = {
    "C": "correct",
    "M": "missed",
    "Sm": "substituted",
    "S1": "substituted",
    "D": "disfluent",
    "I": "incorrect",
}
MISCUE_OF = {label: miscue for miscue, label in LABEL_OF.items()}
ERROR_LABELS: frozenset[WordLabel] = frozenset({"missed", "substituted", "incorrect"})
"""A disfluent word is an error only after a hesitation: self-corrections are not errors."""
_LEAST_SECONDS = 0.5


class Marked(Protocol):
    @property
    def index(self) -> int: ...
    @property
    def miscue(self) -> Miscue: ...
    @property
    def error(self) -> bool: ...
    @property
    def scored(self) -> bool: ...


class Totals(Struct, kw_only=True):
    labels: dict[WordLabel, int]
    errors: int
    shares: tuple[float, float, float, float] | None
    """Of the paper's groups: C + S1, Sm + D, M and I."""
    reading_seconds: float | None
    wcpm: float | None
    accuracy: float | None


class Tally(Struct):
    """Running counts, from which a word can be taken out again when its label changes."""

    miscues: dict[Miscue, int] = field(default_factory=lambda: dict.fromkeys(LABEL_OF, 0))
    errors: int = 0

    def count(self, word: Marked, times: int = 1) -> None:
        if word.scored:
            self.miscues[word.miscue] += times
            self.errors += times * word.error

    def totals(self, reading_seconds: float | None) -> Totals:
        labels = dict.fromkeys(get_args(WordLabel), 0)
        for miscue, count in self.miscues.items():
            labels[LABEL_OF[miscue]] += count
        of, reached = self.miscues, sum(labels.values())
        shares = wcpm = accuracy = None
        if reached:
            shares = (
                (of["C"] + of["S1"]) / reached,
                (of["Sm"] + of["D"]) / reached,
                of["M"] / reached,
                of["I"] / reached,
            )
            accuracy = round(1 - self.errors / reached, 3)
            if reading_seconds and reading_seconds >= _LEAST_SECONDS:
                wcpm = round(60 * (reached - self.errors) / reading_seconds, 1)
        return Totals(
            labels=labels,
            errors=self.errors,
            shares=shares,
            reading_seconds=reading_seconds,
            wcpm=wcpm,
            accuracy=accuracy,
        )


def total(words: Iterable[Marked], reading_seconds: float | None) -> Totals:
    """The totals of word events in order, where a later one for an index replaces the earlier."""
    tally = Tally()
    for word in {word.index: word for word in words}.values():
        tally.count(word)
    return tally.totals(reading_seconds)
