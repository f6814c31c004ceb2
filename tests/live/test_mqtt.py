import asyncio
import json
import random
import subprocess
from itertools import pairwise

import aiomqtt
import httpx
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from support import stored
from support.broker import Mosquitto, free_port, program
from support.recorder import eventually
from support.service import annotate_live, certificate, dial, fetch, record, until
from tonelark.errors import TonelarkError
from tonelark.events import encode_event
from tonelark.learn.tokens.index import read_index
from tonelark.learn.tokens.sessions import join
from tonelark.mqtt import Broker, device_of, publish_all, stay_connected, topic
from tonelark.service.live.bridge import Outbox
from tonelark.service.metrics import Metrics
from tonelark.store.recorders import RECORDERS

WORKERS = "tonelark/_service/+/status"


@pytest.fixture
async def bridged(start_service, broker):
    service = await start_service(mqtt=Broker.parse(broker.url))
    await wait_for_status(broker, b"online")
    return service


async def wait_for_status(broker, payload, **options):
    async with broker.listen(WORKERS, **options) as statuses:
        while (await anext(statuses)).payload != payload:
            pass


async def until_summary(messages):
    found = []
    while not found or found[-1]["type"] != "summary":
        message = await anext(messages)
        found.append(json.loads(message.payload))
        assert (message.topic.value.split("/")[2:], message.qos) == (
            ["events", found[-1]["type"]],
            1,
        )
    return found


@pytest.fixture
def real_session(corpora, tmp_path, tonelark):
    """Real syllables as a WAV file's bytes, and what `annotate` gives for that file."""
    takes = random.Random(0).sample(read_index(corpora / "tokens" / "index.csv"), 8)
    path = tmp_path / "session.wav"
    soundfile.write(path, join(takes, np.random.default_rng(0)).samples, 16_000, "PCM_16")
    printed = tonelark("annotate", path, "--format", "jsonl").out
    return path.read_bytes(), record(map(json.loads, printed.splitlines()))


@settings(max_examples=8)
@given(cuts=st.lists(st.floats(0, 1), max_size=40), header=st.booleans())
async def test_real_tokens_come_back_as_annotate_gives_them_however_cut(
    bridged, broker, real_session, cuts, header
):
    wav, expected = real_session
    data = wav if header else wav[44:]
    places = [0, *sorted(int(cut * len(data)) for cut in cuts), len(data)]
    async with broker.listen("tonelark/default/events/#") as published:
        sent = await annotate_live(bridged.url, [data[a:b] for a, b in pairwise(places)])
        assert await until_summary(published) == [each for each in sent if "seq" in each]
    assert record(sent) == expected
    assert sum(each["type"] == "token" for each in sent) >= 6


async def test_events_wait_for_a_broker_that_is_away(start_service, broker, spoken):
    broker.stop()
    service = await start_service(mqtt=Broker.parse(broker.url))
    sent = await annotate_live(service.url, spoken.pcm, device="room/3 #1")
    assert record(sent)[1:] == spoken.record[1:]
    assert (
        f"tonelark_mqtt_outbox {len(spoken.record)}" in (await fetch(service.url, "/metrics")).text
    )
    # The worker shares this loop, so it cannot reconnect before the subscription is in place.
    broker.start()
    subscriber = subscribe_at_once(broker, "tonelark/room%2F3 %231/events/+")
    assert record(await asyncio.to_thread(subscriber)) == record(sent)


def subscribe_at_once(broker, where):
    """Subscribes without letting the event loop run. The result collects a stream's events."""
    from paho.mqtt.client import CallbackAPIVersion, Client

    client, granted, found = Client(CallbackAPIVersion.VERSION2), [], []
    client.on_subscribe = lambda *_: granted.append(True)
    client.on_message = lambda _client, _data, message: found.append(json.loads(message.payload))
    client.connect("127.0.0.1", broker.port)
    client.subscribe(where, 1)
    while not granted:
        client.loop()

    def collect():
        while not (found and found[-1]["type"] == "summary"):
            client.loop()
        client.disconnect()
        return found

    return collect


async def test_a_full_outbox_drops_its_oldest_and_forgets_deleted_streams(broker):
    metrics = Metrics("test")
    outbox = Outbox(metrics, max_bytes=4000)
    for number in range(6):
        outbox.put("numbers", str(number).encode() * 1000, stream=str(number))
    outbox.forget({"4"})
    async with (
        broker.listen("numbers") as messages,
        broker.client(protocol=aiomqtt.ProtocolVersion.V5) as client,
    ):
        sending = asyncio.create_task(outbox.send(client))
        assert [(await anext(messages)).payload[:1] for _ in range(2)] == [b"3", b"5"]
        await outbox.emptied.wait()
        sending.cancel()
    assert metrics.registry.get_sample_value("tonelark_dropped_total", {"what": "mqtt"}) == 3


async def test_a_recorders_events_are_stored_once_confirmed_and_shown(bridged, broker):
    events = stored.numbered(stored.reading_events(), "from-a-recorder")
    sent = [(topic("box", "events", each.type), encode_event(each)) for each in events]
    rubbish = [
        (topic("box", "events", "token"), each) for each in (b"{", b"\xff", b'{"type":"ack"}')
    ]
    async with (
        dial(bridged.url, "/v1/events?presence=1") as viewer,
        broker.listen(topic("box", "stored")) as replies,
        broker.client() as recorder,
    ):
        await recorder.publish(topic("box", "status"), "online")
        assert await until(viewer, "device") == [
            {"type": "device", "device": "box", "online": True}
        ]
        await publish_all(recorder, rubbish + sent + sent)
        for event in events * 2:
            reply = json.loads((await anext(replies)).payload)
            assert reply == {"stream": event.stream, "seq": event.seq}
        seen = [each for each in await until(viewer, "summary") if "seq" in each]
    kept = await fetch(bridged.url, "/v1/streams/from-a-recorder/events")
    assert seen == kept.json() == [json.loads(payload) for _, payload in sent]


async def test_a_command_reaches_its_recorder_and_is_not_retained(bridged, broker):
    async with (
        dial(bridged.url, "/v1/events?presence=1") as viewer,
        broker.listen(topic("box", "command")) as commands,
        broker.client() as recorder,
        httpx.AsyncClient(base_url=bridged.url, trust_env=False, timeout=60) as api,
    ):
        await recorder.publish(topic("box", "status"), "online")
        await until(viewer, "device")
        mistyped = await api.post("/v1/recorders/box/command", json={"type": "start", "txt": "Hi"})
        assert "'text'" in mistyped.json()["message"]
        await api.post("/v1/recorders/box/command", json={"type": "end"})
        assert (await anext(commands)).payload == b'{"type":"end"}'


async def test_a_fresh_report_overrules_a_late_will(bridged, broker):
    async with broker.client() as recorder:
        for level, payload in [("status", "online"), ("status", "offline"), ("health", '{"a": 1}')]:
            await recorder.publish(topic("box", level), payload, qos=1)
    [box] = await eventually(
        lambda: [each for each in RECORDERS.some(bridged.store) if each.health]
    )
    assert box.online


async def test_tls_and_a_password_reach_a_guarded_broker(start_service, tmp_path):
    cert, key = certificate(tmp_path)
    passwords, port = tmp_path / "passwords", free_port()
    await asyncio.to_thread(
        subprocess.check_call,
        [program("mosquitto_passwd"), "-c", "-b", passwords, "worker", "p@ss/word"],
    )
    config = f"password_file {passwords}\nlistener {port} 127.0.0.1\ncertfile {cert}\nkeyfile {key}"
    with Mosquitto(tmp_path, config) as broker:
        await start_service(
            mqtt=Broker.parse(f"mqtts://worker:p%40ss%2Fword@127.0.0.1:{port}", cert)
        )
        await wait_for_status(broker, b"online", username="worker", password="p@ss/word")


async def test_a_message_that_the_broker_refuses_does_not_count_as_sent(tmp_path, caplog):
    (tmp_path / "acl").write_text("topic readwrite allowed/#\n")
    outcomes = asyncio.Queue()

    async def send(client):
        sent = False
        try:
            await publish_all(client, [("other", b"")])
            sent = True
        finally:
            outcomes.put_nowait(sent)

    with Mosquitto(tmp_path, f"allow_anonymous true\nacl_file {tmp_path / 'acl'}") as broker:
        connection = stay_connected(
            Broker.parse(broker.url),
            "allowed/status",
            topics=["allowed/in"],
            receive=None,
            send=send,
        )
        connected = asyncio.create_task(connection)
        assert [await outcomes.get(), await outcomes.get()] == [False, False]
        assert "access list" in caplog.text
        connected.cancel()
        await asyncio.wait([connected])


@given(device=st.text(min_size=1) | st.sampled_from(["_service", "a/b", "+", "#", "%2F", "\uffff"]))
def test_any_device_name_is_one_level_of_a_topic(device):
    root, name, leaf = topic(device, "status").split("/")
    assert (root, device_of(topic(device)), leaf) == ("tonelark", device, "status")
    assert name != "_service"
    assert not set(name) & set("+#\0\n\uffff")


@pytest.mark.parametrize("url", ["broker", "http://u:secret@h:1", "mqtt://u:secret@h:x", "mqtt://"])
def test_a_bad_broker_address_is_refused_without_repeating_its_password(url):
    with pytest.raises(TonelarkError, match="mqtt://HOST:PORT") as refusal:
        Broker.parse(url)
    assert "secret" not in str(refusal.value)
