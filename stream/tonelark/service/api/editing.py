"""The routes that all of a study's records have in common."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel

from tonelark.service.api.dependencies import ManagedStudy, Paged, TheStore, ViewedStudy, permitted
from tonelark.store.records import Page, Records

Changes = Annotated[dict[str, Any], Body(description="Any of the fields that it was made with.")]


def checked_changes(record: BaseModel, fields: type[BaseModel], changes: Changes) -> dict[str, Any]:
    """A PATCH's values, valid together with those that it leaves alone."""
    current = record.model_dump(include=set(fields.model_fields))
    return fields.model_validate(current | changes).model_dump(include=set(changes))


def add_routes(
    router: APIRouter,
    path: str,
    records: Records[Any],
    fields: Any,
    *,
    without: tuple[str, ...] = (),
) -> None:
    """List and create under /studies/{id}/`path`; read, change and delete at /`path`/{id}."""
    kind: Any = records.kind

    def list_(study: ViewedStudy, page: Paged) -> Page[kind]:
        return page.of(records, records.table.c.study == study.id)

    def create(study: ManagedStudy, given: fields, store: TheStore) -> kind:
        return records.add(store, kind(study=study.id, **given.model_dump()))

    def read(record: Annotated[kind, permitted(records, "view")]) -> kind:
        return record

    def change(
        record: Annotated[kind, permitted(records, "admin")], changes: Changes, store: TheStore
    ) -> kind:
        return records.change(store, record.id, checked_changes(record, fields, changes))

    def delete(record: Annotated[kind, permitted(records, "admin")], store: TheStore) -> None:
        records.remove(store, record.id)

    noun = path.removesuffix("s")
    many, one = f"/studies/{{id}}/{path}", f"/{path}/{{id}}"
    for method, route, endpoint, name, status in (
        ("GET", many, list_, f"list_{path}", 200),
        ("POST", many, create, f"create_{noun}", 201),
        ("GET", one, read, f"read_{noun}", 200),
        ("PATCH", one, change, f"change_{noun}", 200),
        ("DELETE", one, delete, f"delete_{noun}", 204),
    ):
        if name not in without:
            router.add_api_route(route, endpoint, methods=[method], name=name, status_code=status)
