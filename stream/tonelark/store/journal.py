"""What live streams write, in batches, and read back to resume.

A batch costs a few statements however many streams it holds, and writing it twice changes nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, bindparam, func, literal, select

from tonelark.events import Annotation, Error, Mode, Skill, StreamStart, Summary, encode_event
from tonelark.store import schema
from tonelark.store.database import Store, upsert
from tonelark.store.schema import DEFAULT_STUDY, checkpoints, now, streams
from tonelark.store.streams import State
from tonelark.store.studies import speaker_named
from tonelark.store.totals import update_totals

Refusal = Literal["claimed", "deleted"]

_TITLE_CHARACTERS = 60
_LONGEST_NAME = 200
_LARGEST_SEQ = 2**31
_EARLIEST = datetime(2026, 1, 1, tzinfo=UTC)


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


@dataclass(frozen=True)
class Head:
    """How far a stream has got, and whose it is."""

    id: str
    study: str
    key: str | None
    device: str
    mode: Mode
    state: State
    epoch: int
    seq: int
    received: int
    samples: int
    keep_audio: bool
    recorder: bool
    connected: bool
    updated_at: datetime


_HEADS = select(*(streams.c[each.name] for each in fields(Head)))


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


def ingest(store: Store, arrivals: Iterable[tuple[str, Annotation]]) -> None:
    """Store recorders' events, each given with its device, in any order and once each."""
    by_source: dict[tuple[str, str], list[Annotation]] = defaultdict(list)
    for device, event in arrivals:
        names = (device, event.stream, getattr(event, "speaker", None) or "")
        if event.stream and 0 < event.seq < _LARGEST_SEQ and max(map(len, names)) <= _LONGEST_NAME:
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
        _append(
            db, [w for source, w in zip(by_source, writes, strict=True) if source in own], heads
        )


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


def _find(store: Store, where: ColumnElement[bool]) -> list[Head]:
    with store.reading() as db:
        return [Head(*row) for row in db.execute(_HEADS.where(where))]


def _open_and_lock(db: Connection, writes: Sequence[Write]) -> dict[str, Head]:
    if openings := {each.stream: each.opening for each in writes if each.opening}:
        _open(db, openings)
    # Always in one order, so that two workers cannot deadlock.
    named = _HEADS.where(streams.c.id.in_([each.stream for each in writes])).order_by(streams.c.id)
    return {row.id: Head(*row) for row in db.execute(named.with_for_update())}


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
        db.execute(upsert(db, schema.events).on_conflict_do_nothing(), rows)
    samples = _keep_audio(db, writes, heads)
    progress = [
        {
            "stream": each.stream,
            "seq": max([heads[each.stream].seq, *(event.seq for event in each.events)]),
            "received": heads[each.stream].received if each.received is None else each.received,
            "samples": samples[each.stream],
            "connected": each.connected,
        }
        for each in writes
    ]
    moved = streams.update().where(streams.c.id == bindparam("stream")).values(updated_at=now())
    db.execute(moved, progress)
    if saved := [{"stream": w.stream, "state": w.checkpoint} for w in writes if w.checkpoint]:
        added = upsert(db, checkpoints)
        replaced = added.on_conflict_do_update(
            index_elements=["stream"], set_={"state": added.excluded.state}
        )
        db.execute(replaced, saved)
    for each in writes:
        for event in each.events:
            _note(db, heads[each.stream], event)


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
                _set(db, each.stream, sample_type=new.dtype.name, channels=new.shape[1], rate=rate)
            rows.append({"stream": each.stream, "first": start, "pcm": new.tobytes()})
            kept[each.stream] = start + len(new)
    if rows:
        db.execute(schema.audio.insert(), rows)
    return kept


def _note(db: Connection, head: Head, event: Annotation) -> None:
    """Copy what lists and searches need to the stream's own row."""
    match event:
        # A recorder may send these again after a person has changed the speaker.
        case StreamStart() if not db.scalar(select(streams.c.speaker_id).filter_by(id=head.id)):
            opening_words = event.passage[0][:_TITLE_CHARACTERS] if event.passage else None
            _set(
                db,
                head.id,
                mode=event.mode,
                device=head.device if head.recorder else event.device,
                speaker_id=speaker_named(db, head.study, event.speaker) if event.speaker else None,
                title=func.coalesce(streams.c.title, literal(opening_words, streams.c.title.type)),
                started_at=_believable(event.started_at),
            )
        case Skill(final=True):
            _set(db, head.id, reason=event.reason)
        case Summary() | Error() if head.state == "live":
            state = "ended" if isinstance(event, Summary) else "failed"
            _set(db, head.id, state=state, ended_at=now())
            db.execute(checkpoints.delete().where(checkpoints.c.stream == head.id))
            update_totals(db, head.id)


def _believable(time: datetime) -> datetime:
    """A recorder with no battery and no network time can be decades out."""
    return time if time.tzinfo and _EARLIEST <= time <= now() else now()


def _set(db: Connection, stream: str, **values: Any) -> None:
    db.execute(streams.update().where(streams.c.id == stream).values(values))
