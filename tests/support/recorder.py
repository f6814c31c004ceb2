"""Recorders inside the test's own event loop, and ways to wait for what they do."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager, closing

import pytest

PATIENCE_SECONDS = 120


async def eventually(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (result := condition()):  # noqa: ASYNC110 - other processes raise no event
            await asyncio.sleep(0.05)
    return result


async def heard_until(messages, ending, **fields):
    """Each message as (topic, content), up to one on a topic with that ending and those fields."""
    heard = []
    async with asyncio.timeout(PATIENCE_SECONDS):
        async for message in messages:
            text = message.payload.decode()
            content = json.loads(text) if text.startswith("{") else {"text": text}
            heard.append((message.topic.value, content))
            if message.topic.value.endswith(ending) and fields.items() <= content.items():
                break
    return heard


@pytest.fixture(scope="session")
def syllables_file(tmp_path_factory):
    from tonelark.synthesis import token_session

    path = tmp_path_factory.mktemp("audio") / "syllables.wav"
    token_session(["yi1", "wu2", "e4"]).write(path)
    return path


@pytest.fixture
async def start_recorder(tmp_path):
    """Gives the recorder's task, with its `spool`. It is stopped when the test ends."""
    from tonelark.mqtt import Broker
    from tonelark_clients.recorder.options import Options
    from tonelark_clients.recorder.recorder import Recorder
    from tonelark_clients.recorder.spool import Spool

    @asynccontextmanager
    async def running(options, source):
        with closing(Spool(options.data, options.spool_bytes)) as spool:
            recorder = Recorder(options, source, spool)
            task = asyncio.create_task(recorder.run())
            task.spool, task.stop = spool, recorder.stop
            yield task
            task.cancel()
            await asyncio.wait([task])

    async def start(source, url, device="room", **options):
        broker = url and Broker.parse(url, options.get("ca_file"))
        settings = Options(device, tmp_path / "spools" / device, broker, **options)
        return await stack.enter_async_context(running(settings, source))

    async with AsyncExitStack() as stack:
        yield start
