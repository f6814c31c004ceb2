"""Tablets and microphones that misbehave."""

import re
import time

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from support.browser import inspect, press
from support.service import certificate

# `lock()` stops the audio as a locked screen does, and it cannot resume while `locked`.
LOCKABLE = """() => {
window.AudioContext = class extends AudioContext {
  constructor() {
    super();
    window.lock = () => { window.locked = true; window.awake.release(); return this.suspend(); };
  }
  resume() { return window.locked ? Promise.resolve() : super.resume(); }
};
navigator.wakeLock.request = async () => {
  if (window.locked) throw new DOMException("", "NotAllowedError");
  return (window.awake = { released: false, release() { this.released = true; } });
};
}"""


@pytest.fixture
def reader(room, open_page, microphone, read_aloud):
    read_aloud.write(microphone)
    return open_page(f"/read/{room}")


def choose_a_long_text(page):
    page.get_by_label("Passage", exact=True).select_option(label="Reading the Ice (grade 6)")
    page.get_by_label("One minute").check()
    page.get_by_label("Time allowed").fill("300")
    press(page, "Ready for the first reader")


def start(page):
    page.get_by_role("button", name=re.compile("Start (anyway|reading)")).click()


def latest(site, page, test=lambda stream: stream["audio_seconds"]):
    while not ((streams := site.get("streams")["items"]) and test(streams[0])):
        page.wait_for_timeout(50)
    return streams[0]


def test_a_locked_screen_leaves_a_gap_and_the_reading_goes_on(site, reader):
    reader.evaluate(LOCKABLE)
    choose_a_long_text(reader)
    press(reader, "Reader 1")
    start(reader)
    stream = latest(site, reader)
    reader.evaluate("lock()")
    expect(reader.get_by_role("alert")).to_contain_text("Nothing that is said now is recorded")
    inspect(reader, "interrupted")
    reader.evaluate("locked = false, document.dispatchEvent(new Event('visibilitychange'))")
    expect(reader.get_by_role("alert")).to_be_hidden()
    assert reader.evaluate("awake.released") is False
    while not (gaps := site.get(f"streams/{stream['id']}/events", type="warning")):
        reader.wait_for_timeout(50)
    assert [each["code"] for each in gaps] == ["gap"]
    latest(site, reader, lambda stream: stream["audio_seconds"] > gaps[0]["time"] + 0.2)

    # A reload ends it at once, and leaves no ghost in the live view.
    reader.on("dialog", lambda dialog: dialog.accept())
    reader.reload()
    assert (
        latest(site, reader, lambda stream: stream["state"] == "ended")["incomplete"] == "cut_off"
    )


def test_a_reader_keeps_its_settings_and_follows_the_roster(site, room, reader):
    choose_a_long_text(reader)
    press(reader, "Change the passage")
    expect(reader.get_by_label("One minute")).to_be_checked()
    expect(reader.get_by_label("Time allowed")).to_have_value("300")
    press(reader, "Ready for the first reader")
    first, second, _ = (each["id"] for each in site.get(f"studies/{room}/speakers")["items"])

    with reader.expect_response("**/speakers?*"):
        press(reader, "Reader 1")
    site.http.delete(f"speakers/{first}")
    start(reader)
    expect(reader.get_by_role("alert")).to_contain_text("no longer on the roster")
    press(reader, "Start again")
    with reader.expect_response("**/speakers?*"):
        press(reader, "Reader 2")
    site.http.patch(f"speakers/{second}", json={"name": "Renamed"})
    start(reader)
    assert latest(site, reader)["speaker_id"] == second
    assert len(site.get(f"studies/{room}/speakers")["items"]) == 2


def test_after_a_long_outage_the_unsent_audio_can_be_saved(site, reader):
    choose_a_long_text(reader)
    press(reader, "Reader 1")
    # Only a sound shows that the channels are copies.
    expect(reader.get_by_text("That sounds good")).to_be_visible()
    start(reader)
    latest(site, reader)
    reader.context.set_offline(True)
    expect(reader.get_by_text("nothing is lost")).to_be_visible()
    reader.clock.set_system_time(time.time() + 601)
    expect(reader.get_by_text("could not be reached for ten minutes")).to_be_visible()
    with reader.expect_download() as download:
        press(reader, "Save the audio that was not sent")
    saved = soundfile.info(download.value.path())
    # Chromium's test microphone has two channels, which are copies.
    assert (saved.channels, saved.duration > 0) == (1, True)


def test_each_channel_of_a_microphone_is_heard(site, room, open_page, microphone, read_aloud):
    voice = read_aloud.samples[np.abs(read_aloud.samples).argmax() - 800 :]
    soundfile.write(microphone, np.c_[np.clip(voice * 30, -1, 1), voice / 10], 16_000)
    page = open_page(f"/read/{room}")
    choose_a_long_text(page)
    press(page, "Reader 1")
    expect(page.get_by_text("too loud")).to_be_visible()
    press(page, "That is not me")

    soundfile.write(microphone, np.c_[voice, -voice], 16_000)
    press(page, "Reader 1")
    press(page, "Start reading")
    stream = latest(site, page)["id"]
    while not site.get(f"streams/{stream}/events", type="syllable"):
        page.wait_for_timeout(50)


def test_a_tablet_reads_over_https(site, room, open_page, microphone, read_aloud, tmp_path):
    read_aloud.write(microphone)
    code = site.add(f"studies/{room}/join-codes")["code"]
    cert, key = certificate(tmp_path)
    site.stop()
    site.start(
        tls_cert=cert, tls_key=key, public_urls=[origin := f"https://school.test:{site.port}"]
    )
    page = open_page(f"/join/{code}", origin=origin, ignore_https_errors=True)
    press(page, "Ready for the first reader")
    press(page, "Reader 1")
    press(page, "Start reading")
    expect(page.locator(".karaoke .read").first).to_be_visible()
    press(page, "Stop")
    expect(page.get_by_role("button", name="Next reader")).to_be_enabled()
    assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
