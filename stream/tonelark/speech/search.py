"""The likeliest path of a reader through the text: Viterbi search over a moving window of words.

A state waits for one symbol of the text. Costs are in nats above the recogniser's own best
guess, and capped, so a path can cross any speech at all. The search says only which word was
attempted when. Whether it was read correctly is for the verifier, which gives the text no credit.
"""

from functools import cache, lru_cache
from itertools import takewhile
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from tonelark.speech.phone_text import BLANK, PhoneText
from tonelark.state import Floats

WORDS_BEHIND, WORDS_AHEAD, _SLACK = 16, 48, 8


class SearchFit(Struct, frozen=True):
    """Costs in nats, as fitted to a recogniser."""

    wrong_symbol: float
    """The cheapest of these three, so that other speech uses up the text at its own pace."""
    extra_symbol: float
    unsaid_symbol: float
    any_sound: float
    """On top of the blank's cost, which is low in unclear speech, for passing over a sound."""
    other_word: float
    """On top of its extra symbols, for speech that stands in for a word without resembling it."""
    pause_in_word: float
    new_screen: float
    skip: float
    repeat: float
    per_doubling: float
    """Of the length of a skip or repeat."""
    sentence_start: float
    """Taken off a jump to there."""
    finishing_in_pause: float
    finishing_at_end: float
    """Readers seldom fall silent just before the end of what they can see."""


# A token is one integer: its cost above the step and word at which its last word ended. So one
# `minimum` picks the better path with its history, and no rounding depends on the chunks.
Tokens = NDArray[np.int64]
_WORD_BITS, _STEP_BITS = 17, 21
_UNIT = 1 << (_WORD_BITS + _STEP_BITS)
_LINK = _UNIT - 1
_NEVER = 1 << 60


def _units(nats: Floats | float) -> Tokens:
    return np.asarray(nats * 32).astype(np.int64) * _UNIT


_REACH = 2 * WORDS_AHEAD
_DISTANCES = np.arange(-_REACH, _REACH + 1)


@cache
def _jumps(fit: SearchFit) -> Tokens:
    lengths = np.log2(np.abs(_DISTANCES).clip(1))
    return _units(np.where(_DISTANCES < 0, fit.repeat, fit.skip) + fit.per_doubling * lengths)


class Visit(NamedTuple):
    """An attempt at a word, somewhere after the step `after` and ending at the step `until`."""

    word: int
    after: int
    until: int


class Search(Struct):
    fit: SearchFit
    step: int
    """The next step to be heard."""
    tokens: Tokens
    """The best path to each state of the window."""
    first: int
    stop: int
    """The window is the words from `first` to before `stop`."""
    others: Tokens = field(default_factory=lambda: np.zeros(0, np.int64))
    """For each word, the best path that is saying something else in its place."""
    endings: dict[int, tuple[int, Tokens]] = field(default_factory=dict)
    """By recent step, `first` and the best path to finish each word there."""

    @classmethod
    def begin(
        cls, fit: SearchFit, text: PhoneText, word: int, bounds: range, step: int = 0
    ) -> Self:
        search = cls(fit, step, np.array([step << _WORD_BITS]), word, word)
        search._move(text, *_around(word, bounds))
        return search

    def enter(self, text: PhoneText, word: int, bounds: range) -> None:
        """Let the best path go on from this word with the window around it."""
        best = self.tokens.min() + _units(self.fit.new_screen)
        self._move(text, *_around(word, bounds))
        state = text.starts[word] - text.starts[self.first]
        self.tokens[state] = min(self.tokens[state], best)

    def follow(self, text: PhoneText, bounds: range, settled: int) -> None:
        """Keep the window around the reader, and among the words that can be seen."""
        place = max(self.place(text), bounds.start)
        # A leap ahead may be to a refrain, so the way back to the last settled word stays open.
        behind = min(max(place - max(settled, self.first), WORDS_BEHIND), WORDS_AHEAD)
        first, stop = _around(place, bounds, behind)
        outgrown = self.stop < min(place + WORDS_AHEAD - _SLACK, bounds.stop)
        if outgrown or abs(first - self.first) > _SLACK or self.first < bounds.start:
            self._move(text, first, stop)

    def place(self, text: PhoneText) -> int:
        """The word that the best path is in or waits for."""
        state = text.starts[self.first] + self.tokens.argmin()
        return int(text.starts.searchsorted(state, "right")) - 1

    def hear(self, text: PhoneText, costs: Floats, steps: list[int], pauses: list[bool]) -> None:
        """Take the costs (steps, symbols) of some later steps. A pause closes any word."""
        symbols, nodes, lasts, words, bonuses, inside = _window(
            self.fit, text, self.first, self.stop
        )
        fit = self.fit
        other_word, distances = _units(fit.other_word), _jumps(fit)
        blank = costs[:, BLANK, None]
        sounds = blank > 0
        advances = _units(np.minimum(costs, np.where(sounds, fit.wrong_symbol, fit.unsaid_symbol)))
        # A symbol may last for several steps.
        stays = np.minimum(costs, fit.extra_symbol)
        stays[:, BLANK] = fit.extra_symbol
        stays = _units(np.minimum(stays, blank + sounds * fit.any_sound))

        tokens, others = self.tokens, self.others
        between = tokens[nodes]
        for step, pause, advance, stay in zip(steps, pauses, advances, stays, strict=True):
            if idle := stay.item(BLANK):
                # A shade cheaper than an insertion, so that the word takes all of that speech.
                others = np.minimum(others, between[:-1] + other_word) + (idle - _UNIT)
            moved = tokens[:-1] + advance[symbols[1:]]
            ending = np.minimum(moved[lasts], others)
            self.endings[step] = self.first, ending
            moved[lasts] = (ending & ~_LINK) + (words + ((step + 1) << _WORD_BITS))
            tokens += stay[symbols] + inside if pause else stay[symbols]
            np.minimum(tokens[1:], moved, out=tokens[1:])
            between = tokens[nodes]
            best = int(between.argmin())
            jumps = distances[_REACH - best : _REACH - best + len(nodes)] + bonuses
            tokens[nodes] = between = np.minimum(between, jumps + between[best])
        least = tokens.min() & ~_LINK
        self.tokens = np.minimum(tokens - least, _NEVER)
        self.others = np.minimum(others - least, _NEVER)

    def path(self, since: int, finishing: float) -> list[Visit]:
        """The words that the best path finished from this step on. Earlier steps are let go.

        A path that has reached the end of the window may cost `finishing` more, and still be best.
        """
        for step in list(takewhile(since.__gt__, self.endings)):
            del self.endings[step]
        visits = []
        word, until = _link(min(self.tokens[-1], self.tokens.min() + _units(finishing)))
        while until in self.endings:
            first, ending = self.endings[until]
            earlier, after = _link(ending[word - first])
            visits.append(Visit(word, after, until))
            word, until = earlier, after
        return visits[::-1]

    def _move(self, text: PhoneText, first: int, stop: int) -> None:
        start, end = text.starts[[first, stop]]
        self.tokens = _shifted(self.tokens, start - text.starts[self.first], end - start + 1)
        self.others = _shifted(self.others, first - self.first, stop - first)
        self.first, self.stop = first, stop


def _around(place: int, bounds: range, behind: int = WORDS_BEHIND) -> tuple[int, int]:
    return max(place - behind, bounds.start), min(place + WORDS_AHEAD, bounds.stop)


@lru_cache(maxsize=256)
def _window(fit: SearchFit, text: PhoneText, first: int, stop: int) -> tuple[Tokens, ...]:
    """The symbol that leads to each state; the states between words, and those that end them;
    the words' links; and what it costs to jump to each word, and to pause in each state."""
    starts = text.starts[first : stop + 1]
    symbols, nodes = np.append(BLANK, text.chain[starts[0] : starts[-1]]), starts - starts[0]
    bonuses = text.opens_sentence[first : stop + 1] * _units(-fit.sentence_start)
    bonuses[-1] = _NEVER
    inside = np.full(len(symbols), _units(fit.pause_in_word))
    inside[nodes] = 0
    return symbols, nodes, nodes[1:] - 1, np.arange(first + 1, stop + 1), bonuses, inside


def _link(token: np.int64) -> tuple[int, int]:
    """The last word that a path finished and when, where the word is -1 at the start."""
    step, word = divmod(int(token) & _LINK, 1 << _WORD_BITS)
    return word - 1, step - 1


def _shifted(tokens: Tokens, shift: int, length: int) -> Tokens:
    moved: Tokens = np.append(tokens, _NEVER)[(np.arange(length) + shift).clip(-1, len(tokens))]
    return moved
