"""How each of the two databases is connected to, so that a commit is durable and private."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url

from tonelark.errors import TonelarkError

WAIT_SECONDS = 15


def sqlite_engine(path: Path) -> Engine:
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
    # When workers start together it fails at once for all but one, whose mode the file keeps.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode = WAL")
    connection.executescript(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
        "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
        f"PRAGMA journal_size_limit = {64 * 2**20}; PRAGMA wal_autocheckpoint = 2000;"
    )
    # The built-in one knows only ASCII, and classes are named in any script.
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)


def postgres_engine(url: str) -> Engine:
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
