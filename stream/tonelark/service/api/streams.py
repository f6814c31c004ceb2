"""Streams: finding them, and reading their events and audio."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, Query
from pydantic import BaseModel
from starlette.responses import Response, StreamingResponse

from tonelark.errors import TonelarkError
from tonelark.events import Mode
from tonelark.materials.fields import Count, Fields, Name, Seconds
from tonelark.service.api.dependencies import (
    ManagedStream,
    Paged,
    Searched,
    TheCaller,
    TheService,
    TheStore,
    ViewedStream,
    scope_to,
)
from tonelark.store import erase, journal
from tonelark.store.audio import KeptAudio
from tonelark.store.ranking import reassign
from tonelark.store.records import Page
from tonelark.store.streams import STREAMS, State, Stream, StreamFilter
from tonelark.store.studies import SPEAKERS

router = APIRouter(tags=["Streams"])

_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")
_BLOCK_BYTES = 2**20


class Reassignment(Fields):
    speaker_id: Name


class Peaks(BaseModel):
    start: float
    end: float
    peaks: list[float]


def _clip(
    stream: ViewedStream, store: TheStore, start: Seconds = 0, end: Seconds | None = None
) -> KeptAudio:
    if end is not None and end <= start:
        raise TonelarkError("bad_request", "Give an end that comes after the start.")
    return KeptAudio(store, stream.id, start, end)


Clip = Annotated[KeptAudio, Depends(_clip)]


@router.get("/streams")
def list_streams(
    study: Annotated[str | None, scope_to("view")],
    page: Paged,
    speaker: Annotated[str | None, Query(description="A speaker's id.")] = None,
    mode: Mode | None = None,
    state: State | None = None,
    device: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    q: Searched = "",
    id: Annotated[list[Name] | None, Query(max_length=1000)] = None,
    review: Annotated[bool, Query(description="Only with tokens left to listen to.")] = False,
) -> Page[Stream]:
    """Newest first. `q` is part of a name, device or title."""
    wanted = StreamFilter(
        study=study,
        speaker=speaker,
        mode=mode,
        state=state,
        device=device,
        ids=id,
        since=since,
        until=until,
        search=q,
        review=review,
    )
    return page.of(STREAMS, *wanted.conditions())


@router.get("/streams/{id}")
def read_stream(stream: ViewedStream) -> Stream:
    return stream


@router.patch("/streams/{id}")
def reassign_stream(
    stream: ManagedStream, given: Reassignment, store: TheStore, caller: TheCaller
) -> Stream:
    """Gives the stream to the person who really spoke."""
    speaker = SPEAKERS.get(store, given.speaker_id)
    caller.require("admin", speaker.study)
    return reassign(store, stream, speaker)


@router.delete("/streams/{id}", status_code=204)
async def delete_stream(stream: ManagedStream, service: TheService) -> None:
    await service.erase(erase.stream, stream.id)


@router.get("/streams/{id}/events")
def read_events(
    stream: ViewedStream,
    store: TheStore,
    after: Annotated[int, Query(ge=0, description="The last `seq` already seen.")] = 0,
    limit: Count | None = None,
    type: Annotated[list[Name] | None, Query()] = None,
) -> Response:
    """An array of the events as they were sent, with no corrections applied."""
    events = journal.events(store, stream.id, after, limit, type or ())
    return Response(b"[" + b",".join(events) + b"]", media_type="application/json")


@router.get("/streams/{id}/audio", response_class=Response)
def read_audio(clip: Clip, range: Annotated[str, Header()] = "") -> Response:
    """A WAV file of the kept audio, or of the part from `start` to `end` seconds."""
    headers = {"Accept-Ranges": "bytes"}
    part = _byte_range(range, clip.size)
    start, stop = part or (0, clip.size)
    if part:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{clip.size}"
    headers["Content-Length"] = str(stop - start)
    return StreamingResponse(_blocks(clip, start, stop), 206 if part else 200, headers, "audio/wav")


@router.get("/streams/{id}/peaks")
def read_peaks(clip: Clip, points: Annotated[int, Query(ge=1, le=100_000)] = 1000) -> Peaks:
    """The outline of the waveform, to draw it without fetching the audio."""
    start, end = clip.first / clip.rate, (clip.first + clip.length) / clip.rate
    return Peaks(start=start, end=end, peaks=clip.peaks(points))


def _byte_range(header: str, size: int) -> tuple[int, int] | None:
    """None for anything but one plain range: HTTP lets a server answer those with the whole."""
    asked = _RANGE.fullmatch(header)
    if not asked or not any(asked.groups()):
        return None
    first, last = asked.groups()
    start = int(first) if first else max(0, size - int(last))
    stop = min(int(last) + 1, size) if first and last else size
    if start >= stop:
        raise HTTPException(416, headers={"Content-Range": f"bytes */{size}"})
    return start, stop


def _blocks(clip: KeptAudio, start: int, stop: int) -> Iterator[bytes]:
    for at in range(start, stop, _BLOCK_BYTES):
        yield clip.bytes_between(at, min(at + _BLOCK_BYTES, stop))
