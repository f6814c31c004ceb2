"""What was heard in the place of each symbol of a word."""

from collections.abc import Sequence

import numpy as np

from tonelark.speech.phone_text import BLANK
from tonelark.speech.recogniser import Recogniser
from tonelark.state import Floats

SPILL_SECONDS = 0.12
"""How far a word's own sounds may lie beyond the peaks that were found for it."""
SLIP = 1e-4
SOUND_MEASURES = 12
_VOWEL_SECONDS = 0.32


class Slots:
    """`around` is the word's symbols, between those of its neighbours."""

    def __init__(
        self, peaks: Sequence[int], around: Sequence[int], steps: int, by: Recogniser
    ) -> None:
        self._by, self._way = by, around[1:-1]
        self._places, self._vowels = np.arange(len(peaks)), by.vowels[self._way]
        spill, longest = round(SPILL_SECONDS / by.step), round(_VOWEL_SECONDS / by.step)
        edges, along = (
            np.array([peaks[0] - spill, *peaks, peaks[-1] + spill + 1])[:, None],
            np.arange(steps),
        )
        own, following, vowels = edges[1:-1], edges[2:], self._vowels[:, None]
        self._between = (along > edges[:-2]) & (along < following)
        ends = np.where(vowels, np.minimum(following, own + longest), own + 2)
        self._lasting = (along >= own - 1) & (along < ends)
        # A vowel's quality is judged among vowels, and a consonant's among consonants.
        self._kinds = by.vowels == vowels
        self._kinds[:, BLANK] = False
        # A neighbour's peak may be wide, and is no rival.
        self._rivals = np.ones((len(peaks), len(by.symbols)), np.float32)
        self._rivals[self._places, around[:-2]] = self._rivals[self._places, around[2:]] = 0
        self._rivals[self._places, self._way] = 1

    def evidence(self, window: Floats) -> Floats:
        """(slots, columns): the best peak of each symbol, and then the mean of each quality."""
        count = len(self._by.symbols)
        found: Floats = (self._between[..., None] * window[:, :count]).max(axis=1) * self._rivals
        found[:, BLANK] = 1 - found[:, 1:].max(axis=1)
        if self._by.qualities:
            qualities = (self._lasting @ window[:, count:]) * self._kinds
            found = np.hstack((found, qualities / (qualities.sum(axis=1, keepdims=True) + 0.1)))
        return found.clip(0, 1)

    def measures(self, evidence: Floats) -> Floats:
        """(slots, SOUND_MEASURES). The first two are the symbol's own peak and quality."""
        places, way, count = self._places, self._way, len(self._by.symbols)
        peaks = evidence[places, way]
        qualities = evidence[places, np.add(way, count)] if self._by.qualities else peaks
        rivals = evidence[:, :count].copy()
        rivals[places, way] = rivals[:, BLANK] = 0
        odds = np.array((peaks, qualities, rivals.max(axis=1), evidence[:, BLANK]))
        width = np.log(self._between.sum(axis=1) * self._by.step * 10)
        shape = (places == 0, places == len(way) - 1, self._vowels, width)
        return np.vstack((odds, np.log(odds + SLIP) / 4, shape), dtype=np.float32).T

    def likeliest(self, evidence: Floats) -> list[int]:
        """The symbol that was said in each slot, or the blank."""
        count = len(self._by.symbols)
        votes = evidence[:, :count].copy()
        if self._by.qualities:
            votes[:, 1:] += evidence[:, count + 1 : 2 * count] * (1 - votes[:, :1])
        best: list[int] = votes.argmax(axis=1).tolist()
        return best
