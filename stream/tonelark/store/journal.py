"""What live streams write, in batches, and read back to resume.

A batch costs a few statements however many streams it holds, and writing it twice changes nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime, timedelta
from typing import Any, Literal

from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, bindparam, select, text

from tonelark.events import Annotation, StreamStart, encode_event
from tonelark.store import schema
from tonelark.store.database import Store, upsert
from tonelark.store.milestones import note
from tonelark.store.schema import DEFAULT_STUDY, checkpoints, now, streams
from tonelark.store.streams import Head as Head

Refusal = Literal["claimed", "deleted"]

_LONGEST_NAME = 200
_LARGEST_SEQ = 2**31


@dataclass(frozen=True)
class Opening:
    """What `stream_start` does not say about a new stream."""

    study: str = DEFAULT_STUDY
    key: str | None = None
    keep_audio: bool = False
    rate: int = 16_000
    channels: int = 1
    grade: int | None = None
    season: str | None = None
    title: str | None = None
    device: str = "default"
    recorder: bool = False
    metadata: dict[str, Any] | None = None
    expected: int | None = None
    """The bytes of audio to come, where that is known."""


@dataclass
class Write:
    """One stream's part of a batch. An empty one says that the stream is still alive."""

    stream: str
    epoch: int = 0
    opening: Opening | None = None
    events: list[Annotation] = field(default_factory=list)
    audio: list[tuple[int, NDArray[Any]]] = field(default_factory=list)
    """Each piece's first sample, and its samples by time and channel, all of one type."""
    checkpoint: bytes | None = None
    received: int | None = None
    connected: bool = True


_HEADS = select(*(streams.c[each.name] for each in fields(Head)))
# Every batch runs these, and building a statement costs more than running it.
_LOCK = (
    _HEADS.where(streams.c.id.in_(bindparam("ids")))
    .order_by(streams.c.id)  # Always in one order, so that two workers cannot deadlock.
    .with_for_update()
)
_MOVE_ON = streams.update().where(streams.c.id == bindparam("stream"))
_ADD_EVENT = text(
    "INSERT INTO events (stream, seq, type, body) VALUES (:stream, :seq, :type, :body) "
    "ON CONFLICT DO NOTHING"
)
_SAVE_CHECKPOINT = text(
    "INSERT INTO checkpoints (stream, state) VALUES (:stream, :state) "
    "ON CONFLICT (stream) DO UPDATE SET state = excluded.state"
)


def write(store: Store, writes: Sequence[Write]) -> dict[str, Refusal]:
    """Store a batch durably, but for the streams returned: those are no longer the caller's."""
    with store.writing() as db:
        heads = _open_and_lock(db, writes)
        refused: dict[str, Refusal] = {}
        for each in writes:
            if each.stream not in heads:
                refused[each.stream] = "deleted"
            elif heads[each.stream].epoch != each.epoch:
                refused[each.stream] = "claimed"
        _append(db, [each for each in writes if each.stream not in refused], heads)
    return refused


def ingest(store: Store, arrivals: Iterable[tuple[str, Annotation]]) -> int:
    """Store (device, event) pairs, in any order and once each. Counts the streams written."""
    by_source: dict[tuple[str, str], list[Annotation]] = defaultdict(list)
    for device, event in arrivals:
        if _is_storable(device, event):
            by_source[device, event.stream].append(event)
    with store.writing() as db:
        recorders = schema.recorders.c
        known = select(*recorders["device", "study"]).where(
            recorders.device.in_({device for device, _ in by_source})
        )
        studies = {row.device: row.study for row in db.execute(known)}
        writes = [
            Write(
                stream,
                opening=Opening(studies.get(device, DEFAULT_STUDY), device=device, recorder=True),
                events=events,
            )
            for (device, stream), events in by_source.items()
        ]
        heads = _open_and_lock(db, writes)
        own = {(head.device, head.id) for head in heads.values() if head.recorder}
        accepted = [each for source, each in zip(by_source, writes, strict=True) if source in own]
        _append(db, accepted, heads)
    return len(accepted)


def head(store: Store, stream: str) -> Head | None:
    return next(iter(_find(store, streams.c.id == stream)), None)


def claim(store: Store, stream: str, epoch: int | None = None) -> tuple[Head, bytes | None] | None:
    """Take a stream and its checkpoint from its last owner, whose writes are refused from now on.

    With `epoch`, only if no one else has claimed it since.
    """
    taken = streams.update().where(streams.c.id == stream)
    if epoch is not None:
        taken = taken.where(streams.c.epoch == epoch)
    taken = taken.values(epoch=streams.c.epoch + 1, updated_at=now())
    with store.writing() as db:
        row = db.execute(taken.returning(*_HEADS.selected_columns)).first()
        saved = db.scalar(select(checkpoints.c.state).where(checkpoints.c.stream == stream))
    return None if row is None else (Head(*row), saved)


def abandoned(store: Store, seconds: float = 600) -> list[Head]:
    """Websocket streams that have not ended, and that no worker has written to for this long."""
    silent = streams.c.updated_at < now() - timedelta(seconds=seconds)
    return _find(store, streams.c.ended_at.is_(None) & ~streams.c.recorder & silent)


def active(store: Store, since: datetime, changed: bool = False) -> list[Head]:
    """Streams that have not ended, or ended after `since`; if `changed`, those written since."""
    current = streams.c.ended_at.is_(None) | (streams.c.ended_at > since)
    return _find(store, current & (streams.c.updated_at > since) if changed else current)


def events(
    store: Store, stream: str, after: int = 0, limit: int | None = None, types: Collection[str] = ()
) -> list[bytes]:
    """A stream's events in order, as the JSON that was sent."""
    stored = schema.events.c
    query = select(stored.body).where(
        stored.stream == stream, stored.seq > min(after, _LARGEST_SEQ)
    )
    if types:
        query = query.where(stored.type.in_(types))
    with store.reading() as db:
        return list(db.scalars(query.order_by(stored.seq).limit(limit)))


def _is_storable(device: str, event: Annotation) -> bool:
    named = all(0 < len(id) <= _LONGEST_NAME and "\0" not in id for id in (device, event.stream))
    speaker = event.speaker if isinstance(event, StreamStart) else None
    return named and 0 < event.seq < _LARGEST_SEQ and len(speaker or "") <= _LONGEST_NAME


def _find(store: Store, where: ColumnElement[bool]) -> list[Head]:
    with store.reading() as db:
        return [Head(*row) for row in db.execute(_HEADS.where(where))]


def _open_and_lock(db: Connection, writes: Sequence[Write]) -> dict[str, Head]:
    if openings := {each.stream: each.opening for each in writes if each.opening}:
        _open(db, openings)
    locked = db.execute(_LOCK, {"ids": [each.stream for each in writes]})
    return {row.id: Head(*row) for row in locked}


def _open(db: Connection, openings: dict[str, Opening]) -> None:
    deleted, study = schema.deleted_streams.c.id, schema.studies.c.id
    gone = set(db.scalars(select(deleted).where(deleted.in_(openings))))
    studies = set(db.scalars(select(study).where(study.in_({o.study for o in openings.values()}))))
    blank = {
        "mode": "tokens",
        "state": "live",
        "connected": True,
        "started_at": now(),
        "updated_at": now(),
    }
    counters = dict.fromkeys(("epoch", "seq", "received", "samples"), 0)
    rows = [
        {"id": stream, **asdict(opening), **blank, **counters}
        for stream, opening in sorted(openings.items())
        if stream not in gone and opening.study in studies
    ]
    if rows:
        db.execute(upsert(db, streams).on_conflict_do_nothing(), rows)


def _append(db: Connection, writes: Sequence[Write], heads: dict[str, Head]) -> None:
    if not writes:
        return
    rows = [
        {"stream": each.stream, "seq": event.seq, "type": event.type, "body": encode_event(event)}
        for each in writes
        for event in each.events
    ]
    if rows:
        db.execute(_ADD_EVENT, rows)
    samples = _keep_audio(db, writes, heads)
    progress = [
        {
            "stream": each.stream,
            "seq": max([heads[each.stream].seq, *(event.seq for event in each.events)]),
            "received": heads[each.stream].received if each.received is None else each.received,
            "samples": samples[each.stream],
            "connected": each.connected,
            "updated_at": now(),
        }
        for each in writes
    ]
    db.execute(_MOVE_ON, progress)
    if saved := [{"stream": w.stream, "state": w.checkpoint} for w in writes if w.checkpoint]:
        db.execute(_SAVE_CHECKPOINT, saved)
    for each in writes:
        note(db, heads[each.stream], each.events)


def _keep_audio(db: Connection, writes: Sequence[Write], heads: dict[str, Head]) -> dict[str, int]:
    """Store the samples beyond those already kept: how many each stream then has."""
    kept, rows = {stream: head.samples for stream, head in heads.items()}, []
    for each in writes:
        for first, piece in each.audio if heads[each.stream].keep_audio else ():
            start = max(first, kept[each.stream])
            if not len(new := piece[start - first :]):
                continue
            if not kept[each.stream]:
                # A container's real format is known only once its header has been read.
                rate = each.opening.rate if each.opening else streams.c.rate
                layout = {"sample_type": new.dtype.name, "channels": new.shape[1], "rate": rate}
                db.execute(streams.update().filter_by(id=each.stream).values(layout))
            rows.append({"stream": each.stream, "first": start, "pcm": new.tobytes()})
            kept[each.stream] = start + len(new)
    if rows:
        db.execute(schema.audio.insert(), rows)
    return kept
