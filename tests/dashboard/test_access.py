from playwright.sync_api import expect

from support.browser import PLAIN_HTTP_HOST, follow, inspect, press, sign_in
from tonelark.store import keys

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


def test_a_key_is_made_used_and_revoked(site, room, open_page):
    owner = open_page("/keys")
    press(owner, "New key")
    elsewhere = site.add("studies", name="Room 5")["id"]
    owner.get_by_label("Who or what is it for?").fill("Assistant")
    owner.get_by_label("In", exact=True).select_option(label="Room 4")
    press(owner, "Create the key")
    expect(owner.locator(".secret")).to_have_count(2)
    key = owner.locator(".secret code").first.inner_text()
    owner.keyboard.press("Escape")
    expect(owner.get_by_role("row", name="Assistant")).to_contain_text("See results")
    keys.issue(site.service.store, keys.Key(name="Made elsewhere", role="view", study=elsewhere))
    owner.evaluate("dispatchEvent(new Event('focus'))")
    expect(owner.get_by_role("row", name="Made elsewhere")).to_contain_text("Room 5")
    inspect(owner, "keys")

    viewer = open_page(f"/study/{room}/roster")
    sign_in(viewer, "not a key")
    expect(viewer.get_by_role("alert")).to_contain_text("key")
    inspect(viewer, "sign-in")
    sign_in(viewer, key)
    expect(viewer.get_by_role("link", name="Reader 1")).to_be_visible()
    expect(viewer.get_by_role("button", name="Delete")).to_have_count(0)
    viewer.get_by_label("Main").get_by_text("Live").click()
    expect(viewer.get_by_text("Nobody is speaking")).to_be_visible()

    press(owner, "Revoke Assistant")
    press(owner, "Revoke the key")
    expect(viewer.get_by_role("button", name="Sign in")).to_be_visible()


def test_a_teachers_sign_in_ends_in_every_tab_and_never_reaches_a_child(site, room, open_page):
    code = site.add(f"studies/{room}/join-codes")["code"]
    key = site.add("keys", name="Ms Rao", role="admin")["secret"]
    page = open_page(f"/study/{room}")
    sign_in(page, key)
    expect(page.get_by_text("Nobody is reading")).to_be_visible()
    other = page.context.new_page()
    other.goto(f"{site.url}/#/join/{code}")
    expect(other.get_by_text("signed in as Ms Rao")).to_be_visible()
    inspect(other, "hand-over")
    follow(other, "Stay signed in")
    press(other, "Sign out")
    sign_in(page, key)

    follow(page, "Read here")
    press(page, "Sign out and hand it over")
    for tab in (page, other):
        expect(tab.get_by_text("Tablet 1")).to_be_visible()
    page.goto(f"{site.url}/#/sessions")
    expect(page.get_by_text("What shall we read?")).to_be_visible()
    assert page.evaluate("fetch('v1/streams').then((answer) => answer.status)") == 403


def test_a_page_without_https_says_what_to_do(site, room, open_page):
    code = site.add(f"studies/{room}/join-codes")["code"]
    origin = f"http://{PLAIN_HTTP_HOST}:{site.port}"
    site.stop()
    site.start(public_urls=[origin])
    page = open_page(origin=origin, permissions=())
    page.get_by_label("Code").fill(code.lower())
    press(page, "Join")
    press(page, "Ready for the first reader")
    press(page, "Reader 1")
    expect(page.get_by_role("alert")).to_contain_text("Open this page by its https:// address")


def test_asking_for_tablets_that_cannot_join_does_not_turn_keys_on(site, room, open_page):
    page = open_page(f"/study/{room}")
    press(page, "Join tablets")
    expect(page.get_by_text("Tablets cannot use this address")).to_be_visible()
    inspect(page, "no-tablets")
    assert site.get("session")["open"]


def test_with_an_https_address_the_join_code_comes_at_once(site, room, open_page):
    key = site.add("keys", name="Teacher", role="admin")["secret"]
    site.stop()
    site.start(public_urls=["https://school.test"])
    page = open_page(f"/study/{room}")
    sign_in(page, key)
    press(page, "Join tablets")
    expect(page.locator(".join")).to_contain_text("https://school.test")


def test_a_denied_microphone_says_what_to_do(room, open_page, microphone, read_aloud):
    read_aloud.write(microphone)
    page = open_page(f"/read/{room}", permissions=())
    press(page, "Ready for the first reader")
    press(page, "Reader 1")
    expect(page.get_by_role("alert")).to_contain_text("allow the microphone for this site")
    inspect(page, "denied-microphone")
    page.context.grant_permissions(["microphone"])
    press(page, "Try again")
    expect(page.get_by_role("button", name="Start reading")).to_be_visible()


def test_deleting_a_child_asks_first_and_takes_their_sessions(site, room, open_page, read_aloud):
    for name in ("Reader 1", "Reader 2"):
        site.stream(read_aloud, mode="reading", study=room, speaker=name)
    page = open_page(f"/study/{room}/sessions")
    expect(page.locator("tbody tr")).to_have_count(2)
    inspect(page, "sessions")
    follow(page, "Roster")
    expect(page.get_by_text("3 children")).to_be_visible()
    inspect(page, "roster")
    press(page, "Delete Reader 1")
    assert len(site.get("streams")["items"]) == 2
    press(page, "Delete for good")
    expect(page.get_by_text("2 children")).to_be_visible()
    assert site.only_stream()["speaker"] == "Reader 2"

    follow(page, "Settings")
    inspect(page, "settings")
    press(page, "Delete…")
    press(page, "Delete the class")
    expect(page.get_by_role("link", name="Room 4")).to_have_count(0)
    assert site.get("streams")["items"] == []


def test_markup_in_a_name_or_a_passage_shows_as_text(site, open_page, microphone, read_aloud):
    read_aloud.write(microphone)
    study = site.add("studies", name=MARKUP)["id"]
    text = f"The cat {MARKUP} sat"
    site.add(f"studies/{study}/passages", title=MARKUP, text=text)
    who = {"study": study, "speaker": MARKUP, "title": MARKUP}
    stream = site.stream(read_aloud, mode="reading", text=text, **who)
    person = site.only_stream()["speaker_id"]
    page = open_page()

    def expect_text(selector):
        expect(page.locator(selector).first).to_contain_text(MARKUP)
        expect(page.locator("img[src=x], b:text-is('bold')")).to_have_count(0)

    for route, selector in {
        f"/study/{study}": ".tile",
        f"/study/{study}/roster": "tbody",
        f"/study/{study}/passages": ".excerpt",
        "/sessions": "tbody",
        f"/review/{stream}": "h1",
        f"/person/{person}": "tbody",
        f"/read/{study}": "h1",
    }.items():
        page.goto(f"{site.url}/#{route}")
        expect_text(selector)
    page.get_by_label("One minute").check()
    press(page, "Ready for the first reader")
    press(page, MARKUP)
    press(page, "Start reading")
    expect_text(".whole")
