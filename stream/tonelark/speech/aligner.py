"""Turns scores into judged attempts at words, and keeps the recent ones open to revision."""

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from tonelark.speech.attempts import NO_ATTEMPT, WAIT_SECONDS, Attempt, examine, judge
from tonelark.speech.phone_text import BLANK, PhoneText
from tonelark.speech.recogniser import Recogniser
from tonelark.speech.search import Search, Visit
from tonelark.state import Floats

OPEN_SECONDS = 4.0
"""How long an attempt may still be seen differently."""
_KEPT_SECONDS = 7.0
_PAUSE_SECONDS = 0.4
_LOST_SECONDS = 3.0
_FAINTEST = -3.0
"""The log odds of a symbol against the blank, under which it is not looked for."""
_LEAST_SYMBOLS = 2
"""One stray symbol before a pause is a breath or a click, not an attempt."""


class Alignment(Struct):
    scores: Floats
    """The last few seconds, up to the search's step."""
    search: Search
    began: int = 0
    """The step at which this search began. Attempts before it stand."""
    last_sound: int = -1
    last_found: int = 0
    """The last step at which the reader's place was certain, or was looked for."""
    settled: Attempt = NO_ATTEMPT
    open: list[Attempt] = field(default_factory=list)

    @property
    def last(self) -> Attempt:
        return self.open[-1] if self.open else self.settled


class Aligner:
    def __init__(self, text: PhoneText, recogniser: Recogniser) -> None:
        self._phones, self._recogniser = text, recogniser
        self._open, self._wait, self._kept, self._pause, self._lost = (
            round(seconds / recogniser.step)
            for seconds in (
                OPEN_SECONDS,
                WAIT_SECONDS,
                _KEPT_SECONDS,
                _PAUSE_SECONDS,
                _LOST_SECONDS,
            )
        )

    def begin(self) -> Alignment:
        search = Search.begin(self._recogniser.search, self._phones, 0, range(len(self._phones)))
        return Alignment(self._recogniser.begin().scores, search)

    def hear(self, state: Alignment, scores: Floats, seen: range) -> None:
        """Take the next steps, during which the reader can see these words."""
        state.scores = np.concatenate((state.scores[-self._kept :], scores))
        state.search.follow(self._phones, seen, state.settled.word)
        self._search(state, scores)
        if state.search.step - state.last_found >= self._lost:
            self._look_for_reader(state, seen)

    def align_whole(self, scores: Floats) -> list[Visit]:
        """The best path through one whole sentence."""
        state = self.begin()
        self._search(state, scores)
        return state.search.path(0, state.search.fit.finishing_at_end)

    def judge(self, state: Alignment, seen: range, *, final: bool = False) -> bool:
        """Bring the open attempts into line with the best path. True if any has changed."""
        now, before = state.search.step, state.open
        offset, known = now - len(state.scores), {each.visit: each for each in before}
        state.open = [attempt for attempt in before if attempt.visit.until < state.began]
        last = state.last
        for visit in self._visits(state, seen, final):
            if not (attempt := known.get(visit)):
                found = examine(visit, last, state.scores, offset, self._phones, self._recogniser)
                attempt = judge(visit, found, last, offset, self._recogniser)
                known.clear()
            if attempt.run > 1:
                state.last_found = max(state.last_found, visit.until)
            state.open.append(last := attempt)
        return state.open != before

    def settle(self, state: Alignment) -> list[Attempt]:
        """Close the attempts that are too old to change, and give them."""
        oldest = state.search.step - self._open
        settled = [attempt for attempt in state.open if attempt.visit.until < oldest]
        if settled:
            state.settled, state.open = settled[-1], state.open[len(settled) :]
        return settled

    def _visits(self, state: Alignment, seen: range, final: bool) -> list[Visit]:
        now, fit = state.search.step, state.search.fit
        # At the end of a stream, speech that runs up to the last moment was cut off.
        quiet = now - state.last_sound > (self._wait if final else self._pause)
        since = max(state.last.visit.until + 1, now - min(len(state.scores), self._kept))
        path = state.search.path(
            since, quiet * (fit.finishing_at_end if final else fit.finishing_in_pause)
        )
        last = path[-1] if path else state.last.visit
        # A wrong word before a pause looks like an insertion until the next word comes.
        word = max(last.word + 1, seen.start)
        if quiet and word in seen and now - state.last_sound <= self._open:
            # The first of these symbols ended the last word.
            said = self._best_symbols(state.scores[max(last.until - now + len(state.scores), 0) :])
            if len(said) - (last.word >= 0) >= _LEAST_SYMBOLS:
                path.append(Visit(word, last.until, state.last_sound))
        ready = now if final else now - self._wait
        return [visit for visit in path if visit.until < ready and self._phones.ways[visit.word]]

    def _search(self, state: Alignment, scores: Floats) -> None:
        """Most steps hold no trace of a symbol. Only those that end a sound or a pause matter."""
        search, rows, pauses = state.search, [], []
        scores = scores[:, : len(self._recogniser.symbols)].astype(np.float32)
        leads = (scores[:, 1:].max(axis=1) - scores[:, BLANK]).tolist()
        for row, lead in enumerate(leads):
            if lead > 0:
                state.last_sound = search.step + row
            silent = search.step + row - state.last_sound
            if lead > _FAINTEST or silent in (1, self._pause):
                rows.append(row)
                pauses.append(silent == self._pause)
        if rows:
            heard, steps = scores[rows], [search.step + row for row in rows]
            search.hear(self._phones, heard.max(axis=1, keepdims=True) - heard, steps, pauses)
        search.step += len(scores)

    def _look_for_reader(self, state: Alignment, seen: range) -> None:
        """Search the whole text for what was just said, and start again there if it is far off."""
        search = state.search
        state.last_found = search.step - self._lost * 2 // 3
        if search.stop - search.first == len(seen):
            return
        sure = [state.settled, *(attempt for attempt in state.open if attempt.run > 1)][-1]
        recent = state.scores[-min(self._open, search.step - sure.visit.until - 1) :]
        word = self._phones.locate(self._best_symbols(recent).tolist())
        if word is not None and word in seen and not search.first <= word < search.stop - 4:
            state.began, state.last_sound = search.step - len(recent), -1
            state.search = Search.begin(
                self._recogniser.search, self._phones, word, seen, state.began
            )
            self._search(state, recent)

    def _best_symbols(self, scores: Floats) -> NDArray[np.intp]:
        best: NDArray[np.intp] = scores[:, : len(self._recogniser.symbols)].argmax(axis=1)
        return best.compress((best != BLANK) & (np.diff(best, prepend=BLANK) != 0))
