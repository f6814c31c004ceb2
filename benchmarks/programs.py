"""Runs `tonelark` as a user would, and talks to its service."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
from websockets.asyncio.client import ClientConnection, connect

TONELARK = (sys.executable, "-m", "tonelark_clients")


def timed_command(*arguments: object) -> tuple[float, float]:
    """Wall and CPU seconds."""
    command = [*TONELARK, *map(str, arguments)]
    # Python keeps compiled modules for a user, so compiling them must not be in every timing.
    usual = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    began, before = time.perf_counter(), os.times()
    subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=usual, check=True
    )
    wall, after = time.perf_counter() - began, os.times()
    user = after.children_user - before.children_user
    return wall, user + after.children_system - before.children_system


@contextmanager
def service(*options: str) -> Iterator[tuple[str, psutil.Process]]:
    """A fresh one and its host and port, alone on the last core where the system lets us choose."""
    with tempfile.TemporaryDirectory() as data:
        command = [*TONELARK, "serve", "--port", "0", "--data", data, *options]
        cores = os.sched_getaffinity(0) if sys.platform == "linux" else set()
        _pin({max(cores)} if cores else cores)
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        _pin(set(sorted(cores)[:-1]))
        try:
            address = server.stdout.readline().decode().split("://")[1].strip()
            yield address, psutil.Process(server.pid)
        finally:
            _pin(cores)
            server.terminate()
            server.communicate()


async def open_stream(address: str, start: dict[str, Any]) -> tuple[ClientConnection, str]:
    """Its socket and its id."""
    url = f"ws://{address}/v1/stream"
    socket = await connect(url, compression=None, ping_interval=None, proxy=None, max_queue=None)
    await socket.send(json.dumps({"type": "start", **start}))
    answer = json.loads(await socket.recv())
    assert answer["type"] == "ready", answer
    return socket, answer["stream"]


def _pin(cores: set[int]) -> None:
    if cores:
        os.sched_setaffinity(0, cores)
