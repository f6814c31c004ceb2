"""Debian's Firefox and WebKit, which Playwright cannot drive, on a PulseAudio microphone."""

import json
import os
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

from support.broker import free_port, program, wait_for_port

PATIENCE_SECONDS = 120
FIREFOX_PREFERENCES = {
    "media.navigator.permission.disabled": True,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtab.preload": False,
}
ENABLED_BUTTON = """[...document.querySelectorAll("button:enabled")]
  .find((button) => new RegExp({}).test(button.textContent))"""


class Browser:
    def __init__(self, visit, evaluate):
        self.visit, self.evaluate = visit, evaluate

    def until(self, expression):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.evaluate(f"Boolean({expression})"):
            assert time.monotonic() < deadline, self.evaluate("document.body.innerText")
            time.sleep(0.1)

    def expect(self, text):
        self.until(f"document.body.innerText.includes({json.dumps(text)})")

    def press(self, pattern):
        button = ENABLED_BUTTON.format(json.dumps(pattern))
        self.until(button)
        self.evaluate(f"{button}.click()")


@contextmanager
def _running(command, env, port):
    """In a process group of its own, since a browser starts many processes."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, start_new_session=True, **quiet) as process:
        try:
            wait_for_port(port, process)
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _firefox(stack, env, folder):
    """By WebDriver BiDi, which Firefox speaks without a driver."""
    from websockets.sync.client import connect

    lines = (f"user_pref({json.dumps(list(each))[1:-1]});" for each in FIREFOX_PREFERENCES.items())
    (folder / "user.js").write_text("\n".join(lines))
    port = free_port()
    command = [program("firefox-esr"), "--headless", "--profile", folder]
    stack.enter_context(_running([*command, f"--remote-debugging-port={port}"], env, port))
    socket = stack.enter_context(connect(f"ws://127.0.0.1:{port}/session", proxy=None))

    def call(method, **params):
        socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(socket.recv(PATIENCE_SECONDS))
        assert answer["type"] == "success", answer
        return answer["result"]

    def evaluate(expression):
        options = {"target": tab, "awaitPromise": False, "userActivation": True}
        return call("script.evaluate", expression=expression, **options)["result"].get("value")

    call("session.new", capabilities={})
    tab = {"context": call("browsingContext.getTree")["contexts"][0]["context"]}
    return Browser(
        lambda url: call("browsingContext.navigate", url=url, wait="complete", **tab), evaluate
    )


def _webkit(stack, env, folder):
    """By WebDriver, on a screen that is only in memory."""
    import httpx

    screen = subprocess.Popen(
        [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True
    )
    stack.enter_context(screen)
    stack.callback(screen.terminate)
    env |= {
        "DISPLAY": f":{screen.stdout.readline().strip()}",
        "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
    }
    port = free_port()
    stack.enter_context(_running([program("WebKitWebDriver"), f"--port={port}"], env, port))
    driver = stack.enter_context(httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False))

    def call(path, **fields):
        answer = driver.post(f"http://127.0.0.1:{port}/session{path}", json=fields)
        assert answer.is_success, answer.text
        return answer.json()["value"]

    session = call("", capabilities={})["sessionId"]
    return Browser(
        lambda url: call(f"/{session}/url", url=url),
        lambda expression: call(f"/{session}/execute/sync", script=f"return {expression}", args=[]),
    )


@pytest.fixture(params=[_firefox, _webkit], ids=["firefox", "webkit"])
def engine(request, virtual_microphone, tmp_path):
    (home := tmp_path / "browser").mkdir()
    env = virtual_microphone.env | {"HOME": str(home), "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    # A browser does not take a monitor for a microphone.
    for setting in (
        "load-module module-remap-source master=room.monitor source_name=headset",
        "set-default-source headset",
    ):
        subprocess.run(["pactl", *setting.split()], env=env, check=True, capture_output=True)
    with ExitStack() as stack:
        yield request.param(stack, env, home)
