"""Clears out the old copies that a database keeps of deleted rows.

SQLite zeroes a deleted row, but about one in a thousand has left a copy in a page that was
rearranged. Only rewriting the whole file removes those, and no stream can write meanwhile.
The minute by which a rewrite is owed is in the file's `user_version`, so a crash cannot lose it.
"""

import logging
from datetime import timedelta

from sqlalchemy import Connection, exc, select

from tonelark.store.database import FILE_NAME, Store
from tonelark.store.schema import metadata, now, streams

log = logging.getLogger(__name__)

QUICK_BYTES = 100_000_000
"""A file this small is rewritten in about a second, so it need not wait."""
_QUIET = timedelta(minutes=10)
_LONGEST_WAIT_MINUTES = 24 * 60


def owe_rewrite(db: Connection) -> None:
    """Call in the transaction that deletes a person."""
    if db.dialect.name == "sqlite":
        # Always a new number, or a rewrite that another worker has just finished would settle it.
        due = (_owed_by(db) or _minute() + _LONGEST_WAIT_MINUTES) - 1
        db.exec_driver_sql(f"PRAGMA user_version = {due}")


def scrub(store: Store, *, patient: bool = False) -> None:
    """`patient` is for a caller that no person waits for: only it rewrites a large file."""
    with store.maintaining() as db:
        if store.url:
            db.exec_driver_sql(f"VACUUM (SKIP_LOCKED) {', '.join(metadata.tables)}")
            return
        quick = (store.data / FILE_NAME).stat().st_size < QUICK_BYTES
        if (due := _owed_by(db)) and (quick or (patient and (due <= _minute() or _is_quiet(db)))):
            _rewrite(db, due)
        # Live streams cannot write while this waits for a reader, such as a backup.
        db.exec_driver_sql("PRAGMA busy_timeout = 1000")
        if db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            log.warning("A long read kept deleted rows in the log until the next clean-up.")


def _rewrite(db: Connection, due: int) -> None:
    db.exec_driver_sql("PRAGMA temp_store = FILE")  # The copy may be larger than memory.
    try:
        db.exec_driver_sql("VACUUM")
        db.exec_driver_sql("BEGIN IMMEDIATE")
        if _owed_by(db) == due:
            db.exec_driver_sql("PRAGMA user_version = 0")
        db.commit()
    except exc.OperationalError:
        log.warning("Could not rewrite the store. It needs twice its size free on the disk.")


def _is_quiet(db: Connection) -> bool:
    return not db.scalar(select(streams.c.id).where(streams.c.updated_at > now() - _QUIET).limit(1))


def _owed_by(db: Connection) -> int:
    return int(db.exec_driver_sql("PRAGMA user_version").scalar_one())


def _minute() -> int:
    return int(now().timestamp() // 60)
