"""Downloads, in the same formats as `tonelark export`."""

import tempfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query
from starlette.responses import Response, StreamingResponse

from tonelark.errors import TonelarkError
from tonelark.events import Mode
from tonelark.service.api.dependencies import TheStore, ViewedStream, ViewedStudy
from tonelark.service.retraining.training_set import training_files
from tonelark.store.database import Store
from tonelark.store.exports import Format, export, write_zip
from tonelark.store.exports.files import safe_name
from tonelark.store.recordings import file_name, to_export
from tonelark.store.streams import StreamFilter
from tonelark.store.studies import STUDIES

router = APIRouter(tags=["Exports"], default_response_class=Response)

_BLOCK_BYTES, _IN_MEMORY_BYTES = 2**20, 2**25

Rejected = Annotated[bool, Query(description="Also put rejected takes in tables and clips.")]


@router.get("/streams/{id}/export")
def export_stream(
    stream: ViewedStream,
    format: Literal[Format, "training"],
    store: TheStore,
    rejected: Rejected = False,
) -> Response:
    """One file, or a zip where the format has several."""
    name = file_name(stream, STUDIES.get(store, stream.study).calendar.zone)
    return _download(store, StreamFilter(ids=[stream.id]), format, name, rejected)


@router.get("/studies/{id}/export")
def export_study(
    study: ViewedStudy,
    format: Literal[Format, "training"],
    store: TheStore,
    speaker: str | None = None,
    mode: Mode | None = None,
    rejected: Rejected = False,
) -> Response:
    """One file, or a zip where the format has several."""
    wanted = StreamFilter(study=study.id, speaker=speaker, mode=mode)
    return _download(store, wanted, format, study.name, rejected)


def _download(
    store: Store, wanted: StreamFilter, format: str, name: str, rejected: bool
) -> Response:
    if format == "training":
        files = training_files(store, wanted)
    else:
        files = export(to_export(store, wanted, format, rejected=rejected), format)
    first = list(islice(files, 2))
    if not first:
        raise TonelarkError("not_found", "There is nothing to export in this format yet.")
    # A study's audio can be larger than memory, so that goes to a nameless file beside the store.
    body = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(store.data))  # noqa: SIM115
    if len(first) == 1:
        name, media_type = first[0].name, first[0].media_type
        first[0].write_to(body)
    else:
        name, media_type = f"{safe_name(name)}_{format}.zip", "application/zip"
        write_zip(chain(first, files), body)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Length": str(body.tell()),
    }
    return StreamingResponse(_blocks(body), 200, headers, media_type)


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while block := file.read(_BLOCK_BYTES):
            yield block
