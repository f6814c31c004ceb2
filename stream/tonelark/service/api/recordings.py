"""Whole recordings: whose each is, and sending one to be annotated."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from tonelark.errors import TonelarkError
from tonelark.materials.fields import Fields
from tonelark.service.access import AccessError
from tonelark.service.api.dependencies import (
    ManagedStudy,
    TheCaller,
    TheService,
    TheStore,
    permitted,
)
from tonelark.service.api.guard import MAX_RECORDING_BYTES
from tonelark.store import schema
from tonelark.store.matching import Match, match_files
from tonelark.store.streams import STREAMS, Stream
from tonelark.store.studies import SPEAKERS, STUDIES, Study

router = APIRouter(tags=["Streams"])

_PARTS = {
    "audio": {"type": "string", "format": "binary"},
    "settings": {"type": "string", "description": "A JSON object, with the fields of `start`."},
}
_FORM = {"multipart/form-data": {"schema": {"properties": _PARTS, "required": ["audio"]}}}


class Files(Fields):
    paths: Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=10_000)]


@router.post(
    "/studies/{id}/recordings",
    status_code=202,
    max_body_size=MAX_RECORDING_BYTES,
    openapi_extra={"requestBody": {"content": _FORM}},
)
async def send_recording(
    study: Annotated[Study, permitted(STUDIES, "stream")],
    request: Request,
    response: Response,
    service: TheService,
    caller: TheCaller,
) -> Stream:
    """Answers once the analysis has begun. Follow it by the stream's `state` and `progress`."""
    if caller.role == "tablet":
        raise AccessError("forbidden", "A tablet sends only what it hears.")
    if service.annotate is None:
        raise TonelarkError("conflict", "This service analyses no audio.")
    stream = await service.annotate(caller, study, request)
    response.headers["Location"] = f"../../streams/{stream}"
    return await run_in_threadpool(STREAMS.get, service.store, stream)


@router.post("/studies/{id}/recording-matches")
def match_recordings(study: ManagedStudy, given: Files, store: TheStore) -> list[Match]:
    """Those of the paths that are recordings, each with the speaker that it names."""
    return match_files(given.paths, SPEAKERS.some(store, schema.speakers.c.study == study.id))
