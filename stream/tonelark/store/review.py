"""Stores what people add to a stream, and keeps its totals in step."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Table, select, union

from tonelark.errors import TonelarkError
from tonelark.review.corrections import Bounds, Correction, bounded, corrected
from tonelark.review.recording import BOUNDS, Kind, Recording
from tonelark.review.takes import Showing, Take, TakeFields, numbered, take_of
from tonelark.review.totals import Totals, outcome_of, totals_of
from tonelark.store.database import Store, upsert
from tonelark.store.recordings import load
from tonelark.store.schema import corrections, cues, now, streams, takes

_NEEDED = {
    "token": ("token", "summary"),
    "word": ("stream_start", "word", "sentence", "skill", "warning", "summary"),
}


def reviewed(store: Store, stream: str, kind: Kind) -> Recording:
    with store.reading() as db:
        return load(db, [stream], _NEEDED[kind])[0]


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


def set_bounds(store: Store, stream: str, bounds: Bounds, key: str | None = None) -> None:
    place = dict(zip(("stream", "type", "index"), (stream, *BOUNDS), strict=True))
    with store.writing() as db:
        recording = bounded(_locked(db, stream, "word"), bounds)
        if recording.bounds:
            _put(db, corrections, place, fields=recording.bounds, key=key, made_at=now())
        else:
            db.execute(corrections.delete().filter_by(**place))
        _save_totals(db, stream, recording)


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
    if db.scalar(select(streams.c.mode).filter_by(id=stream)) == "reading":
        recording = _locked(db, stream, "word")
    else:
        noted = union(
            *(select(t.c.stream).filter_by(stream=stream) for t in (corrections, takes, cues))
        )
        recording = _locked(db, stream, "token" if db.scalar(noted) else None)
    _save_totals(db, stream, recording)


def _save_totals(db: Connection, stream: str, recording: Recording) -> Totals | None:
    columns = streams.c["state", "connected", "grade", "season"]
    state, connected, grade, season = db.execute(select(*columns).filter_by(id=stream)).one()
    values = {"totals": totals_of(recording)}
    if recording.mode == "reading" and state != "live":
        values = outcome_of(recording, grade, season, abandoned=not connected)._asdict()
    db.execute(streams.update().filter_by(id=stream).values(values))
    return values["totals"]


def _locked(db: Connection, stream: str, kind: Kind | None = None) -> Recording:
    if not db.scalar(select(streams.c.id).where(streams.c.id == stream).with_for_update()):
        raise TonelarkError("not_found", "This stream has been deleted.")
    return load(db, [stream], _NEEDED[kind] if kind else ("summary",))[0]


def _put(db: Connection, table: Table, place: dict[str, Any], **values: Any) -> None:
    added = upsert(db, table).values(place | values)
    db.execute(added.on_conflict_do_update(index_elements=list(place), set_=values))
