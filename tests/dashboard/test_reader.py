import re

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from support.browser import export, follow, inspect, press, rows_of
from tonelark.synthesis import reading

VERDICT = re.compile("correct|missed|misread|fluency", re.IGNORECASE)

# Each block of the microphone's audio reaches the page twenty times.
FAST_MICROPHONE = """
const { set } = Object.getOwnPropertyDescriptor(MessagePort.prototype, "onmessage");
Object.defineProperty(MessagePort.prototype, "onmessage", {
  set(listener) { set.call(this, (event) => { for (let n = 20; n--; ) listener(event); }); },
});
"""


# Chromium plays its file from when the microphone opens. This delays it by as long as it is `held`.
HELD_MICROPHONE = """() => {
const { set } = Object.getOwnPropertyDescriptor(MessagePort.prototype, "onmessage");
const waiting = [];
window.held = true;
Object.defineProperty(MessagePort.prototype, "onmessage", {
  set(listener) {
    set.call(this, (event) => { waiting.push(event); if (!held) listener(waiting.shift()); });
  },
});
}"""

# Chromium's test microphone cannot be unplugged, so `unplug` does what the browser then would.
UNPLUGGABLE = """() => {
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wishes) => {
  const media = await open(wishes), [track] = media.getTracks();
  window.unplug = () => { track.stop(); track.dispatchEvent(new Event("ended")); };
  return media;
};
}"""


@pytest.fixture(autouse=True)
def reads(microphone, read_aloud):
    read_aloud.write(microphone)


def set_up(page, activity, pace=None):
    page.get_by_label(activity).check()
    if pace:
        page.get_by_label("Words a minute").fill(str(pace))
    press(page, "Ready for the first reader")


def start_reading(page):
    press(page, "Reader 2")
    press(page, "Start reading")


def expect_thanks(page):
    expect(page.get_by_role("button", name="Next reader")).to_be_enabled()
    assert not VERDICT.search(page.locator("body").inner_text())


def test_a_class_goes_from_nothing_to_a_reading_on_a_tablet_and_an_export(open_page, passage):
    teacher = open_page()
    press(teacher, "New class")
    teacher.get_by_label("Name").fill("Room 4")
    teacher.get_by_label("Grade").fill("2")
    teacher.get_by_label("School year starts in").select_option("February")
    teacher.get_by_label("School year ends in").select_option("December")
    teacher.get_by_label("Time zone").select_option("Pacific/Auckland")
    inspect(teacher, "new-class")
    press(teacher, "Create the class")
    expect(teacher.get_by_text("Add the children first")).to_be_visible()
    inspect(teacher, "empty-class")
    press(teacher, "Add children")
    roster = {
        "name": "4.csv",
        "mimeType": "text/csv",
        "buffer": b"Name;Grade\nReader 1;2\nReader 2;3",
    }
    teacher.get_by_label("Or a roster file").set_input_files(roster)
    press(teacher, "Continue")
    expect(teacher.get_by_text("2 to add")).to_be_visible()
    press(teacher, "Import")
    expect(teacher.get_by_text("2 added")).to_be_visible()
    follow(teacher, "Passages")
    press(teacher, "Add a passage")
    teacher.get_by_label("Title").fill("The Cat")
    teacher.get_by_label("Text").fill(passage)
    press(teacher, "Continue")
    expect(teacher.get_by_text("2 sentences and 11 words")).to_be_visible()
    press(teacher, "Save the passage")
    expect(teacher.get_by_text("Your passages")).to_be_visible()
    inspect(teacher, "passages")
    teacher.get_by_label("Class", exact=True).get_by_text("Live").click()
    press(teacher, "Join tablets")
    press(teacher, "Make a code anyway")
    expect(teacher.get_by_text("Tonelark now needs a key")).to_be_visible()
    press(teacher, "I have saved it")
    expect(teacher.locator(".secret")).to_be_hidden()
    inspect(teacher, "join-code")
    code = teacher.locator(".code").inner_text()
    teacher.keyboard.press("Escape")

    tablet = open_page(f"/join/{code}")
    expect(tablet.get_by_text("What shall we read?")).to_be_visible()
    inspect(tablet, "reader-choices")
    set_up(tablet, "Follow my voice")
    inspect(tablet, "reader-names")
    start_reading(tablet)
    expect(tablet.get_by_text("Voice recording is not kept")).to_be_visible()
    expect(tablet.locator(".karaoke")).to_have_text("The cat sat on the mat.")
    expect(teacher.locator(".tile")).to_contain_text("Reader 2")
    # Nobody touches the tablet: the voice turns the page.
    expect(tablet.locator(".karaoke")).to_have_text("It was a warm day.")
    expect_thanks(tablet)
    inspect(tablet, "reader-thanks")

    expect(teacher.locator(".tile")).to_contain_text("Finished")
    follow(teacher, "Sessions")
    [row] = rows_of(export(teacher, "Class table"))
    assert (row["speaker"], row["complete"]) == ("Reader 2", "TRUE")
    assert row["date"][-6:] in ("+12:00", "+13:00")


def test_the_karaoke_screen_is_accessible_and_can_be_turned_by_hand(room, open_page, microphone):
    soundfile.write(microphone, np.zeros(16_000), 16_000)
    page = open_page(f"/read/{room}")
    set_up(page, "Follow my voice")
    press(page, "Reader 2")
    expect(page.get_by_text("Say a few words")).to_be_visible()
    inspect(page, "reader-check")
    press(page, "Start anyway")
    expect(page.get_by_text("Voice recording is kept")).to_be_visible()
    expect(page.locator(".lit")).to_have_text("The")
    inspect(page, "karaoke")
    press(page, "Next")
    expect(page.locator(".lit")).to_have_text("It")
    press(page, "Next")
    expect_thanks(page)


@pytest.mark.parametrize("fault", ["network", "server"])
def test_a_paced_reading_loses_nothing_to_a_drop(site, room, open_page, fault):
    page = open_page(f"/read/{room}")
    set_up(page, "Keep the pace", pace=300)
    start_reading(page)
    # Until some audio is stored there may be no stream to resume.
    while not any(stream["audio_seconds"] for stream in site.get("streams")["items"]):
        page.wait_for_timeout(100)
    site.stop() if fault == "server" else page.context.set_offline(True)
    expect(page.get_by_text("nothing is lost")).to_be_visible()
    expect(page.get_by_role("button", name="Saving")).to_be_visible()
    site.start() if fault == "server" else page.context.set_offline(False)
    expect_thanks(page)

    # A screen lasts 1.9 s, and 0.2 s a word, to the next 40 ms of audio.
    stream = site.only_stream()
    sentences = site.get(f"streams/{stream['id']}/events", type="sentence")
    assert [each["start"] for each in sentences] == pytest.approx([0, 3.12], abs=0.011)
    assert stream["audio_seconds"] == pytest.approx(6.04, abs=0.011)
    assert stream["totals"]["percentile"] is None


def test_a_timed_reading_shows_the_whole_of_a_long_passage(site, room, open_page):
    page = open_page(f"/read/{room}")
    page.get_by_label("Passage", exact=True).select_option(label="Reading the Ice (grade 6)")
    set_up(page, "One minute")
    start_reading(page)
    expect(page.locator(".whole")).to_contain_text("Antarctica")
    inspect(page, "one-minute")
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    expect(page.get_by_role("button", name="I have finished")).to_be_hidden()
    press(page, "Stop")
    expect_thanks(page)
    assert site.only_stream()["grade"] == 2


def test_a_timed_reading_of_silence_still_ends(site, room, open_page, microphone):
    soundfile.write(microphone, np.zeros(16_000), 16_000)
    page = open_page(f"/read/{room}")
    page.evaluate(FAST_MICROPHONE)
    page.get_by_label("One minute").check()
    page.get_by_label("Time allowed").fill("5")
    press(page, "Ready for the first reader")
    press(page, "Reader 2")
    press(page, "Start anyway")
    expect_thanks(page)
    assert site.only_stream()["totals"]["seconds"] == pytest.approx(35, abs=0.05)


def read_from_the_start(page, microphone, speech):
    page.evaluate(HELD_MICROPHONE)
    samples = np.frombuffer(speech.pcm, "<i2")
    quiet = np.random.default_rng(0).normal(0, 3, 16_000 * 20).astype("<i2")
    soundfile.write(microphone, np.concatenate([quiet[:8000], samples, quiet]), 16_000)
    press(page, "Reader 2")
    page.get_by_role("button", name=re.compile("Start (anyway|reading)")).click()
    page.evaluate("held = false")


def test_a_timed_reading_stops_by_itself_after_the_last_word(
    site, room, open_page, microphone, read_aloud
):
    page = open_page(f"/read/{room}")
    set_up(page, "One minute")
    read_from_the_start(page, microphone, read_aloud)
    expect_thanks(page)
    totals = site.only_stream()["totals"]
    assert totals["ending"] == "finished"
    assert totals["seconds"] < 30


def test_a_list_is_a_sheet_of_rows_and_stops_at_its_limit(site, room, open_page, microphone):
    items = ["cat", "sun", "bed", "dog", "map", "fish", "ten", "cup", "red", "sit"]
    site.add(f"studies/{room}/passages", title="Words", text="\n".join(items * 5), task="words")
    page = open_page(f"/read/{room}")
    page.get_by_label("Passage", exact=True).select_option(label="Words (word list)")
    page.get_by_label("Time allowed").fill("4")
    press(page, "Ready for the first reader")
    read_from_the_start(page, microphone, reading(items, pause=0.5))
    expect(page.locator(".sheet li")).to_have_text(items * 5)
    tops = page.locator(".sheet li").evaluate_all("all => all.map((item) => item.offsetTop)")
    assert tops[0] == tops[4] < tops[5]
    expect_thanks(page)
    stream = site.only_stream()
    totals = stream["totals"]
    assert (stream["task"], totals["ending"], totals["reading_seconds"]) == (
        "words",
        "timed_out",
        4,
    )
    assert totals["seconds"] < 30


def test_a_sheet_of_letters_fits_the_screen(room, open_page, microphone):
    soundfile.write(microphone, np.zeros(16_000), 16_000)
    page = open_page(f"/read/{room}")
    choice = page.get_by_label("Passage", exact=True)
    choice.select_option(choice.get_by_text("(letter names)").first.get_attribute("value"))
    press(page, "Ready for the first reader")
    press(page, "Reader 2")
    press(page, "Start anyway")
    expect(page.locator(".sheet")).to_be_visible()
    inspect(page, "letters")
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_following_turns_the_page_without_its_last_word(site, room, open_page, microphone):
    page = open_page(f"/read/{room}")
    set_up(page, "Follow my voice")
    read_from_the_start(page, microphone, reading(["The cat sat on the."]))
    expect(page.locator(".karaoke")).to_have_text("It was a warm day.")


def test_a_wait_for_the_network_does_not_count_against_a_child(
    site, room, open_page, microphone, passage
):
    sentences = passage.replace(". ", ".|").split("|")
    page = open_page(f"/read/{room}")
    set_up(page, "Follow my voice")
    read_from_the_start(page, microphone, reading(sentences, pause=6))
    expect(page.locator(".karaoke .read").first).to_be_visible()
    page.context.set_offline(True)
    expect(page.get_by_text("Press Next after each sentence")).to_be_visible()
    page.wait_for_timeout(4500)
    press(page, "Next")
    expect(page.locator(".karaoke")).to_have_text(sentences[1])
    page.context.set_offline(False)
    expect_thanks(page)
    totals = site.only_stream()["totals"]
    assert (totals["ending"], totals["words"]["missed"]) == ("finished", 0)
    assert totals["reading_seconds"] < totals["clock"]["stop"] - totals["clock"]["start"] - 2


def test_an_unplugged_microphone_ends_the_reading_and_marks_it_as_cut_short(site, room, open_page):
    page = open_page(f"/read/{room}")
    page.evaluate(UNPLUGGABLE)
    set_up(page, "One minute")
    start_reading(page)
    page.evaluate("unplug()")
    expect(page.get_by_role("alert")).to_contain_text("microphone was unplugged")
    expect(page.get_by_role("button", name="Start again")).to_be_enabled()
    inspect(page, "unplugged")
    warnings = site.get(f"streams/{site.only_stream()['id']}/events", type="warning")
    assert "gap" in {warning["code"] for warning in warnings}


def test_the_microphone_chosen_for_one_child_serves_the_next(room, open_page):
    page = open_page(f"/read/{room}")
    set_up(page, "One minute")
    press(page, "Reader 1")
    [headset] = page.get_by_label("Microphone").select_option(index=2)
    expect(page.get_by_role("button", name="Start reading")).to_be_visible()
    press(page, "That is not me")
    press(page, "Reader 2")
    expect(page.get_by_label("Microphone")).to_have_value(headset)
