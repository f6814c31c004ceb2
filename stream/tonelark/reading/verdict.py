"""The categories that a reading's word counts allow, and a reason that quotes those counts."""

from typing import TYPE_CHECKING

from tonelark.events import Category, Task

if TYPE_CHECKING:
    from tonelark.reading.words.scoring import Totals

_FEW_ERRORS, _TOO_MANY_ERRORS, _LEAST_OF_A_KIND = 0.2, 0.35, 0.12
"""Shares of the words reached. Between the first two, a reading's sound may decide."""
_ITEMS: dict[Task, str] = {
    "passage": "word",
    "words": "word",
    "nonsense": "nonsense word",
    "letters": "letter",
}


def possible_categories(errors: float, missed: float) -> list[Category]:
    """Those that do not contradict these shares of the words, with the likeliest first."""
    kinds: dict[Category, float] = {"missed": min(missed, errors), "incorrect": errors - missed}
    poor = [kind for kind, share in kinds.items() if share >= _LEAST_OF_A_KIND]
    poor.sort(key=kinds.__getitem__, reverse=True)
    if errors <= _FEW_ERRORS:
        return ["correct", *(kind for kind in poor if kind == "missed")]
    # Mumbled words are often marked as missed, and only the sound tells the two apart.
    poor += [] if "incorrect" in poor else ["incorrect"]
    return poor if errors > _TOO_MANY_ERRORS else [*poor, "correct"]


def category_of(totals: "Totals", earlier: Category | None = None) -> Category | None:
    """By the counts. An `earlier` category stands if they allow it."""
    if not (reached := sum(totals.labels.values())):
        return None
    possible = possible_categories(totals.errors / reached, totals.labels["missed"] / reached)
    return earlier if earlier in possible else possible[0]


def reason_of(totals: "Totals", task: Task) -> str:
    reached, missed = sum(totals.labels.values()), totals.labels["missed"]
    if not reached:
        return "Nothing was read."
    right, items = reached - totals.errors, _ITEMS[task] + "s" * (reached > 1)
    reason = f"{right} of {reached} {items} {_were(min(right or 2, reached))} read correctly"
    return f"{reason}, and {missed} {_were(missed)} left out." if missed else f"{reason}."


def _were(count: int) -> str:
    return "was" if count == 1 else "were"
