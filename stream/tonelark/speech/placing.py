"""Places each symbol of a word on a step."""

from collections.abc import Sequence
from itertools import accumulate
from math import inf
from typing import NamedTuple

import numpy as np

from tonelark.speech.phone_text import BLANK
from tonelark.state import Floats

_WRONG_SYMBOL, _EXTRA_SYMBOL, _EXTRA_INSIDE = 8.0, 4.0, 5.0
"""Caps in nats, so that no one sound decides where the others are placed."""

_Path = tuple[float, tuple[int, ...]]
"""A cost, and the step of each symbol so far."""
_UNREACHED: _Path = (inf, ())


class Placing(NamedTuple):
    way: Sequence[int]
    peaks: tuple[int, ...]
    cost: float
    inserted_cost: float
    """The part of that which is for sounds that the word does not have."""


def place(odds: Floats, ways: Sequence[Sequence[int]], *neighbours: Sequence[int]) -> Placing:
    """The cheapest of `ways`, given probabilities (steps, symbols), and the symbols of the words
    before and after. A word has so few steps that lists are quicker than arrays."""
    scores = np.log(odds.T + 1e-9)
    costs = np.minimum(scores.max(axis=0) - scores, _WRONG_SYMBOL)
    before, after = (
        costs[[BLANK, *each]].min(axis=0, initial=_EXTRA_SYMBOL) for each in neighbours
    )
    openings: list[_Path] = [(cost, ()) for cost in accumulate(before.tolist(), initial=0.0)]
    inside, found = np.minimum(costs[BLANK], _EXTRA_INSIDE), []
    for way in ways:
        said = costs[way := way[: costs.shape[1]]]
        waits = np.minimum(said, inside)
        waits[-1] = np.minimum(waits[-1], after)
        # The best path up to each step, among those that have said the symbols so far.
        paths = openings
        for own_said, own_waits in zip(said.tolist(), waits.tolist(), strict=True):
            earlier, paths = paths, [_UNREACHED]
            cost, peaks = _UNREACHED
            for at, wait in enumerate(own_waits):
                cost += wait
                if (moved := earlier[at][0] + own_said[at]) < cost:
                    cost, peaks = moved, (*earlier[at][1], at)
                paths.append((cost, peaks))
        found.append((*paths[-1], way))
        if not paths[-1][0]:
            break
    cost, peaks, way = min(found, key=lambda each: each[0])
    return Placing(way, peaks, cost, max(cost - sum(map(costs.item, way, peaks)), 0))
