from datetime import UTC, datetime

from playwright.sync_api import expect

from support.browser import inspect, press
from tonelark.events import AudioWarning, Skill, StreamStart, Word
from tonelark.store import journal, recorders
from tonelark.synthesis import token_session

WORDS = ["The", "cat", "sat", "on", "the", "mat"]

COUNT_REDRAWS = """
window.redraws = 0;
new MutationObserver(() => window.redraws++).observe(document.querySelector(".tiles"), {
  subtree: true, childList: true, characterData: true,
});
"""


class Recorder:
    """A constructed reading, which reaches the service as a classroom recorder's would."""

    def __init__(self, site, number):
        self._site, self._seq = site, 0
        self.device, self._stream = f"desk-{number}", f"{number:032x}"
        text = {"passage": [" ".join(WORDS)] * 10, "words": [WORDS] * 10}
        who = {"device": self.device, "speaker": f"Reader {number}"}
        self.send(
            StreamStart(mode="reading", started_at=datetime.now(UTC), models={}, **text, **who)
        )

    def send(self, *events):
        for event in events:
            event.stream, event.seq = self._stream, self._seq + 1
            self._seq += 1
        journal.ingest(self._site.service.store, [(self.device, event) for event in events])


def word(index):
    marks = {"label": "correct", "miscue": "C", "error": False, "confidence": 0.9}
    return Word(index=index, text=WORDS[index % 6], start=index, end=index + 1, **marks)


def skill(category, reason):
    chances = {"correct": 0.1, "missed": 0.1, "incorrect": 0.1, category: 0.8}
    rest = {"time": 20, "fluency": 5, "wcpm": 42, "features": {}, "final": False}
    return Skill(category=category, probabilities=chances, reason=reason, **rest)


def test_those_who_need_help_come_first_with_the_reason(site, open_page):
    page = open_page()
    fine, noisy, struggling = (Recorder(site, number) for number in (1, 2, 3))
    fine.send(skill("correct", "Nearly every word was read."))
    noisy.send(AudioWarning(time=3, code="noisy", message="Move the microphone closer."))
    struggling.send(*map(word, range(8)), skill("missed", "Half of the words were missed."))
    expect(page.locator(".tile h3")).to_have_text(["Reader 3", "Reader 2", "Reader 1"])
    for text in ("Many words missed", "80% sure", "Half of the words", "42", "Word 8 of 60"):
        expect(page.locator(".tile").first).to_contain_text(text)
    expect(page.locator(".tile").nth(1)).to_contain_text("Move the microphone closer.")
    noisy.send(AudioWarning(time=4, code="rate_mismatch", message="Set `rate` to 32000."))
    expect(page.locator(".tile").nth(1)).to_contain_text("arrives at the wrong speed")


def test_a_recorder_that_is_offline_says_what_to_do(site, open_page):
    recorders.assign(site.service.store, Recorder(site, 1).device, "default")
    page = open_page()
    expect(page.get_by_text("Check its power and network")).to_be_visible()
    expect(page.locator(".board .tile")).to_contain_text("Offline")
    inspect(page, "recorders")
    press(page, "Remove desk-1")
    press(page, "Remove the recorder")
    expect(page.get_by_text("Recorders")).to_be_hidden()


def test_forty_live_readers_are_drawn_in_batches(site, open_page):
    page = open_page()
    readers = [Recorder(site, number) for number in range(1, 41)]
    expect(page.get_by_text("40 live")).to_be_visible()
    page.evaluate(COUNT_REDRAWS)
    began = page.evaluate("performance.now()")
    for start in range(0, 60, 20):
        for reader in readers:
            reader.send(*map(word, range(start, start + 20)))
    expect(page.get_by_text("Word 60 of 60")).to_have_count(40)
    seconds = (page.evaluate("performance.now()") - began) / 1000
    assert 0 < page.evaluate("redraws") <= 4 * seconds + 2


def test_streams_of_no_class_show_in_both_modes_until_deleted(site, open_page, passage, read_aloud):
    booth = site.stream(token_session(["yi1", "wu2", "e4"]), device="booth")
    site.stream(read_aloud, mode="reading", text=passage)
    page = open_page()
    expect(page.locator(".tile", has_text="booth").locator(".chip")).to_have_count(3)
    expect(page.locator(".tile", has_text="Word 11 of 11")).to_be_visible()
    inspect(page, "live")
    site.http.delete(f"streams/{booth}")
    expect(page.locator(".tile")).to_have_count(1)


def test_a_lost_server_says_what_to_do_and_the_view_catches_up(site, open_page):
    reader = Recorder(site, 1)
    page = open_page()
    expect(page.get_by_text("Word 0 of 60")).to_be_visible()
    site.stop()
    expect(page.get_by_role("alert")).to_contain_text("Check that this device is on the network")
    inspect(page, "lost-server")
    site.start()
    reader.send(*map(word, range(5)))
    expect(page.get_by_text("Word 5 of 60")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()
