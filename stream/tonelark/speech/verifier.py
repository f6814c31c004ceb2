"""Whether a stretch of speech is a given word, judged against all that it might be."""

from collections.abc import Sequence
from itertools import accumulate
from math import inf, log, log1p
from operator import mul
from typing import NamedTuple

import numpy as np

from tonelark.speech.phone_text import BLANK
from tonelark.state import Floats

_WRONG_SYMBOL, _EXTRA_SYMBOL, _EXTRA_INSIDE = 8.0, 4.0, 5.0
_SPILL_SECONDS, _NEARBY_SECONDS = 0.12, 0.2
_SLIP = 1e-3


class Setting(NamedTuple):
    """What lies around an attempt."""

    before: Sequence[int]
    after: Sequence[int]
    """The symbols of the neighbouring words that may spill into its steps."""
    last_support: float
    usual_support: float
    """How clearly this reader's last word, and words in general, matched the text."""


class Features(NamedTuple):
    """What a verdict is drawn from. A change here needs the verdict models to be fitted again."""

    length: float
    cost: float
    inserted_cost: float
    worst_symbol_cost: float
    support: float
    """The mean probability of its symbols."""
    weakest: float
    likeness: float
    """The mean log odds that its symbols were meant, given how accents confuse them."""
    total_likeness: float
    least_likeness: float
    sound_before: float
    sound_inside: float
    sound_after: float
    pace: float
    certainty: float
    """How sure the recogniser was of whatever it heard."""
    last_support: float
    usual_support: float


class Match(NamedTuple):
    """How well one pronunciation explains some steps."""

    way: Sequence[int]
    peaks: list[int]
    """The step of each of its symbols."""
    first: int
    """The step of the first sound, whatever it was."""
    heard: float
    """About how many symbols were said, of any kind."""
    lead: float
    """How many of those came before the word."""
    false_start: bool
    features: Features


def match(
    scores: Floats,
    span: range,
    ways: Sequence[Sequence[int]],
    setting: Setting,
    confusions: Floats,
    step: float,
) -> Match:
    """Fit the best of `ways` to `scores[span]`, which are log probabilities (steps, symbols).

    A word has so few steps that lists are quicker than arrays.
    """
    longest, nearby = max(map(len, ways)), round(_NEARBY_SECONDS / step)
    stop = min(max(span.stop + round(_SPILL_SECONDS / step), longest), len(scores))
    start = max(min(span.start, stop - longest), 0)
    costs = np.minimum(scores[start:stop].max(axis=1) - scores[start:stop].T, _WRONG_SYMBOL)
    total, placed, way = min(_place(costs, way[: stop - start], setting) for way in ways)
    each = [costs.item(symbol, at) for symbol, at in zip(way, placed, strict=True)]

    offset = max(start - nearby, 0)
    peaks = [start - offset + at for at in placed]
    first, after, own = peaks[0], peaks[-1] + 1, slice(span.start - offset, span.stop - offset)
    window = np.exp(scores[offset : stop + nearby])
    odds = {each: window[:, each].tolist() for each in {*way, *setting.before, *setting.after}}
    sound = (1 - window[:, BLANK]).tolist()
    supports = [
        min(sum(odds[symbol][max(at - 1, 0) : at + 2]), 1)
        for symbol, at in zip(way, peaks, strict=True)
    ]
    likenesses = np.vecdot(window[peaks], confusions[way]).tolist()

    def unexplained(start: int, stop: int, *symbols: int) -> float:
        steps = slice(max(start, 0), stop)
        explained = [sum(odds[symbol][steps]) for symbol in sorted({*symbols} - {BLANK})]
        return float(sum(sound[steps]) - sum(explained))

    # A symbol that lasts is counted once.
    rises = window[:, 1:].copy()
    rises[1:] -= window[:-1, 1:]
    fresh = np.maximum(rises, 0).sum(axis=1).tolist()
    loud = next((at for at in range(own.start, first) if fresh[at] > 0.4), first)
    lead = sum(fresh[own.start : first])
    opening = (max(odds[symbol][own.start : max(first - 1, 0)], default=0) for symbol in way[:2])
    sureness = sum(map(mul, window[own].max(axis=1).tolist(), sound[own]))
    features = Features(
        length=log(len(way)),
        cost=log1p(total),
        inserted_cost=log1p(max(total - sum(each), 0)),
        worst_symbol_cost=max(each),
        support=sum(supports) / len(way),
        weakest=log(min(supports) + _SLIP),
        likeness=sum(likenesses) / len(way),
        total_likeness=sum(likenesses),
        least_likeness=min(likenesses),
        sound_before=unexplained(first - nearby, first, *setting.before, *way[:2]),
        sound_inside=unexplained(first, after, *way),
        sound_after=unexplained(after, after + nearby, way[-1], *setting.after),
        pace=log((after - first) * step / len(way)),
        certainty=(sureness + _SLIP) / (sum(sound[own]) + _SLIP),
        last_support=setting.last_support,
        usual_support=setting.usual_support,
    )
    false_start = lead > 1.2 and min(opening) > 0.4
    peaks = [offset + at for at in peaks]
    return Match(way, peaks, offset + loud, sum(fresh[own]), lead, false_start, features)


def _place(
    costs: Floats, way: Sequence[int], setting: Setting
) -> tuple[float, tuple[int, ...], Sequence[int]]:
    """The least cost of saying `way`, given costs (symbols, steps), and the step of each symbol."""
    said = costs[way]
    before, after = (
        costs[[BLANK, *neighbour]].min(axis=0, initial=_EXTRA_SYMBOL)
        for neighbour in (setting.before, setting.after)
    )
    waits = np.minimum(said, np.minimum(costs[BLANK], _EXTRA_INSIDE))
    waits[-1] = np.minimum(waits[-1], after)
    # The best path up to each step, among those that have said the symbols so far.
    paths: list[tuple[float, tuple[int, ...]]]
    paths = [(cost, ()) for cost in accumulate(before.tolist(), initial=0)]
    for own_said, own_waits in zip(said.tolist(), waits.tolist(), strict=True):
        earlier, paths = paths, [(inf, ())]
        cost, peaks = paths[0]
        for at, wait in enumerate(own_waits):
            cost += wait
            if (moved := earlier[at][0] + own_said[at]) < cost:
                cost, peaks = moved, (*earlier[at][1], at)
            paths.append((cost, peaks))
    return *paths[-1], way
