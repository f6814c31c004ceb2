import asyncio
import socket as sockets

import pytest

from support.service import annotate_live, dial, fetch, record, send_all, tell, until, until_closed
from support.stored import bearer
from tonelark.store import keys
from tonelark.store.studies import STUDIES, Study


def watch(service, query="", **options):
    return dial(service.url, f"/v1/events?{query}", **options)


@pytest.mark.parametrize("elsewhere", [False, True])
async def test_a_viewer_on_any_worker_sees_a_streams_annotations(start_service, spoken, elsewhere):
    service = await start_service()
    await annotate_live(service.url, b"", device="before the viewer came")
    async with watch(await start_service() if elsewhere else service) as viewer:
        sent = await annotate_live(service.url, spoken.pcm, frames=True)
        assert await until(viewer, "summary") == [each for each in sent if "seq" in each]


async def test_a_viewer_chooses_a_device_and_may_have_frames(service, spoken):
    async with watch(service, "device=b&frames=1") as viewer:
        await annotate_live(service.url, spoken.pcm[:9600], device="a")
        sent = await annotate_live(service.url, spoken.pcm[:9600], device="b", frames=True)
        seen = await until(viewer, "summary")
    assert seen == [each for each in sent if each["type"] not in ("ready", "ack")]


async def test_a_viewer_that_comes_back_catches_up_from_its_last_seq(service, spoken):
    async with dial(service.url) as socket:
        await send_all(socket, [{"type": "start"}, spoken.pcm[:100_000]])
        stream = (await until(socket, "token"))[0]["stream"]
        async with watch(service, f"after={stream}:2") as viewer:
            await send_all(socket, [spoken.pcm[100_000:], {"type": "end"}])
            assert record(await until(viewer, "summary")) == spoken.record[2:]


async def test_history_replays_streams_that_came_and_went(service, spoken):
    await annotate_live(service.url, spoken.pcm)
    async with watch(service, "history=600") as viewer:
        assert record(await until(viewer, "summary")) == spoken.record


async def test_presence_follows_a_streams_connection(service):
    async with watch(service, "presence=1") as viewer:
        async with dial(service.url) as socket:
            await tell(socket, "start")
            [ready] = await until(socket, "ready")
        seen = await until(viewer, "presence", state="interrupted")
        async with dial(service.url) as socket:
            await tell(socket, "start", resume=ready["stream"])
            seen += await until(viewer, "presence", state="live")
            await tell(socket, "end")
            seen += await until(viewer, "presence", state="ended")
    told = [each.get("state", each["type"]) for each in seen]
    assert told == ["live", "stream_start", "interrupted", "live", "summary", "ended"]


async def test_a_key_shows_its_own_class_until_it_is_revoked(service):
    ours, theirs = (STUDIES.add(service.store, Study(name=name)).id for name in ("3A", "3B"))
    admin = bearer(service.store)["Authorization"].split()[1]
    headers = bearer(service.store, "view", ours)
    await annotate_live(service.url, b"", key=admin, study=theirs)
    async with watch(service, "history=600&presence=1", additional_headers=headers) as viewer:
        await annotate_live(service.url, b"", key=admin, study=theirs)
        [ready, *_] = await annotate_live(service.url, b"", key=admin, study=ours)
        assert {each["stream"] for each in await until(viewer, "summary")} == {ready["stream"]}
        key = keys.with_secret(service.store, headers["Authorization"].split()[1])
        keys.revoke(service.store, key.id)
        assert (await until_closed(viewer))[-1]["code"] == "unauthorized"


async def test_a_viewer_is_refused_with_the_reason(service):
    ours = STUDIES.add(service.store, Study(name="3A")).id
    viewing = bearer(service.store, "view", ours)
    for query, headers, code in [
        ("", {}, "unauthorized"),
        (f"key={viewing['Authorization'].split()[1]}", {}, "unauthorized"),
        ("", bearer(service.store, "stream"), "forbidden"),
        ("study=default", viewing, "forbidden"),
        ("after=3", viewing, "bad_settings"),
        ("frame=1", viewing, "bad_settings"),
    ]:
        async with watch(service, query, additional_headers=headers) as viewer:
            assert [each["code"] for each in await until_closed(viewer)] == [code]
        assert viewer.close_code == 1008


async def test_a_viewer_that_stops_reading_is_dropped_and_slows_no_one(start_service):
    service = await start_service(patience_seconds=0.2)
    narrow = sockets.socket()
    narrow.setsockopt(sockets.SOL_SOCKET, sockets.SO_RCVBUF, 1024)
    narrow.connect(("127.0.0.1", int(service.url.rpartition(":")[2])))
    passage = {"mode": "reading", "words": False, "language": "it", "text": "casa " * 20_000}
    async with watch(service, sock=narrow) as stalled:
        stalled.transport.pause_reading()
        async with asyncio.timeout(200):
            while 'what="viewer"} 0' in (await fetch(service.url, "/metrics")).text:
                assert (await annotate_live(service.url, b"", **passage))[-1]["type"] == "summary"
        assert "tonelark_viewers 0" in (await fetch(service.url, "/metrics")).text
        stalled.transport.abort()
