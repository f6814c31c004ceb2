"""A stream's totals: its summary, counted again once a person has corrected something."""

from collections import Counter
from typing import Any

import msgspec
from sqlalchemy import Connection, select

from tonelark.events import Summary
from tonelark.languages.english.norms import percentile
from tonelark.reading.words.scoring import total
from tonelark.store.exports import Recording
from tonelark.store.recordings import load
from tonelark.store.schema import corrections, streams


def update_totals(db: Connection, stream: str) -> dict[str, Any] | None:
    """None until the stream has its summary."""
    corrected = db.scalar(select(corrections.c.type).where(corrections.c.stream == stream).limit(1))
    [recording] = load(db, [stream], ("summary", corrected) if corrected else ("summary",))
    if (summary := recording.summary) is None:
        return None
    totals: dict[str, Any] = msgspec.to_builtins(summary)
    for name in ("type", "stream", "seq"):
        totals.pop(name, None)
    own = streams.c.id == stream
    if corrected == "token":
        totals |= _token_totals(recording)
    elif corrected == "word":
        grade, season = db.execute(select(*streams.c["grade", "season"]).where(own)).one()
        totals |= _word_totals(recording, summary, grade, season)
    db.execute(streams.update().where(own).values(totals=totals))
    return totals


def _token_totals(recording: Recording) -> dict[str, Any]:
    tokens = [token.now for token in recording.tokens]
    return {
        "tokens": len(tokens),
        "review": sum(token.review for token in tokens),
        "tones": Counter(str(token.tone) for token in tokens),
        "vowels": Counter(token.vowel for token in tokens),
        "genders": Counter(token.gender for token in tokens),
    }


def _word_totals(
    recording: Recording, summary: Summary, grade: int | None, season: str | None
) -> dict[str, Any]:
    counted = total((word.now for word in recording.words), summary.reading_seconds or None)
    totals: dict[str, Any] = {"words": counted.labels, "errors": counted.errors}
    # A model that would not score this voice is no more to be trusted for one word corrected.
    if _is_number(summary.wcpm) or all(word.checked for word in recording.words):
        totals |= {"wcpm": counted.wcpm, "accuracy": counted.accuracy}
    if _is_number(summary.percentile):
        totals["percentile"] = percentile(counted.wcpm, grade, season)
    return totals


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)
