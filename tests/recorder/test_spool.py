import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tonelark import TonelarkError
from tonelark.events import Pause, StreamStart, Summary, decode_event
from tonelark_clients.recorder.spool import FILE_NAME, Spool

ROOMY = 10**7
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def session(stream, pauses):
    start = StreamStart(
        mode="reading", device="room", speaker="Zoë", passage=None, started_at=EPOCH, models={}
    )
    events = [start, *(Pause(start=n, end=n + 1) for n in range(pauses))]
    events.append(Summary(seconds=pauses, speech_seconds=0))
    for seq, event in enumerate(events, 1):
        event.stream, event.seq = stream, seq
    return events


def waiting(spool):
    return [decode_event(entry.payload) for entry in spool.oldest(10**6)]


@pytest.fixture
def spool(tmp_path):
    with closing(Spool(tmp_path / "spool", ROOMY)) as opened:
        yield opened


def test_events_leave_in_the_order_they_came_and_only_when_released(spool):
    spool.add(first := session("b", 2))
    spool.add(second := session("a", 1))
    spool.release([spool.oldest(2)[1].id])
    assert waiting(spool) == [first[0], *first[2:], *second]


def test_a_power_cut_loses_nothing_and_its_stream_is_ended(spool, tmp_path):
    spool.add(events := session("a", 3)[:-1])
    as_the_disk_stood = shutil.copytree(tmp_path / "spool", tmp_path / "after")
    with (as_the_disk_stood / f"{FILE_NAME}-wal").open("ab") as log:
        log.write(b"half a page" * 200)
    with closing(Spool(as_the_disk_stood, ROOMY)) as reopened:
        *kept, last = waiting(reopened)
    assert kept == events
    assert (last.code, last.stream, last.seq) == ("interrupted", "a", 5)


def test_a_full_spool_drops_the_oldest_details_and_keeps_every_total(tmp_path):
    with closing(Spool(tmp_path, 200_000)) as spool:
        for day in range(20):
            spool.add(newest := session(f"day{day}", 400))
        kept = waiting(spool)
    assert (tmp_path / FILE_NAME).stat().st_size <= 200_000
    assert kept[-len(newest) :] == newest
    assert sum(event.type != "pause" for event in kept) == 40
    assert spool.dropped == 20 * len(newest) - len(kept) > 0


def test_a_delivered_name_is_wiped_from_the_disk(spool, tmp_path):
    spool.add(session("a", 1))
    spool.release(entry.id for entry in spool.oldest(10))
    spool.close()
    assert "Zoë".encode() not in b"".join(file.read_bytes() for file in tmp_path.glob("spool/*"))


def test_only_the_starts_after_an_entry_are_shifted(spool):
    spool.add(session("a", 0))
    sent = spool.last_id
    spool.add(session("b", 0))
    spool.shift_starts(sent, timedelta(days=1))
    assert [event.started_at.day for event in waiting(spool)[::2]] == [1, 2]


def test_a_second_recorder_cannot_share_a_spool(spool, tmp_path):
    with pytest.raises(TonelarkError, match="its own --data"):
        Spool(tmp_path / "spool", ROOMY)


def test_a_damaged_spool_is_set_aside_and_recording_goes_on(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"worn-out card" * 1000)
    with closing(Spool(tmp_path, ROOMY)) as spool:
        spool.add(events := session("a", 1))
        assert waiting(spool) == events
    assert (tmp_path / f"{FILE_NAME}.damaged").read_bytes().startswith(b"worn-out")


def test_a_spool_from_a_later_release_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(TonelarkError, match="later Tonelark"):
        Spool(tmp_path, ROOMY)
