"""Real-time streams against `tonelark serve` on one core, with the store on."""

import asyncio
import json
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import psutil
from websockets.asyncio.client import ClientConnection
from websockets.frames import Frame, Opcode

from benchmarks.bench import Bench
from benchmarks.inputs import pcm16, reading_session, token_session
from benchmarks.programs import open_stream, service
from tonelark.audio.resample import RATE
from tonelark.learn.plots import figure
from tonelark.state import Doubles, Floats

_STREAM_SECONDS = 8
_MESSAGE_SECONDS = 0.04
_STAGGER_SECONDS = 2.03
"""Streams begin evenly over this long, so that their messages and tokens do not coincide."""
_SEND_EVERY_SECONDS = 0.002
_SESSIONS = 20
_TARGET_MS = 350


@dataclass(frozen=True)
class Case:
    name: str
    sessions: list[Floats]
    """The streams take these in turn."""
    counts: tuple[int, ...]
    start: dict[str, Any] = field(default_factory=dict)
    timed: str = "token"
    """The type of event whose delay after its `end` is measured."""

    @cached_property
    def frames(self) -> list[list[bytes]]:
        """Each session's messages, framed once so that the sender is not what is measured."""
        size, end = 2 * round(_MESSAGE_SECONDS * RATE), Frame(Opcode.TEXT, b'{"type": "end"}')
        audio = (
            [Frame(Opcode.BINARY, pcm[at : at + size]) for at in range(0, len(pcm), size)]
            for pcm in map(pcm16, self.sessions)
        )
        return [[frame.serialize(mask=True) for frame in (*own, end)] for own in audio]


def run(bench: Bench) -> None:
    def tokens(noisy: bool) -> list[Floats]:
        return [token_session(bench, _STREAM_SECONDS, noisy, n).samples for n in range(_SESSIONS)]

    quiet, (speech, sentences) = tokens(noisy=False), reading_session(bench, _STREAM_SECONDS)
    reading = {"mode": "reading", "text": sentences}
    cases = [
        Case("tokens", quiet, (100, 200, 300, 400, 500) if bench.full else (100, 300)),
        Case("reading with words", [speech], (50, 80), reading, "word"),
    ]
    if bench.full:
        cases += [
            Case("tokens in babble", tokens(noisy=True), (300,)),
            Case("tokens, audio kept", quiet, (300,), {"keep_audio": True}),
            Case("reading", [speech], (300,), reading | {"words": False}, "pause"),
        ]
    results = {case.name: [measure(case, count) for count in case.counts] for case in cases}
    rows = [{"mode": name, **row} for name, found in results.items() for row in found]
    bench.table("Live streams of 40 ms messages: one core, SQLite store on", rows)
    _plot(bench, results["tokens"])


def measure(case: Case, count: int) -> dict[str, Any]:
    print(f"{case.name}: {count} streams", flush=True)
    with service() as (address, process):
        return asyncio.run(_load(address, process, case, count))


def _plot(bench: Bench, rows: list[dict[str, Any]]) -> None:
    counts = [row["streams"] for row in rows]
    with figure(bench.out / "delay.png", 2, size=(10, 4)) as (delay, core):
        for column, label in (("p95 ms", "95th percentile"), ("median ms", "median")):
            delay.plot(counts, [row[column] for row in rows], "o-", label=label)
        delay.axhline(_TARGET_MS, color="grey", linestyle=":", label=f"{_TARGET_MS} ms")
        # An overloaded worker's delay grows without bound, and leaves the top of the plot.
        delay.set(title="From the end of a token to its delivery", ylabel="ms", ylim=(0, 1000))
        delay.legend(loc="upper left")
        core.plot(counts, [row["core %"] for row in rows], "o-")
        core.set(title="The worker's CPU", ylabel="% of its core", ylim=(0, 105))
        for axes in (delay, core):
            axes.set(xlabel="token streams on one core", xticks=counts)
            axes.grid(alpha=0.3)


async def _load(address: str, server: psutil.Process, case: Case, count: int) -> dict[str, Any]:
    warm_up, _ = await open_stream(address, case.start)
    warm_up.transport.write(b"".join(case.frames[0]))
    await _delays(warm_up, 0, "")
    empty = server.memory_info().rss

    sockets = [(await open_stream(address, case.start))[0] for _ in range(count)]
    scripts = [case.frames[place % len(case.frames)] for place in range(count)]
    origins = time.monotonic() + np.arange(count) * _STAGGER_SECONDS / count
    listening = asyncio.gather(
        *(_delays(each, origin, case.timed) for each, origin in zip(sockets, origins, strict=True))
    )
    sending = asyncio.create_task(_send(sockets, origins, scripts))
    await asyncio.sleep(_STAGGER_SECONDS)
    # While every stream is sending.
    server.cpu_percent()
    await asyncio.sleep(min(map(len, scripts)) * _MESSAGE_SECONDS - _STAGGER_SECONDS)
    percent, memory = server.cpu_percent(), server.memory_info().rss
    await sending
    delays = 1000 * np.concatenate(await listening)
    return {
        "streams": count,
        "median ms": round(np.median(delays)),
        "p95 ms": round(np.percentile(delays, 95)),
        "p99 ms": round(np.percentile(delays, 99)),
        "core %": round(percent),
        "CPU ms a stream-second": round(10 * percent / count, 2),
        "MB a stream": round((memory - empty) / count / 1e6, 2),
    }


async def _send(
    sockets: list[ClientConnection], origins: Doubles, scripts: list[list[bytes]]
) -> None:
    """Each message leaves when a microphone would have given its last sample."""
    sent, lengths = np.zeros(len(sockets), int), np.array([len(each) for each in scripts])
    while (sent < lengths).any():
        due = np.clip((time.monotonic() - origins) // _MESSAGE_SECONDS, 0, lengths).astype(int)
        for place in np.flatnonzero(due > sent):
            sockets[place].transport.write(b"".join(scripts[place][sent[place] : due[place]]))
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
    assert event["type"] == "summary", event
    return list(delays.values())
