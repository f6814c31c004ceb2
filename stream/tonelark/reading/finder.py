"""Finds where sentences end, from pauses, expected syllables and recognised words.

Every way to share the waiting syllables among the next few sentences is weighed, for every kind of
reader, by how well the counts fit the text and how much each cut looks like a sentence's end. The
first cut is made once it is nearly certain: at once in a clear case, and later in a doubtful one.
"""

from collections.abc import Sequence
from itertools import pairwise, takewhile

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from tonelark.reading import readers
from tonelark.reading.voice import PAUSE, Beat
from tonelark.state import Doubles

LONGEST = 200
"""Syllables in a sentence. Whatever follows goes to the next."""

_SENTENCES_AHEAD = 3
_CERTAIN = 0.95
_KIND_CHANGES = 0.02
_WORD_WEIGHT = 1.1
"""Log-odds for each syllable that the recogniser puts in the same sentence."""
_SYLLABLES_TO_TRUST = 6
_BEYOND_THE_TEXT = 0.002
_STOPPED, _ABANDONED = 0.2, 0.02
"""The chance that a stream ends before the text does: after a sentence, and within one."""
_LAST_PAUSE, _LAST_SYLLABLES = 200, 10
"""Nothing can confirm the last sentence's end, so it waits for a long pause or other talk."""

_FREE_PAUSE, _FREE_LONG_PAUSE, _FREE_FEWEST, _FREE_MOST = 50, 150, 3, 60


class SentenceFinder(Struct):
    index: int = 0
    """The sentence being read."""
    kinds: Doubles = field(default_factory=readers.KINDS.copy)
    """The chance that the reader is of each kind."""
    looked_at: tuple[int, int, int] = (0, 0, 0)

    def cut(
        self, beats: Sequence[Beat], silence: int, expected: Sequence[int] | None, final: bool
    ) -> int | None:
        """How many of `beats` make the next sentence, if that can be told yet.

        `silence` is the frames since the last one, or 0 while the voice goes on.
        """
        if expected is None:
            count = _cut_without_text(_gaps(beats, silence), final)
        elif self._was_skipped(beats):
            count = 0
        elif final or self._has_news(len(beats), silence, expected[self.index]):
            ahead = expected[self.index : self.index + _SENTENCES_AHEAD + 1]
            count = self._cut(beats, silence, ahead, final)
        else:
            return None
        self.index += count is not None
        return count

    def reread(self, beats: Sequence[Beat]) -> int:
        """How many of the first `beats` the recogniser puts in sentences that have ended."""
        behind = takewhile(lambda beat: 0 <= beat.sentence < self.index, beats[:-1])
        return sum(1 for _ in behind)

    def _was_skipped(self, beats: Sequence[Beat]) -> bool:
        return len(beats) >= _SYLLABLES_TO_TRUST and all(
            beat.sentence > self.index for beat in beats[:_SYLLABLES_TO_TRUST]
        )

    def _has_news(self, heard: int, silence: int, expected: int) -> bool:
        """Weighing is dear, so it waits for a much longer pause or several more syllables."""
        pauses = min(silence // (2 * PAUSE), 6)
        step = heard * bool(pauses) if silence else (heard - expected) // 6
        if step <= 0 or 3 * heard < expected:
            return False
        news = (self.index, step, (pauses + 1) // 2)
        changed, self.looked_at = news != self.looked_at, news
        return changed

    def _cut(
        self, beats: Sequence[Beat], silence: int, expected: Sequence[int], final: bool
    ) -> int | None:
        # With a leading gap for the cut that leaves a sentence no syllables.
        within, between = readers.gap_chances([0, *_gaps(beats, silence)])
        ends = between / within
        ends[:, 0], ends[:, -1] = 1, 1 if final else readers.open_gap_odds(silence)
        manner = np.log(within[:, 1:-1]).sum(axis=1)
        kinds = self.kinds * np.exp(manner - manner.max())
        chances = np.tensordot(kinds, _first_cuts(beats, self.index, ends, expected, final))
        if final:
            chances[-2] += chances[-1]
        count = int(chances[: -1 if silence else -2].argmax())
        after = len(beats) - count
        if not final and len(beats) <= min(3 * expected[0] + 30, LONGEST):
            # With no pause to go by, the count will never be sure, and waiting will not help.
            long_past = count and after > sum(expected[1:3]) + 8
            sure = long_past or chances[count] >= _CERTAIN * chances.sum()
            if not sure or (
                len(expected) == 1 and silence < _LAST_PAUSE and after < _LAST_SYLLABLES
            ):
                return None
        fit = np.log(within[:, 1:count]).sum(axis=1) + np.log(between[:, count]) * bool(after)
        exactly, _ = readers.count_chances(expected[0], count)
        kinds = self.kinds * exactly[:, count, None] * np.exp(fit - fit.max()) + 1e-300
        self.kinds = (1 - _KIND_CHANGES) * kinds / kinds.sum() + _KIND_CHANGES * readers.KINDS
        return count


def _gaps(beats: Sequence[Beat], silence: int) -> list[int]:
    return [later.start - earlier.end for earlier, later in pairwise(beats)] + [silence]


def _first_cuts(
    beats: Sequence[Beat], index: int, ends: Doubles, expected: Sequence[int], final: bool
) -> Doubles:
    """By kind of reader, the likelihood of a first cut after 0, 1... beats, and lastly of none."""
    total = len(beats)
    places = np.arange(total + 1)
    lengths = np.maximum(places[:, None] - places, -1)
    hints = np.array([beat.sentence for beat in beats])
    hinted = hints.max() >= 0
    # For each kind and place, the likelihood of what follows if a sentence starts there.
    rest = np.ones((*readers.KINDS.shape, total + 1))
    if len(expected) > _SENTENCES_AHEAD:
        # Further on, a sentence may end after any syllable.
        chance = 1 / (1 + readers.RATIOS[:, None, None] * sum(expected) / len(expected))
        rest[..., :-1] = (1 - chance + chance * ends[:, :0:-1]).cumprod(axis=2)[..., ::-1]
        rest *= _STOPPED if final else 1
        expected = expected[:_SENTENCES_AHEAD]
    else:
        rest[..., :-1] = _BEYOND_THE_TEXT * 0.8 ** places[:0:-1]
    if hinted:
        rest *= _agreement(hints >= index + len(expected))[-1]
    for ahead in reversed(range(len(expected))):
        exactly, more = readers.count_chances(expected[ahead], total)
        cuts, uncut = exactly[:, lengths], more[:, total - places] * (_ABANDONED if final else 1)
        if hinted:
            agreement = _agreement(hints == index + ahead)
            cuts, uncut = cuts * agreement, uncut * agreement[-1]
        following = ends * rest
        rest = following @ cuts + uncut[:, None]
        rest[..., -1] = _STOPPED if final else 1
    rest[..., 0] = uncut[:, :1]
    return np.concatenate((following * cuts[:, None, :, 0], rest[..., :1]), axis=2)


def _agreement(agrees: NDArray[np.bool_]) -> Doubles:
    """At [j, i], the weight that recognised words give to beats i to j being one sentence."""
    counts = np.concatenate(([0], agrees.cumsum())) * _WORD_WEIGHT
    weights: Doubles = np.exp(counts[:, None] - counts)
    return weights


def _cut_without_text(gaps: list[int], final: bool) -> int | None:
    for count, gap in enumerate(gaps, 1):
        if gap >= (_FREE_PAUSE if count >= _FREE_FEWEST else _FREE_LONG_PAUSE):
            return count
    if final:
        return len(gaps)
    if len(gaps) > _FREE_MOST:
        return max(range(_FREE_FEWEST, len(gaps)), key=lambda count: gaps[count - 1])
    return None
