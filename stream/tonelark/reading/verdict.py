"""The category of a reading whose words are known, and a reason that quotes their counts."""

from tonelark.events import Category, Task
from tonelark.reading.words.scoring import Totals

MOST_ERRORS = 0.2
"""The share of errors up to which a reading is `correct`."""
_ITEMS: dict[Task, str] = {
    "passage": "word",
    "words": "word",
    "nonsense": "nonsense word",
    "letters": "letter",
}


def category_of(totals: Totals) -> Category | None:
    """`correct` for few errors, or else the commoner kind of error."""
    if not (reached := sum(totals.labels.values())):
        return None
    if totals.errors <= MOST_ERRORS * reached:
        return "correct"
    return "missed" if 2 * totals.labels["missed"] >= totals.errors else "incorrect"


def reason_of(totals: Totals, task: Task) -> str:
    reached, missed = sum(totals.labels.values()), totals.labels["missed"]
    if not reached:
        return "Nothing was read."
    right, items = reached - totals.errors, _ITEMS[task] + "s" * (reached > 1)
    reason = f"{right} of {reached} {items} {_were(min(right or 2, reached))} read correctly"
    return f"{reason}, and {missed} {_were(missed)} left out." if missed else f"{reason}."


def _were(count: int) -> str:
    return "was" if count == 1 else "were"
