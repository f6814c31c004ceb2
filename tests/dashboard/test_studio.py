import zipfile

import pytest
from playwright.sync_api import expect

from support.browser import export, follow, inspect, press, rows_of
from tonelark.synthesis import token_session


@pytest.fixture
def says_yi1(microphone):
    token_session(["yi1"] * 4, gap=1.1).write(microphone)


def start_session(page, **fields):
    follow(page, "Record")
    for label, value in {"Speaker": "Speaker 1", **fields}.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_label("Random order").uncheck()
    press(page, "Check the microphone")


def study_with(site, prompts):
    study = site.add("studies", name="Tones", kind="study", keep_audio=True)["id"]
    parsed = site.http.post("prompt-preview", content=prompts).json()
    site.add(f"studies/{study}/scripts", title="List", **parsed)
    return f"/study/{study}"


def test_a_session_runs_from_a_prompt_list_to_its_export(site, open_page, says_yi1):
    page = open_page()
    expect(page.get_by_text("Nobody is speaking just now")).to_be_visible()
    inspect(page, "first-visit")
    press(page, "New study")
    page.get_by_label("Name").fill("Tones")
    page.get_by_label("Vowel inventory").fill("e i, u")
    press(page, "Create the study")
    press(page, "Add a prompt list")
    page.get_by_label("Title").fill("Two tones")
    page.get_by_label("Prompts").fill("yì\n一")
    press(page, "Save the list")
    expect(page.get_by_text("2 prompts")).to_be_visible()
    inspect(page, "prompt-lists")
    follow(page, "Record")
    page.get_by_label("Speaker", exact=True).fill("Speaker 1")
    page.get_by_label("Random order").uncheck()
    inspect(page, "studio-plan")
    press(page, "Check the microphone")
    with page.expect_popup() as popup:
        press(page, "in its own window")
    press(page, "Start the session")

    expect(popup.value.get_by_text("yì")).to_be_visible()
    expect(page.get_by_text("queued again").first).to_be_visible()
    expect(popup.value.get_by_text("Thank you")).to_be_visible()
    expect(page.get_by_text("Session saved")).to_be_visible()
    inspect(page, "studio-saved")

    # The speaker only ever said tone 1, so the prompt in tone 4 was asked three times, in vain.
    takes = [row for row in rows_of(export(page, "Tidy CSV")) if row["prompt"]]
    assert [row["prompt"] for row in takes[:3]] == ["yì", "一", "yì"]
    missed = [row for row in takes if row["prompt"] == "yì"]
    assert [row["take"] for row in missed] == ["1", "2", "3"]
    assert {row["verdict"] for row in missed} <= {"mismatch", "unsure"}
    assert "4" not in {row["tone"] for row in missed}
    clips = zipfile.ZipFile(export(page, "WAV clips")).namelist()
    assert sum(name.endswith(".wav") for name in clips) >= len(takes)
    assert export(page, "Whole recording").read_bytes().startswith(b"RIFF")


def test_a_clipped_take_is_queued_again(site, open_page, microphone):
    speech = token_session(["yi1"] * 4, gap=1.1)
    speech.samples[:] = (speech.samples * 12).clip(-1, 1)
    speech.write(microphone)
    page = open_page(study_with(site, "yi1"))
    start_session(page)
    expect(page.get_by_text("That is too loud")).to_be_visible()
    inspect(page, "microphone-check")
    press(page, "Start anyway")
    expect(page.get_by_text("Clipped", exact=True).first).to_be_visible()
    expect(page.get_by_text("queued again")).to_be_visible()


def test_the_experimenter_can_pause_redo_and_skip(site, open_page, says_yi1):
    page = open_page(study_with(site, "yi1\nwu2\ne3"))
    start_session(page, Repetitions="2", **{"Speaking styles": "plain, clear"})
    press(page, "Start the session")
    expect(page.locator(".takes li:not(.unprompted)").first).to_be_visible()
    page.keyboard.press("p")
    expect(page.get_by_text("Take a short rest")).to_be_visible()
    inspect(page, "studio")
    page.keyboard.press("r")
    page.keyboard.press("s")
    expect(page.get_by_text("skipped")).to_be_visible()
    expect(page.get_by_text("of 12")).to_be_visible()
    page.keyboard.press("f")
    expect(page.get_by_text("Style: plain", exact=True)).to_be_visible()
    expect(page.get_by_text("Latest takes")).to_be_hidden()
    inspect(page, "speaker")
    page.keyboard.press("f")
    press(page, "Finish")
    expect(page.get_by_text("Session saved")).to_be_visible()
    takes = [token["take"] for token in site.get(f"streams/{site.only_stream()['id']}/tokens")]
    assert [take for take in takes if take][-1]["verdict"] != "kept"
