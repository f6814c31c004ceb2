"""The example's protocol code, against the real service. Its hardware code cannot run here."""

import asyncio
import runpy
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from tonelark.synthesis import token_session


@pytest.fixture
def open_stream(deploy, service):
    stream = runpy.run_path(deploy.parent / "examples/esp32/tonelark_stream.py")["Stream"]
    return lambda **start: closing(stream("127.0.0.1", urlsplit(service.url).port, **start))


async def test_the_example_streams_and_gets_its_tokens(open_stream):
    audio = token_session(["yi1", "wu2", "e4"]).pcm

    def board():
        events = []
        with open_stream(device="esp32") as stream:
            for block in (audio[:100], audio[100:1380], audio[1380:]):
                stream.send(block)
                events += stream.events()
            return [*events, *stream.end()]

    events = await asyncio.to_thread(board)
    assert [event["index"] for event in events if event["type"] == "token"] == [0, 1, 2]
    assert events[-1]["seconds"] == pytest.approx(len(audio) / 32_000, abs=0.001)


async def test_the_example_hears_why_it_was_refused(open_stream):
    def board():
        with open_stream(rate=1) as stream:
            return next(stream.end())

    assert (await asyncio.to_thread(board))["code"] == "limit"
