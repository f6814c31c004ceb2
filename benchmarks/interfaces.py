"""Each feature through each interface, beside the usual stack, on the same recordings."""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import inf
from pathlib import Path
from typing import Any

import httpx
import soundfile

from benchmarks.bench import Bench
from benchmarks.inputs import pcm16, reading_session, token_session
from benchmarks.peers import UsualStack
from benchmarks.programs import open_stream, service, timed_command
from tests.support.broker import Mosquitto
from tonelark.analyzer import Analyzer
from tonelark.audio.resample import RATE
from tonelark.mqtt import Broker
from tonelark.state import Floats
from tonelark_clients.playback import FileSource
from tonelark_clients.recorder.options import Options
from tonelark_clients.recorder.recorder import Recorder
from tonelark_clients.recorder.spool import Spool

# Each feature's settings, and the options that give them on the command line.
_FEATURES: dict[str, tuple[dict[str, Any], list[str]]] = {
    "tokens": ({}, []),
    "tokens with frames": ({"frames": True}, ["--frames"]),
    "paper's method": ({"model": "paper"}, ["--model", "paper"]),
    "reading": ({"mode": "reading", "words": False}, ["--mode", "reading", "--no-words"]),
    "reading with words": ({"mode": "reading"}, ["--mode", "reading"]),
}
_SHORT_SECONDS = 4


@dataclass(frozen=True)
class Trial:
    feature: str
    input: str
    samples: Floats
    settings: dict[str, Any]
    options: list[str]


def run(bench: Bench) -> None:
    stack = UsualStack(bench.corpora)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Mosquitto(Path(scratch)) as broker,
        service("--mqtt", broker.url) as (address, _),
    ):
        file = Path(scratch, "session.wav")
        rows = [asyncio.run(_row(trial, stack, file, address, broker)) for trial in _trials(bench)]
    bench.table("Milliseconds from a recording's first sample to its last event", rows)


def _trials(bench: Bench) -> Iterator[Trial]:
    long = 300 if bench.full else 30
    inputs = [(_SHORT_SECONDS, False), (long, True), *([(long, False)] if bench.full else [])]
    for (feature, (settings, options)), (seconds, noisy) in product(_FEATURES.items(), inputs):
        if settings.get("mode"):
            samples, text = reading_session(bench, seconds, noisy)
            settings = settings | {"text": text}
        else:
            samples = token_session(bench, seconds, noisy).samples
        name = f"{len(samples) / RATE:.0f} s, {'babble' if noisy else 'quiet'}"
        yield Trial(feature, name, samples, settings, options)


async def _row(
    trial: Trial, stack: UsualStack, file: Path, address: str, broker: Mosquitto
) -> dict[str, object]:
    soundfile.write(file, trial.samples, RATE)
    file.with_suffix(".txt").write_text("\n".join(trial.settings.get("text", ())), "utf-8")
    peer = stack.reading if trial.settings.get("mode") else stack.tokens
    annotate = partial(timed_command, "annotate", file, "--format", "jsonl", *trial.options)
    stream = await _through_websocket(trial, address)
    async with (
        httpx.AsyncClient(base_url=f"http://{address}/v1/streams/", trust_env=False) as http,
        broker.listen("tonelark/mqtt/events/summary") as summaries,
    ):

        async def through_mqtt() -> None:
            await _through_websocket(trial, address, device="mqtt")
            await anext(summaries)

        async def through_http() -> None:
            (await http.get(f"{stream}/events")).raise_for_status()

        ways: dict[str, Callable[[], Awaitable[object]]] = {
            "usual stack": partial(asyncio.to_thread, peer, trial.samples, RATE),
            "Python": partial(asyncio.to_thread, _through_python, trial),
            "command line, with start-up": partial(asyncio.to_thread, annotate),
            "websocket": partial(_through_websocket, trial, address),
            "websocket to MQTT": through_mqtt,
            "HTTP, once stored": through_http,
        }
        if not trial.settings.get("frames"):
            ways["recorder to MQTT"] = partial(_through_recorder, trial, file, broker.url)
        timings = {name: await _milliseconds(way) for name, way in ways.items()}
    return {"feature": trial.feature, "input": trial.input, **timings}


async def _milliseconds(work: Callable[[], Awaitable[object]]) -> int:
    """The better of two runs, of which the first also loads the models."""
    best = inf
    for _ in range(2):
        began = time.perf_counter()
        await work()
        best = min(best, time.perf_counter() - began)
    return round(1000 * best)


def _through_python(trial: Trial) -> None:
    analyzer = Analyzer(**trial.settings)
    analyzer.push(trial.samples)
    analyzer.finish()


async def _through_websocket(trial: Trial, address: str, device: str = "default") -> str:
    """As fast as the service reads. Gives the stream's id."""
    socket, stream = await open_stream(address, trial.settings | {"device": device})
    for at in range(0, len(trial.samples), RATE):
        await socket.send(pcm16(trial.samples[at : at + RATE]))
    await socket.send('{"type": "end"}')
    *_, last = [message async for message in socket]
    assert '"summary"' in last, last
    return stream


async def _through_recorder(trial: Trial, file: Path, broker: str) -> None:
    """Until the broker has confirmed every event."""
    options = Options("recorder", file.with_suffix(""), Broker.parse(broker), trial.settings)
    with closing(Spool(options.data, options.spool_bytes)) as spool:
        await Recorder(options, FileSource(file, speed=inf), spool).run()
