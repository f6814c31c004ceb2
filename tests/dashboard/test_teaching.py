"""The teacher's pages, on readings whose every word is known."""

import io
from datetime import UTC, datetime, timedelta

import docx
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect
from pypdf import PdfReader

from support.browser import follow, inspect, press
from support.stored import STORY, numbered, put, term_time, timed_reading
from tonelark.events import AudioWarning
from tonelark.store import journal, milestones

TEAMS = "rain boat seat feet moon tail road meat seed food"


@pytest.fixture
def read(site, room):
    site.http.patch(f"studies/{room}", json=term_time()).raise_for_status()
    return lambda *who, **how: put(site.service.store, timed_reading(*who, **how), study=room)


def test_a_teacher_sets_the_start_and_the_stuck_word_and_everything_agrees(read, open_page):
    page = open_page(f"/review/{read(wrong=['had'], reached=20, seconds=70)}")
    expect(page.locator(".heard")).to_have_text("heard: hed")
    page.get_by_label("red: correct").click()
    press(page, "Starts here")
    expect(page.get_by_label("Sam: not scored")).to_be_visible()
    page.get_by_label("top: correct").click()
    press(page, "Stuck on “Then”")
    expect(page.locator(".marked sup")).to_have_text(["stuck"])
    expect(page.locator(".reason")).to_contain_text("17 of 18 words were read correctly")
    expect(page.locator(".figures dd")).to_have_text(["17", "94%", "5", "7.0"])
    inspect(page, "bounds")
    page.get_by_label("Clock stops (s)").fill("15")
    page.keyboard.press("Enter")
    expect(page.get_by_text("This reading is incomplete")).to_be_visible()
    press(page, "Back to the model's start and stop")
    expect(page.locator(".reason")).to_have_text("As heard.")
    expect(page.locator(".marked sup")).to_have_text(["S"])


def test_a_voice_that_was_not_scored_says_why(site, open_page):
    *events, summary = timed_reading()
    mismatch = AudioWarning(time=5, code="model_mismatch", message="")
    stream = put(
        site.service.store, [*events, mismatch, replace(summary, wcpm=None, accuracy=None)]
    )
    expect(open_page(f"/review/{stream}").get_by_text("does not suit this voice")).to_be_visible()


def test_an_incomplete_reading_says_so_on_its_tile_and_in_lists(site, open_page):
    events = numbered(timed_reading())
    page = open_page()
    journal.ingest(site.service.store, [("pi", event) for event in events[:1] + events[9:]])
    expect(page.locator(".tile")).to_contain_text("Incomplete. Part of what the recorder")
    follow(page, "All sessions")
    expect(page.get_by_role("row", name="Asha")).to_contain_text("Events missing")


def test_a_years_report_says_what_to_teach_and_prints_on_one_page(
    site, room, read, open_page, monkeypatch
):
    monkeypatch.setattr(milestones, "_EARLIEST", datetime(2020, 1, 1, tzinfo=UTC))
    for week in range(52, 0, -1):
        began = datetime.now(UTC) - timedelta(weeks=week)
        seconds = 110 - week % 3
        text = f"{STORY} {TEAMS} {STORY}"
        read(
            "Reader 1",
            text=text,
            wrong=TEAMS.split(),
            reached=70 - week // 2 - 1,
            seconds=seconds,
            started_at=began,
        )
    read("Reader 1", reached=2)
    read("Reader 2", task="letters", text="a b c d e f g h i j", wrong=["b", "d"])
    page = open_page(f"/study/{room}/groups")
    expect(page.locator(".card h2")).to_have_text(["Work on accuracy (2)", "Still to be heard (1)"])
    expect(page.get_by_role("row", name="Reader 1")).to_contain_text("vowel teams")
    expect(page.get_by_role("row", name="Reader 2")).to_contain_text("48 items a minute")
    inspect(page, "groups")

    follow(page, "Reader 1")
    expect(page.get_by_role("heading", name="Latest complete reading")).to_be_visible()
    expect(page.locator(".figures")).to_contain_text("86%")
    expect(page.locator(".advice")).to_contain_text("vowel teams: 10 of 10 words missed")
    expect(page.get_by_role("row").nth(1)).to_contain_text("Cut off")
    expect(page.locator(".chart svg")).to_be_visible()
    inspect(page, "years-report")
    for paper in ("A4", "Letter"):
        [sheet] = PdfReader(io.BytesIO(page.pdf(format=paper))).pages
        assert sheet.extract_text().count("WCPM") == 52

    page.go_back()
    follow(page, "Reader 2")
    expect(page.locator(".figures dt")).to_have_text(["Items correct per minute", "Accuracy"])


def test_dates_are_the_schools_and_not_the_browsers(site, room, read, open_page):
    site.http.patch(f"studies/{room}", json={"time_zone": "Pacific/Auckland"})
    read(started_at=datetime(2026, 3, 2, 21, tzinfo=UTC))
    expect(open_page("/sessions").get_by_role("row", name="Asha")).to_contain_text(
        "3 Mar 2026, 10:00"
    )


def test_a_word_document_is_loaded_and_what_is_scored_can_be_changed(
    site, room, open_page, tmp_path
):
    document = docx.Document()
    document.add_heading("The Red Hat")
    document.add_paragraph("Sam had a red hat. He ran up the hill.")
    document.add_paragraph("Now tell the story.")
    document.save(tmp_path / "Hat.docx")
    (tmp_path / "scan.png").write_bytes(b"\x89PNG")
    page = open_page(f"/study/{room}/passages")
    press(page, "Add a passage")
    page.get_by_label("Load a file").set_input_files(tmp_path / "scan.png")
    expect(page.get_by_role("alert")).to_contain_text("scan.png is a picture")
    page.get_by_label("Load a file").set_input_files(tmp_path / "Hat.docx")
    expect(page.get_by_label("Title")).to_have_value("Hat")
    inspect(page, "passage-text")
    press(page, "Continue")
    expect(page.get_by_text("3 sentences and 14 words")).to_be_visible()
    expect(page.get_by_label("The Red Hat")).not_to_be_checked()
    page.get_by_label("Now tell the story.").click()
    expect(page.get_by_text("2 sentences and 10 words")).to_be_visible()
    inspect(page, "passage-lines")
    press(page, "Save the passage")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert site.get(f"studies/{room}/passages")["items"][0]["text"].endswith(
        "# Now tell the story."
    )
