"""Keeps each reading's grade, season and percentile in step with its child and class."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import msgspec
from sqlalchemy import ColumnElement, Connection, func, select

from tonelark.errors import TonelarkError
from tonelark.review.school_year import Calendar
from tonelark.store.database import Store
from tonelark.store.review import close_totals
from tonelark.store.schema import events, now, speakers, streams, studies
from tonelark.store.streams import STREAMS, Stream
from tonelark.store.studies import STUDIES, Speaker, Study

_RECENT = timedelta(days=30)
"""How far back a changed grade reaches in a class whose school year is not known."""


def place(db: Connection, stream: str) -> None:
    """Give a new reading the grade and season that its client did not."""
    row = db.execute(select(streams).filter_by(id=stream)).one()
    calendar = _calendar(db, row.study)
    grade = _grade_on(row.started_at, _grade_now(db, row.study, row.speaker_id), calendar)
    _set(
        db,
        stream,
        grade if row.grade is None else row.grade,
        row.season or calendar.season(row.started_at),
    )


def reassign(store: Store, stream: Stream, speaker: Speaker) -> Stream:
    """Give a stream to the person who really spoke."""
    if stream.state == "live":
        raise TonelarkError("conflict", "This stream is still live. Change it once it has ended.")
    if speaker.study != stream.study:
        raise TonelarkError("conflict", "Choose a speaker from the stream's own class or study.")
    with store.writing() as db:
        db.execute(streams.update().where(streams.c.id == stream.id).values(speaker_id=speaker.id))
        # The one edit of a stored event: else the wrong name would outlive its owner's deletion.
        for body in db.scalars(select(events.c.body).where(_opening(stream))).all():
            renamed = msgspec.json.encode({**msgspec.json.decode(body), "speaker": speaker.name})
            db.execute(events.update().where(_opening(stream)).values(body=renamed))
        if stream.mode == "reading" and speaker.id != stream.speaker_id:
            grade = _grade_now(db, stream.study, speaker.id)
            grade = _grade_on(stream.started_at, grade, _calendar(db, stream.study))
            _rerank(db, stream, grade, stream.season)
    return STREAMS.get(store, stream.id)


@contextmanager
def following(store: Store, study: str) -> Iterator[None]:
    """Around a change to a class or its roster: the readings that it bears on are ranked again."""
    old_calendar, old_grades = _standing(store, study)
    yield
    calendar, grades = _standing(store, study)
    if (calendar, grades) == (old_calendar, old_grades):
        return
    for reading in STREAMS.each(store, streams.c.study == study, streams.c.mode == "reading"):
        grade, season, time = reading.grade, reading.season, reading.started_at
        current = grades.get(reading.speaker_id)
        # A child who moves up a grade was still in the old one for last year's readings.
        this_year = calendar.year(time) == calendar.year(now())
        recent = this_year if calendar.last_month else now() - time < _RECENT
        if grade is None or (recent and current != old_grades.get(reading.speaker_id)):
            grade = _grade_on(time, current, calendar)
        if calendar != old_calendar:
            season = _own_season(store, reading) or calendar.season(time)
        if (grade, season) != (reading.grade, reading.season):
            with store.writing() as db:
                _rerank(db, reading, grade, season)


def _standing(store: Store, id: str) -> tuple[Calendar, dict[str | None, int | None]]:
    """The calendar, and each child's grade. Under None is the class's own."""
    study = STUDIES.get(store, id)
    with store.reading() as db:
        roster = db.execute(select(*speakers.c["id", "grade"]).filter_by(study=id)).all()
    grades = {child: study.grade if own is None else own for child, own in roster}
    return study.calendar, {None: study.grade, **grades}


def _calendar(db: Connection, study: str) -> Calendar:
    return Study(**db.execute(select(studies).filter_by(id=study)).mappings().one()).calendar


def _grade_now(db: Connection, study: str, speaker: str | None) -> int | None:
    own = select(speakers.c.grade).filter_by(id=speaker).scalar_subquery()
    either = select(func.coalesce(own, studies.c.grade)).where(studies.c.id == study)
    grade: int | None = db.scalar(either)
    return grade


def _grade_on(time: datetime, grade_now: int | None, calendar: Calendar) -> int | None:
    years_ago = (calendar.year(now()) or 0) - (calendar.year(time) or 0)
    return None if grade_now is None or grade_now < years_ago else grade_now - years_ago


def _opening(stream: Stream) -> ColumnElement[bool]:
    return (events.c.stream == stream.id) & (events.c.type == "stream_start")


def _own_season(store: Store, reading: Stream) -> str | None:
    with store.reading() as db:
        body = db.scalar(select(events.c.body).where(_opening(reading)))
    return msgspec.json.decode(body).get("season") if body else None


def _set(db: Connection, stream: str, grade: int | None, season: str | None) -> bool:
    """Whether the reading has ended."""
    changed = streams.update().filter_by(id=stream).values(grade=grade, season=season)
    return bool(db.scalar(changed.returning(streams.c.state == "ended")))


def _rerank(db: Connection, reading: Stream, grade: int | None, season: str | None) -> None:
    if (grade, season) != (reading.grade, reading.season) and _set(db, reading.id, grade, season):
        close_totals(db, reading.id)
