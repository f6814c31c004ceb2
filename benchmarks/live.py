"""Real-time streams against `tonelark serve` on one core, with the store on."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil
from websockets.asyncio.client import ClientConnection, connect
from websockets.frames import Frame, Opcode

from benchmarks.bench import Bench
from benchmarks.inputs import reading_session, token_session
from tonelark.audio.resample import RATE
from tonelark.learn.plots import figure
from tonelark.state import Floats

_MESSAGE_SECONDS = 0.04
_STAGGER_SECONDS = 2.0
"""Streams begin evenly over this long, so that their tokens do not coincide."""
_SEND_EVERY_SECONDS = 0.002
_TARGET_MS = 350


@dataclass(frozen=True)
class Case:
    name: str
    samples: Floats
    start: dict[str, Any]
    timed: str
    """The type of event whose delay after its `end` is measured."""
    counts: tuple[int, ...]


def run(bench: Bench) -> None:
    seconds = 20 if bench.full else 8
    tokens = token_session(bench, seconds).samples
    speech, sentences = reading_session(bench, seconds)
    reading = {"mode": "reading", "text": sentences}
    cases = [
        Case("tokens", tokens, {}, "token", (1, 100, 200, 300, 400, 500, 600)),
        Case("tokens, audio kept", tokens, {"keep_audio": True}, "token", (100, 300)),
        Case("reading with words", speech, reading, "word", (1, 50, 100, 150)),
        Case("reading", speech, reading | {"words": False}, "pause", (100, 300)),
    ]
    if not bench.full:
        cases = [
            Case("tokens", tokens, {}, "token", (100, 300)),
            Case("reading with words", speech, reading, "word", (100,)),
        ]
    results = {case.name: [measure(case, count) for count in case.counts] for case in cases}
    rows = [{"mode": name, **row} for name, found in results.items() for row in found]
    bench.table("Live streams of 40 ms messages: one core, SQLite store on", rows)
    with figure(bench.out / "live.png", 2) as (left, right):
        for name, found in results.items():
            axes = left if name.startswith("tokens") else right
            counts = [row["streams"] for row in found]
            axes.plot(counts, [row["p95 ms"] for row in found], "o-", label=name)
        left.axhline(_TARGET_MS, color="grey", linestyle=":", label=f"{_TARGET_MS} ms")
        # An overloaded worker's delay grows without bound, and leaves the top of the plot.
        for axes, what, top in ((left, "token", 1000), (right, "word or pause", 2000)):
            axes.set(title=f"From the end of a {what} to its delivery", xlim=0, ylim=(0, top))
            axes.set(xlabel="streams on one core", ylabel="95th percentile, ms")
            axes.legend()


def measure(case: Case, count: int) -> dict[str, Any]:
    with _service() as (url, process):
        return asyncio.run(_load(url, process, case, count))


@contextmanager
def _service() -> Iterator[tuple[str, psutil.Process]]:
    """A fresh one, alone on the last core where the system lets us choose."""
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "tonelark_clients", "serve", "--port", "0", "--data", data]
        cores = os.sched_getaffinity(0) if sys.platform == "linux" else set()
        _pin({max(cores)} if cores else cores)
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        _pin(set(sorted(cores)[:-1]))
        try:
            assert server.stdout
            address = server.stdout.readline().decode().split("://")[1].strip()
            yield f"ws://{address}/v1/stream", psutil.Process(server.pid)
        finally:
            _pin(cores)
            server.terminate()
            server.communicate()


def _pin(cores: set[int]) -> None:
    if cores:
        os.sched_setaffinity(0, cores)


async def _load(url: str, server: psutil.Process, case: Case, count: int) -> dict[str, Any]:
    size = 2 * round(_MESSAGE_SECONDS * RATE)
    pcm = (np.clip(case.samples, -1, 1) * 32767).astype("<i2").tobytes()
    # Framed once for all streams, so that the sender is not what is measured.
    frames = [
        Frame(Opcode.BINARY, pcm[at : at + size]).serialize(mask=True)
        for at in range(0, len(pcm) - size + 1, size)
    ]
    warm_up = await _open(url, case)
    warm_up.transport.write(b"".join(frames))
    await warm_up.send('{"type": "end"}')
    await _delays(warm_up, 0, "")
    empty = server.memory_info().rss

    sockets = [await _open(url, case) for _ in range(count)]
    origins = time.monotonic() + np.arange(count) * (_STAGGER_SECONDS + _MESSAGE_SECONDS) / count
    listening = asyncio.gather(
        *(_delays(each, origin, case.timed) for each, origin in zip(sockets, origins, strict=True))
    )
    sending = asyncio.create_task(_send(sockets, origins, frames))
    await asyncio.sleep(_STAGGER_SECONDS + _MESSAGE_SECONDS)
    steady = len(frames) * _MESSAGE_SECONDS - _STAGGER_SECONDS - _MESSAGE_SECONDS
    before = sum(server.cpu_times()[:2])
    await asyncio.sleep(steady)
    busy, memory = (sum(server.cpu_times()[:2]) - before) / steady, server.memory_info().rss
    await sending
    delays = 1000 * np.concatenate(await listening)
    return {
        "streams": count,
        "median ms": round(np.median(delays)),
        "p95 ms": round(np.percentile(delays, 95)),
        "p99 ms": round(np.percentile(delays, 99)),
        "core %": round(100 * busy),
        "CPU ms a stream-second": round(1000 * busy / count, 2),
        "MB a stream": round((memory - empty) / count / 1e6, 2) if count > 1 else None,
    }


async def _open(url: str, case: Case) -> ClientConnection:
    socket = await connect(url, compression=None, ping_interval=None, proxy=None)
    await socket.send(json.dumps({"type": "start", **case.start}))
    answer = json.loads(await socket.recv())
    assert answer["type"] == "ready", answer
    return socket


async def _send(sockets: list[ClientConnection], origins: np.ndarray, frames: list[bytes]) -> None:
    """Each message leaves when a microphone would have given its last sample."""
    frames = [*frames, Frame(Opcode.TEXT, b'{"type": "end"}').serialize(mask=True)]
    sent = np.zeros(len(sockets), int)
    while sent.min() < len(frames):
        due = np.clip((time.monotonic() - origins) // _MESSAGE_SECONDS, 0, len(frames)).astype(int)
        for place in np.flatnonzero(due > sent):
            sockets[place].transport.write(b"".join(frames[sent[place] : due[place]]))
        sent = due
        await asyncio.sleep(_SEND_EVERY_SECONDS)


async def _delays(socket: ClientConnection, origin: float, timed: str) -> list[float]:
    """By the first event for each token, word or pause."""
    delays: dict[object, float] = {}
    async for message in socket:
        event = json.loads(message)
        if event["type"] == timed and event["end"] is not None:
            delays.setdefault(
                event.get("index", event["seq"]), time.monotonic() - origin - event["end"]
            )
    return list(delays.values())
