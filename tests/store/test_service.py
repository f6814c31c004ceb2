"""The store and its keys as they are met through the running service."""

import asyncio
import io

import httpx
import pytest
import soundfile
from websockets.exceptions import InvalidStatus

from support.service import annotate_live, dial, tell, until, until_closed
from support.stored import bearer
from tonelark.store import keys
from tonelark.synthesis import token_session


async def test_what_was_streamed_is_what_the_api_gives_back(service):
    speech = token_session(["ma1", "yi4"], rate=44_100)
    sent = await annotate_live(service.url, speech.pcm, rate=44_100, keep_audio=True)
    async with httpx.AsyncClient(base_url=f"{service.url}/v1/streams/{sent[0]['stream']}") as api:
        events, audio = await api.get("/events"), await api.get("/audio")
    assert events.json() == [event for event in sent if "seq" in event]
    samples, rate = soundfile.read(io.BytesIO(audio.content), dtype="int16")
    assert (samples.tobytes(), rate) == (speech.pcm, 44_100)


async def test_both_websockets_answer_a_foreign_page_with_403(service):
    for path in ("/v1/stream", "/v1/events"):
        with pytest.raises(InvalidStatus) as refusal:
            await dial(service.url, path, origin="https://other.example")
        assert refusal.value.response.status_code == 403


async def test_the_workers_own_routes_are_guarded_too(service):
    one_class, whole = bearer(service.store, "admin", "default"), bearer(service.store, "view")
    async with httpx.AsyncClient(base_url=service.url) as api:
        assert (await api.get("/healthz")).status_code == 200
        answers = [await api.get("/metrics", headers=key) for key in ({}, one_class, whole)]
    assert [answer.status_code for answer in answers] == [401, 403, 200]


async def test_revoking_a_key_closes_its_open_connections(service):
    key = bearer(service.store)
    async with (
        dial(service.url, "/v1/events", additional_headers=key) as viewer,
        dial(service.url, "/v1/stream", additional_headers=key) as speaker,
    ):
        await tell(speaker, "start")
        await until(viewer, "stream_start")
        keys.revoke(service.store, keys.KEYS.some(service.store)[0].id)
        endings = await asyncio.gather(until_closed(viewer), until_closed(speaker))
    assert [messages[-1]["code"] for messages in endings] == ["unauthorized"] * 2


async def test_deleting_a_speaker_stops_their_live_stream(service):
    async with (
        dial(service.url) as speaker,
        httpx.AsyncClient(base_url=f"{service.url}/v1", timeout=60) as api,
    ):
        await tell(speaker, "start", speaker="Asha", keep_audio=True)
        await speaker.send(bytes(32_000))
        await until(speaker, "ack")
        [stream] = (await api.get("/streams")).json()["items"]
        await api.delete(f"/speakers/{stream['speaker_id']}")
        assert (await until_closed(speaker))[-1]["type"] == "error"
        assert (await api.get("/streams")).json()["items"] == []
    assert not any(b"Asha" in path.read_bytes() for path in service.store.data.glob("*.sqlite*"))
