"""The running record: what a teacher would write over each word, given the attempts at it."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from math import inf

from msgspec import Struct, field
from msgspec.structs import replace

from tonelark.events import Miscue
from tonelark.reading.clock import HESITATION_SECONDS
from tonelark.reading.words.scoring import Tally
from tonelark.speech.attempts import NO_ATTEMPT, Attempt

_SHORT_SKIP = 2
_RUN_TO_TRUST = 3
"""A longer skip is believed after this many words in a row, since any speech fits somewhere."""
_LEAST_SOUND = 0.5
_MOVED_SECONDS = 0.15
_MISSED_CONFIDENCE = {1: 0.9, 2: 0.55, 3: 0.95}
"""By the length of a skip, as measured on the tuning speakers. A pair is often one slurred word
beside one that was really skipped."""
_TOLD_CONFIDENCE = 0.8
_SCREENS_KEPT = 8


class WordMark(Struct, frozen=True, array_like=True):
    index: int
    miscue: Miscue
    error: bool
    confidence: float
    start: float | None = None
    end: float | None = None
    probability: float = 0
    likeness: float = 0
    support: float = 0
    symbols: int = 0
    lead: float = 0
    heard: str | None = None
    repeats: int = 0
    scored: bool = True

    def withdrawn(self) -> "WordMark":
        return replace(self, error=False, scored=False)

    def says_the_same_as(self, other: "WordMark") -> bool:
        # While a reader is off the text, the edges of the wrong words never stop moving.
        return (self.miscue, self.error) == (other.miscue, other.error) and (
            self.miscue == "I"
            or (
                abs((self.start or 0) - (other.start or 0)) < _MOVED_SECONDS
                and abs((self.end or 0) - (other.end or 0)) < _MOVED_SECONDS
            )
        )


class RunningRecord(Struct):
    """Recent attempts are marked in pencil, because what follows may change how they are seen."""

    unsayable: set[int]
    """Words with no pronunciation, which get no mark."""
    unscored: set[int]
    """Those of titles and labels, which get one only when they are read."""
    inked: dict[int, WordMark] = field(default_factory=dict)
    pencilled: dict[int, WordMark] = field(default_factory=dict)
    """The marks that were given out, where they are not the inked ones."""
    standing: set[int] = field(default_factory=set)
    """Those of `pencilled` that the latest attempts bear out."""
    passed: set[int] = field(default_factory=set)
    """Words that were left unread for good."""
    told: set[int] = field(default_factory=set)
    labels_read: set[int] = field(default_factory=set)
    shown: tuple[int, float] = (0, 0)
    """The first word of the last screen that the reader had to wait for, and when it came."""
    last_inked: Attempt = NO_ATTEMPT
    trusted: int = 0
    """Words before this are marked, or were never seen."""
    screens: list[int] = field(default_factory=list)
    """The first words of the last few screens."""
    tally: Tally = field(default_factory=Tally)
    earliest: int | None = None
    """The first word that has a time."""
    end: float = 0

    def get(self, index: int) -> WordMark | None:
        return self.pencilled.get(index) or self.inked.get(index)

    def current(self, index: int) -> WordMark | None:
        """Not a mark that was given out and has since lost its grounds."""
        known = index in self.standing or index in self.inked or index in self.passed
        return self.get(index) if known else None

    def times(self) -> tuple[float, ...]:
        """When the reading started and when it last ended, if any word was said."""
        first = None if self.earliest is None else self.get(self.earliest)
        return (first.start, self.end) if first and first.start is not None else ()

    def is_showing(self, first_word: int) -> bool:
        return self.screens[-1:] == [first_word]

    def show(self, first_word: int) -> None:
        if not self.is_showing(first_word):
            self.screens = [*self.screens[-_SCREENS_KEPT:], first_word]

    def mark(self, attempts: Sequence[Attempt], *, final: bool = False) -> list[WordMark]:
        """Pencil in the attempts since the last inked one, and give the marks that changed."""
        marks, _ = self._draft(attempts, final)
        self.standing = set(marks)
        # Reading a line again changes no mark, but it takes time.
        again = (each for each in attempts if each.word not in self.unscored)
        self.end = max([self.end, *(each.end for each in again if each.run >= _RUN_TO_TRUST)])
        return [mark for _, mark in sorted(marks.items()) if self._pencil(mark)]

    def miss(self, words: Iterable[int], attempts: Sequence[Attempt]) -> list[WordMark]:
        """Mark those of a passed screen's words that were never attempted."""
        marks = ChainMap(self._draft(attempts, final=False)[0], self.inked)
        missed = [mark for mark in self._unmarked(words, marks) if mark.index not in self.standing]
        self.passed.update(mark.index for mark in missed)
        return [mark for mark in missed if self._pencil(mark)]

    def tell(self, word: int, place: int) -> None:
        """Another voice said this word while the reader was at `place`.

        If the reader then goes on, it was supplied: an error, even though they repeat it.
        """
        earlier, near = self.current(word), 0 <= word - max([place, *self.told]) <= _SHORT_SKIP
        if near and self._is_due(word) and (earlier is None or earlier.error):
            self.told.add(word)

    def withdraw_strays(self) -> list[WordMark]:
        """At the end, take back the marks of words that the reader turned out not to reach."""
        furthest = max((*self.standing, *self.inked, *self.passed), default=-1)
        strays = [mark for mark in self.pencilled.values() if mark.index > furthest and mark.scored]
        for mark in strays:
            self.tally.count(self.pencilled.pop(mark.index), -1)
        return [mark.withdrawn() for mark in strays]

    def ink(self, attempts: Sequence[Attempt]) -> None:
        """Settle the oldest of the attempts that were last marked."""
        marks, self.trusted = self._draft(attempts, final=False)
        self.last_inked = attempts[-1]
        for index, mark in marks.items():
            given = self.get(index) or mark
            self.inked[index], self.pencilled[index] = mark, given
            if given.says_the_same_as(mark):
                self.inked[index] = self.pencilled.pop(index)

    def _pencil(self, mark: WordMark) -> bool:
        """True if that is news."""
        given = self.get(mark.index)
        if given and mark.says_the_same_as(given):
            self.pencilled[mark.index] = replace(mark, start=given.start, end=given.end)
            return False
        if given:
            self.tally.count(given, -1)
        self.tally.count(mark)
        self.pencilled[mark.index] = mark
        if not mark.scored:
            self.labels_read.add(mark.index)
        elif mark.end is not None:
            self.end = max(self.end, mark.end)
            if not self.times() or mark.index < (self.earliest or 0):
                self.earliest = mark.index
        return True

    def _draft(self, attempts: Sequence[Attempt], final: bool) -> tuple[dict[int, WordMark], int]:
        fresh: dict[int, WordMark] = {}
        marks, last, trusted = ChainMap(fresh, self.inked), self.last_inked, self.trusted
        for attempt in attempts:
            seen = max((first for first in self.screens if first <= attempt.word), default=0)
            skipped = range(max(last.word + 1, seen), attempt.word)
            if attempt.run >= _RUN_TO_TRUST - (final and attempt is attempts[-1]):
                skipped, trusted = range(max(trusted, seen), attempt.word), attempt.word
            elif self._is_long(skipped):
                skipped = range(0)
            fresh.update((mark.index, mark) for mark in self._unmarked(skipped, marks))
            mark = _mark(attempt, last, marks.get(attempt.word), self._free_at(attempt, last, seen))
            if attempt.word in self.unscored:
                if attempt.accepted:
                    fresh[attempt.word] = mark.withdrawn()
            elif attempt.word in self.told:
                fresh[attempt.word] = _told(attempt.word)
            else:
                fresh[attempt.word] = mark
            if _was_several_words(last, attempt, marks):
                fresh[last.word] = replace(marks[last.word], miscue="Sm")
            last = attempt
        return fresh, trusted

    def _is_due(self, word: int) -> bool:
        return not (word in self.unsayable or word in self.unscored or word in self.told)

    def _is_long(self, skipped: range) -> bool:
        return len(list(islice(filter(self._is_due, skipped), _SHORT_SKIP + 1))) > _SHORT_SKIP

    def _free_at(self, attempt: Attempt, last: Attempt, seen: int) -> float:
        """The time from which the reader could have said this word, where that is known."""
        between = range(last.word + 1, attempt.word)
        if last.word < 0 or attempt.word < last.word or any(map(self._is_due, between)):
            return inf
        if last.word in self.unscored or last.word < seen or self.told.intersection(between):
            return inf
        first, time = self.shown
        return max(last.end, time) if last.word < first <= attempt.word else last.end

    def _unmarked(self, words: Iterable[int], marks: Mapping[int, WordMark]) -> list[WordMark]:
        unmarked = [word for word in words if word not in marks]
        missed = list(filter(self._is_due, unmarked))
        return [_told(word) for word in unmarked if word in self.told] + [
            WordMark(word, "M", True, _MISSED_CONFIDENCE[min(len(missed), 3)]) for word in missed
        ]


def _told(word: int) -> WordMark:
    return WordMark(word, "D", True, _TOLD_CONFIDENCE)


def _mark(attempt: Attempt, last: Attempt, earlier: WordMark | None, free_at: float) -> WordMark:
    tried = earlier if earlier and earlier.miscue != "M" else None
    if tried and (tried.miscue in ("C", "D") or not attempt.accepted):
        return replace(tried, repeats=tried.repeats + 1)
    if not attempt.accepted and attempt.sounds < _LEAST_SOUND:
        return WordMark(attempt.word, "M", True, round(1 - attempt.probability, 3))

    miscue: Miscue
    error = True
    # Talk before the reading is no attempt at its words, so it does not make them disfluent.
    corrects = tried and (tried.miscue == "S1" or last.word == attempt.word)
    if not attempt.accepted:
        miscue = "S1" if attempt.near_miss else "I"
    elif attempt.start - free_at > HESITATION_SECONDS:
        miscue = "D"
    else:
        miscue, error = "D" if corrects or attempt.false_start else "C", False
    return WordMark(
        attempt.word,
        miscue,
        error,
        round(attempt.probability if attempt.accepted else 1 - attempt.probability, 3),
        tried.start if tried and corrects else attempt.start,
        attempt.end,
        attempt.probability,
        attempt.likeness,
        attempt.support,
        attempt.symbols,
        attempt.lead,
        attempt.heard,
    )


def _was_several_words(wrong: Attempt, following: Attempt, marks: Mapping[int, WordMark]) -> bool:
    """Whether far more was said than one word, between two that were read correctly."""
    if following.word != wrong.word + 1 or wrong.sounds + following.lead <= 2 * wrong.symbols + 3:
        return False
    around = [
        mark and mark.miscue for mark in map(marks.get, range(wrong.word - 1, wrong.word + 2))
    ]
    return around in (["C", "I", "C"], ["C", "S1", "C"])
