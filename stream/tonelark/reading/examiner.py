"""Scores a reading again from its events, as a teacher has corrected them. It keeps no state."""

from collections.abc import Iterable
from math import inf

from msgspec.structs import asdict, replace

from tonelark.events import Category, Clock, Ending, StreamStart, Summary, Task, Word
from tonelark.languages import guess, language
from tonelark.reading.clock import ending_of, stopped, timed_seconds
from tonelark.reading.verdict import category_of, reason_of
from tonelark.reading.words.scoring import Totals, total

_WORDS_TO_RANK, _SECONDS_TO_RANK = 25, 20
"""The norms are for a minute of a passage, so a sentence or a few seconds cannot be ranked."""


class Score(Totals, kw_only=True):
    clock: Clock | None
    ending: Ending | None
    percentile: float | None
    category: Category | None
    reason: str
    counted: list[Word]
    """The words behind these figures, in the text's order."""


def can_rank(task: Task, text_words: int, clock: Clock | None, ending: Ending | None) -> bool:
    """Whether the norms for passages apply to a reading."""
    if task != "passage" or text_words < _WORDS_TO_RANK or not (clock and clock.self_paced):
        return False
    return ending == "finished" or (
        ending == "timed_out" and timed_seconds(clock) >= _SECONDS_TO_RANK
    )


def score(
    opening: StreamStart,
    summary: Summary,
    words: Iterable[Word],
    *,
    grade: int | None,
    season: str | None,
    start: float | None = None,
    stop: float | None = None,
    stuck: int | None = None,
    whole: bool = True,
) -> Score:
    """`start` and `stop` are a teacher's own times, and words outside them do not count.

    `stuck` is the index of the word at which the reader gave up: it is an error, and the rest
    were not reached. `whole` is false for a stream that was abandoned or has events missing.
    """
    text = [word for sentence in opening.words or () for word in sentence]
    marked = [word for _, word in sorted({word.index: word for word in words}.items())]
    marked = [word for word in marked if word.scored]
    counted = _between(marked, start, stop)
    if stuck is not None:
        counted = _stuck_at(counted, stuck, text[stuck])
    clock, ending = summary.clock or None, summary.ending or None
    if (start, stop, stuck) != (None, None, None) and (read := _read(counted, clock, start, stop)):
        reached_end = ending == "finished" if ending else _last(marked) == len(text) - 1
        finished = reached_end and stuck is None and _last(counted) == _last(marked)
        clock, ending = stopped(read, finished, summary.seconds, opening.limit)
        if stop is not None:
            clock, ending = read, ending_of(read, finished, opening.limit)
        elif opening.limit:
            counted = _between(counted, None, clock.stop)
    totals = total(counted, timed_seconds(clock) if clock else summary.reading_seconds or None)
    # Before summaries had a clock, their own percentile was the only sign that norms applied.
    ranked = can_rank(opening.task, len(text), clock, ending)
    if not summary.clock:
        ranked = isinstance(summary.percentile, float) and (ranked or not clock)
    norms = language(opening.language) if opening.language else guess(set(text))
    return Score(
        **asdict(totals),
        clock=clock,
        ending=ending if whole else "cut_off",
        percentile=norms.percentile(totals.wcpm, grade, season) if ranked and whole else None,
        category=category_of(totals, summary.category or None),
        reason=reason_of(totals, opening.task),
        counted=counted,
    )


def _last(words: list[Word]) -> int | None:
    return words[-1].index if words else None


def _between(words: list[Word], start: float | None, stop: float | None) -> list[Word]:
    """A skipped word has no time, so it counts if the words beside it do."""
    first, last = 0 if start is None else start, inf if stop is None else stop
    said = [word for word in words if word.start is not None]
    early = [word for word in said if (word.end or 0) <= first]
    late = [word for word in said if (word.start or 0) >= last]
    outside = {word.index for word in early + late}
    inside = [word.index for word in said if word.index not in outside]
    if outside and not inside:
        return []
    lowest, highest = inside[0] if early else 0, inside[-1] if late else inf
    return [word for word in words if lowest <= word.index <= highest and word.index not in outside]


def _stuck_at(words: list[Word], index: int, text: str) -> list[Word]:
    unread = Word(
        index=index,
        text=text,
        label="missed",
        miscue="M",
        error=True,
        start=None,
        end=None,
        confidence=1,
    )
    tried = [word for word in words if word.index == index and word.error]
    return [word for word in words if word.index < index] + (tried or [unread])


def _read(
    words: list[Word], clock: Clock | None, start: float | None, stop: float | None
) -> Clock | None:
    """From the first word to the last, unless the teacher says otherwise."""
    if start is None:
        starts = (word.start for word in words if word.start is not None)
        start = clock.start if clock else min(starts, default=None)
    if start is None:
        return None
    if stop is None:
        stop = max([start, *(word.end for word in words if word.end is not None)])
    return replace(clock or Clock(start, stop), start=start, stop=max(start, stop))
