"""Events on disk, from the moment they are made until someone else has them."""

import logging
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec

from tonelark.errors import TonelarkError
from tonelark.events import Annotation, Error, StreamStart, Summary, encode_event

log = logging.getLogger(__name__)

FILE_NAME = "spool.sqlite"
VERSION = 1

_PAGE_BYTES = 4096
_DROP_AT_ONCE = 200
_SCHEMA = f"""
BEGIN;
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    stream TEXT NOT NULL,
    seq INTEGER NOT NULL,
    type TEXT NOT NULL,
    payload BLOB NOT NULL,
    essential INTEGER NOT NULL
);
CREATE INDEX first_to_go ON events (essential, id);
CREATE TABLE open_streams (stream TEXT PRIMARY KEY, seq INTEGER NOT NULL);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Entry(NamedTuple):
    id: int
    """Rises in the order of arrival."""
    stream: str
    seq: int
    type: str
    payload: bytes


class Spool:
    """A queue in SQLite that a power cut cannot tear.

    When it reaches `max_bytes`, or the disk is full, the oldest details make room. Each stream's
    first and last events, which say who spoke and give the totals, are the last to go.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = path = folder / FILE_NAME
        self.dropped = 0
        """Events that have made room since this spool was opened."""
        try:
            self._open(max_bytes)
        except sqlite3.OperationalError as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            fix = "Give each recorder its own --data." if busy else "Check the disk and --data."
            raise TonelarkError("bad_spool", f"Cannot open {path}: {error}. {fix}") from None
        except sqlite3.DatabaseError:
            # No one is there to mend it, and today's lessons still need recording.
            self.close()
            log.error("The spool is damaged. It is now %s.", path.replace(f"{path}.damaged"))
            self._open(max_bytes)
        self._end_interrupted_streams()

    def _open(self, max_bytes: int) -> None:
        self._path.touch(mode=0o600)
        self._db = db = sqlite3.connect(self._path, timeout=1)
        db.executescript(
            f"PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = {_PAGE_BYTES};"
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
            f"PRAGMA wal_autocheckpoint = 100; PRAGMA max_page_count = {max_bytes // _PAGE_BYTES};"
        )
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            self.close()
            raise TonelarkError("bad_spool", f"{self._path} is from a later Tonelark. Upgrade.")
        if version == 0:
            db.executescript(_SCHEMA)
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError

    def close(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM events").fetchone()[0])

    def add(self, events: Sequence[Annotation]) -> None:
        """Keep one stream's next events. They are on the disk when this returns."""
        while events:
            try:
                self._insert(events)
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_FULL or not self._make_room():
                    raise TonelarkError(
                        "disk_full", f"Cannot write to {self._path}: {error}. Free some space."
                    ) from None

    def oldest(self, count: int) -> list[Entry]:
        query = "SELECT id, stream, seq, type, payload FROM events ORDER BY id LIMIT ?"
        return [Entry(*row) for row in self._db.execute(query, (count,))]

    def release(self, ids: Iterable[int]) -> None:
        with self._db as db:
            db.executemany("DELETE FROM events WHERE id = ?", [(each,) for each in ids])

    @property
    def last_id(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])

    def shift_starts(self, after: int, by: timedelta) -> None:
        """Correct `started_at` in the entries that follow the one with id `after`."""
        query = (
            "SELECT id, payload FROM events WHERE essential AND id > ? AND type = 'stream_start'"
        )
        with self._db as db:
            for entry, payload in db.execute(query, (after,)).fetchall():
                start = msgspec.json.decode(payload, type=StreamStart)
                start.started_at += by
                db.execute(
                    "UPDATE events SET payload = ? WHERE id = ?", (encode_event(start), entry)
                )

    def _insert(self, events: Sequence[Annotation]) -> None:
        last = events[-1]
        rows = [
            (e.stream, e.seq, e.type, encode_event(e), isinstance(e, StreamStart | Summary | Error))
            for e in events
        ]
        with self._db as db:
            db.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", rows)
            if isinstance(last, Summary | Error):
                db.execute("DELETE FROM open_streams WHERE stream = ?", (last.stream,))
            else:
                db.execute("REPLACE INTO open_streams VALUES (?, ?)", (last.stream, last.seq))

    def _make_room(self) -> bool:
        """Drop the oldest details or, with none left, the oldest of the rest."""
        query = "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE essential = ? "
        for essential in (False, True):
            with self._db as db:
                dropped = db.execute(query + "ORDER BY id LIMIT ?)", (essential, _DROP_AT_ONCE))
            if dropped.rowcount:
                self.dropped += dropped.rowcount
                return True
        return False

    def _end_interrupted_streams(self) -> None:
        message = "The recorder lost power or was killed. The events before this one are good."
        for stream, seq in self._db.execute("SELECT stream, seq FROM open_streams").fetchall():
            self.add([Error(stream=stream, seq=seq + 1, code="interrupted", message=message)])
