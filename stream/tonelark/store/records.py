"""Rows as typed records: reading one, changing one, and listing them in pages."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import starmap
from typing import Any, Generic, TypeVar

import msgspec
from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Select, Table, exc, literal, select, tuple_

from tonelark.errors import TonelarkError
from tonelark.store.database import Store

R = TypeVar("R", bound=BaseModel)


class Page(BaseModel, Generic[R]):
    items: list[R]
    next: str | None
    """The cursor of the next page, if there is one."""


@dataclass(frozen=True)
class Records(Generic[R]):
    """One table's rows as `kind`."""

    noun: str
    kind: type[R]
    table: Table
    order: Sequence[str]
    """The columns to sort by, which are unique together."""
    newest_first: bool = False
    query: Select[Any] | None = None
    """Where the fields are more than the table's columns."""

    def get(self, store: Store, id: str) -> R:
        for record in self.some(store, self._is(id)):
            return record
        raise TonelarkError("not_found", f"There is no such {self.noun}. It may have been deleted.")

    def add(self, store: Store, record: R) -> R:
        with self._writing(store) as db:
            db.execute(self.table.insert().values(record.model_dump(exclude_computed_fields=True)))
        return record

    def change(self, store: Store, id: str, values: Mapping[str, Any]) -> R:
        if values:
            with self._writing(store) as db:
                db.execute(self.table.update().where(self._is(id)).values(dict(values)))
        return self.get(store, id)

    def remove(self, store: Store, id: str) -> None:
        with store.writing() as db:
            db.execute(self.table.delete().where(self._is(id)))

    def some(self, store: Store, *where: ColumnElement[bool], limit: int | None = None) -> list[R]:
        fields = self.kind.model_fields
        query = self.query
        if query is None:
            query = select(*(column for column in self.table.c if column.name in fields))
        order = [column.desc() if self.newest_first else column for column in self._key]
        with store.reading() as db:
            rows = db.execute(query.where(*where).order_by(*order).limit(limit)).mappings().all()
        return [self.kind.model_validate(dict(row)) for row in rows]

    def page(
        self, store: Store, *where: ColumnElement[bool], cursor: str | None = None, limit: int = 100
    ) -> Page[R]:
        """Pages go by key and not by offset: each costs the same, and no row is seen twice."""
        items = self.some(store, *where, *self._after(cursor), limit=limit + 1)
        following = self.cursor_after(items[limit - 1]) if len(items) > limit else None
        return Page(items=items[:limit], next=following)

    def each(
        self, store: Store, *where: ColumnElement[bool], cursor: str | None = None
    ) -> Iterator[R]:
        """All of them, with no transaction held open while the caller works."""
        while True:
            page = self.page(store, *where, cursor=cursor, limit=200)
            yield from page.items
            if not (cursor := page.next):
                return

    def cursor_after(self, record: R) -> str:
        values = [getattr(record, name) for name in self.order]
        return base64.urlsafe_b64encode(msgspec.json.encode(values)).decode()

    @property
    def _key(self) -> list[ColumnElement[Any]]:
        return [self.table.c[name] for name in self.order]

    def _after(self, cursor: str | None) -> list[ColumnElement[bool]]:
        if not cursor:
            return []
        try:
            values = msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=list[str])
            last = tuple_(*starmap(self._value_of, zip(self._key, values, strict=True)))
        except (ValueError, msgspec.DecodeError):
            raise TonelarkError("bad_cursor", "Give a page's `next` as the cursor.") from None
        here = tuple_(*self._key)
        return [here < last if self.newest_first else here > last]

    def _value_of(self, column: ColumnElement[Any], text: str) -> ColumnElement[Any]:
        is_time = self.kind.model_fields[column.name].annotation is datetime
        return literal(datetime.fromisoformat(text) if is_time else text, column.type)

    def _is(self, id: str) -> ColumnElement[bool]:
        return next(iter(self.table.primary_key)) == id

    @contextmanager
    def _writing(self, store: Store) -> Iterator[Connection]:
        with store.writing() as db:
            try:
                yield db
            except exc.IntegrityError:
                raise TonelarkError(
                    "conflict", f"Another {self.noun} has that name. Choose a different one."
                ) from None
