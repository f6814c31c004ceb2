"""Connections and transactions: SQLite under the data folder, or PostgreSQL by URL."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from tonelark.errors import TonelarkError
from tonelark.store.migrations import migrate, revision
from tonelark.store.schema import metadata

FILE_NAME = "tonelark.sqlite"
WAIT_SECONDS = 15
_LARGEST_REWRITE = 100_000_000

log = logging.getLogger(__name__)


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
        self._engine = _postgres(url) if url else _sqlite(data / FILE_NAME)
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

    def scrub(self, *, rewrite: bool = False) -> None:
        """Clear out the old copies that the database keeps of deleted rows.

        SQLite zeroes a deleted row, but about one in a thousand has left a copy behind when its
        page was rearranged. `rewrite` removes those too, from a file small enough to do it at once.
        """
        with _explained(), self._engine.connect() as db:
            if self.url:
                db.execution_options(isolation_level="AUTOCOMMIT")
                db.exec_driver_sql(f"VACUUM (SKIP_LOCKED) {', '.join(metadata.tables)}")
                return
            db.detach()
            with self._turn:
                if rewrite and (self.data / FILE_NAME).stat().st_size < _LARGEST_REWRITE:
                    with suppress(exc.OperationalError):  # A full disk has no room for it.
                        db.exec_driver_sql("VACUUM")
                # Live streams cannot write while this waits for a reader, such as a backup.
                db.exec_driver_sql("PRAGMA busy_timeout = 1000")
                busy = db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            if busy:
                log.warning("A long read kept deleted rows in the log until the next clean-up.")


def upsert(db: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that offers ON CONFLICT."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


def _sqlite(path: Path) -> Engine:
    # SQLite gives its log the same mode. Closing any handle on a file drops all of a process's
    # locks on it, so an existing one is left unopened.
    if not path.exists():
        path.touch(mode=0o600)
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
        max_overflow=-1,
        hide_parameters=True,
    )
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Audio and checkpoints cost a third less to write in large pages and a long log.
    connection.execute("PRAGMA page_size = 16384")
    # The one statement that fails at once, without waiting, when workers start together.
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
    connection.executescript(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
        "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
        f"PRAGMA journal_size_limit = {64 * 2**20}; PRAGMA wal_autocheckpoint = 2000;"
    )
    # The built-in one knows only ASCII, and names are searched in any script.
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)


def _postgres(url: str) -> Engine:
    try:
        address = make_url(url)
    except (exc.ArgumentError, ValueError):
        address = None
    if address is None or address.get_backend_name() not in ("postgresql", "postgres"):
        raise TonelarkError(
            "bad_settings",
            "Give the database as postgresql://USER:PASSWORD@HOST/NAME, or none for SQLite.",
        )
    try:
        engine = create_engine(
            address.set(drivername="postgresql+psycopg"),
            connect_args={
                "connect_timeout": 5,
                "tcp_user_timeout": 1000 * WAIT_SECONDS,
                "client_encoding": "utf8",
            },
            pool_pre_ping=True,
            pool_timeout=WAIT_SECONDS,
            hide_parameters=True,
        )
    except ImportError:
        raise TonelarkError(
            "bad_settings", "PostgreSQL needs Tonelark's `postgres` extra. Install that first."
        ) from None
    event.listen(engine, "connect", _prepare_postgres)
    return engine


def _prepare_postgres(connection: Any, _record: object) -> None:
    # A worker that hangs in mid-transaction must not keep its streams from the others.
    connection.execute(f"SET lock_timeout = '{WAIT_SECONDS}s'")
    connection.execute(f"SET idle_in_transaction_session_timeout = '{4 * WAIT_SECONDS}s'")
    connection.commit()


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
