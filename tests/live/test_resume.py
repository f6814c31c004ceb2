import asyncio
import io

import numpy as np
import pytest
import soundfile
from sqlalchemy import event

from support.service import (
    annotate_live,
    dial,
    encoded,
    fetch,
    record,
    record_of,
    send_all,
    tell,
    until,
    until_closed,
    with_marks,
)
from support.stored import bearer
from tonelark.events import Summary
from tonelark.protocol import End, Start, encode_request
from tonelark.service.live.analysis import LiveStream, analyse
from tonelark.service.live.inbox import Inbox
from tonelark.store import journal, keys
from tonelark.store.database import StoreError
from tonelark.synthesis import reading


async def break_off(url, messages, kind, **start):
    """Send these, read up to an event of this type, and pull the plug."""
    async with dial(url) as socket:
        await send_all(socket, [{"type": "start", **start}, *messages])
        heard = await until(socket, kind)
        socket.transport.abort()
    return heard


async def resume(url, heard, audio, marks=(), **start):
    async with dial(url) as socket:
        after = len(record(heard))
        await tell(socket, "start", resume=heard[0]["stream"], after=after, **start)
        [ready] = await until(socket, "ready")
        await send_all(socket, [*with_marks(audio, marks, ready["received"]), {"type": "end"}])
        return [ready, *await until_closed(socket)]


async def test_a_broken_stream_resumes_on_another_worker_unchanged(
    start_service, spoken, database_url
):
    one, other = [await start_service(database=database_url) for _ in range(2)]
    heard = await break_off(one.url, [spoken.pcm[:100_001]], "token", keep_audio=True)
    rest = await resume(other.url, heard, spoken.pcm)
    assert rest[0]["received"] > 0
    assert record(heard + rest) == spoken.record
    kept = await fetch(one.url, f"/v1/streams/{heard[0]['stream']}/audio")
    assert kept.content[44:] == spoken.pcm


@pytest.mark.parametrize("keep_audio", [False, True])
async def test_a_compressed_stream_resumes_unchanged(service, spoken, keep_audio):
    ogg = encoded(np.frombuffer(spoken.pcm, "<i2")[:, None], 16_000, "ogg", "libopus")
    start = {"encoding": "container", "keep_audio": keep_audio}
    heard = await break_off(service.url, [ogg[: len(ogg) * 2 // 3]], "ack", **start)
    rest = await resume(service.url, heard, ogg)
    assert record(heard + rest) == record(await annotate_live(service.url, ogg, **start))


@pytest.mark.parametrize("sent_again", [False, True])
async def test_marks_survive_a_resume_whether_or_not_they_are_sent_again(service, sent_again):
    start = {"mode": "reading", "text": ["The cat sat.", "It was warm."]}
    speech = reading(start["text"])
    marks = [(0, 0), (2 * int(16_000 * speech.sentences[1].start) - 4000, 1)]
    async with dial(service.url) as socket:
        await tell(socket, "start", **start)
        heard = await until(socket, "stream_start")
        await send_all(socket, with_marks(speech.pcm, marks)[:-1])
        await (await socket.ping())
        socket.transport.abort()
    rest = await resume(service.url, heard, speech.pcm, marks if sent_again else ())
    assert rest[0]["received"] == marks[1][0]
    assert record(heard + rest) == record_of(speech.pcm, marks, **start)


@pytest.mark.parametrize("elsewhere", [False, True])
async def test_a_stream_has_one_owner(start_service, spoken, elsewhere):
    one = await start_service()
    other = await start_service() if elsewhere else one
    async with dial(one.url) as old:
        await send_all(old, [{"type": "start"}, spoken.pcm[:64_000]])
        heard = await until(old, "token")
        rest = await resume(other.url, heard, spoken.pcm)
        if elsewhere:
            await old.send(spoken.pcm[64_000:])
        assert (await until_closed(old))[-1]["code"] == "resumed_elsewhere"
    stored = await fetch(one.url, f"/v1/streams/{heard[0]['stream']}/events")
    assert record(heard + rest) == record(stored.json()) == spoken.record


async def test_of_resumes_that_cross_exactly_one_goes_on(service, spoken):
    heard = await break_off(service.url, [spoken.pcm[:64_000]], "token")
    async with dial(service.url) as one, dial(service.url) as other:
        for socket in (one, other):
            await tell(socket, "start", resume=heard[0]["stream"])
        readers = {asyncio.create_task(until_closed(each)): each for each in (one, other)}
        [lost], [kept] = await asyncio.wait(readers, return_when=asyncio.FIRST_COMPLETED)
        await tell(readers[kept], "end")
        assert lost.result()[-1]["code"] == "resumed_elsewhere"
        assert (await kept)[-1]["type"] == "summary"


async def test_a_client_that_missed_the_summary_gets_it_by_resuming(service, spoken):
    whole = await annotate_live(service.url, spoken.pcm)
    again = await annotate_live(service.url, b"", resume=whole[0]["stream"], after=3)
    assert again[0]["received"] == len(spoken.pcm)
    assert record(again) == spoken.record[3:]


async def test_a_stream_that_is_never_resumed_is_summarised(start_service, spoken):
    service = await start_service(resume_seconds=0.5)
    async with dial(service.url, "/v1/events") as viewer:
        await break_off(service.url, [spoken.pcm[:64_000]], "token")
        *events, summary = await until(viewer, "summary")
    assert "gap" in {each.get("code") for each in events}
    assert summary["tokens"] == sum(each["type"] == "token" for each in events) > 0
    [error] = await annotate_live(service.url, b"", resume=summary["stream"])
    assert error["code"] == "cannot_resume"


def test_a_stream_that_ends_short_of_its_stored_events_renumbers_none(sqlite_store, spoken):
    live = LiveStream.new(Start(), journal.Opening(), inbox := Inbox())
    journal.write(sqlite_store, [live.report(100).write])
    onset = next(each["time"] for each in spoken.record if each["type"] == "speech_start")
    inbox.add(spoken.pcm[: 2 * int(16_000 * (onset + 0.3))])
    inbox.begin_turn()
    analyse([live], 5)
    unsaved = live.report(100).write
    assert unsaved.events and not unsaved.checkpoint
    journal.write(sqlite_store, [unsaved])

    live = LiveStream.restored(*journal.claim(sqlite_store, live.id), inbox)
    inbox.add(encode_request(End()))
    inbox.begin_turn()
    analyse([live], 5)
    [summary] = live.report(100).write.events
    assert (type(summary), summary.seq) == (Summary, unsaved.events[-1].seq + 1)


async def test_only_its_own_key_resumes_a_stream_and_revoking_it_ends_it(service):
    own, other = (bearer(service.store, "stream")["Authorization"].split()[1] for _ in range(2))
    assert (await annotate_live(service.url, b""))[-1]["code"] == "unauthorized"
    async with dial(service.url) as socket:
        await tell(socket, "start", key=own)
        [ready] = await until(socket, "ready")
        [error] = await annotate_live(service.url, b"", resume=ready["stream"], key=other)
        assert error["code"] == "cannot_resume"
        keys.revoke(service.store, keys.with_secret(service.store, own).id)
        assert (await until_closed(socket))[-1]["code"] == "unauthorized"


async def test_a_full_disk_is_a_clear_error_and_never_a_false_ack(service, spoken):
    def no_more_room(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    engine = service.store._engine
    async with dial(service.url) as socket:
        await send_all(socket, [{"type": "start", "keep_audio": True}, spoken.pcm[:32_000]])
        heard = await until(socket, "ack", received=32_000)
        event.listen(engine, "checkout", no_more_room)
        await socket.send(spoken.pcm[32_000:])
        heard += await until_closed(socket)
    assert (heard[-1]["code"], socket.close_code) == ("disk_full", 1013)
    assert (await fetch(service.url, "/healthz")).status_code == 503
    acked = max(each["received"] for each in heard if each["type"] == "ack")
    assert 2 * journal.head(service.store, heard[0]["stream"]).samples == acked

    event.remove(engine, "checkout", no_more_room)
    engine.dispose()
    assert record(heard + await resume(service.url, heard, spoken.pcm)) == spoken.record


async def test_a_commit_that_is_not_confirmed_is_tried_again(service, spoken, monkeypatch):
    write, calls = journal.write, iter(range(10**6))

    def unconfirmed(store, writes):
        refused = write(store, writes)
        if next(calls) % 2 == 0:
            raise StoreError("store_unavailable", "The connection broke.")
        return refused

    monkeypatch.setattr(journal, "write", unconfirmed)
    messages = await annotate_live(service.url, spoken.pcm, keep_audio=True)
    stream = f"/v1/streams/{messages[0]['stream']}"
    events, audio = await asyncio.gather(
        fetch(service.url, f"{stream}/events"), fetch(service.url, f"{stream}/audio")
    )
    assert record(messages) == record(events.json()) == spoken.record
    assert soundfile.read(io.BytesIO(audio.content), dtype="int16")[0].tobytes() == spoken.pcm
