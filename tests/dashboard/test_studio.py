import zipfile

import pytest
from playwright.sync_api import expect

from support.browser import export, follow, inspect, press, rows_of
from tonelark.synthesis import token_session

PAUSE_IN_A_SYLLABLE = """() => {
window.AudioContext = class extends AudioContext {
  constructor() { window.context = super(); }
};
const { send } = WebSocket.prototype;
let [quiet, loud] = [false, 0];
WebSocket.prototype.send = function (data) {
  send.call(this, data);
  if (typeof data === "string" || !document.querySelector(".prompt")?.textContent) return;
  if (!new Int16Array(data.buffer).some((sample) => sample > 1500)) [quiet, loud] = [true, 0];
  else if (quiet && (loud += data.length / 2 / context.sampleRate) > 0.2) {
    WebSocket.prototype.send = send;
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "p", bubbles: true }));
  }
};
}"""


@pytest.fixture
def says_yi1(microphone):
    token_session(["yi1"] * 4, gap=1.1).write(microphone)


def start_session(page, **fields):
    follow(page, "Record")
    for label, value in {"Speaker": "Speaker 1", **fields}.items():
        field = page.get_by_label(label, exact=True)
        (field.select_option if label.startswith("Ask again") else field.fill)(value)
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
    inspect(page, "studio-last")
    press(page, "Finish")
    expect(page.get_by_text("Session saved")).to_be_visible()
    inspect(page, "studio-saved")

    # The speaker only ever said tone 1, so the prompt in tone 4 was asked three times, in vain.
    assert "yì" not in {row["prompt"] for row in rows_of(export(page, "Tidy CSV"))}
    takes = [row for row in rows_of(export(page, "Tidy CSV", rejected=True)) if row["prompt"]]
    assert [row["prompt"] for row in takes[:3]] == ["yì", "一", "yì"]
    missed = [row for row in takes if row["prompt"] == "yì"]
    assert [row["take"] for row in missed] == ["1", "2", "3"]
    assert {row["verdict"] for row in missed} <= {"mismatch", "unsure"}
    assert "4" not in {row["tone"] for row in missed}
    clips = zipfile.ZipFile(export(page, "WAV clips", rejected=True)).namelist()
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
    assert [take for take in takes if take][-1]["verdict"] == "redone"


def test_a_run_goes_on_after_a_reload_and_back_and_its_last_take_is_redone(
    site, open_page, says_yi1
):
    study = study_with(site, "wu3\nyi\nyi1")
    page = open_page(study)
    page.on("dialog", lambda dialog: dialog.accept())
    page.route("**/take", lambda route: route.abort())
    start_session(page, **{"Ask again when a take is unsure or wrong in": "neither"})
    with page.expect_popup() as popup:
        press(page, "in its own window")
    window = popup.value
    with page.expect_request("**/take"):
        press(page, "Start the session")
    page.reload()
    page.unroute("**/take")
    expect(page.get_by_text("2 of 3 prompts left")).to_be_visible()
    expect(window.locator(".prompt:not(:empty)")).to_have_count(0)
    first = site.get("streams")["items"][0]["id"]
    takes = [token["take"] for token in site.get(f"streams/{first}/tokens") if token["take"]]
    assert [take["prompt"]["text"] for take in takes] == ["wǔ"]

    page.go_back()
    expect(page.get_by_text("Unfinished sessions")).to_be_visible()
    inspect(page, "unfinished")
    follow(page, "Go on")
    press(page, "Go on with the session")
    expect(page.get_by_text("That was the last prompt")).to_be_visible()
    window.keyboard.press("r")
    expect(page.get_by_text("Redone")).to_be_visible()
    expect(page.locator(".takes .kept b")).to_have_text(["yī", "yi"])
    press(page, "Finish")
    expect(page.get_by_text("3 of 3 prompts have a good take")).to_be_visible()
    expect(page.get_by_text("Session saved")).to_be_visible()
    assert site.get(f"studies/{study.split('/')[-1]}/runs")["items"] == []
    page.reload()
    expect(page.get_by_role("link", name="Speaker 1")).to_have_count(2)


def test_a_syllable_cut_by_pause_is_asked_again_and_no_prompt_outlasts_the_audio(
    site, open_page, says_yi1
):
    page = open_page(study_with(site, "yi1"))
    page.evaluate(PAUSE_IN_A_SYLLABLE)
    start_session(page, Repetitions="9")
    with page.expect_popup() as popup:
        press(page, "in its own window")
    press(page, "Start the session")
    expect(popup.value.get_by_text("Take a short rest")).to_be_visible()
    popup.value.keyboard.press("p")
    expect(page.get_by_text("Cut short")).to_be_visible()
    expect(popup.value.get_by_text("yī")).to_be_visible()
    page.evaluate("() => { context.resume = async () => {}; context.suspend(); }")
    expect(popup.value.get_by_text("One moment")).to_be_visible()
    page.evaluate("() => { delete context.resume; context.resume(); }")
    expect(popup.value.get_by_text("yī")).to_be_visible()
    # As if the experimenter's page had hung.
    page.evaluate("() => void (BroadcastChannel.prototype.postMessage = () => {})")
    expect(popup.value.locator(".prompt")).to_have_count(0)


def test_a_saved_prompt_list_is_edited_and_loses_nothing(site, open_page):
    study = study_with(site, 'prompt,pinyin,style,repetitions\n好,hao4,"slow, clear",3\n吗,ma5,,')
    scripts = f"studies/{study.split('/')[-1]}/scripts"
    [before] = site.get(scripts)["items"]
    page = open_page(study)
    press(page, "Edit List")
    field = page.get_by_label("Prompts")
    field.fill(f"{field.input_value()}\n绿,lv4")
    press(page, "Save the list")
    expect(page.get_by_text("3 prompts")).to_be_visible()
    [after] = site.get(scripts)["items"]
    assert after["prompts"][:2] == before["prompts"]
