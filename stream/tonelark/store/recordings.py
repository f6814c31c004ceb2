"""Stored streams as the `Recording`s that exports and review start from."""

import io
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import cache
from itertools import islice
from typing import Any

import msgspec
from sqlalchemy import Connection, select

from tonelark.events import Message, Summary, decode_event
from tonelark.review.recording import Recording
from tonelark.review.takes import Showing, numbered, without_rejected
from tonelark.store.audio import KeptAudio
from tonelark.store.database import Store
from tonelark.store.schema import corrections, cues, events, takes
from tonelark.store.streams import STREAMS, Stream, StreamFilter
from tonelark.store.studies import STUDIES

_STREAMS_AT_ONCE = 25
_TOKEN_EVENTS = ("stream_start", "token", "summary")
_EVENTS_NEEDED = {
    "contours": _TOKEN_EVENTS,
    "wav": _TOKEN_EVENTS,
    "audio": ("stream_start",),
    "csv": (*_TOKEN_EVENTS, "word", "sentence", "warning"),
    "class": ("stream_start", "summary", "skill", "warning", "error"),
}
_WITHOUT_REJECTED = ("csv", "contours", "wav")


def to_export(
    store: Store, wanted: StreamFilter, format: str, *, rejected: bool
) -> Iterator[Recording]:
    """Tables and clips leave rejected takes out, unless they are asked for."""
    found = recordings(store, wanted, format)
    return map(without_rejected, found) if format in _WITHOUT_REJECTED and not rejected else found


def recordings(store: Store, wanted: StreamFilter, format: str) -> Iterator[Recording]:
    """Newest first, a few in memory at a time. Only what that export reads is loaded."""
    streams = STREAMS.each(store, *wanted.conditions())
    zone_of = cache(lambda study: STUDIES.get(store, study).calendar.zone)
    while batch := list(islice(streams, _STREAMS_AT_ONCE)):
        with store.reading() as db:
            loaded = load(db, [stream.id for stream in batch], _EVENTS_NEEDED.get(format, ()))
        for stream, recording in zip(batch, loaded, strict=True):
            has_audio = stream.audio_seconds and format in ("wav", "audio")
            yield replace(
                recording,
                name=file_name(stream, zone_of(stream.study)),
                zone=zone_of(stream.study),
                stored=stream.model_dump(include={"grade", "season", "reason", "incomplete"}),
                speaker=stream.speaker,
                title=stream.title,
                events=recording.events if format == "jsonl" else _with_totals(recording, stream),
                audio=io.BufferedReader(KeptAudio(store, stream.id)) if has_audio else None,
            )


def file_name(stream: Stream, zone: tzinfo | None) -> str:
    return f"{stream.speaker or stream.device}_{stream.started_at.astimezone(zone):%Y-%m-%d_%H%M%S}"


def load(db: Connection, streams: Sequence[str], types: Collection[str] = ()) -> list[Recording]:
    """Each stream's events, corrections and takes, in four queries for all of them."""
    found: dict[str, list[Message]] = defaultdict(list)
    query = select(*events.c["stream", "body"]).where(events.c.stream.in_(streams))
    if types:
        query = query.where(events.c.type.in_(types))
    for stream, body in db.execute(query.order_by(*events.primary_key)).all():
        found[stream].append(decode_event(body))
    corrected: dict[str, dict[Any, Any]] = defaultdict(dict)
    for row in db.execute(select(corrections).where(corrections.c.stream.in_(streams))).mappings():
        corrected[row["stream"]][row["type"], row["index"]] = row["fields"]
    taken: dict[str, dict[int, Any]] = defaultdict(dict)
    for take in map(dict, db.execute(select(takes).where(takes.c.stream.in_(streams))).mappings()):
        taken[take.pop("stream")][take.pop("index")] = take
    last_shown = select(*cues.c["stream", "showing"]).where(cues.c.stream.in_(streams))
    for stream, showing in db.execute(last_shown.where(cues.c.showing.is_not(None))).all():
        taken[stream] = Showing(**showing).answer(Recording(stream, found[stream])) | taken[stream]
    return [Recording(id, found[id], corrected[id], numbered(taken[id])) for id in streams]


def _with_totals(recording: Recording, stream: Stream) -> Sequence[Message]:
    if not (recording.summary and stream.totals):
        return recording.events
    place = {"stream": stream.id, "seq": recording.summary.seq}
    corrected = msgspec.convert(stream.totals | place, Summary)
    return [corrected if event is recording.summary else event for event in recording.events]
