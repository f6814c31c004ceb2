import signal
import subprocess
import sys

import pytest

from support.recorder import eventually, heard_until
from tonelark_clients.recorder import program


@pytest.fixture
def record(tmp_path):
    started = []

    def start(*arguments, **options):
        command = ["-m", "tonelark_clients", "record", "--device", "room", "--data", tmp_path / "d"]
        started.append(subprocess.Popen([sys.executable, *command, *arguments], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def spooled(folder, text):
    return sum(file.read_bytes().count(text) for file in folder.glob("spool.sqlite*"))


async def test_a_recorder_killed_while_offline_delivers_everything_after_its_restart(
    record, broker, tmp_path
):
    from tonelark.synthesis import token_session

    broker.stop()
    token_session(["yi1", "wu2"] * 30).write(lesson := tmp_path / "lesson.wav")
    first = record("--mqtt", broker.url, "--input", lesson)
    # Once a third token is being written, two are safely on the disk.
    await eventually(lambda: spooled(tmp_path / "d", b'"index":2'))
    first.kill()
    first.wait()
    broker.start()
    async with broker.listen("tonelark/room/events/+") as messages:
        second = record("--mqtt", broker.url, "--input", lesson)
        events = [event for _, event in await heard_until(messages, "error", code="interrupted")]
        assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
        assert sum(event["type"] == "token" for event in events) >= 2
        await heard_until(messages, "stream_start")
        second.send_signal(signal.SIGTERM)
        await heard_until(messages, "summary")
    await eventually(lambda: second.poll() is not None)
    assert second.returncode == 0


async def test_it_hears_a_microphone_that_comes_late_and_is_unplugged_for_a_while(
    record, broker, virtual_microphone, syllables_file
):
    microphone = virtual_microphone
    microphone.unplug()
    async with broker.listen("tonelark/room/#") as messages:
        record("--mqtt", broker.url, "--input", microphone.name, env=microphone.env)
        await heard_until(messages, "health", problem="no_microphone")
        microphone.plug()
        await heard_until(messages, "health", state="listening")
        microphone.unplug()
        await heard_until(messages, "health", state="no_microphone")
        microphone.plug()
        await heard_until(messages, "health", state="listening")
        microphone.play(syllables_file)
        heard = await heard_until(messages, "token")
    assert heard[-1][1]["index"] == 0


def test_a_file_that_the_service_refuses_is_a_failure(tonelark, site, syllables_file, tmp_path):
    options = "--device=room", "--server", site.url, "--key=wrong", "--data", tmp_path / "spool"
    outcome = tonelark("record", *options, "--input", syllables_file)
    assert outcome.status == 1
    assert "key is unknown" in outcome.err


def test_the_command_line_wins_over_the_environment_and_that_over_the_file(
    tonelark, tmp_path, monkeypatch
):
    monkeypatch.setattr(program, "run", lambda options, _: chosen.append(options))
    (config := tmp_path / "recorder.toml").write_text(
        'device = "file"\nspeaker = "file"\nmqtt = "mqtt://127.0.0.1:1"\ndata = "spool"\n'
        'Feed-Service = true\nvowels = ["e", "i"]\n',
        "utf-8-sig",
    )
    chosen = []
    monkeypatch.setenv("TONELARK_DEVICE", "environment")
    monkeypatch.setenv("TONELARK_SPEAKER", "environment")
    assert tonelark("record", "--config", config, "--device", "line").status == 0
    (options,) = chosen
    assert (options.device, options.session["speaker"]) == ("line", "environment")
    assert (options.feed_service, options.data) == (True, tmp_path / "spool")
    assert options.session["vowels"] == ["e", "i"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "Give --mqtt"),
        ("devise = 'a'", "Is it 'device'?"),
        ("device = room", "line 1"),
        ("mqtt = 'mqtt://127.0.0.1:1'\nkeep_audio = true", "--keep-audio needs --server"),
        ("mqtt = 'mqtt://127.0.0.1:1'\ninput = 'lesson.wav'", "Cannot read 'lesson.wav'"),
    ],
)
def test_a_wrong_setting_stops_it_with_the_fix(tonelark, tmp_path, config, message):
    (path := tmp_path / "recorder.toml").write_text(config)
    outcome = tonelark("record", "--device", "room", "--data", tmp_path, "--config", path)
    assert outcome.status == 1
    assert message in outcome.err
