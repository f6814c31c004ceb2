"""What FastAPI gives a route: the store, the caller, a page, and the records it may reach."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import ColumnElement

from tonelark.materials.tables import decode
from tonelark.service.access import Access, Action, Caller
from tonelark.store.database import Store
from tonelark.store.records import Page, R, Records
from tonelark.store.streams import STREAMS, Stream
from tonelark.store.studies import STUDIES, Study

SendCommand = Callable[[str, dict[str, Any]], Awaitable[None]]
Forget = Callable[[list[str]], Awaitable[None]]
Annotate = Callable[[Caller, Study, Request], Awaitable[str]]


@dataclass(frozen=True)
class Service:
    store: Store
    access: Access
    send_command: SendCommand | None
    forget: Forget | None
    annotate: Annotate | None

    async def erase(self, delete: Callable[..., list[str]], what: object) -> None:
        """Delete from the store, and then from the worker's memory."""
        streams = await run_in_threadpool(delete, self.store, what)
        if self.forget:
            await self.forget(streams)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _store(request: Request) -> Store:
    return (await _service(request)).store


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _body(request: Request) -> bytes:
    return await request.body()


Uploaded = Annotated[bytes, Depends(_body)]


def _uploaded_text(body: Uploaded) -> str:
    return decode(body, "The file")


TheService = Annotated[Service, Depends(_service)]
TheStore = Annotated[Store, Depends(_store)]
TheCaller = Annotated[Caller, Depends(_caller)]
UploadedText = Annotated[str, Depends(_uploaded_text)]
Searched = Annotated[str, Query(max_length=200, description="In any case, with any accents.")]
TEXT_BODY = {"requestBody": {"content": {"text/plain": {"schema": {"type": "string"}}}}}


@dataclass(frozen=True)
class PageWanted:
    store: TheStore
    cursor: Annotated[str | None, Query(description="The last page's `next`.")] = None
    limit: Annotated[int, Query(ge=1, le=1000)] = 100

    def of(self, records: Records[R], *where: ColumnElement[bool]) -> Page[R]:
        return records.page(self.store, *where, cursor=self.cursor, limit=self.limit)


Paged = Annotated[PageWanted, Depends()]


def permitted(records: Records[Any], action: Action) -> Any:
    """The record that the path names, if the caller may do this to its study."""

    def find(id: Annotated[str, Path()], store: TheStore, caller: TheCaller) -> Any:
        caller.require(action, caller.study)
        record = records.get(store, id)
        caller.require(action, record.id if isinstance(record, Study) else record.study)
        return record

    return Depends(find)


def scope_to(action: Action) -> Any:
    """The study that a list is narrowed to: the one asked for, else the key's own, else None."""

    async def narrow(caller: TheCaller, study: str | None = None) -> str | None:
        caller.require(action, study or caller.study)
        return study or caller.study

    return Depends(narrow)


def within(study: str | None, column: ColumnElement[str]) -> list[ColumnElement[bool]]:
    return [column == study] if study else []


async def whole_service_viewer(caller: TheCaller) -> None:
    caller.require("view", None)


async def whole_service_admin(caller: TheCaller) -> None:
    caller.require("admin", None)


async def any_person(caller: TheCaller) -> None:
    """For what belongs to no study. Only a recorder's key is turned away."""
    if caller.role != "tablet":
        caller.require("view", caller.study)


ViewedStudy = Annotated[Study, permitted(STUDIES, "view")]
ManagedStudy = Annotated[Study, permitted(STUDIES, "admin")]
ViewedStream = Annotated[Stream, permitted(STREAMS, "view")]
ManagedStream = Annotated[Stream, permitted(STREAMS, "admin")]
