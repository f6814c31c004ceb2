"""Kinds of reader: how many syllables each says of those expected, and how each pauses."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from tonelark.state import Doubles

# From those who leave words out to those who add vowels or repeat themselves: the syllables heard
# for each one expected, how much that varies, and how common such readers are.
RATIOS = np.array([0.5, 0.8, 0.98, 1.15, 1.45])
_SPREADS = np.array([0.11, 0.09, 0.04, 0.07, 0.17])
_COMMON = np.array([0.04, 0.05, 0.55, 0.3, 0.06])
_LEAST_SPREAD = 0.45
_SKEW = 1.5
"""Too many syllables are commoner than too few."""
_ODD_SENTENCES = 0.015
_SKIPPED = 0.001

# Within a sentence: the share of syllables with a gap after them, and its usual frames.
_HALTING = ((0.1, 18), (0.25, 30), (0.4, 45))
_HALTING_SPREAD = 0.8
# Between sentences: the usual frames.
_WAITING = (45, 80, 120, 190)
_WAITING_SPREAD = 0.32
_RUN_THROUGH = 0.04
_STOPS = 0.02
"""The share of syllables after which a reader stops as if the sentence had ended."""

_GAPS = np.arange(400)
_NO_GAP = 6
"""Shorter ones are the closures of consonants."""


def _gap_table(share: float, usual: float, spread: float) -> Doubles:
    """The chance of a gap of each length. Any pause at all is possible now and then."""
    gaps = _GAPS[_NO_GAP:]
    usually = np.exp(-0.5 * (np.log(gaps / usual) / spread) ** 2) / gaps
    pauses = 0.95 * usually / usually.sum() + 0.05 / gaps / np.sum(1 / gaps)
    return np.concatenate((np.full(_NO_GAP, 1 - share), share * pauses))


_MANNERS = list(product(_HALTING, _WAITING))
_WITHIN = np.array([_gap_table(*halting, _HALTING_SPREAD) for halting, _ in _MANNERS])
_BETWEEN = np.array([_gap_table(1 - _RUN_THROUGH, wait, _WAITING_SPREAD) for _, wait in _MANNERS])
_WITHIN += _STOPS * (_BETWEEN - _WITHIN)
_OPEN_ODDS = (_BETWEEN[:, ::-1].cumsum(axis=1) / _WITHIN[:, ::-1].cumsum(axis=1))[:, ::-1]

KINDS: Doubles = np.outer(_COMMON, np.full(len(_MANNERS), 1 / len(_MANNERS)))
"""How common each kind is, by its ratio and its manner of pausing."""


def gap_chances(gaps: Sequence[int]) -> tuple[Doubles, Doubles]:
    """By manner, the chance of each of these gaps within a sentence, and at the end of one."""
    known = np.minimum(gaps, _GAPS[-1])
    return _WITHIN[:, known], _BETWEEN[:, known]


def open_gap_odds(silence: int) -> Doubles:
    """By manner, the odds that a gap of at least this length ends a sentence."""
    odds: Doubles = _OPEN_ODDS[:, min(max(silence, _NO_GAP), _GAPS[-1])] * bool(silence)
    return odds


def count_chances(expected: int, most: int) -> tuple[Doubles, Doubles]:
    """By ratio, the chance of hearing exactly n syllables and of hearing more, up to n = `most`.

    The last column, which an index of -1 picks, is zero.
    """
    return _count_chances(min(expected, 1000), 1 << max(most.bit_length(), 6))


@lru_cache(maxsize=256)
def _count_chances(expected: int, size: int) -> tuple[Doubles, Doubles]:
    heard = np.arange(size + 3 * expected + 2)
    spreads = _LEAST_SPREAD + _SPREADS[:, None] * expected
    surplus = (heard - RATIOS[:, None] * expected) / spreads
    usual = np.exp(np.minimum(surplus, -surplus / _SKEW))
    odd = np.exp(-np.abs(heard - expected) / (1 + expected / 2))
    exactly = (1 - _ODD_SENTENCES) * usual / usual.sum(axis=1, keepdims=True)
    exactly += _ODD_SENTENCES * odd / odd.sum()
    exactly[:, 0], exactly[:, -1] = _SKIPPED if expected else 1, 0
    return exactly, exactly[:, ::-1].cumsum(axis=1)[:, ::-1] - exactly
