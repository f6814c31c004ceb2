"""Deleting for good: streams, speakers, studies, and whatever has outlived its retention."""

from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select, tuple_

from tonelark.errors import TonelarkError
from tonelark.store import schema
from tonelark.store.database import Store, upsert
from tonelark.store.models import MODELS, sweep
from tonelark.store.schema import (
    DEFAULT_STUDY,
    audio,
    keys,
    models,
    now,
    speakers,
    streams,
    studies,
)
from tonelark.store.scrub import owe_rewrite, scrub
from tonelark.store.studies import STUDIES, Speaker

_AT_ONCE = 100


def stream(store: Store, id: str) -> list[str]:
    """Like all of these, returns the ids of the streams that went."""
    gone = _delete_streams(store, streams.c.id == id)
    _finish(store)
    return gone


def speaker(store: Store, who: Speaker) -> list[str]:
    """Their streams, their name, and any model that was trained on their voice."""
    theirs = streams.c.speaker_id == who.id
    gone = _delete_streams(store, theirs)
    trained = MODELS.some(store, models.c.study == who.study)
    with store.writing() as db:
        _delete_models(db, (each.id for each in trained if who.id in each.speaker_ids))
        gone += _bury(db, theirs)
        db.execute(speakers.delete().where(speakers.c.id == who.id))
        noted = upsert(db, schema.deleted_speakers).values(digest=schema.digest(who.id))
        db.execute(noted.on_conflict_do_nothing())
        owe_rewrite(db)
    _finish(store)
    return gone


def study(store: Store, id: str) -> list[str]:
    if id == DEFAULT_STUDY:
        raise TonelarkError(
            "conflict", "The default study takes streams that name no other, so it has to stay."
        )
    gone = _delete_streams(store, streams.c.study == id)
    with store.writing() as db:
        gone += _bury(db, streams.c.study == id)
        db.execute(keys.update().where(keys.c.study == id).values(name="", revoked_at=now()))
        db.execute(studies.delete().where(studies.c.id == id))
        owe_rewrite(db)
    _finish(store)
    return gone


def model(store: Store, id: str) -> None:
    with store.writing() as db:
        _delete_models(db, [id])
    _finish(store)


def expire(store: Store, days: int | None = None) -> list[str]:
    """Apply the service's retention period, or a study's own where that is shorter."""
    gone = []
    for each in STUDIES.some(store):
        if period := min(filter(None, (days, each.retention_days)), default=None):
            # By the service's clock, as a recorder's may be years out.
            old = streams.c.updated_at < now() - timedelta(days=period)
            gone += _delete_streams(store, (streams.c.study == each.id) & old)
    with store.writing() as db:
        for table in (schema.join_codes, schema.sign_ins, keys):
            db.execute(table.delete().where(table.c.expires_at < now()))
    _finish(store, patient=True)
    return gone


def _delete_streams(store: Store, where: ColumnElement[bool]) -> list[str]:
    """In small transactions, so that live streams get their turn to write."""
    with store.reading() as db:
        doomed = list(db.scalars(select(streams.c.id).where(where)))
    for at in range(0, len(doomed), _AT_ONCE):
        some, more = doomed[at : at + _AT_ONCE], True
        pieces = select(*audio.primary_key).where(audio.c.stream.in_(some)).limit(_AT_ONCE)
        while more:
            with store.writing() as db:
                cleared = db.execute(audio.delete().where(tuple_(*audio.primary_key).in_(pieces)))
                if not (more := cleared.rowcount == _AT_ONCE):
                    _bury(db, streams.c.id.in_(some))
    return doomed


def _bury(db: Connection, where: ColumnElement[bool]) -> list[str]:
    gone = list(db.scalars(streams.delete().where(where).returning(streams.c.id)))
    if gone:
        noted = upsert(db, schema.deleted_streams).on_conflict_do_nothing()
        db.execute(noted, [{"id": id} for id in gone])
    return gone


def _delete_models(db: Connection, ids: Iterable[str]) -> None:
    ids = list(ids)
    db.execute(studies.update().where(studies.c.model.in_(ids)).values(model=None))
    db.execute(models.delete().where(models.c.id.in_(ids)))


def _finish(store: Store, *, patient: bool = False) -> None:
    sweep(store)
    scrub(store, patient=patient)
