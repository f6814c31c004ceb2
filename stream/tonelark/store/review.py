"""Stores what people add to a stream, and keeps its totals in step."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Table, literal, select, union

from tonelark.errors import TonelarkError
from tonelark.review.corrections import Correction, corrected
from tonelark.review.recording import Kind, Recording
from tonelark.review.takes import Showing, Take, TakeFields, numbered, take_of
from tonelark.review.totals import Totals, totals_of
from tonelark.store.database import Store, upsert
from tonelark.store.recordings import load
from tonelark.store.schema import corrections, cues, now, streams, takes


def reviewed(store: Store, stream: str, kind: Kind) -> Recording:
    with store.reading() as db:
        return load(db, [stream], ("summary", kind))[0]


def correct(
    store: Store,
    stream: str,
    kind: Kind,
    index: int,
    correction: Correction | None,
    key: str | None = None,
) -> tuple[Recording, Totals | None]:
    """Correct a token or word, or with None undo that."""
    place = {"stream": stream, "type": kind, "index": index}
    with store.writing() as db:
        recording = corrected(_locked(db, stream, kind), kind, index, correction)
        if correction is None:
            db.execute(corrections.delete().filter_by(**place))
        else:
            fields = recording.corrections[kind, index]
            _put(db, corrections, place, fields=fields, key=key, made_at=now())
        return recording, _save_totals(db, stream, recording)


def note_take(store: Store, stream: str, index: int, given: TakeFields) -> Take:
    with store.writing() as db:
        recording = _locked(db, stream, "token")
        take = given.judged(recording, index)
        _put(db, takes, {"stream": stream, "index": index}, **take)
        recording = replace(recording, takes=numbered({**recording.takes, index: take}))
        _save_totals(db, stream, recording)
    return Take(**take_of(recording, recording.token(index)))


def note_cue(store: Store, stream: str, run: str, showing: Showing | None) -> None:
    with store.writing() as db:
        ended = _locked(db, stream).summary
        _put(db, cues, {"stream": stream}, run=run, showing=showing and showing.model_dump())
        if ended:
            close_totals(db, stream)


def close_totals(db: Connection, stream: str) -> None:
    """For a stream that has ended. It may have had takes or corrections while it was live."""
    noted = union(
        select(corrections.c.type).filter_by(stream=stream),
        *(select(literal("token")).where(table.c.stream == stream) for table in (takes, cues)),
    )
    _save_totals(db, stream, load(db, [stream], ("summary", *db.scalars(noted)))[0])


def _save_totals(db: Connection, stream: str, recording: Recording) -> Totals | None:
    grade, season = db.execute(select(*streams.c["grade", "season"]).filter_by(id=stream)).one()
    if totals := totals_of(recording, grade, season):
        db.execute(streams.update().filter_by(id=stream).values(totals=totals))
    return totals


def _locked(db: Connection, stream: str, *kinds: Kind) -> Recording:
    if not db.scalar(select(streams.c.id).where(streams.c.id == stream).with_for_update()):
        raise TonelarkError("not_found", "This stream has been deleted.")
    return load(db, [stream], ("summary", *kinds))[0]


def _put(db: Connection, table: Table, place: dict[str, Any], **values: Any) -> None:
    added = upsert(db, table).values(place | values)
    db.execute(added.on_conflict_do_update(index_elements=list(place), set_=values))
