"""Keeps the examiner's clock while a reading goes on, and tells when the reading is over."""

from bisect import bisect_left
from collections.abc import Sequence
from math import inf

from msgspec import Struct, field

from tonelark.events import Clock
from tonelark.reading.clock import HESITATION_SECONDS
from tonelark.reading.words.marking import RunningRecord, WordMark

_APPROACH, _MOSTLY = 12, 0.6
"""A reader is at the end only by way of the words before it, since any speech fits somewhere."""
_WORDS_FOR_EACH_DROPPED, _MOST_DROPPED = 5, 2
_AFTER_LAST_WORD = 0.8
_USUAL_TURN, _LATE_TURN = 0.5, 1.0
"""Seconds from a screen's last word to the next screen."""
_AFTER_LABEL = 1.0


class LastWords:
    """The last words of a text, as the record now has them."""

    def __init__(self, record: RunningRecord, scored: Sequence[int], may_drop: int) -> None:
        self._words = scored[-_APPROACH:]
        self._marks = [record.current(word) for word in self._words]
        self._tried = [mark for mark in self._marks if mark and mark.miscue != "M"]
        furthest = self._tried[-1].index if self._tried else -1
        self.unread = [word for word in self._words if word > furthest]
        self._approached = len(self._tried) >= _MOSTLY * (len(self._words) - len(self.unread))
        self._whole = all(self._marks[: len(self._marks) - len(self.unread)])
        near = len(self.unread) <= min(len(scored) // _WORDS_FOR_EACH_DROPPED, may_drop)
        self.reached = bool(self._tried) and near and (self._approached or self._whole)
        """Whether the text is finished, but for a last word or two that were dropped."""
        self.time = max((mark.end or 0 for mark in self._tried), default=0)

    def is_sure(self, reader_known: bool) -> bool:
        right = sum(not mark.error for mark in self._tried)
        known = reader_known or right >= min(3, len(self._words))
        return self.reached and self._approached and known

    @property
    def patience(self) -> float:
        """How long after the last word to wait for a correction, or for the words that are left."""
        if self._whole and not self.unread and not self._tried[-1].error:
            return _AFTER_LAST_WORD
        return _AFTER_LAST_WORD + HESITATION_SECONDS * max(len(self.unread), 1)


class Timing(Struct):
    turns: list[tuple[float, int, int]] = field(default_factory=list)
    """When the reader's own pace brings each screen that is to come, and its words' range."""
    showing_until: int | None = None
    waits: list[tuple[float, float]] = field(default_factory=list)
    """For screens that came late."""
    unread: tuple[float, float] | None = None
    """From the first to the last karaoke screen that passed with words unread."""

    def turn(self, record: RunningRecord, scored: Sequence[int], now: float) -> int | None:
        """Take in the screens that have come by `now`. The first word of the last, if any."""
        first = None
        while self.turns and self.turns[0][0] <= now:
            time, first, self.showing_until = self.turns.pop(0)
            if wait := _wait(record, scored, first, time):
                self.waits.append(wait)
                record.shown = (first, time)
        return first

    def read(self, record: RunningRecord, scored: Sequence[int], now: float | None) -> Clock | None:
        """From the first word to the last. Given `now`, the reader may be waiting for a screen."""
        if not (times := [*record.times(), *(self.unread or ())]):
            return None
        untimed = [*self.waits, *_labels(record)]
        if now and self.showing_until and scored[-1] >= self.showing_until:
            untimed += filter(None, [_wait(record, scored, self.showing_until, now)])
        start = round(min(times), 2)
        return Clock(start, round(max(times), 2), _merged([e for e in untimed if e[1] > start]))


def most_dropped(task: str) -> int:
    """Each item of a list is said on its own, so the recogniser does not lose two together."""
    return _MOST_DROPPED if task == "passage" else 1


def _wait(
    record: RunningRecord, scored: Sequence[int], first: int, time: float
) -> tuple[float, float] | None:
    """How long the reader had nothing left to read, if word `first` was not shown until `time`."""
    at = bisect_left(scored, first)
    if any(_said(record, word) for word in scored[at : at + 3]):
        return None
    for dropped, word in enumerate(reversed(scored[max(at - 2, 0) : at])):
        if mark := _said(record, word):
            ready = (mark.end or 0) + dropped * HESITATION_SECONDS
            late = time > ready + _LATE_TURN
            return (round(ready + _USUAL_TURN, 2), round(time, 2)) if late else None
    return None


def _said(record: RunningRecord, word: int) -> WordMark | None:
    mark = record.current(word)
    return mark if mark and mark.end is not None else None


def _labels(record: RunningRecord) -> list[tuple[float, float]]:
    """Each unscored word that was read, with the breath after it."""
    spans = []
    for word in record.labels_read:
        if mark := _said(record, word):
            end, following = mark.end or 0, _said(record, word + 1)
            resumed = (following.start or 0) if following else inf
            spans.append((mark.start or 0, resumed if 0 < resumed - end < _AFTER_LABEL else end))
    return spans


def _merged(spans: list[tuple[float, float]]) -> tuple[tuple[float, float], ...]:
    merged: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)
