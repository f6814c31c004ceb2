import asyncio
import json
from datetime import timedelta

import pytest
import soundfile

from support.broker import Mosquitto, free_port
from support.recorder import eventually, heard_until
from support.service import fetch
from tonelark import Analyzer, TonelarkError
from tonelark.events import decode_event, encode_event
from tonelark.synthesis import reading
from tonelark_clients.microphone import Gap
from tonelark_clients.playback import FileSource
from tonelark_clients.recorder import clock, publisher, recorder

COMMAND = "tonelark/room/command"


class Room:
    """A microphone that hears what the test says."""

    name, rate, channels, encoding = "room", 16_000, 1, "f32le"

    def __init__(self, connected=True):
        self.connected = connected
        self._blocks = asyncio.Queue()

    async def __aenter__(self):
        if not self.connected:
            raise TonelarkError("no_microphone", "There is no microphone.")
        return self

    async def __aexit__(self, *_):
        pass

    async def __aiter__(self):
        while (block := await self._blocks.get()) is not None:
            yield block

    async def say(self, block):
        self._blocks.put_nowait(block)
        await eventually(self._blocks.empty)

    def stop(self):
        self._blocks.put_nowait(None)


@pytest.fixture
def samples(syllables_file):
    return soundfile.read(syllables_file, dtype="float32")[0]


@pytest.fixture
def fast(syllables_file):
    return FileSource(syllables_file, speed=50)


@pytest.fixture
async def messages(broker):
    async with broker.listen("#") as listening:
        yield listening


@pytest.fixture
async def teacher(broker):
    async with broker.client() as client:
        yield lambda where=COMMAND, retain=False, **fields: client.publish(
            where, json.dumps(fields), qos=1, retain=retain
        )


def events(heard):
    return [content for topic, content in heard if "/events/" in topic]


async def test_it_listens_at_once_and_publishes_what_the_analyzer_gives(
    start_recorder, broker, messages, fast, samples
):
    await (await start_recorder(fast, broker.url))
    heard = await heard_until(messages, "room/status", text="offline")
    start, *rest = events(heard)
    analyzer = Analyzer(stream=start["stream"])
    expected = analyzer.push(samples) + analyzer.finish()
    assert rest == [json.loads(encode_event(event)) for event in expected[1:]]
    assert (start["device"], rest[-1]["tokens"]) == ("room", 3)
    assert heard[0] == ("tonelark/room/status", {"text": "online"})
    assert dict(heard)["tonelark/room/health"]["spooled"] == 0


@pytest.mark.parametrize("feed_service", [False, True])
async def test_commands_start_and_end_a_reading_whose_syllables_are_not_published(
    start_recorder, broker, messages, teacher, feed_service
):
    await start_recorder(room := Room(), broker.url, wait=True, feed_service=feed_service)
    await heard_until(messages, "health", state="waiting")
    await teacher(type="start", mode="reading", speaker="Zoë", text="The cat sat.", language="de")
    await heard_until(messages, "health", state="listening")
    await room.say(reading(["The cat sat."]).samples)
    await teacher(type="end")
    start, *_, summary = heard = events(await heard_until(messages, "summary"))
    assert (start["speaker"], start["passage"]) == ("Zoë", ["The cat sat."])
    assert summary["syllables"] > 0
    assert "syllable" not in {event["type"] for event in heard}


@pytest.mark.parametrize("commanded", [True, False])
async def test_a_reading_that_is_over_ends_its_own_session(
    start_recorder, broker, messages, teacher, commanded
):
    fields = {
        "mode": "reading",
        "text": "The cat sat down. It was warm.",
        "limit": 2,
        "words": False,
    }
    options = {"wait": True} if commanded else {"session": fields}
    await start_recorder(room := Room(), broker.url, **options)
    if commanded:
        await heard_until(messages, "health", state="waiting")
        await teacher(type="start", **fields)
    await heard_until(messages, "health", state="listening")
    for _ in range(2):
        await room.say(reading(["The cat sat down.", "It was a very happy day."]).samples)
    assert events(await heard_until(messages, "summary"))[-1]["ending"] == "timed_out"
    if not commanded:
        assert events(await heard_until(messages, "stream_start"))[-1]["limit"] == 2


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"speker": "Zoë"}, "unknown_field"),
        ({"vowels": ["q"]}, "bad_settings"),
        ({"model": "/etc"}, "forbidden"),
        ({"keep_audio": True}, "forbidden"),
    ],
)
async def test_a_bad_command_is_answered_and_the_session_goes_on(
    start_recorder, broker, messages, teacher, samples, fields, code
):
    task = await start_recorder(room := Room(), broker.url)
    await heard_until(messages, "health", state="listening")
    await teacher(type="start", **fields)
    await heard_until(messages, "events/error", code=code)
    await room.say(samples)
    task.stop()
    assert events(await heard_until(messages, "summary"))[-1]["tokens"] == 3


async def test_a_retained_command_is_not_obeyed(start_recorder, broker, messages, teacher):
    await teacher(type="start", speaker="Yesterday", retain=True)
    await start_recorder(Room(), broker.url, wait=True)
    await heard_until(messages, "health")
    await teacher(type="nonsense")
    health = (await heard_until(messages, "health", problem="bad_message"))[-1][1]
    assert health["state"] == "waiting"


async def test_feeding_a_service_it_repeats_just_what_has_not_been_stored(
    start_recorder, broker, messages, teacher, fast, monkeypatch
):
    monkeypatch.setattr(publisher, "_FIRST_PATIENCE_SECONDS", 0.1)
    task = await start_recorder(fast, broker.url, feed_service=True)
    summary = events(await heard_until(messages, "summary"))[-1]
    assert len(task.spool) == summary["seq"]
    for seq in range(2, summary["seq"] + 1):
        await teacher("tonelark/room/stored", stream=summary["stream"], seq=seq)
    await eventually(lambda: len(task.spool) == 1)
    await heard_until(messages, "stream_start")
    await teacher("tonelark/room/stored", stream=summary["stream"], seq=1)
    await task
    assert not len(task.spool)


async def test_events_that_the_broker_refuses_are_kept(start_recorder, fast, tmp_path, caplog):
    (acl := tmp_path / "acl").write_text("topic read #\ntopic write tonelark/room/+\n")
    with Mosquitto(tmp_path, f"allow_anonymous true\nacl_file {acl}") as strict:
        task = await start_recorder(fast, strict.url)
        await eventually(lambda: "Cannot use the broker" in caplog.text or task.done())
        assert task.spool.oldest(1)[0].seq == 1


async def test_it_waits_for_a_microphone_and_reports_losing_it(
    start_recorder, broker, messages, monkeypatch
):
    monkeypatch.setattr(recorder, "_RETRY_SECONDS", 0.01)
    await start_recorder(room := Room(connected=False), broker.url)
    await heard_until(messages, "health", state="no_microphone")
    room.connected = True
    await heard_until(messages, "health", state="listening")
    room.connected = False
    await room.say(Gap(0, "Check its cable."))
    await heard_until(messages, "health", state="no_microphone", warning="gap")
    room.connected = True
    await room.say(Gap(5, "It is back."))
    await heard_until(messages, "health", state="listening")


async def test_a_stream_begun_under_a_wrong_clock_is_redated_when_the_clock_is_set(
    start_recorder, broker, samples, monkeypatch
):
    broker.stop()
    task = await start_recorder(room := Room(), broker.url)
    await room.say(samples)
    before = decode_event(task.spool.oldest(1)[0].payload).started_at
    booted_at = clock._booted_at
    monkeypatch.setattr(clock, "_booted_at", lambda: booted_at() + 366 * 86_400)
    await room.say(samples)
    after = decode_event(task.spool.oldest(1)[0].payload).started_at
    assert abs(after - before - timedelta(days=366)) < timedelta(seconds=5)


async def test_a_new_stream_begins_before_the_limit_on_one(
    start_recorder, broker, messages, samples, monkeypatch
):
    monkeypatch.setattr(recorder, "_LONGEST_SESSION_SECONDS", 1)
    task = await start_recorder(room := Room(), broker.url)
    await room.say(samples)
    await room.say(samples)
    task.stop()
    heard = events(await heard_until(messages, "status", text="offline"))
    assert [event["tokens"] for event in heard if event["type"] == "summary"] == [3, 3]


async def test_compact_events_fit_a_small_client_whatever_the_devices_name(
    start_recorder, broker, messages, fast
):
    await start_recorder(fast, broker.url, device="教室" * 20, compact=True)
    heard = await heard_until(messages, "compact/summary")
    small = [(topic, content) for topic, content in heard if "/compact/" in topic]
    for topic, content in small:
        assert len((topic + json.dumps(content, separators=",:")).encode()) + 10 <= 256
    tones = [event["tone"] for event in events(heard) if event["type"] == "token"]
    assert [content["tone"] for topic, content in small if topic.endswith("token")] == tones


async def test_home_assistants_sensors_read_fields_that_are_really_published(
    start_recorder, broker, messages, fast
):
    await start_recorder(fast, broker.url, device="Room 4/b", home_assistant=True)
    heard = dict(await heard_until(messages, "status", text="offline"))
    for field in ("tone", "vowel", "state", "spooled"):
        sensor = heard[f"homeassistant/sensor/Room_204_2fb/{field}/config"]
        assert sensor["value_template"] == f"{{{{ value_json.{field} }}}}"
        assert field in heard[sensor["state_topic"]]
        assert sensor["availability_topic"] in heard


async def test_by_option_it_streams_to_a_service_even_one_that_starts_late(
    start_recorder, start_service, fast, caplog
):
    url = f"http://127.0.0.1:{(port := free_port())}"
    task = await start_recorder(fast, None, server=url, session={"keep_audio": True})
    await eventually(lambda: "Cannot reach" in caplog.text)
    service = await start_service(port=port)
    await task
    (stored,) = (await fetch(service.url, "/v1/streams")).json()["items"]
    assert (stored["device"], stored["totals"]["tokens"]) == ("room", 3)
    assert stored["audio_seconds"]
