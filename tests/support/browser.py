"""Chromium on the real service, with a recording as its microphone.

Set TONELARK_SCREENSHOTS to a folder to keep a picture of every screen that the tests inspect.
"""

import csv
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.broker import free_port

SIZES = {"phone": (375, 720), "tablet": (820, 1100), "desktop": (1280, 800)}
PATIENCE_MS = 120_000
PLAIN_HTTP_HOST = "school.test"
# What the oldest browsers that the manual names lack, and a page could be tempted by.
OLDER_BROWSER = """
for (const name of ["toSorted", "toReversed", "toSpliced", "with"]) delete Array.prototype[name];
for (const owner of [Object, Map]) delete owner.groupBy;
delete Promise.withResolvers;
"""
SIDEWAYS = """() => [...document.querySelectorAll(innerWidth < 640 ? "html, .table" : "html")]
  .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.ariaLabel)"""
VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.map(
  (violation) => [violation.help, violation.nodes.map((node) => node.html)],
)"""


class Site:
    """The service in a thread. It can be stopped, and started again at the same address."""

    def __init__(self, portal, data):
        import httpx

        self.portal, self._data, self._running = portal, data, ExitStack()
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=f"{self.url}/v1", timeout=120, trust_env=False)

    def start(self, **options):
        from tonelark.service.config import Config
        from tonelark.service.server import running
        from tonelark_clients.dashboard import FOLDER

        service = running(Config(data=self._data, port=self.port, dashboard=FOLDER, **options))
        self.service = self._running.enter_context(self.portal.wrap_async_context_manager(service))

    def stop(self):
        self._running.close()

    def get(self, path, **query):
        return self.http.get(path, params=query).raise_for_status().json()

    def add(self, path, **fields):
        return self.http.post(path, json=fields).raise_for_status().json()

    def stream(self, speech, **start):
        """Sends a whole recording, and gives the stream's id."""
        from support.service import annotate_live

        messages = self.portal.call(lambda: annotate_live(self.url, speech.pcm, **start))
        assert messages[-1]["type"] == "summary", messages[-1]
        return messages[-1]["stream"]

    def only_stream(self):
        [stream] = self.get("streams")["items"]
        return stream


@pytest.fixture
def site(tmp_path):
    from anyio.from_thread import start_blocking_portal

    with start_blocking_portal() as portal:
        site = Site(portal, tmp_path / "data")
        site.start()
        with site.http:
            yield site
        site.stop()


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """The WAV file that Chromium plays, in a loop, whenever a page opens the microphone."""
    return tmp_path_factory.mktemp("microphone") / "microphone.wav"


# Not for the session: Playwright keeps an event loop running, which async tests cannot share.
@pytest.fixture(scope="module")
def chromium(microphone):
    from playwright.sync_api import expect, sync_playwright

    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
        "--deny-permission-prompts",
        f"--host-resolver-rules=MAP {PLAIN_HTTP_HOST} 127.0.0.1",
        "--no-proxy-server",
        "--disable-gpu",
        "--disable-quic",
        # Parts of the browser's own window, each of which would start a process for every page.
        "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def open_page(chromium, site):
    """Opens a route on a new device. Script errors, policy breaches and outside requests fail."""
    contexts, faults = [], []

    def watch_console(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def watch_request(request):
        if request.url.startswith("http") and f":{site.port}/" not in request.url:
            faults.append(request.url)

    def open_(route="/", *, origin=site.url, permissions=("microphone",), **options):
        width, height = SIZES["desktop"]
        viewport = {"width": width, "height": height}
        context = chromium.new_context(viewport=viewport, locale="en-GB", **options)
        contexts.append(context)
        if permissions:
            context.grant_permissions(list(permissions))
        context.add_init_script(OLDER_BROWSER)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", watch_console)
        context.on("request", watch_request)
        page = context.new_page()
        page.goto(f"{origin}/#{route}")
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name).click()


def sign_in(page, key):
    page.get_by_label("Key").fill(key)
    press(page, "Sign in")


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def export(page, name, rejected=False):
    """The file that the Export dialog gives for the format with this name."""
    press(page, "Export")
    page.get_by_label(name).check()
    if rejected:
        page.get_by_label("Include rejected takes").check()
    with page.expect_download() as download:
        press(page, "Download")
    return Path(download.value.path())


def rows_of(table):
    return list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))


def inspect(page, name):
    """The screen passes axe, and needs no sideways scrolling on a phone, a tablet or a desktop."""
    from axe_playwright_python.sync_playwright import Axe

    for size, (width, height) in SIZES.items():
        page.set_viewport_size({"width": width, "height": height})
        if folder := os.environ.get("TONELARK_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{size}.png"), full_page=True)
        assert page.evaluate(SIDEWAYS) == [], (name, size)
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    assert page.evaluate(VIOLATIONS) == [], name
