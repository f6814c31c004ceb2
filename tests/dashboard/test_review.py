import zipfile

import pytest
from playwright.sync_api import expect

from support.browser import export, follow, inspect, press, rows_of
from support.stored import PROMPT, noise, put, reading_events, term_time, token_events
from tonelark.store.models import MODELS, Model
from tonelark.store.studies import STUDIES
from tonelark.synthesis import token_session

SYLLABLES = [f"{vowel}{tone}" for vowel in ("yi", "wu", "e") for tone in "1234"]

NOTE_PLAYS = """() => {
window.plays = [];
const { start } = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function (...times) {
  window.plays.push(times);
  start.apply(this, times);
};
}"""


@pytest.fixture
def study(site):
    return site.add("studies", name="Tones", kind="study")["id"]


def record(site, study, speaker="Speaker 1", voice="female"):
    speech = token_session(SYLLABLES, voice, gap=0.5)
    return site.stream(speech, study=study, speaker=speaker, keep_audio=True)


def test_tokens_are_heard_corrected_by_keyboard_and_exported(site, study, open_page):
    stream = record(site, study)
    tokens = site.get(f"streams/{stream}/tokens")
    first, second, third = sorted(tokens, key=lambda token: not token["review"])[:3]
    page = open_page(f"/review/{stream}")
    page.evaluate(NOTE_PLAYS)
    expect(page.get_by_role("heading", name=f"Token {first['index'] + 1}:")).to_be_visible()
    page.locator(".token").first.click()
    page.wait_for_function("() => plays.length")
    inspect(page, "token-review")

    tone = first["tone"] % 4 + 1
    page.keyboard.press(str(tone))
    expect(page.locator(".token").first).to_contain_text(f"{first['vowel']}{tone}")
    page.keyboard.press("v")
    page.keyboard.type("uang\n")
    expect(page.locator(".token").first).to_contain_text(f"uang{tone}")
    for key in ("ArrowRight", "x", "ArrowRight", "x", "u", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("img", name="checked")).to_have_count(2)

    rows = {int(row["index"]): row for row in rows_of(export(page, "Tidy CSV"))}
    assert (rows[first["index"]]["tone"], rows[first["index"]]["vowel"]) == (str(tone), "uang")
    assert second["index"] not in rows
    assert third["index"] in rows
    assert "uang" in export(page, "Praat TextGrid").read_text("utf-8")


def test_the_token_marked_for_review_comes_first_and_its_boundary_can_be_dragged(site, open_page):
    stream = put(site.service.store, token_events("Speaker 1"), noise())
    page = open_page(f"/review/{stream}")
    expect(page.locator(".token small")).to_have_text(["2", "1", "3"])
    handle = page.locator("[part~=region-handle-right]")
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 50, box["y"] + 20, steps=4)
    page.mouse.up()
    expect(page.get_by_role("img", name="checked")).to_be_visible()
    [moved] = [token for token in site.get(f"streams/{stream}/tokens") if token["checked"]]
    assert moved["start"] == moved["model"]["start"]
    assert 0.05 < moved["end"] - moved["model"]["end"] < 0.3


def test_a_stray_token_in_a_prompted_session_comes_first_and_is_not_plotted(site, open_page):
    stream = put(site.service.store, token_events("Speaker 1"), noise())
    [prompt] = site.http.post("prompt-preview", content="yi1").json()["prompts"]
    take = {"prompt": prompt, "item": 0, "repetition": 1, "verdict": "kept"}
    site.http.put(f"streams/{stream}/tokens/0/take", json=take).raise_for_status()
    page = open_page(f"/review/{stream}")
    expect(page.locator(".token small")).to_have_text(["2", "3", "1 · yī"])
    expect(page.get_by_text("Left out: 2 tokens")).to_be_visible()


def test_keys_outlast_the_mouse_and_fields_and_corrections_an_outage(site, open_page):
    stream = put(site.service.store, token_events("Speaker 1"), noise())
    page = open_page(f"/review/{stream}")

    def keys(*pressed):
        for key in pressed:
            page.keyboard.press(key)

    def stored(*names):
        return [[token[name] for name in names] for token in site.get(f"streams/{stream}/tokens")]

    checked = page.get_by_role("img", name="checked")
    press(page, "Discard")
    keys("ArrowRight", "Space")
    page.get_by_role("button", name="4", exact=True).click()
    keys("Enter", "Space", "Enter")
    expect(checked).to_have_count(2)
    assert stored("tone", "discarded") == [[4, False], [3, True], [1, False]]

    page.get_by_label("Start (s)").fill("0.5")
    keys("Enter")
    expect(page.get_by_text("That would overlap token 1")).to_be_visible()
    expect(page.get_by_label("Start (s)")).to_have_value("2.250")
    press(page, "Dismiss")
    page.get_by_label("Start (s)").fill("2.2")
    keys("Enter", "2")
    expect(page.locator(".token").last).to_contain_text("a2")
    for typed, label in (("ü", "v2"), ("u3", "u3")):
        keys("v")
        page.keyboard.type(f"{typed}\n")
        expect(page.locator(".inspector h2")).to_have_text(f"Token 3: {label}")
    keys("v")
    page.keyboard.type("ɤ\n")
    press(page, "Add a new vowel")
    expect(page.get_by_role("dialog")).to_be_hidden()

    page.context.set_offline(True)
    keys("x", "x", "1")
    expect(page.get_by_text("corrections not saved yet")).to_be_visible()
    with page.expect_response(lambda answer: answer.request.post_data == '{"tone":1}'):
        page.context.set_offline(False)
    assert stored("start", "vowel", "tone", "discarded")[2] == [2.2, "ɤ", 1, False]

    page.goto(f"{site.url}/#/review/{put(site.service.store, reading_events())}")
    page.get_by_label("Counts as an error").click()
    keys("ArrowLeft")
    expect(page.locator(".inspector h2")).to_have_text("“to”")


def test_rejected_takes_are_shown_apart_counted_and_kept_once_corrected(site, open_page):
    stream = put(site.service.store, token_events("Speaker 1"), noise())
    for index, tone in ((0, 2), (2, 1)):
        take = {"prompt": PROMPT | {"tone": tone}, "item": index, "repetition": 2, "style": "clear"}
        site.http.put(f"streams/{stream}/tokens/{index}/take", json=take).raise_for_status()
    page = open_page("/sessions")
    expect(page.get_by_text("2 to check")).to_be_visible()
    follow(page, "Speaker 1")
    expect(page.get_by_text("1 token, 1 to check")).to_have_count(2)
    rejected = page.locator(".card", has_text="Rejected takes").locator(".token")
    expect(rejected).to_contain_text("Differs · clear #2")
    rejected.click()
    inspect(page, "rejected-takes")
    page.keyboard.press("2")
    expect(page.get_by_text("Kept: clear, repetition 2, take 1")).to_be_visible()
    assert [row["verdict"] for row in rows_of(export(page, "Tidy CSV"))] == ["kept", "", "kept"]


def test_deleting_a_speaker_says_that_their_model_goes_too(site, study, open_page):
    speaker = site.add(f"studies/{study}/speakers", name="Speaker 1")["id"]
    model = Model(study=study, state="ready", tokens=9, speaker_ids=[speaker])
    STUDIES.change(site.service.store, study, {"model": MODELS.add(site.service.store, model).id})
    page = open_page(f"/study/{study}/speakers")
    press(page, "Delete Speaker 1")
    expect(page.get_by_role("dialog")).to_contain_text("1 model trained on this voice. The study")
    press(page, "Delete for good")
    follow(page, "Model")
    expect(page.get_by_text("This study uses the shipped model")).to_be_visible()


def test_the_review_of_a_reading_opens_at_its_first_error(site, open_page, passage, read_aloud):
    stream = site.stream(read_aloud, mode="reading", text=passage)
    for index, label in enumerate(["correct", "correct", "missed"]):
        site.http.put(f"streams/{stream}/words/{index}/correction", json={"label": label})
    expect(open_page(f"/review/{stream}").locator(".inspector h2")).to_have_text("“sat”")


def test_a_retrained_model_is_scored_before_it_is_used(site, study, open_page):
    for speaker, voice in {"Speaker 1": "female", "Speaker 2": "male"}.items():
        stream = record(site, study, speaker, voice)
        for index, syllable in enumerate(SYLLABLES):
            labels = {"tone": int(syllable[-1]), "vowel": syllable[-2], "gender": voice}
            site.http.put(f"streams/{stream}/tokens/{index}/correction", json=labels)
    page = open_page(f"/study/{study}/model")
    page.get_by_role("button", name="Retrain from the corrections").dblclick()
    follow(page, "Plots")
    expect(page.locator(".chart svg")).to_have_count(3)
    inspect(page, "plots")
    follow(page, "Model")
    expect(page.get_by_role("button", name="Delete this model")).to_be_visible(timeout=200_000)
    assert "%" in page.get_by_role("main").inner_text()
    inspect(page, "models")
    assert site.get(f"studies/{study}")["model"] is None
    assert len(site.get(f"studies/{study}/models")["items"]) == 1
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Switch to this model")
    expect(page.get_by_text("In use")).to_be_visible()
    assert site.get(f"studies/{study}")["model"]


def test_words_are_corrected_and_reach_the_report(site, room, open_page, passage, read_aloud):
    site.http.patch(f"studies/{room}", json=term_time())
    who = {"study": room, "speaker": "Reader 3", "grade": 2, "keep_audio": True}
    stream = site.stream(read_aloud, mode="reading", text=passage, title="The Cat", **who)
    page = open_page(f"/review/{stream}")
    page.locator(".marked .word").first.click()
    for key in ("c", "ArrowRight", "s"):
        page.keyboard.press(key)
    page.keyboard.type("cap\n")
    for key in "midcccccc":
        page.keyboard.press("ArrowRight")
        page.keyboard.press(key)
    expect(page.locator(".marked sup")).to_have_text(["cap", "M", "I", "D"])
    expect(page.locator(".figures")).to_contain_text("73%")
    inspect(page, "word-review")
    assert rows_of(zipfile.Path(export(page, "Tidy CSV"), "words.csv"))[1]["said"] == "cap"

    follow(page, "History")
    expect(page.get_by_text("Against the grade 2 norms")).to_be_visible()
    expect(page.locator(".chart svg")).to_contain_text("50th")
    expect(page.get_by_role("row", name="The Cat")).to_contain_text("73%")
    inspect(page, "report")
    page.emulate_media(media="print")
    expect(page.get_by_text("a screening aid")).to_be_visible()
    expect(page.get_by_role("navigation")).to_be_hidden()
