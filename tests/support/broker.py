"""A real Mosquitto on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import asynccontextmanager

import pytest


def program(name):
    """Its path. A test that needs a program which is not installed is skipped."""
    found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    return found or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port, process=None, seconds=120):
    deadline = time.monotonic() + seconds
    while True:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except ConnectionRefusedError:
            assert process is None or process.poll() is None, f"{process.args[0]} has exited"
            assert time.monotonic() < deadline, f"nothing listens on port {port}"
            time.sleep(0.05)


class Mosquitto:
    """A broker that can be stopped, and started again on the same port."""

    def __init__(self, folder, config="allow_anonymous true"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / "mosquitto.conf"
        self._config.write_text(
            f"user {getpass.getuser()}\nlog_dest none\nset_tcp_nodelay true\n"
            f"max_queued_messages 0\nlistener {self.port} 127.0.0.1\n{config}\n"
        )
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._process = subprocess.Popen([program("mosquitto"), "-c", self._config])
        wait_for_port(self.port, self._process)

    def stop(self, kill=False):
        if kill:
            self._process.kill()
        else:
            self._process.terminate()
        self._process.wait()

    def client(self, **options):
        import aiomqtt

        return aiomqtt.Client("127.0.0.1", self.port, timeout=60, **options)

    @asynccontextmanager
    async def listen(self, topic="tonelark/#", **options):
        async with self.client(**options) as client:
            await client.subscribe(topic, qos=1)
            yield client.messages


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as running:
        yield running
