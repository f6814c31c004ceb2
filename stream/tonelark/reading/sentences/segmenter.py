"""Finds where sentences end, from pauses, the voice, expected syllables and recognised words.

Every way to share the waiting syllables among the next sentences is weighed, under every hypothesis
about the reader, by how well the counts fit the text and how much each cut looks like a sentence's
end. The first cut is made once it is nearly certain, so a doubtful one comes later.
"""

from bisect import bisect
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

import numpy as np
from msgspec import Struct, convert, field
from msgspec.structs import astuple
from numpy.typing import NDArray

from tonelark.reading.sentences.hypotheses import (
    LONGEST_GAP,
    MOST_PARTS,
    PARTS,
    Hypotheses,
    HypothesesFit,
    hypotheses_of,
)
from tonelark.reading.syllables.nuclei import nuclei_model
from tonelark.reading.syllables.tracker import PAUSE, Beat
from tonelark.state import Doubles

LONGEST = 200
"""Syllables in a sentence. Whatever follows goes to the next."""

_SENTENCES_AHEAD = 16
_CERTAIN = 0.96
_PATIENCE = 24
"""Syllables beyond the next two sentences, after which waiting will not settle a doubtful end."""
_SYLLABLES_TO_TRUST = 6
_LAST_PAUSE, _LAST_SYLLABLES = 200, 10
"""Nothing can confirm the last sentence's end, so it waits for a long pause or other talk."""

_FREE_PAUSE, _FREE_LONG_PAUSE, _FREE_FEWEST, _FREE_MOST = 50, 150, 3, 60


class SegmenterFit(Struct, frozen=True):
    """Fitted to the nuclei network, and stored in its folder."""

    hypotheses: HypothesesFit
    reader_changes: float
    """The chance after each sentence that another hypothesis takes over."""
    by_area: float
    by_length: float
    """How far a syllable's count goes by the network's curve, and by its length."""
    word_weight: float
    """Log-odds for each syllable that the recogniser puts in the same sentence."""
    beyond_the_text: float
    stopped: float
    abandoned: float
    """The chance that a stream ends before the text does: after a sentence, and within one."""


@cache
def shipped_fit() -> SegmenterFit:
    return convert(nuclei_model().config["segmenter"], SegmenterFit)


class _Evidence(NamedTuple):
    """About the places after 0, 1... of the waiting syllables."""

    counts: NDArray[np.intp]
    """How much has been said by then, in `PARTS` of a syllable."""
    ends: Doubles
    """By manner, the odds that a sentence ends there."""
    within: Doubles
    """By manner, the log chance of each gap between two syllables, if no sentence ends there."""
    hints: Doubles
    """For each syllable, how many sentences ahead the recogniser puts it."""


class Segmenter(Struct):
    fit: SegmenterFit = field(default_factory=shipped_fit)
    index: int = 0
    """The sentence being read."""
    belief: Doubles = field(default_factory=lambda: np.zeros(0))
    """The chance of each hypothesis."""
    ratio: float = 1
    """The likeliest one's syllables for each one expected."""
    frames: int = 0
    syllables: int = 0
    """In the sentences that have ended."""
    looked_at: tuple[int, int, int] = (0, 0, 0)

    def __post_init__(self) -> None:
        if not self.belief.size:
            self.belief = self._hypotheses.prior.copy()

    @property
    def _hypotheses(self) -> Hypotheses:
        return hypotheses_of(self.fit.hypotheses)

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
            ahead = expected[self.index : self.index + _SENTENCES_AHEAD]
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
        if step <= 0 or heard < 0.7 * self.ratio * expected:
            return False
        news = (self.index, step, (pauses + 1) // 2)
        changed, self.looked_at = news != self.looked_at, news
        return changed

    def _cut(
        self, beats: Sequence[Beat], silence: int, expected: Sequence[int], final: bool
    ) -> int | None:
        evidence = self._evidence(beats, silence, final)
        manner = evidence.within.sum(axis=1)
        belief = self.belief * np.exp(manner - manner.max())
        cuts = _first_cuts(evidence, expected, final, self.fit)
        chances = belief.ravel() @ cuts.reshape(belief.size, -1)
        if final:
            chances[-2] += chances[-1]
        count = int(chances[: -1 if silence else -2].argmax())
        after = len(beats) - count
        if not final and len(beats) <= min(3 * expected[0] + 30, LONGEST):
            long_past = count and after > sum(expected[1:3]) + _PATIENCE
            sure = long_past or chances[count] >= _CERTAIN * chances.sum()
            early = len(expected) == 1 and silence < _LAST_PAUSE and after < _LAST_SYLLABLES
            if early or not sure:
                return None
        self._learn(evidence, beats[:count], expected[0])
        return count

    def _evidence(self, beats: Sequence[Beat], silence: int, final: bool) -> _Evidence:
        fit, hypotheses = self.fit, self._hypotheses
        _, starts, stops, areas, _, endings, hints = np.array(list(map(astuple, beats))).T
        gaps = np.minimum(_gaps(beats, silence), LONGEST_GAP)
        ends = np.ones((len(hypotheses.gap_odds), len(beats) + 1))
        ends[:, 1:] = hypotheses.gap_odds.take(gaps, axis=1)
        ends[:, -1] = hypotheses.open_gap_odds[:, gaps[-1]] * bool(silence)
        ends[:, 1:] *= hypotheses.final_sound_odds(endings, gaps)
        if final:
            ends[:, -1] = 1
        lengths = stops - starts
        usual = (self.frames + lengths.sum()) / (self.syllables + len(beats))
        weights = (
            (1 - fit.by_area - fit.by_length)
            + fit.by_area * areas
            + fit.by_length / usual * lengths
        )
        counts = np.zeros(len(beats) + 1, np.intp)
        counts[1:] = np.minimum(PARTS * weights.cumsum() + 0.5, MOST_PARTS)
        return _Evidence(
            counts, ends, hypotheses.log_within.take(gaps[:-1], axis=1), hints - self.index
        )

    def _learn(self, evidence: _Evidence, sentence: Sequence[Beat], expected: int) -> None:
        count, hypotheses, changes = len(sentence), self._hypotheses, self.fit.reader_changes
        gaps = evidence.within[:, :count].sum(axis=1)
        if count < len(evidence.hints):
            gaps += np.log(evidence.ends[:, count])
        exactly, _ = hypotheses.count_chances(expected)
        belief = self.belief * exactly[:, evidence.counts[count], None] * np.exp(gaps - gaps.max())
        belief += 1e-300
        self.belief = (1 - changes) * belief / belief.sum() + changes * hypotheses.prior
        self.ratio = float(min(hypotheses.ratios[self.belief.sum(axis=1).argmax()], 1))
        self.frames += sum(beat.end - beat.start for beat in sentence)
        self.syllables += count


def _gaps(beats: Sequence[Beat], silence: int) -> list[int]:
    return [later.start - earlier.end for earlier, later in pairwise(beats)] + [silence]


def _first_cuts(
    evidence: _Evidence, expected: Sequence[int], final: bool, fit: SegmenterFit
) -> Doubles:
    """By hypothesis, the likelihood of a first cut after 0, 1... beats, and lastly of none."""
    counts, ends, _, hints = evidence
    hypotheses = hypotheses_of(fit.hypotheses)
    total, hinted = len(hints), hints.max() >= 0
    lengths = np.maximum(counts[:, None] - counts, -1)
    within_reach = bisect(list(accumulate(expected)), total / hypotheses.ratios.min()) + 1
    # For each hypothesis and place, the likelihood of what follows if a sentence starts there.
    rest = np.ones((*hypotheses.prior.shape, total + 1))
    rest[..., :-1] = fit.beyond_the_text * 0.8 ** np.arange(total, 0, -1)
    for ahead, syllables in reversed(list(enumerate(expected[:within_reach]))):
        exactly, more = hypotheses.count_chances(syllables)
        cuts, uncut = exactly.take(lengths, axis=1), more.take(lengths[-1], axis=1)
        if final:
            uncut *= fit.abandoned
        if hinted:
            agreement = _agreement(hints == ahead, fit.word_weight)
            cuts, uncut = cuts * agreement, uncut * agreement[-1]
        following = ends * rest
        rest = following @ cuts + uncut[:, None]
        rest[..., -1] = fit.stopped if final else 1
    rest[..., 0] = uncut[:, :1]
    return np.concatenate((following * cuts[:, None, :, 0], rest[..., :1]), axis=2)


def _agreement(agrees: NDArray[np.bool_], weight: float) -> Doubles:
    """At [j, i], the weight that recognised words give to beats i to j being one sentence."""
    counts = np.concatenate(([0], agrees.cumsum())) * weight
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
