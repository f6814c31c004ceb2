"""Kinds of reader: how many syllables each says of those expected, and how each pauses.

The figures were fitted to the true sentence ends of the tuning speakers' sessions.
"""

from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tonelark.state import Doubles

# From those who leave words out to those who add vowels or repeat themselves: the syllables heard
# for each one expected, how much that varies, and how common such readers are.
RATIOS, _SPREADS, _COMMON = np.transpose(
    [
        (0.38, 0.035, 0.03),
        (0.48, 0.04, 0.03),
        (0.6, 0.06, 0.04),
        (0.87, 0.05, 0.16),
        (1.0, 0.04, 0.58),
        (1.15, 0.09, 0.13),
        (1.7, 0.25, 0.03),
    ]
)
_LEAST_SPREAD = 0.36
_ODD_SENTENCES, _SKIPPED = 0.01, 0.001
PARTS = 4
"""Syllables are counted in quarters."""
MOST_PARTS = 1200

# Within a sentence: the share of syllables with a gap after them, and its usual frames.
_HALTING = ((0.11, 30), (0.3, 42), (0.36, 52))
_HALTING_SPREAD = 0.52
# Between sentences: the usual frames.
_WAITING = (45, 72, 105, 180)
_WAITING_SPREAD = 0.42
_RUN_THROUGH = 0.045
_STOPS = 0.006
"""The share of syllables after which a reader stops as if the sentence had ended."""

_GAPS = np.arange(400)
_NO_GAP = 8
"""Shorter ones are the closures of consonants."""
_FINAL_SOUND = np.array([[0.72, 2.1], [0.75, 0.8]])
"""Without a gap and with one: from the network's log-odds of an ending to its evidence."""


def _gap_table(share: float, usual: float, spread: float) -> Doubles:
    """The chance of a gap of each length. Any pause at all is possible now and then."""
    gaps = _GAPS[_NO_GAP:]
    usually = np.exp(-0.5 * (np.log(gaps / usual) / spread) ** 2) / gaps
    pauses = 0.96 * usually / usually.sum() + 0.04 / gaps / np.sum(1 / gaps)
    return np.concatenate((np.full(_NO_GAP, 1 - share), share * pauses))


_MANNERS = list(product(_HALTING, _WAITING))
_WITHIN = np.array([_gap_table(*halting, _HALTING_SPREAD) for halting, _ in _MANNERS])
_BETWEEN = np.array([_gap_table(1 - _RUN_THROUGH, wait, _WAITING_SPREAD) for _, wait in _MANNERS])
_WITHIN += _STOPS * (_BETWEEN - _WITHIN)
LOG_WITHIN: Doubles = np.log(_WITHIN)
"""By manner, the log chance of a gap of each length within a sentence."""
GAP_ODDS: Doubles = _BETWEEN / _WITHIN
"""By manner, how much likelier a gap of each length is at the end of a sentence."""
OPEN_GAP_ODDS: Doubles = (_BETWEEN[:, ::-1].cumsum(1) / _WITHIN[:, ::-1].cumsum(1))[:, ::-1]
"""The same for a gap of at least that length."""
LONGEST_GAP = int(_GAPS[-1])

KINDS: Doubles = np.outer(_COMMON, np.full(len(_MANNERS), 1 / len(_MANNERS)))
"""How common each kind is, by its ratio and its manner of pausing."""


def final_sound_odds(endings: Doubles, gaps: NDArray[np.intp]) -> Doubles:
    """How much likelier each syllable's sound is at the end of a sentence than within one."""
    slope, offset = _FINAL_SOUND[np.minimum(gaps // _NO_GAP, 1)].T
    odds: Doubles = np.exp(slope * np.log((endings + 0.001) / (1.001 - endings)) + offset)
    return odds


@lru_cache(maxsize=64)
def count_chances(expected: int) -> tuple[Doubles, Doubles]:
    """By ratio, the chance of hearing each count in `PARTS`, and of hearing more than that.

    The last column, which an index of -1 picks, is zero.
    """
    heard, centre = np.arange(MOST_PARTS + 2) / PARTS, min(expected, MOST_PARTS / PARTS)
    usual = _peak(heard - RATIOS[:, None] * centre, _LEAST_SPREAD + _SPREADS[:, None] * centre)
    exactly = usual + _ODD_SENTENCES * (_peak(heard - centre, 1 + centre / 2) - usual)
    exactly[:, 0], exactly[:, -1] = _SKIPPED if expected else 1, 0
    return exactly, (exactly[:, ::-1].cumsum(axis=1)[:, ::-1] - exactly) / PARTS


def _peak(errors: Doubles, spread: Doubles | float) -> Doubles:
    return np.exp(-np.abs(errors) / spread) / (2 * spread)
