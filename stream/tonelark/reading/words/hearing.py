"""Gives the aligner the reader's speech, and silence in place of anyone else's."""

from collections.abc import Callable
from copy import deepcopy
from math import inf

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from tonelark.reading.voices import identity
from tonelark.reading.voices.turns import LEAD, Phrase, Print, Turns
from tonelark.speech.aligner import Aligner, Alignment
from tonelark.speech.attempts import WAIT_SECONDS, Attempt
from tonelark.speech.phone_text import BLANK
from tonelark.speech.recogniser import Recogniser, Recognition
from tonelark.state import Floats

_TAPE_SECONDS = 12.0
_SILENT = -20
_QUIET_SECONDS = 0.6


class Heard(Struct):
    recognition: Recognition
    alignment: Alignment
    tape: Floats | None
    """Until the reader is known, the last scores that were aligned, to align them again."""
    turns: Turns = field(default_factory=Turns)
    words_read: float = 0
    """Correctly. Infinite where the reader can no longer turn out to be someone else."""


class Hearing:
    """A phrase in a doubtful voice waits until it has ended, or has shown itself to be reading."""

    def __init__(self, aligner: Aligner, recogniser: Recogniser, scored: list[int]) -> None:
        self._scored, self._first = scored, min(scored[:1], default=0)
        self._aligner, self._recogniser, self._step = aligner, recogniser, recogniser.step

    def begin(self) -> Heard:
        recognition = self._recogniser.begin()
        return Heard(recognition, self._aligner.begin(), recognition.scores)

    def advance(
        self, state: Heard, stop: int, look: Callable[[], range], *, final: bool = False
    ) -> list[Attempt]:
        """Align up to the step `stop`, among the words that `look` says can be seen just then.

        The result is the words that another voice supplied.
        """
        told: list[Attempt] = []
        turns = state.turns
        while state.tape is None and (phrase := turns.undecided()):
            self._align(state, min(self._steps(phrase.start - LEAD), stop), look)
            if identity.is_plainly_reader(turns, phrase):
                if not phrase.ended:
                    break
                turns.decide(phrase, "reader")
                continue
            until = self._steps(min(phrase.end + WAIT_SECONDS, turns.claim(phrase)[1]))
            whole = phrase.ended and (final or until <= stop)
            attempts = self._try(state, phrase, min(until, stop), look(), whole)
            goes_on = identity.goes_on(attempts, state.alignment.last.word)
            if not goes_on and identity.may_take_over(turns, phrase, state.words_read):
                anew = replace(state, alignment=self._begun_at(state.alignment.search.step))
                from_the_top = self._try(anew, phrase, min(until, stop), look(), whole)
                if identity.takes_over(from_the_top, self._first, state.words_read):
                    self._forget_reader(state, phrase)
                    return []
            if not whole:
                if identity.is_reading(turns, phrase, attempts) or (
                    goes_on and identity.may_be_reader(turns, phrase)
                ):
                    break
                return told
            if identity.is_other(turns, phrase, attempts):
                turns.decide(phrase, "other")
                said = [each for each in attempts if each.accepted]
                turns.supplied += 2 * len(said) > len(attempts)
                told += said if identity.may_tell(phrase) else []
            else:
                turns.decide(phrase, "reader", learn=any(each.accepted for each in attempts))
        self._align(state, stop, look)
        return told

    def meet_reader(self, state: Heard, read: list[Attempt], may_rewind: bool) -> bool:
        """Take whoever `read` these words for the reader. True if the aligning must start over."""
        tape, state.tape = state.tape, None
        assert tape is not None
        identity.meet_reader(state.turns, read, self._scored)
        first = state.alignment.search.step - len(tape)
        phrases = state.turns.phrases
        lost = any(each.who == "reader" and each.start < first * self._step for each in phrases)
        if lost or not may_rewind or all(each.who != "other" for each in phrases):
            return False
        state.recognition.scores = np.concatenate((tape, state.recognition.scores))
        state.alignment = self._begun_at(first)
        return True

    def doubtful_from(self, state: Heard) -> float:
        """The time from which it is not known whose the speech is."""
        phrase = state.turns.undecided()
        if phrase is None or (
            state.tape is None and identity.is_plainly_reader(state.turns, phrase)
        ):
            return inf
        return phrase.start - LEAD

    def _forget_reader(self, state: Heard, phrase: Phrase) -> None:
        turns = state.turns
        turns.other, turns.reader = turns.reader, Print()
        turns.phrases = [each for each in turns.phrases if each.start >= phrase.start]
        state.tape, state.words_read = state.recognition.scores[:0], inf
        state.alignment = self._begun_at(state.alignment.search.step)

    def _begun_at(self, step: int) -> Alignment:
        alignment = self._aligner.begin()
        alignment.search.step = alignment.last_found = step
        return alignment

    def _steps(self, seconds: float) -> int:
        return round(seconds / self._step)

    def _align(self, state: Heard, stop: int, look: Callable[[], range]) -> None:
        recognition, first = state.recognition, state.alignment.search.step
        if (count := stop - first) <= 0:
            return
        scores, recognition.scores = recognition.scores[:count], recognition.scores[count:]
        if state.tape is not None:
            state.tape = np.concatenate((state.tape, scores))[-self._steps(_TAPE_SECONDS) :]
        for start, end in state.turns.others(first * self._step):
            muted = slice(*(max(self._steps(time) - first, 0) for time in (start, end)))
            scores = scores.copy()
            scores[muted] = self._silenced(scores[muted])
        together = self._steps(WAIT_SECONDS)
        for at in range(0, len(scores), together):
            self._aligner.hear(state.alignment, scores[at : at + together], look())

    def _silenced(self, scores: Floats) -> Floats:
        silent = scores.copy()
        silent[:, : len(self._recogniser.symbols)] = _SILENT
        silent[:, BLANK] = 0
        return silent

    def _try(
        self, state: Heard, phrase: Phrase, stop: int, seen: range, whole: bool
    ) -> list[Attempt]:
        """The attempts that the phrase would make, if it were heard up to the step `stop`."""
        scores = state.recognition.scores[: max(stop - state.alignment.search.step, 0)]
        attempts = state.alignment.open
        if len(scores):
            if whole:
                quiet = self._silenced(scores[-1:]).repeat(self._steps(_QUIET_SECONDS), axis=0)
                scores = np.concatenate((scores, quiet))
            trial = _copy(state.alignment)
            self._aligner.hear(trial, scores, seen)
            self._aligner.judge(trial, seen)
            attempts = trial.open
        return [each for each in attempts if each.end > phrase.start + LEAD / 2]


def _copy(alignment: Alignment) -> Alignment:
    """Attempts never change, so they are shared."""
    return deepcopy(alignment, {id(each): each for each in (alignment.settled, *alignment.open)})
