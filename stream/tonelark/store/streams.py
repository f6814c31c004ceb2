"""Stored streams, as people list and search them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Double, case, cast, or_, select

from tonelark.events import Mode, Task
from tonelark.materials.fields import tidy_name
from tonelark.review.recording import Incomplete
from tonelark.review.totals import Totals
from tonelark.store.records import Records
from tonelark.store.schema import speakers, streams
from tonelark.store.search import contains

State = Literal["live", "ended", "failed"]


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


class Stream(BaseModel):
    id: str
    study: str
    speaker: str | None
    speaker_id: str | None
    device: str
    recorder: bool
    mode: Mode
    title: str | None
    grade: int | None
    season: str | None
    state: State
    connected: bool
    """False while a live stream waits for its client to come back."""
    started_at: datetime
    updated_at: datetime
    ended_at: datetime | None
    seq: int
    audio_seconds: float | None
    """None where no audio was kept."""
    totals: Totals | None
    """The `summary` event's fields, with corrections applied."""
    reason: str | None
    """Of the final `skill` event, or of the corrected totals."""
    task: Task
    incomplete: Incomplete | None
    """Why a reading that has ended is not whole."""
    metadata: dict[str, Any] | None
    """The sender's own, for a recording that was uploaded."""
    progress: float | None
    """The share of an uploaded recording that has been analysed, where its length is known."""


_kept_seconds = case((streams.c.samples > 0, cast(streams.c.samples, Double) / streams.c.rate))
_progress = case(
    (streams.c.expected.is_(None), None),
    ((streams.c.state == "ended") & streams.c.connected, 1.0),
    (streams.c.received > streams.c.expected, 1.0),
    else_=cast(streams.c.received, Double) / streams.c.expected,
)
STREAMS = Records(
    "stream",
    Stream,
    streams,
    ("started_at", "id"),
    newest_first=True,
    query=select(
        *(column for column in streams.c if column.name in Stream.model_fields),
        speakers.c.name.label("speaker"),
        _kept_seconds.label("audio_seconds"),
        _progress.label("progress"),
    ).outerjoin(speakers),
)


@dataclass(frozen=True)
class StreamFilter:
    """A stream matches when it meets everything that is given."""

    study: str | None = None
    speaker: str | None = None
    speaker_name: str | None = None
    mode: Mode | None = None
    state: State | None = None
    device: str | None = None
    ids: Sequence[str] | None = None
    since: datetime | None = None
    until: datetime | None = None
    search: str | None = None
    """Part of the speaker's name, the device or the title, with any case or accents."""
    review: bool = False
    """Only streams with tokens that a person has yet to listen to."""

    def conditions(self) -> list[ColumnElement[bool]]:
        equal = [
            (streams.c.study, self.study),
            (streams.c.speaker_id, self.speaker),
            (speakers.c.name, self.speaker_name and tidy_name(self.speaker_name)),
            (streams.c.mode, self.mode),
            (streams.c.state, self.state),
            (streams.c.device, self.device),
        ]
        where = [column == value for column, value in equal if value]
        if self.ids:
            where.append(streams.c.id.in_(self.ids))
        if self.since:
            where.append(streams.c.started_at >= self.since)
        if self.until:
            where.append(streams.c.started_at < self.until)
        if self.search:
            searched = (speakers.c.name, streams.c.device, streams.c.title)
            where.append(or_(*(contains(column, self.search) for column in searched)))
        if self.review:
            where.append(streams.c.totals["review"].as_integer() > 0)
        return where
