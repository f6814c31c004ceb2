"""A child's progress: the reading that stands for them now, their need, and what to teach."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from tonelark.review.teaching import Advice, advise
from tonelark.store.database import Store
from tonelark.store.recordings import load
from tonelark.store.streams import STREAMS, Stream, StreamFilter
from tonelark.store.studies import Speaker

Need = Literal["accuracy", "rate", "on_track", "unranked", "unassessed"]

_READINGS_ADVISED_ON = 8
_FALSE_START_WORDS = 10
_ACCURATE, _SLOW_PERCENTILE = 0.9, 25


class Progress(BaseModel):
    speaker: Speaker
    headline: Stream | None
    """The latest complete reading of a passage, or failing that the best there is."""
    need: Need
    advice: Advice


def readings_of(store: Store, speaker: Speaker) -> list[Stream]:
    """Those that have ended, oldest first."""
    wanted = StreamFilter(speaker=speaker.id, mode="reading", state="ended")
    return STREAMS.some(store, *wanted.conditions())[::-1]


def progress_of(store: Store, speaker: Speaker, readings: Sequence[Stream]) -> Progress:
    marked = [each.id for each in readings if _accuracy(each) is not None and _is_attempt(each)]
    with store.reading() as db:
        recent = load(db, marked[-_READINGS_ADVISED_ON:], ("stream_start", "word", "summary"))
    headline = max(reversed(readings), key=_standing, default=None)
    return Progress(speaker=speaker, headline=headline, need=_need(headline), advice=advise(recent))


def _accuracy(reading: Stream) -> float | None:
    return (reading.totals or {}).get("accuracy")


def _is_attempt(reading: Stream) -> bool:
    """False for a false start. A child who managed three words in a whole minute did try."""
    totals = reading.totals or {}
    if _accuracy(reading) is None:
        return totals.get("category") is not None
    ran_its_course = totals.get("ending") in ("finished", "timed_out")
    reached = sum((totals.get("words") or {}).values())
    return (
        ran_its_course
        or reached >= _FALSE_START_WORDS
        or (totals.get("category") is not None and not reading.incomplete)
    )


def _standing(reading: Stream) -> tuple[bool, ...]:
    tried = _is_attempt(reading)
    return tried, tried and not reading.incomplete, tried and reading.task == "passage"


def _need(reading: Stream | None) -> Need:
    if reading is None or reading.incomplete or not (reading.totals and _is_attempt(reading)):
        return "unassessed"
    accuracy, percentile = _accuracy(reading), reading.totals.get("percentile")
    if reading.totals["category"] != "correct" if accuracy is None else accuracy < _ACCURATE:
        return "accuracy"
    if percentile is None:
        return "unranked"
    return "rate" if percentile < _SLOW_PERCENTILE else "on_track"
