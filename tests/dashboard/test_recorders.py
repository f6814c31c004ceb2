import subprocess
import sys

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from support.browser import follow, inspect, press
from tonelark.mqtt import Broker
from tonelark.store import recorders


@pytest.fixture
def recorder(site, broker, tmp_path):
    """A real recorder in a quiet room, which waits for a command."""
    site.stop()
    site.start(mqtt=Broker.parse(broker.url))
    soundfile.write(quiet := tmp_path / "quiet.flac", np.zeros(8000 * 600, np.int16), 8000)
    command = [sys.executable, "-m", "tonelark_clients", "record", "--wait", "--feed-service"]
    command += ["--device=desk", "--mqtt", broker.url, "--input", quiet, "--data", tmp_path / "d"]
    with subprocess.Popen(command) as process:
        yield
        process.kill()


def test_a_recorder_is_placed_in_a_class_and_started_and_stopped(site, room, recorder, open_page):
    page = open_page()
    page.get_by_label("Belongs to").select_option(label="Room 4")
    follow(page, "Room 4")
    tile = page.locator(".card .tile")
    expect(tile).to_contain_text("Waiting")
    press(page, "Start a reading")
    page.get_by_label("Child").select_option(label="Reader 2")
    with page.expect_request("**/command") as command:
        page.get_by_role("button", name="Start", exact=True).click()
    assert command.value.post_data_json["grade"] == 2
    expect(tile).to_contain_text("Listening")
    expect(page.locator(".board .tile")).to_contain_text("Reader 2")
    inspect(page, "recorder")
    press(page, "Stop")
    expect(page.locator(".board .tile")).to_contain_text("Finished")
    stream = site.only_stream()
    assert (stream["study"], stream["speaker"], stream["state"]) == (room, "Reader 2", "ended")


def test_a_recorder_with_no_microphone_says_so_and_cannot_be_started(site, open_page):
    recorders.report(site.service.store, "desk", True, {"state": "no_microphone"})
    page = open_page()
    expect(page.get_by_text("No microphone")).to_be_visible()
    expect(page.get_by_role("button", name="Start a reading")).to_be_hidden()
