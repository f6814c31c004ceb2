"""Whether a stretch of speech is a given word, judged against all that it might be."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonelark.reading.words.script import BLANK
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
    mean_cost: float
    cost: float
    inserted_cost: float
    mean_symbol_cost: float
    worst_symbol_cost: float
    support: float
    """The mean probability of its symbols."""
    weakest: float
    second_weakest: float
    likeness: float
    """The mean log odds that its symbols were meant, given how accents confuse them."""
    total_likeness: float
    least_likeness: float
    weakest_likeness: float
    weakest_rival: float
    best_rival: float
    mean_rival: float
    weakest_is_first: float
    weakest_is_last: float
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
    peaks: NDArray[np.intp]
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
    """Fit the best of `ways` to `scores[span]`, which are log probabilities (steps, symbols)."""
    stop = min(max(span.stop + round(_SPILL_SECONDS / step), max(map(len, ways))), len(scores))
    start = max(min(span.start, stop - max(map(len, ways))), 0)
    costs = scores[start:stop].max(axis=1, keepdims=True) - scores[start:stop]
    total, peaks, way = min(
        (_place(costs, way[: len(costs)], setting) for way in ways), key=lambda fit: fit[0]
    )
    each = np.minimum(costs[peaks, way], _WRONG_SYMBOL)
    peaks += start

    nearby = round(_NEARBY_SECONDS / step)
    offset = max(start - nearby, 0)
    odds = np.exp(scores[offset : stop + nearby])
    at, own = peaks - offset, slice(span.start - offset, span.stop - offset)
    sound = 1 - odds[:, BLANK]
    around = (at[:, None] + (-1, 0, 1)).clip(0, len(odds) - 1)
    supports = np.minimum(odds[around, np.array(way)[:, None]].sum(axis=1), 1)
    likenesses = np.vecdot(odds[at], confusions[way])
    rivals = sound[at] - odds[at, way]
    worst = int(supports.argmin())

    def unexplained(steps: slice, symbols: Sequence[int]) -> float:
        return float(sound[steps].sum() - odds[steps][:, sorted({*symbols} - {BLANK})].sum())

    # A symbol that lasts is counted once.
    fresh = np.diff(odds[:, 1:], axis=0, prepend=0).clip(0).sum(axis=1)
    loud = np.flatnonzero(fresh[own] > 0.4) + span.start
    lead = float(fresh[own.start : at[0]].sum())
    opening = odds[own.start : max(at[0] - 1, 0), way[:2]].max(axis=0, initial=0)
    certainty = float((odds[own].max(axis=1) @ sound[own] + _SLIP) / (sound[own].sum() + _SLIP))
    weakest = np.log(np.sort(supports)[:2] + _SLIP)
    features = Features(
        length=np.log(len(way)),
        mean_cost=total / len(way),
        cost=np.log1p(total),
        inserted_cost=np.log1p(max(total - each.sum(), 0)),
        mean_symbol_cost=each.mean(),
        worst_symbol_cost=each.max(),
        support=supports.mean(),
        weakest=weakest[0],
        second_weakest=weakest[-1] if len(way) > 1 else 0,
        likeness=likenesses.mean(),
        total_likeness=likenesses.sum() / 4,
        least_likeness=likenesses.min(),
        weakest_likeness=likenesses[worst],
        weakest_rival=rivals[worst],
        best_rival=rivals.max(),
        mean_rival=rivals.mean(),
        weakest_is_first=worst == 0,
        weakest_is_last=worst == len(way) - 1,
        sound_before=unexplained(slice(max(at[0] - nearby, 0), at[0]), [*setting.before, *way[:2]]),
        sound_inside=unexplained(slice(at[0], at[-1] + 1), way),
        sound_after=unexplained(slice(at[-1] + 1, at[-1] + 1 + nearby), [way[-1], *setting.after]),
        pace=np.log((at[-1] - at[0] + 1) * step / len(way)),
        certainty=certainty,
        last_support=setting.last_support,
        usual_support=setting.usual_support,
    )
    return Match(
        way,
        peaks,
        int(loud.min(initial=peaks[0])),
        float(fresh[own].sum()),
        lead,
        bool(lead > 1.2 and opening.min() > 0.4),
        Features(*map(float, features)),
    )


def _place(
    costs: Floats, way: Sequence[int], setting: Setting
) -> tuple[float, NDArray[np.intp], Sequence[int]]:
    """The least cost of saying `way` in these steps, and the step of each symbol."""
    said = np.minimum(costs[:, way].T, _WRONG_SYMBOL)
    # Row k is the cost of each step once k symbols have been said.
    waits = np.empty((len(way) + 1, len(costs)), np.float32)
    waits[:] = np.minimum(costs[:, BLANK], _EXTRA_INSIDE)
    np.minimum(waits[1:], said, out=waits[1:])
    for row, neighbour in ((0, setting.before), (-1, setting.after)):
        spill = costs[:, neighbour].min(axis=1, initial=_EXTRA_SYMBOL)
        np.minimum(waits[row], spill, out=waits[row])
    waited = waits.cumsum(axis=1)
    arrivals = said - waited[1:]
    arrivals[0] += waited[0] - waits[0]
    for symbol in range(1, len(way)):
        so_far = np.minimum.accumulate(arrivals[symbol - 1]) + waited[symbol]
        arrivals[symbol, 1:] += so_far[:-1]
        arrivals[symbol, 0] = np.inf
    peaks, stop = np.empty(len(way), np.intp), len(costs)
    for symbol in reversed(range(len(way))):
        peaks[symbol] = stop = int(arrivals[symbol, :stop].argmin())
    return float(arrivals[-1, peaks[-1]] + waited[-1, -1]), peaks, way
