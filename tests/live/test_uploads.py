import asyncio
import io
import json

import httpx
import numpy as np
import pytest
import soundfile

from support.service import annotate_live, encoded, record
from tonelark.service.live.uploads import MAX_UPLOADS

ROUTE = "studies/default/recordings"


@pytest.fixture
async def api(service):
    options = {"timeout": 120, "trust_env": False, "verify": False}
    async with httpx.AsyncClient(base_url=f"{service.url}/v1", **options) as client:
        yield client


def saved(pcm, format="WAV"):
    soundfile.write(file := io.BytesIO(), np.frombuffer(pcm, "<i2"), 16_000, format=format)
    return file.getvalue()


async def send(api, name, data, **settings):
    form = {"data": {"settings": json.dumps(settings)}, "files": {"audio": (name, data)}}
    return await api.post(ROUTE, **form)


async def finished(api, answer):
    assert answer.status_code == 202, answer.text
    address = answer.url.join(answer.headers["location"])
    while (stream := (await api.get(address)).json())["state"] == "live":  # noqa: ASYNC110
        await asyncio.sleep(0.02)
    return stream, (await api.get(f"{address}/events")).json()


async def test_an_upload_gives_the_events_of_a_stream_and_keeps_its_senders_fields(
    service, api, spoken
):
    own = {"metadata": {"batch": [7, "é"]}, "recorded_at": "2019-05-01T09:00:00Z"}
    answer = await send(api, "../a.flac", saved(spoken.pcm, "FLAC"), keep_audio=True, **own)
    stream, events = await finished(api, answer)
    assert record(events)[1:] == spoken.record[1:]
    assert (stream["metadata"], stream["started_at"], stream["progress"]) == (*own.values(), 1)
    assert (await api.get(f"streams/{stream['id']}/audio")).content[44:] == spoken.pcm
    assert not list((service.store.data / "uploads").iterdir())


async def test_a_compressed_recording_gives_what_annotate_gives(api, spoken, tmp_path, tonelark):
    samples = np.frombuffer(spoken.pcm, "<i2")[:, None].repeat(2, axis=1)
    (path := tmp_path / "a.aac").write_bytes(encoded(samples, 16_000, "adts", "aac"))
    printed = tonelark("annotate", path, "--format", "jsonl").out
    stream, events = await finished(api, await send(api, path.name, path.read_bytes()))
    assert record(events)[1:] == record(map(json.loads, printed.splitlines()))[1:]
    assert (stream["totals"]["tokens"], stream["audio_seconds"]) == (6, None)


async def test_a_file_cut_short_keeps_its_tokens_and_fails_by_its_own_name(api, spoken):
    stream, events = await finished(api, await send(api, "cut.wav", saved(spoken.pcm)[:100_000]))
    assert stream["state"] == "failed"
    assert "token" in {event["type"] for event in events}
    assert events[-1]["message"].startswith("Cannot read 'cut.wav': it is damaged or cut short")


async def test_a_bad_upload_is_refused_and_leaves_nothing(service, api, spoken):
    wav = saved(spoken.pcm)
    for data, settings, message in [
        (b"words", {}, "Cannot read 'a.wav'"),
        (wav, {"speakr": "Asha"}, "Did you mean 'speaker'"),
        (wav, {"study": "another"}, "takes no `study`"),
        (wav, {"model": "/tmp"}, "no such model"),
        (wav, {"metadata": {"a": "a" * 20_000}}, "16 KiB"),
    ]:
        assert message in (await send(api, "a.wav", data, **settings)).json()["message"]
    assert "Send a form" in (await api.post(ROUTE, content=wav)).json()["message"]
    assert (await api.get("streams")).json()["items"] == []
    assert not list((service.store.data / "uploads").iterdir())


async def test_long_uploads_are_bounded_let_a_stream_pass_and_stop_when_deleted(
    api, service, spoken
):
    long = saved(bytes(2 * 16_000 * 1800), "FLAC")
    ids = [(await send(api, "long.flac", long)).json()["id"] for _ in range(MAX_UPLOADS)]
    refusal = await send(api, "long.flac", long)
    assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "5")
    assert record(await annotate_live(service.url, spoken.pcm)) == spoken.record
    uploads = (await api.get("streams", params={"id": ids})).json()["items"]
    assert 0 < max(each["progress"] for each in uploads) < 1
    await asyncio.gather(*(api.delete(f"streams/{id}") for id in ids))
    stream, _ = await finished(api, await send(api, "a.wav", saved(spoken.pcm)))
    assert stream["totals"]["tokens"] == 6
