"""Finds where sentences end, from pauses, expected syllables and recognised words.

Every way to share the waiting syllables among the next few sentences is weighed by how well the
counts fit the text and how much each cut looks like a sentence's end. The first cut is made once
it is nearly certain, which is at once in a clear case and a sentence later in a doubtful one.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from msgspec import Struct, field

from tonelark.reading.voice import PAUSE, Beat
from tonelark.state import Doubles

# Gaps between syllables in frames, and how many of each to expect before any have been heard.
_GAPS = np.array([0, 6, 15, 28, 45, 70, 110, 200])
_WITHIN = np.array([60, 12, 5, 2.6, 1.2, 0.5, 0.2, 0.08]) / 2
_BETWEEN = np.array([0.12, 0.06, 0.12, 0.4, 0.7, 0.9, 0.9, 0.6])

# Readers say each word once, leave words out, or repeat themselves. For each kind: how common it
# is, and the share of its sentences that are read faithfully, cut short, and drawn out.
_KINDS = np.array([0.85, 0.08, 0.07])
_HABITS = np.array([[0.95, 0.02, 0.03], [0.12, 0.87, 0.01], [0.35, 0.05, 0.6]])
_KIND_CHANGES = 0.02

_SENTENCES_AHEAD = 4
_CERTAIN = 0.97
_WORD_WEIGHT = 1.1
"""Log-odds for each syllable that the recogniser puts in the same sentence."""
_SKIPPED = 0.002
_ABANDONED = 0.04
"""The chance that a stream ends in mid-sentence."""
_LAST_PAUSE, _LAST_SYLLABLES = 200, 10
"""Nothing can confirm the last sentence's end, so it waits for a long pause or other talk."""
LONGEST = 200
"""Syllables in a sentence. Whatever follows goes to the next."""

_FREE_PAUSE, _FREE_LONG_PAUSE, _FREE_FEWEST, _FREE_MOST = 50, 150, 3, 60


class SentenceFinder(Struct):
    index: int = 0
    """The sentence being read."""
    kinds: Doubles = field(default_factory=_KINDS.copy)
    within: Doubles = field(default_factory=_WITHIN.copy)
    between: Doubles = field(default_factory=_BETWEEN.copy)
    looked_at: tuple[int, int, int] = (0, 0, 0)

    def cut(
        self, beats: Sequence[Beat], silence: int, expected: Sequence[int] | None, final: bool
    ) -> int | None:
        """How many of `beats` make the next sentence, if that can be told yet.

        `silence` is the frames since the last one, or 0 while the voice goes on.
        """
        if not beats:
            return None
        if expected is None:
            count = _cut_without_text(_gaps(beats, silence), final)
        elif final or self._has_news(beats, silence, expected[self.index]):
            count = self._cut(beats, silence, expected[self.index :][: _SENTENCES_AHEAD + 1], final)
        else:
            return None
        self.index += count is not None
        return count

    def _has_news(self, beats: Sequence[Beat], silence: int, expected: int) -> bool:
        """Weighing is dear, so it waits for a longer pause or several more syllables."""
        if len(beats) < (expected - 2 if self.kinds[1] < 0.2 else expected // 3):
            return False
        step = len(beats) if silence else max(len(beats) - expected, 0) // 4
        news = (self.index, step, min(silence // (2 * PAUSE), 6).bit_length() + bool(silence))
        changed, self.looked_at = news != self.looked_at, news
        return changed and step > 0 and not 0 < silence < 2 * PAUSE

    def _cut(
        self, beats: Sequence[Beat], silence: int, expected: Sequence[int], final: bool
    ) -> int | None:
        gaps = _gaps(beats, silence)
        odds = self.between / self.between.sum() / (self.within / self.within.sum())
        ends = np.exp(np.interp([0, *gaps], _GAPS, np.log(np.maximum.accumulate(odds))))
        ends[0], ends[-1] = 1, 1 if final else ends[-1] * bool(silence)
        by_kind = self.kinds[:, None] * _first_cuts(beats, self.index, ends, expected, final)
        chances = by_kind.sum(axis=0) + 1e-300
        if final:
            chances[-2] += chances[-1]
        count = int(chances[:-1].argmax())
        overdue = len(beats) > min(3 * expected[0] + 30, LONGEST)
        if not (final or overdue):
            unconfirmed = silence < _LAST_PAUSE and len(beats) - count < _LAST_SYLLABLES
            # With no pause to go by, the count will never be sure, and waiting will not help.
            long_past = len(beats) - count > sum(expected[1:3]) + 8
            sure = long_past or chances[count] >= _CERTAIN * chances.sum()
            if not sure or (len(expected) == 1 and unconfirmed):
                return None
        count = min(count, len(beats) - (not silence and not final))
        self._learn(gaps[:count], by_kind[:, count] + 1e-300)
        return count

    def _learn(self, gaps: list[int], kinds: Doubles) -> None:
        """Readers differ: one pauses after every word, another at no full stop."""
        self.kinds = (1 - _KIND_CHANGES) * kinds / kinds.sum() + _KIND_CHANGES * _KINDS
        if gaps:
            nearest = np.searchsorted((_GAPS[1:] + _GAPS[:-1]) / 2, gaps)
            self.within = self.within + np.bincount(nearest[:-1], minlength=len(_GAPS))
            self.between = self.between + 0.5 * np.bincount(nearest[-1:], minlength=len(_GAPS))


def _gaps(beats: Sequence[Beat], silence: int) -> list[int]:
    return [later.start - earlier.end for earlier, later in pairwise(beats)] + [silence]


def _first_cuts(
    beats: Sequence[Beat], index: int, ends: Doubles, expected: Sequence[int], final: bool
) -> Doubles:
    """By kind of reader, the likelihood of a first cut after 0, 1... beats, and lastly of none."""
    total = len(beats)
    places = np.arange(total + 1)
    lengths = np.maximum(places - places[:, None], -1)
    hints = np.array([beat.sentence for beat in beats])
    hinted = hints.max() >= 0
    # What follows the text, or the sentences looked at, can be anything but is unlikely.
    rest = np.tile(0.002 * 0.8 ** places[::-1], (len(_KINDS), 1))
    rest[:, -1] = 1
    if hinted:
        rest *= _agreement(hints >= index + len(expected))[:, -1]
    for ahead in reversed(range(len(expected))):
        exactly, at_least = _count_chances(expected[ahead], 1 << total.bit_length())
        cuts = exactly[:, lengths if ahead else lengths[:1]] * (ends * rest)[:, None]
        uncut = at_least[:, total - places] * (_ABANDONED if final else 1)
        if hinted:
            agreement = _agreement(hints == index + ahead)
            cuts *= agreement[: cuts.shape[1]]
            uncut *= agreement[:, -1]
        rest = cuts.sum(axis=2) + uncut
        rest[:, -1] = 1 if ahead > 1 or not final else 0.5
    return np.column_stack((cuts[:, 0], uncut[:, 0]))


def _agreement(agrees: np.ndarray) -> Doubles:
    """The weight that recognised words give to the beats from i to j being one sentence."""
    counts = np.concatenate(([0], agrees.cumsum())) * _WORD_WEIGHT
    weights: Doubles = np.exp(counts - counts[:, None])
    return weights


@lru_cache(maxsize=512)
def _count_chances(expected: int, size: int) -> tuple[Doubles, Doubles]:
    """By kind of reader, the chance of hearing exactly n syllables, and of hearing more.

    The last column, which an index of -1 picks, is zero.
    """
    heard = np.arange(size + 3 * min(expected, LONGEST) + 20)
    scale = max(min(expected, LONGEST), 0.3)
    shapes = np.array(
        [
            np.exp(-np.abs(heard - 0.99 * scale) / (0.45 + 0.045 * scale)),
            np.exp(-0.5 * ((heard - 0.48 * scale) / (0.4 + 0.2 * scale)) ** 2),
            np.exp(-np.abs(heard - 1.35 * scale - 1) / (1 + 0.3 * scale)),
        ]
    )
    exactly = _HABITS @ (shapes / shapes.sum(axis=1, keepdims=True))
    exactly[:, 0], exactly[:, -1] = _SKIPPED if expected else 1, 0
    return exactly, exactly[:, ::-1].cumsum(axis=1)[:, ::-1] - exactly


def _cut_without_text(gaps: list[int], final: bool) -> int | None:
    for count, gap in enumerate(gaps, 1):
        if gap >= (_FREE_PAUSE if count >= _FREE_FEWEST else _FREE_LONG_PAUSE):
            return count
    if final:
        return len(gaps)
    if len(gaps) > _FREE_MOST:
        return max(range(_FREE_FEWEST, len(gaps)), key=lambda count: gaps[count - 1])
    return None
