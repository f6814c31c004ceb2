import asyncio
import io
import json
import logging
from itertools import accumulate, pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets import InvalidStatus
from websockets.frames import Frame, Opcode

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
from tonelark.analyzer import Analyzer, advance
from tonelark.audio import pace
from tonelark.protocol import MAX_MESSAGE_BYTES, Start
from tonelark.service.logs import JsonLines
from tonelark.store.studies import STUDIES, Study
from tonelark.synthesis import reading
from tonelark.tokens.annotator import TokenAnnotator
from tonelark_models.storage import SHIPPED


def tokens(messages):
    return [each for each in record(messages) if each["type"] == "token"]


async def test_a_stream_gives_what_the_analyzer_gives_and_closes_with_1000(service, spoken):
    async with dial(service.url) as socket:
        await send_all(socket, [{"type": "start"}, b"", spoken.pcm, {"type": "end"}])
        messages = await until_closed(socket)
    stream = messages[0]["stream"]
    assert messages[0] == {"type": "ready", "stream": stream, "protocol": 1, "received": 0}
    assert messages[-2] == {"type": "ack", "stream": stream, "received": len(spoken.pcm)}
    assert record(messages) == spoken.record
    assert tokens(messages)
    assert socket.close_code == 1000
    stored = await fetch(service.url, f"/v1/streams/{stream}/events")
    assert stored.json() == [each for each in messages if "seq" in each]


async def test_tokens_and_frames_come_while_the_stream_is_open(service, spoken):
    async with dial(service.url) as socket:
        await send_all(socket, [{"type": "start", "frames": True}, spoken.pcm[:64_000]])
        assert "frames" in {each["type"] for each in await until(socket, "token")}


async def test_a_resting_stream_is_woken_by_the_audio_that_ends_a_token_and_by_a_text(
    service, spoken, monkeypatch
):
    monkeypatch.setattr("tonelark.service.live.connection._LONGEST_WAIT_SECONDS", 3600)
    analyzer, messages = Analyzer(), []
    while "token" not in [each.type for each in advance([analyzer])[0]]:
        messages.append(spoken.pcm[1280 * len(messages) :][:1280])
        analyzer.feed(np.frombuffer(messages[-1], "<i2"))
    async with dial(service.url) as socket, asyncio.timeout(60):
        await send_all(socket, [{"type": "start"}, b"".join(messages[:-8])])
        for message in messages[-8:]:
            await asyncio.sleep(0.04)
            await socket.send(message)
        await until(socket, "token")
        await tell(socket, "end")
        await until(socket, "summary")


async def test_audio_too_short_to_end_a_token_is_still_acknowledged(service):
    async with dial(service.url) as socket:
        await tell(socket, "start", keep_audio=True)
        await until(socket, "stream_start")
        await socket.send(bytes(320))
        assert (await until(socket, "ack"))[-1]["received"] == 320


@pytest.mark.parametrize(("own", "heard"), [({}, "o"), ({"vowels": ["ai"]}, "ai")])
async def test_a_stream_has_its_studys_vowels_unless_it_names_its_own(service, spoken, own, heard):
    STUDIES.add(service.store, Study(name="Pilot", vowels=["o"]))
    messages = await annotate_live(service.url, spoken.pcm, study="Pilot", **own)
    assert {each["vowel"] for each in tokens(messages)} == {heard}


async def test_marks_fall_where_they_were_sent(service):
    text = ["The cat sat.", "It was warm."]
    speech = reading(text)
    marks = [(0, 0), (2 * int(16_000 * speech.sentences[1].start) - 4000, 1)]
    messages = await annotate_live(
        service.url, with_marks(speech.pcm, marks), mode="reading", text=text
    )
    assert record(messages) == record_of(speech.pcm, marks, mode="reading", text=text)


async def test_a_browsers_webm_is_annotated_at_its_own_rate(service, spoken):
    samples = np.frombuffer(spoken.pcm, "<i2")[:, None]
    webm = encoded(samples, 16_000, "webm", "libopus")
    messages = await annotate_live(service.url, webm, encoding="container", keep_audio=True)
    starts = [[each["start"] for each in tokens(found)] for found in (messages, spoken.record)]
    assert starts[0] == pytest.approx(starts[1], abs=0.05)
    kept = await fetch(service.url, f"/v1/streams/{messages[0]['stream']}/audio")
    info = soundfile.info(io.BytesIO(kept.content))
    assert (info.samplerate, info.frames) == (48_000, 3 * len(samples))


@pytest.mark.parametrize("keep_audio", [False, True])
async def test_audio_is_stored_only_when_asked(service, spoken, keep_audio):
    [ready, *_] = await annotate_live(service.url, spoken.pcm, keep_audio=keep_audio)
    kept = await fetch(service.url, f"/v1/streams/{ready['stream']}/audio")
    assert kept.content.endswith(spoken.pcm) == kept.is_success == keep_audio


async def test_a_bad_first_message_is_refused_by_name(service):
    def start(**fields):
        return json.dumps({"type": "start", **fields})

    for message, code, words in [
        (b"\0\0", "bad_message", "start"),
        ("hello", "bad_message", "JSON"),
        ("[" * 100_000, "bad_message", "JSON"),
        ('{"type": "end"}', "bad_message", "start"),
        ('{"type": "stat"}', "bad_message", "start"),
        (start(keepaudio=True), "unknown_field", "'keep_audio'"),
        (start(encoding="mp3"), "bad_settings", "encoding"),
        (start(rate=4000), "limit", "8000"),
        (start(channels=9), "limit", "8 channels"),
        (start(text="a" * 100_001), "limit", "100,000"),
        (start(text="é" * MAX_MESSAGE_BYTES), "limit", "1 MiB"),
        (start(speaker="a\0"), "bad_settings", "NUL"),
        (start(after=3), "bad_settings", "resume"),
        (start(resume="never"), "cannot_resume", "new stream"),
        (start(model=str(SHIPPED / "tokens-paper")), "bad_model", "path"),
        (start(mode="reading", model="paper"), "bad_model", "no such model"),
        (start(mode="reading", recogniser="some/model"), "bad_model", "--recogniser"),
    ]:
        async with dial(service.url) as socket:
            await socket.send(message)
            [error] = await until_closed(socket)
        assert (error["type"], error["code"], socket.close_code) == ("error", code, 1008)
        assert words in error["message"]


async def test_a_model_that_the_operator_offers_is_named_without_its_path(start_service):
    service = await start_service(models={"lab": SHIPPED / "tokens-paper"})
    messages = await annotate_live(service.url, b"", model="lab")
    assert messages[1]["models"]["tokens"].startswith("tokens-paper@")


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        ("{", "bad_message"),
        ({"type": "start"}, "bad_message"),
        ({"type": "mark", "sentence": -1}, "bad_settings"),
        (bytes(MAX_MESSAGE_BYTES + 4), "limit"),
        (np.array([0, np.nan], "<f4").tobytes(), "bad_audio"),
    ],
    ids=["json", "start", "mark", "size", "nan"],
)
async def test_a_bad_message_ends_its_own_stream_after_the_events_due(service, spoken, bad, code):
    floats = (np.frombuffer(spoken.pcm, "<i2") / 2**15).astype("<f4").tobytes()
    spoiled, other = await asyncio.gather(
        annotate_live(service.url, [floats, bad, floats], encoding="f32le"),
        annotate_live(service.url, spoken.pcm),
    )
    *due, error = record(spoiled)
    assert due == spoken.record[:-1]
    assert (error["type"], error["code"], error["seq"]) == ("error", code, len(due) + 1)
    assert record(other) == spoken.record


async def test_the_longest_stream_ends_at_the_limit(service, spoken, monkeypatch):
    monkeypatch.setattr("tonelark.analyzer.MAX_STREAM_SECONDS", 3)
    messages = await annotate_live(service.url, spoken.pcm, keep_audio=True)
    assert messages[-1]["code"] == "limit"
    kept = await fetch(service.url, f"/v1/streams/{messages[0]['stream']}/audio")
    assert kept.content.endswith(spoken.pcm[: 3 * 32_000])


async def test_a_fault_in_one_streams_analysis_spares_the_rest_of_its_batch(
    service, spoken, monkeypatch, caplog
):
    step = TokenAnnotator.step

    def faulty(annotator, frames):
        if annotator.state.given and frames.stop > 150:
            raise KeyError("Asha")
        return step(annotator, frames)

    monkeypatch.setattr(TokenAnnotator, "step", faulty)
    async with dial(service.url) as doomed, dial(service.url) as sound:
        await tell(doomed, "start", intervals=[[5, 6]])
        await tell(sound, "start")
        messages = await until(sound, "ready")
        await doomed.send(spoken.pcm[:32_000])
        await sound.send(spoken.pcm[:32_000])
        await until(doomed, "ack", received=32_000)
        await doomed.send(spoken.pcm[32_000:64_000])
        await sound.send(spoken.pcm[32_000:64_000])
        assert (await until_closed(doomed))[-1]["code"] == "internal"
        await send_all(sound, [spoken.pcm[64_000:], {"type": "end"}])
        assert record(messages + await until_closed(sound)) == spoken.record
    log = [JsonLines().format(each) for each in caplog.records if each.levelno == logging.ERROR]
    assert [json.loads(line)["exception"] for line in log] == ["KeyError"] * 2
    assert "Asha" not in "".join(log)


async def test_a_flood_of_audio_is_all_analysed_and_does_not_hold_up_others(service, spoken):
    flood = asyncio.create_task(annotate_live(service.url, [bytes(MAX_MESSAGE_BYTES)] * 24))
    assert tokens(await annotate_live(service.url, spoken.pcm[:64_000]))
    assert not flood.done()
    assert (await flood)[-1]["seconds"] == round(24 * MAX_MESSAGE_BYTES / 32_000, 3)


async def test_an_idle_stream_is_closed_but_may_resume(start_service):
    service = await start_service(idle_seconds=2)
    async with dial(service.url) as socket:
        await tell(socket, "start")
        *_, error = await until_closed(socket)
    assert ("idle" in error["message"], "seq" in error, socket.close_code) == (True, False, 1001)
    assert (await annotate_live(service.url, b"", resume=error["stream"]))[-1]["type"] == "summary"


async def test_keepalives_hold_an_idle_stream(start_service):
    service = await start_service(idle_seconds=2)
    async with dial(service.url) as socket:
        await tell(socket, "start")
        for _ in range(25):
            await asyncio.sleep(0.1)
            await tell(socket, "keepalive")
        await tell(socket, "end")
        assert (await until_closed(socket))[-1]["type"] == "summary"


async def test_a_wrong_rate_is_reported_once(service, monkeypatch):
    monkeypatch.setattr(pace.Pace, "real_rate", lambda _, rate, samples, now: samples and 48_000)
    async with dial(service.url) as socket:
        await send_all(socket, [{"type": "start"}, bytes(640)])
        assert "48000" in (await until(socket, "warning", code="rate_mismatch"))[-1]["message"]
        await send_all(socket, [bytes(640), {"type": "gap", "seconds": 2}])
        assert (await until(socket, "warning"))[-1]["code"] == "gap"


async def test_a_full_worker_refuses_clearly_and_keeps_its_streams(start_service, spoken):
    service = await start_service(max_streams=1)
    assert (await fetch(service.url, "/healthz")).status_code == 200
    async with dial(service.url) as first, dial(service.url) as second:
        await tell(first, "start")
        messages = await until(first, "ready")
        await tell(second, "start")
        [error] = await until_closed(second)
        assert (error["code"], second.close_code) == ("capacity", 1013)
        assert (await fetch(service.url, "/healthz")).status_code == 503
        metrics = (await fetch(service.url, "/metrics")).text
        assert "tonelark_streams 1.0" in metrics
        assert 'tonelark_streams_refused_total{code="capacity"} 1.0' in metrics
        await send_all(first, [spoken.pcm, {"type": "end"}])
        assert record(messages + await until_closed(first)) == spoken.record


async def test_a_worker_that_runs_late_takes_no_more_streams(service, monkeypatch):
    monkeypatch.setattr("tonelark.service.live.admission._FEW_STREAMS", 1)
    monkeypatch.setattr("tonelark.service.live.admission._LATE_SECONDS", 0)
    async with dial(service.url) as first:
        await tell(first, "start")
        await until(first, "ready")
        assert [each["code"] for each in await annotate_live(service.url, b"")] == ["capacity"]


@pytest.mark.parametrize("path", ["/v1/stream", "/v1/events"])
async def test_another_sites_page_gets_403(service, path):
    with pytest.raises(InvalidStatus, match="403"):
        await dial(service.url, path, origin="https://elsewhere.example")


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
STARTS = st.fixed_dictionaries(
    {"type": st.just("start")},
    optional={
        "mode": st.sampled_from(["tokens", "reading"]),
        "rate": st.sampled_from([8000, 11_025, 48_000, 192_000]),
        "channels": st.integers(1, 8),
        "encoding": st.sampled_from(["s16le", "f32le", "mulaw", "container"]),
        "text": st.text(max_size=30),
        "device": st.text(min_size=1, max_size=8),
        "speaker": st.text(min_size=1, max_size=8),
        "keep_audio": st.booleans(),
        "frames": st.booleans(),
    },
)
ODD_FIELDS = st.dictionaries(st.sampled_from(Start.__struct_fields__), VALUES, max_size=1)
LATER = st.lists(
    st.binary(max_size=40).map(lambda data: data * 500)
    | st.sampled_from([b"RIFF\0\0\0\0WAVEfmt ", b"OggS", b"fLaC", {"type": "keepalive"}])
    | st.builds(dict, type=st.just("mark"), sentence=st.integers(-1, 3) | VALUES)
    | st.builds(dict, type=st.just("gap"), seconds=VALUES)
    | st.text(max_size=10),
    max_size=6,
)


@settings(max_examples=15)
@given(conversations=st.lists(st.tuples(STARTS, ODD_FIELDS, LATER), min_size=8, max_size=8))
async def test_generated_messages_end_in_a_summary_or_a_clear_error(service, conversations):
    async def converse(start, odd, later):
        fields = {name: value for name, value in (start | odd).items() if name != "type"}
        return await annotate_live(service.url, later, **fields)

    for messages in await asyncio.gather(*(converse(*each) for each in conversations)):
        assert messages[-1]["type"] in ("summary", "error")
        assert messages[-1].get("code") != "internal"
        assert all(a["seq"] + 1 == b["seq"] for a, b in pairwise(record(messages)))


@settings(max_examples=10)
@given(
    sizes=st.lists(st.sampled_from([0, 1, 125, 126, 1280, 65_535, 65_536]), max_size=5),
    cuts=st.lists(st.integers(1, 9) | st.integers(1, 70_000), min_size=1, max_size=30),
)
async def test_frames_of_every_kind_may_be_cut_anywhere_by_the_network(service, sizes, cuts):
    parts = [np.random.default_rng(size).bytes(size) for size in [14, *sizes, 3, 4]]
    frames = [
        Frame(Opcode.TEXT, b'{"type": "start", "keep_audio": true}'),
        *(Frame(Opcode.BINARY, part) for part in parts[:-2]),
        Frame(Opcode.BINARY, parts[-2], fin=False),
        Frame(Opcode.PING, b"between fragments"),
        Frame(Opcode.CONT, parts[-1]),
        Frame(Opcode.TEXT, b'{"type": "end"}'),
    ]
    wire, audio = b"".join(frame.serialize(mask=True) for frame in frames), b"".join(parts)
    async with dial(service.url) as socket:
        for start, stop in pairwise([0, *(at for at in accumulate(cuts) if at < len(wire)), None]):
            socket.transport.write(wire[start:stop])
            await asyncio.sleep(0.001)
        [ready, *_] = await until(socket, "summary")
    kept = await fetch(service.url, f"/v1/streams/{ready['stream']}/audio")
    assert kept.content[44:] == audio[: len(audio) // 2 * 2]


@pytest.mark.parametrize(
    ("wire", "code"), [(b"\x82\xff" + (2**40).to_bytes(8) + bytes(4), 1009), (b"\x82\x02ab", 1002)]
)
async def test_a_huge_or_unmasked_frame_closes_the_connection_at_once(service, wire, code):
    async with dial(service.url) as socket:
        socket.transport.write(wire)
        await socket.wait_closed()
    assert socket.close_code == code
