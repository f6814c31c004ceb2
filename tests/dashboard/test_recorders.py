import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from support.broker import Mosquitto, program
from support.browser import follow, inspect, press
from support.service import certificate
from tonelark.mqtt import Broker
from tonelark.store import recorders

ACCESS_LIST = Path(__file__).parents[2] / "deploy" / "mosquitto.acl"


@pytest.fixture
def recorder(site, tmp_path):
    """A real recorder in a quiet room, behind TLS and the access list that is deployed."""
    cert, key = certificate(tmp_path)
    (passwords := tmp_path / "passwords").write_text("_service:secret\ndesk:secret\n")
    subprocess.run([program("mosquitto_passwd"), "-U", passwords], check=True, capture_output=True)
    guards = f"certfile {cert}\nkeyfile {key}\npassword_file {passwords}\nacl_file {ACCESS_LIST}"
    soundfile.write(quiet := tmp_path / "quiet.flac", np.zeros(8000 * 600, np.int16), 8000)
    with Mosquitto(tmp_path, guards) as broker:
        address = f"secret@127.0.0.1:{broker.port}"
        command = [sys.executable, "-m", "tonelark_clients", "record", "--wait", "--feed-service"]
        command += ["--device=desk", f"--mqtt=mqtts://desk:{address}", "--ca-file", cert]
        with subprocess.Popen([*command, "--input", quiet, "--data", tmp_path / "d"]) as process:
            site.stop()
            site.start(mqtt=Broker.parse(f"mqtts://_service:{address}", cert))
            yield
            process.kill()


def start(page, child, device="desk"):
    press(page.locator(".card .tile", has_text=device), "Start a reading")
    page.get_by_label("Child").select_option(label=child)
    page.get_by_role("button", name="Start", exact=True).click()


def test_a_recorder_is_placed_in_a_class_and_started_and_stopped(site, room, recorder, open_page):
    page = open_page()
    page.get_by_label("Belongs to").select_option(label="Room 4")
    follow(page, "Room 4")
    tile = page.locator(".card .tile")
    expect(tile).to_contain_text("Waiting")
    with page.expect_request("**/command") as command:
        start(page, "Reader 2")
    assert command.value.post_data_json["grade"] == 2
    expect(tile).to_contain_text("Listening")
    expect(page.locator(".board .tile")).to_contain_text("Reader 2")
    inspect(page, "recorder")

    start(page, "Reader 3")
    expect(page.get_by_text("Reader 2 is still reading")).to_be_visible()
    assert site.only_stream()["state"] == "live"
    press(page, "End it and start")
    expect(page.locator(".tile h3")).to_have_text(["Reader 3", "desk", "Reader 2"])
    press(page, "Stop")
    expect(page.get_by_text("2 finished")).to_be_visible()
    stored = [
        (s["study"], s["speaker"], s["title"], s["state"]) for s in site.get("streams")["items"]
    ]
    assert stored == [(room, f"Reader {number}", "The Cat", "ended") for number in (3, 2)]

    # A recorder that has died, before the broker notices.
    recorders.assign(site.service.store, "dead", room)
    recorders.report(site.service.store, "dead", True, {"state": "waiting"})
    with page.expect_response("**/command"):
        start(page, "Reader 1", "dead")
    page.clock.set_system_time(time.time() + 60)
    expect(page.get_by_role("alert")).to_contain_text("dead did not answer")


def test_a_recorder_with_no_microphone_says_so_and_cannot_be_started(site, open_page):
    recorders.report(site.service.store, "desk", True, {"state": "no_microphone"})
    page = open_page()
    expect(page.get_by_text("No microphone")).to_be_visible()
    expect(page.get_by_role("button", name="Start a reading")).to_be_hidden()
