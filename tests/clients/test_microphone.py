import asyncio
import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from tonelark import TonelarkError
from tonelark.synthesis import token_session
from tonelark_clients import microphone
from tonelark_clients.microphone import Gap, Microphone
from tonelark_clients.portaudio import InputDevice, choose, rescan

DEVICES = [
    InputDevice("Built-in", "MME", 44_100, 2, False),
    InputDevice("USB Headset", "MME", 48_000, 1, True),
    InputDevice("USB Headset 2", "MME", 48_000, 1, False),
    InputDevice("Built-in", "WASAPI", 48_000, 2, False),
]


@pytest.mark.parametrize(("name", "chosen"), [(None, 1), ("built", 0), ("usb headset", 1)])
def test_a_microphone_is_chosen_by_part_of_its_name(name, chosen):
    assert choose(DEVICES, name) is DEVICES[chosen]


@pytest.mark.parametrize(
    ("devices", "name", "message"),
    [
        (DEVICES, "usb", "Several .* USB Headset; USB Headset 2"),
        (DEVICES, "rode", "No microphone .* Built-in"),
        ([], None, "tonelark demo"),
    ],
)
def test_a_name_that_does_not_settle_it_lists_the_choices(devices, name, message):
    with pytest.raises(TonelarkError, match=message):
        choose(devices, name)


@pytest.fixture
def attached(virtual_microphone, monkeypatch):
    """Makes the virtual microphone the only one in this process."""
    for name in ("ALSA_CONFIG_PATH", "PULSE_SERVER", "PULSE_COOKIE"):
        monkeypatch.setenv(name, virtual_microphone.env[name])
    rescan()
    return virtual_microphone


async def test_a_slow_reader_is_told_how_much_it_lost(attached, monkeypatch):
    monkeypatch.setattr(microphone, "_BACKLOG_SECONDS", 0.2)
    async with Microphone(attached.name) as mic:
        async for block in mic:
            if isinstance(block, Gap) and block.seconds:
                break
            await asyncio.sleep(0.1)
    assert "not be read in time" in block.message


async def test_a_device_that_gives_only_zeros_is_opened_again(attached, monkeypatch):
    monkeypatch.setattr(microphone, "_DEAD_SECONDS", 0.1)
    async with Microphone(attached.name) as mic:
        first = mic._stream
        async for block in mic:
            if mic._stream is not first and not isinstance(block, Gap):
                break
        assert first.closed and mic.connected
        assert not np.any(block)


def test_devices_lists_the_microphone(attached, tonelark):
    assert attached.name in tonelark("devices").out


def test_listen_with_a_wrong_name_lists_the_microphones(attached, tonelark):
    outcome = tonelark("listen", "--input", "rode")
    assert outcome.status == 1
    assert f"No microphone matches 'rode'. Choose from: {attached.name}" in outcome.err


def test_listen_labels_speech_outlives_an_unplugging_and_ends_well_at_ctrl_c(
    virtual_microphone, tmp_path
):
    take = token_session(["yi1", "wu4"]).write(tmp_path / "take.wav")
    command = [sys.executable, "-m", "tonelark_clients", "listen", "--format=jsonl"]
    command += ["--input", "VIRTUAL", "--data", tmp_path / "data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=virtual_microphone.env) as process:

        def wait_for(**fields):
            return next(e for e in map(json.loads, process.stdout) if fields.items() <= e.items())

        try:
            wait_for(type="stream_start")
            virtual_microphone.play(take)
            wait_for(type="token", tone=4)
            virtual_microphone.unplug()
            wait_for(code="gap")
            virtual_microphone.plug()
            wait_for(code="gap")
            virtual_microphone.play(take)
            wait_for(type="token", tone=4)
            process.send_signal(signal.SIGINT)
            assert wait_for(type="summary")["tokens"] >= 4
            assert process.wait() == 0
        finally:
            process.kill()
