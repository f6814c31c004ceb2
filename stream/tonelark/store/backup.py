"""A backup is one SQLite file with the whole store in it, whichever database it came from."""

import shutil
import tempfile
from pathlib import Path

from sqlalchemy import Connection, func, select

from tonelark.errors import TonelarkError
from tonelark.store.database import FILE_NAME, Store, StoreError
from tonelark.store.schema import DEFAULT_STUDY, metadata, streams, studies

# Few, since a row can hold seconds of audio.
_ROWS_AT_ONCE = 100
_SQLITE_MAGIC = b"SQLite format 3\0"


def back_up(store: Store, target: Path) -> int:
    """Save the store as it is at one moment, even while the service runs: how many streams."""
    if target.exists():
        raise TonelarkError("exists", f"{target} exists. Give the backup a new name.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".tonelark-", dir=target.parent) as waiting:
        with Store(Path(waiting)) as copy, copy.writing() as db, store.reading(snapshot=True) as at:
            count = _copy(at, db)
        Path(waiting, FILE_NAME).rename(target)
    return count


def restore(source: Path, store: Store) -> int:
    """Fill an empty store from a backup, wholly or not at all: how many streams."""
    damaged = TonelarkError("bad_file", f"{source} is damaged, or is not a Tonelark backup.")
    if not _is_whole(source):
        raise damaged
    # From a copy, since opening an older release's backup migrates it.
    with tempfile.TemporaryDirectory(prefix=".tonelark-", dir=store.data) as waiting:
        shutil.copyfile(source, Path(waiting, FILE_NAME))
        try:
            saved = Store(Path(waiting), must_exist=True)
            with saved, saved.reading() as db:
                if db.exec_driver_sql("PRAGMA quick_check").scalar() != "ok":
                    raise damaged
        except StoreError:
            raise damaged from None
        with saved, saved.reading() as at, store.writing() as db:
            if not _is_empty(db):
                raise TonelarkError(
                    "exists", "This store is in use. Restore into a new --data folder or database."
                )
            return _copy(at, db)


def _is_whole(file: Path) -> bool:
    """As long as its header says. SQLite itself would read a cut-off last page as zeros."""
    with file.open("rb") as opened:
        header = opened.read(32)
    page_size, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
    return header.startswith(_SQLITE_MAGIC) and file.stat().st_size == page_size * pages


def _is_empty(db: Connection) -> bool:
    queries = [select(table) for table in metadata.sorted_tables if table is not studies]
    queries.append(select(studies).where(studies.c.id != DEFAULT_STUDY))
    return not any(db.execute(query.limit(1)).first() for query in queries)


def _copy(source: Connection, target: Connection) -> int:
    target.execute(studies.delete())
    for table in metadata.sorted_tables:
        rows = source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
        for some in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in some])
    return target.execute(select(func.count()).select_from(streams)).scalar_one()
