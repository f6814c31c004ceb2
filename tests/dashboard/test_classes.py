import os
from datetime import UTC, datetime

from playwright.sync_api import expect

from support.browser import follow, inspect, press
from support.stored import put, timed_reading
from tonelark.synthesis import token_session


def test_a_teacher_puts_a_roster_right_before_it_is_imported(site, room, open_page):
    site.http.post(f"studies/{room}/roster", content="name,id\nPriya Sharma,7\nBen Col,8")
    page = open_page(f"/study/{room}/roster")
    press(page, "Add children")
    page.get_by_label("Names").fill("7\tRahul Sharma\n8\tBen Cole\n9\tZoë Li\n10\tMs Rao")
    press(page, "Continue")
    expect(page.get_by_text("Say which column holds the names")).to_be_visible()
    page.get_by_label("Column 2").select_option("Name")
    expect(page.get_by_text("4 to add")).to_be_visible()
    page.get_by_label("Column 1").select_option("Id")
    expect(page.get_by_text("belongs to 'Priya Sharma'")).to_be_visible()
    press(page, "Import")
    page.get_by_label("line 2?").select_option("Same as Ben Col")
    expect(page.get_by_text("Ben Col → Ben Cole")).to_be_visible()
    inspect(page, "roster-check")
    page.get_by_label("line 1?").select_option("Someone new")
    page.get_by_label("line 4?").select_option("Leave out")
    expect(page.get_by_text("2 to add, 1 to change, 0 unchanged.")).to_be_visible()
    expect(page.get_by_text("left as they are: Priya Sharma, Reader 1")).to_be_visible()
    press(page, "Import")
    readers = [f"Reader {number}" for number in (1, 2, 3)]
    names = ["Ben Cole", "Priya Sharma", "Rahul Sharma", *readers, "Zoë Li"]
    expect(page.locator("tbody th")).to_have_text(names)


def test_a_session_is_found_corrected_and_moved(site, room, open_page):
    for name in ("José O’Brien", "Reader 1"):
        put(site.service.store, timed_reading(name, wrong=["hat"]), study=room)
    page = open_page("/sessions")
    page.get_by_label("Search").fill("jose o'b")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody tr")).to_contain_text("Room 4")
    follow(page, "José O’Brien")

    said = page.get_by_label("What was said")
    said.fill("hot")
    said.press("Enter")
    expect(page.locator(".marked sup")).to_have_text("hot")
    page.keyboard.press("c")
    expect(said).to_have_value("")

    press(page, "Move to another person")
    press(page, "Move the session")
    expect(page.get_by_label("Name")).to_have_value("")
    page.keyboard.press("Escape")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("jose o'b")
    expect(page.locator("tbody th")).to_have_text(["José O’Brien"])


def test_a_folder_of_recordings_needs_no_terminal(site, room, open_page, read_aloud, tmp_path):
    (folder := tmp_path / "Monday").mkdir()
    for name in ("reader_1.wav", "Voice 004.wav"):
        read_aloud.write(folder / name)
        os.utime(folder / name, (0, datetime(2025, 3, 3, 12, tzinfo=UTC).timestamp()))
    (folder / "Reader 3.m4a").write_text("Not audio.")
    (folder / "notes.txt").write_text("Not a recording.")
    page = open_page(f"/study/{room}/roster")
    expect(page.get_by_text("3 children")).to_be_visible()
    drop(page, folder)
    expect(page.get_by_text("0 of 3 recordings done")).to_be_visible()
    page.get_by_label("Whose is Monday/Voice 004.wav").select_option("Reader 2")
    page.get_by_label("Passage").select_option("The Cat")
    press(page, "Analyse 3 recordings")
    expect(page.get_by_text("2 of 3 recordings done")).to_be_visible()
    expect(page.get_by_text("Cannot read 'Reader 3.m4a'")).to_be_visible()
    inspect(page, "upload")
    stored = {
        (each["speaker"], each["title"], each["started_at"][:10], each["totals"]["ending"])
        for each in site.get("streams")["items"]
    }
    assert stored == {(f"Reader {n}", "The Cat", "2025-03-03", "finished") for n in (1, 2)}

    study = site.add("studies", name="Tones", kind="study")["id"]
    (folder := tmp_path / "S01").mkdir()
    for take in ("yi1", "wu2"):
        token_session([take]).write(folder / f"{take}.wav")
    page.goto(f"{site.url}/#/study/{study}/upload")
    page.reload()
    page.get_by_label("Choose a folder").set_input_files(folder)
    page.get_by_label("Whose is S01/yi1.wav").select_option("New: S01")
    press(page, "Analyse 2 recordings")
    expect(page.get_by_text("2 of 2 recordings done")).to_be_visible()
    takes = site.get("streams", study=study)["items"]
    assert [(each["speaker"], each["totals"]["tokens"]) for each in takes] == [("S01", 1)] * 2


def drop(page, folder):
    """As from the desktop: a script could not make a folder to drop."""
    browser = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 300, "data": data})
