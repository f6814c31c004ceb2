"""Hypotheses about a reader: how many of the expected syllables they say, and how they pause."""

from functools import lru_cache
from itertools import product

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tonelark.state import Doubles

PARTS = 4
"""Syllables are counted in quarters."""
MOST_PARTS = 1200
LONGEST_GAP = 399
_GAPS = np.arange(LONGEST_GAP + 1)
_NO_GAP = 8
"""Frames. Shorter gaps are the closures of consonants."""


class HypothesesFit(Struct, frozen=True, cache_hash=True):
    ratios: tuple[tuple[float, float, float], ...]
    """From readers who leave words out to those who add vowels or repeat themselves: the syllables
    heard for each one expected, how much that varies, and how common such readers are."""
    least_spread: float
    odd_sentences: float
    skipped: float
    """The shares of sentences whose count fits no ratio, and that are not read at all."""
    halting: tuple[tuple[float, float], ...]
    """Within a sentence: the share of syllables with a gap after them, and its usual frames."""
    halting_spread: float
    waiting: tuple[float, ...]
    """Between sentences: the usual frames."""
    waiting_spread: float
    run_through: float
    """The share of sentences with no gap after them."""
    stops: float
    """The share of syllables after which a reader stops as if the sentence had ended."""
    final_sound: tuple[tuple[float, float], tuple[float, float]]
    """Without a gap and with one: from the network's log-odds of an ending to its evidence."""


class Hypotheses:
    """A hypothesis is a ratio and a manner of pausing. The tables are by manner and gap length."""

    def __init__(self, fit: HypothesesFit) -> None:
        self._fit, self._final_sound = fit, np.array(fit.final_sound)
        self.ratios, self._spreads, common = np.transpose(fit.ratios)
        manners = list(product(fit.halting, fit.waiting))
        within = np.array([_gap_table(*halting, fit.halting_spread) for halting, _ in manners])
        between = np.array(
            [_gap_table(1 - fit.run_through, wait, fit.waiting_spread) for _, wait in manners]
        )
        within += fit.stops * (between - within)
        self.log_within: Doubles = np.log(within)
        """The log chance of a gap within a sentence."""
        self.gap_odds: Doubles = between / within
        """How much likelier a gap is at the end of a sentence."""
        self.open_gap_odds = (between[:, ::-1].cumsum(1) / within[:, ::-1].cumsum(1))[:, ::-1]
        """The same for a gap of at least that length."""
        self.prior: Doubles = np.outer(common / common.sum(), [1 / len(manners)] * len(manners))
        self.count_chances = lru_cache(maxsize=64)(self._count_chances)

    def final_sound_odds(self, endings: Doubles, gaps: NDArray[np.intp]) -> Doubles:
        """How much likelier each syllable's sound is at the end of a sentence than within one."""
        slope, offset = self._final_sound[np.minimum(gaps // _NO_GAP, 1)].T
        odds: Doubles = np.exp(slope * np.log((endings + 0.001) / (1.001 - endings)) + offset)
        return odds

    def _count_chances(self, expected: int) -> tuple[Doubles, Doubles]:
        """By ratio, the chance of hearing each count in `PARTS`, and of hearing more than that.

        The last column, which an index of -1 picks, is zero.
        """
        heard, centre = np.arange(MOST_PARTS + 2) / PARTS, min(expected, MOST_PARTS / PARTS)
        spreads = self._fit.least_spread + self._spreads[:, None] * centre
        usual = _peak(heard - self.ratios[:, None] * centre, spreads)
        exactly = usual + self._fit.odd_sentences * (_peak(heard - centre, 1 + centre / 2) - usual)
        exactly[:, 0], exactly[:, -1] = self._fit.skipped if expected else 1, 0
        return exactly, (exactly[:, ::-1].cumsum(axis=1)[:, ::-1] - exactly) / PARTS


hypotheses_of = lru_cache(maxsize=4)(Hypotheses)
"""Streams share the tables."""


def _gap_table(share: float, usual: float, spread: float) -> Doubles:
    """The chance of a gap of each length. Any pause at all is possible now and then."""
    gaps = _GAPS[_NO_GAP:]
    usually = np.exp(-0.5 * (np.log(gaps / usual) / spread) ** 2) / gaps
    pauses = 0.96 * usually / usually.sum() + 0.04 / gaps / np.sum(1 / gaps)
    return np.concatenate((np.full(_NO_GAP, 1 - share), share * pauses))


def _peak(errors: Doubles, spread: Doubles | float) -> Doubles:
    return np.exp(-np.abs(errors) / spread) / (2 * spread)
