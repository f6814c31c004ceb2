"""Copies what lists and searches need from a stream's events to its own row."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, func, literal, select

from tonelark.events import Annotation, Error, StreamStart, Summary
from tonelark.store.ranking import place
from tonelark.store.recorders import take_title
from tonelark.store.review import close_totals
from tonelark.store.schema import checkpoints, now, streams
from tonelark.store.streams import Head
from tonelark.store.studies import speaker_named

_TITLE_CHARACTERS = 60
_EARLIEST = datetime(2026, 1, 1, tzinfo=UTC)


def note(db: Connection, head: Head, events: Sequence[Annotation]) -> None:
    for event in events:
        _note(db, head, event)
    # A recorder's events may come after its summary, and make a reading whole.
    ended = head.state != "live" or any(isinstance(each, Summary | Error) for each in events)
    if events and ended:
        close_totals(db, head.id)


def _note(db: Connection, head: Head, event: Annotation) -> None:
    match event:
        # A recorder may send these again after a person has changed the speaker.
        case StreamStart() if not db.scalar(select(streams.c.speaker_id).filter_by(id=head.id)):
            opening_words = event.passage[0][:_TITLE_CHARACTERS] if event.passage else None
            speaker = speaker_named(db, head.study, event.speaker) if event.speaker else None
            ordered = take_title(db, head.device, speaker) if head.recorder else None
            title = literal(ordered or opening_words, streams.c.title.type)
            _set(
                db,
                head.id,
                mode=event.mode,
                task=event.task,
                device=head.device if head.recorder else event.device,
                speaker_id=speaker,
                title=func.coalesce(streams.c.title, title),
                grade=event.grade if event.grade in range(13) else streams.c.grade,
                season=event.season or streams.c.season,
                started_at=_believable(event.started_at) if head.recorder else event.started_at,
            )
            if event.mode == "reading":
                place(db, head.id)
        case Summary() | Error() if head.state == "live":
            state = "ended" if isinstance(event, Summary) else "failed"
            _set(db, head.id, state=state, ended_at=now())
            db.execute(checkpoints.delete().where(checkpoints.c.stream == head.id))


def _believable(time: datetime) -> datetime:
    """A recorder with no battery and no network time can be decades out."""
    return time if time.tzinfo and _EARLIEST <= time <= now() else now()


def _set(db: Connection, stream: str, **values: Any) -> None:
    db.execute(streams.update().where(streams.c.id == stream).values(values))
