"""Connections and transactions: SQLite under the data folder, or PostgreSQL by URL."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, Table, exc
from sqlalchemy.dialects import postgresql, sqlite

from tonelark.errors import TonelarkError
from tonelark.store.engines import postgres_engine, sqlite_engine
from tonelark.store.migrations import migrate, revision

FILE_NAME = "tonelark.sqlite"


class StoreError(TonelarkError):
    """The database did not confirm a transaction. Trying it again is safe."""


class Store:
    """An open database at the current schema. Its calls block, and may come from any thread."""

    def __init__(self, data: Path, url: str | None = None, *, must_exist: bool = False) -> None:
        """With `must_exist`, a mistyped folder or database is an error, and not an empty store."""
        place = "this database" if url else data
        missing = StoreError(
            "not_found", f"There is no store in {place}. Give the service's --data or --database."
        )
        if must_exist and not url and not (data / FILE_NAME).exists():
            raise missing
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.data, self.url = data, url
        self._engine = postgres_engine(url) if url else sqlite_engine(data / FILE_NAME)
        # SQLite's own wait for its one writer polls, which is slow and unfair between threads.
        self._turn: AbstractContextManager[Any] = nullcontext() if url else threading.Lock()
        with self.writing() as db:
            if must_exist and not revision(db):
                raise missing
            migrate(db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self, *, snapshot: bool = False) -> Iterator[Connection]:
        """With `snapshot`, every query sees the same moment, as it always does on SQLite."""
        with _explained(), self._engine.connect() as db:
            if not self.url:
                db.exec_driver_sql("BEGIN")
            elif snapshot:
                db.execution_options(isolation_level="REPEATABLE READ")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, which is on disk when the block ends."""
        with self._turn, _explained(), self._engine.begin() as db:
            if not self.url:
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    def ping(self) -> None:
        with self.reading() as db:
            db.exec_driver_sql("SELECT 1 FROM studies LIMIT 1")

    @contextmanager
    def maintaining(self) -> Iterator[Connection]:
        """A connection of its own, outside any transaction, as VACUUM needs."""
        with self._turn, _explained(), self._engine.connect() as db:
            if self.url:
                db.execution_options(isolation_level="AUTOCOMMIT")
            db.detach()
            yield db


def upsert(db: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that offers ON CONFLICT."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


@contextmanager
def _explained() -> Iterator[None]:
    """Turns the drivers' errors, whose details can quote names, into ones fit to show and log."""
    try:
        yield
    except (exc.DBAPIError, exc.TimeoutError) as error:
        cause = getattr(error, "orig", error)
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)
        if code in ("SQLITE_FULL", "53100"):
            raise StoreError(
                "disk_full", "The store's disk is full. Free some space, or delete old streams."
            ) from None
        raise StoreError(
            "store_unavailable",
            f"The database cannot be used ({code or type(cause).__name__}). Check that it is "
            "running, that its address and password are right, and that its disk is writable.",
        ) from None
