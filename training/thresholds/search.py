"""A coordinate search over every number in a struct."""

from collections.abc import Callable, Iterator
from math import exp
from typing import Any, TypeVar

import msgspec

Fit = TypeVar("Fit", bound=msgspec.Struct)
_STEP = 0.15
"""The log of the factor by which a number is tried higher and lower."""
_LEAST_GAIN = 0.002
"""A smaller gain is within the luck of the examples, and is no reason to move."""


def search(start: Fit, score: Callable[[Fit], float], rounds: int) -> tuple[Fit, float, float]:
    """The best numbers found from `start`, with the scores before and after. Higher is better."""
    best = start
    before = top = score(start)
    for _ in range(rounds):
        unchanged = best
        for path in list(_paths(msgspec.to_builtins(best))):
            for step in (_STEP, -_STEP):
                trial = msgspec.convert(_moved(msgspec.to_builtins(best), path, step), type(start))
                if (found := score(trial)) >= top + _LEAST_GAIN:
                    best, top = trial, found
                    break
        if best == unchanged:
            break
    return best, before, top


def _paths(tree: Any) -> Iterator[tuple[Any, ...]]:
    if isinstance(tree, int | float):
        yield ()
        return
    for key, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield from ((key, *path) for path in _paths(branch))


def _moved(tree: Any, path: tuple[Any, ...], step: float) -> Any:
    if path:
        copy: Any = dict(tree) if isinstance(tree, dict) else list(tree)
        copy[path[0]] = _moved(tree[path[0]], path[1:], step)
        return copy
    if isinstance(tree, int):
        return round(tree * exp(step))
    if tree < 1:
        # A share moves by its odds, and so stays a share.
        odds = tree / (1 - tree) * exp(2 * step)
        return round(odds / (1 + odds), 5)
    return round(tree * exp(step), 3)
