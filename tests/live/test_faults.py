"""Seeded runs through kills of the server, cut connections, and outages of broker and database.

Up to 25 runs share a server and its faults. TONELARK_FAULT_RUNS sets how many there are in all.
"""

import asyncio
import io
import json
import os
import random
from contextlib import ExitStack, suppress
from functools import cache

import numpy as np
import pytest
import soundfile
from websockets import WebSocketException

from support.postgres import Postgres
from support.service import dial, fetch, record, record_of, send_all, tell, with_marks
from tonelark.protocol import may_resume
from tonelark.synthesis import reading, token_session

RUNS = int(os.environ.get("TONELARK_FAULT_RUNS", 20))
TOGETHER = min(RUNS // 2, 25)
TEXT = ["The cat sat on the mat.", "It was warm.", "She fell asleep."]


@cache
def material(mode):
    """Audio, its marks and settings, and the annotations of an unbroken stream."""
    if mode == "tokens":
        pcm, marks, start = token_session(["yi1", "wu2", "e4", "ma3", "yi4"]).pcm, [], {}
    else:
        speech, start = reading(TEXT), {"mode": mode, "text": TEXT}
        onsets = (2 * int(16_000 * each.start) - 4000 for each in speech.sentences)
        pcm, marks = speech.pcm, [(byte, sentence) for sentence, byte in enumerate(onsets)]
    return pcm, marks, start, record_of(pcm, marks, **start)


class Run:
    """A client that follows the contract, and that may send only up to `allowed` of its audio."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pcm, self.marks, start, self.expected = material(
            self.random.choice(["tokens", "tokens", "reading"])
        )
        self.start = {**start, "keep_audio": self.random.random() < 0.7}
        self.cuts = sorted(self.random.randrange(len(self.pcm)) for _ in range(2))
        self.stream, self.events, self.acked, self.connections = None, [], 0, 0
        self.allowed, self.sent = 0, 0

    async def finish(self, url):
        while not self.events or self.events[-1]["type"] != "summary":
            with suppress(OSError, WebSocketException):
                await self.converse(url)
            await asyncio.sleep(0.1)

    async def converse(self, url):
        resume = {"resume": self.stream, "after": len(self.events)} if self.stream else {}
        async with dial(url) as socket, asyncio.TaskGroup() as tasks:
            sending = None
            with suppress(WebSocketException):
                await tell(socket, "start", **self.start, **resume)
                async for text in socket:
                    message = json.loads(text)
                    if message["type"] == "ready":
                        assert message["received"] >= self.acked, "acknowledged audio was lost"
                        self.stream, self.sent = message["stream"], message["received"]
                        self.connections += 1
                        sending = tasks.create_task(self.send(socket))
                    elif message["type"] == "ack":
                        self.acked = message["received"]
                    elif "seq" in message:
                        self.events.append(message)
            if sending:
                sending.cancel()
        assert socket.close_code == 1000 or may_resume(socket.close_code), message

    async def send(self, socket):
        with suppress(WebSocketException):
            while self.sent < len(self.pcm):
                stop = min(self.sent + self.random.randrange(1, 12_000), self.allowed)
                marks = [mark for mark in self.marks if mark[0] < stop]
                if stop > self.sent:
                    await send_all(socket, with_marks(self.pcm[:stop], marks, self.sent))
                    self.sent = stop
                if self.cuts and self.sent > self.cuts[0]:
                    del self.cuts[0]
                    socket.transport.abort()
                await asyncio.sleep(0.02)
            await tell(socket, "end")


async def advance_to(runs, share):
    """Let the runs go on, and return while they are in full flow near this share of their audio."""
    for run in runs:
        run.allowed = int(min(share + 0.1, 1) * len(run.pcm))
    while np.mean([run.sent / len(run.pcm) for run in runs]) < share:  # noqa: ASYNC110
        await asyncio.sleep(0.01)


@pytest.fixture(scope="module")
def own_postgres():
    with ExitStack() as stack:
        yield cache(lambda: stack.enter_context(Postgres()))


@pytest.mark.parametrize("first", range(0, RUNS, TOGETHER))
async def test_no_acknowledged_audio_is_lost_and_no_event_doubled(
    first, serve, broker, own_postgres
):
    chance, runs = random.Random(-first), [Run(first + each) for each in range(TOGETHER)]
    database = own_postgres() if first // TOGETHER % 2 else None
    server = serve(
        "--mqtt", broker.url, *(["--database", database.new_database()] if database else [])
    )
    faults = [(server.kill, server.start), (lambda: broker.stop(kill=True), broker.start)]
    if database:
        faults.append((database.stop, database.start))
    chance.shuffle(faults)

    async with asyncio.TaskGroup() as tasks:
        for run in runs:
            tasks.create_task(run.finish(server.url))
        moments = sorted(chance.uniform(0.05, 0.89) for _ in faults)
        for share, (stop, start) in zip(moments, faults, strict=True):
            await advance_to(runs, share)
            await asyncio.to_thread(stop)
            await asyncio.sleep(chance.uniform(0, 0.5))
            await asyncio.to_thread(start)
        await advance_to(runs, 1)

    for run in runs:
        assert run.connections > 1
        assert record(run.events) == run.expected
        assert (await fetch(server.url, f"/v1/streams/{run.stream}/events")).json() == run.events
        if run.start["keep_audio"]:
            kept = await fetch(server.url, f"/v1/streams/{run.stream}/audio")
            assert soundfile.read(io.BytesIO(kept.content), dtype="int16")[0].tobytes() == run.pcm
