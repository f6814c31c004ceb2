"""The real service, in the test's own loop or as a process, and a bare client for it."""

import asyncio
import json
import ssl
import subprocess
import sys
from contextlib import AsyncExitStack, suppress

import pytest

from support.broker import free_port, program, wait_for_port


@pytest.fixture
async def start_service(tmp_path):
    from tonelark.service.config import Config
    from tonelark.service.server import running

    async with AsyncExitStack() as stack:

        async def start(**options):
            config = Config(**{"data": tmp_path / "data", "port": 0, **options})
            return await stack.enter_async_context(running(config))

        yield start


@pytest.fixture
async def service(start_service):
    return await start_service()


class ServiceProcess:
    """`tonelark serve`, which can be killed and started again on the same port."""

    def __init__(self, *arguments, data, port=None):
        self.port, self.data = port or free_port(), data
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = data.with_name(f"service-{self.port}.log")
        self._arguments = ["serve", "--port", self.port, "--data", data, *arguments]
        self.process = None

    def start(self):
        """Returns once the port is bound. Connections then wait until the service is up."""
        command = [sys.executable, "-m", "tonelark_clients", *map(str, self._arguments)]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_for_port(self.port, self.process)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(120)


@pytest.fixture
def serve(tmp_path):
    started = []

    def start(*arguments, data=tmp_path / "data", port=None):
        started.append(ServiceProcess(*arguments, data=data, port=port))
        return started[-1].start()

    yield start
    for each in started:
        each.kill()


def dial(url, path="/v1/stream", **options):
    from websockets.asyncio.client import connect

    patient = {"open_timeout": 120, "ping_interval": None, "close_timeout": 1, "max_size": None}
    return connect("ws" + url.removeprefix("http") + path, proxy=None, **patient | options)


async def tell(socket, kind, **fields):
    await socket.send(json.dumps({"type": kind, **fields}))


async def until(socket, kind, **fields):
    """The messages up to the first of this type that has these fields."""
    wanted, messages = {"type": kind, **fields}, []
    while not messages or not wanted.items() <= messages[-1].items():
        messages.append(json.loads(await socket.recv()))
    return messages


async def until_closed(socket):
    from websockets import ConnectionClosed

    messages = []
    with suppress(ConnectionClosed):
        while True:
            messages.append(json.loads(await socket.recv()))
    return messages


async def annotate_live(url, audio, **start):
    """Every message of one whole stream. `audio` is bytes, or a list of messages to send."""
    from websockets import ConnectionClosed

    if isinstance(audio, bytes):
        audio = [audio[at : at + 32_000] for at in range(0, len(audio), 32_000)]
    async with dial(url) as socket:
        reading = asyncio.create_task(until_closed(socket))
        with suppress(ConnectionClosed):
            await tell(socket, "start", **start)
            await send_all(socket, audio)
            await tell(socket, "end")
        return await reading


def record(messages):
    """The annotations, without what differs between two runs on the same audio."""
    varying = ("stream", "started_at")
    return [
        {name: value for name, value in message.items() if name not in varying}
        for message in messages
        if "seq" in message
    ]


def record_of(pcm, marks=(), **settings):
    """What the analyzer alone makes of 16-bit samples, and of (byte, sentence) marks."""
    import numpy as np

    from tonelark import Analyzer
    from tonelark.events import encode_event

    analyzer, events = Analyzer(**settings), []
    for part in with_marks(pcm, marks):
        if isinstance(part, dict):
            analyzer.mark(part["sentence"])
        else:
            events += analyzer.push(np.frombuffer(part, "<i2"))
    return record(json.loads(encode_event(event)) for event in events + analyzer.finish())


def with_marks(audio, marks, first=0):
    """The audio from byte `first`, with the marks from there on in their places."""
    parts = []
    for byte, sentence in marks:
        if byte >= first:
            parts += [audio[first:byte], {"type": "mark", "sentence": sentence}]
            first = byte
    return [*parts, audio[first:]]


async def send_all(socket, messages):
    for message in messages:
        await socket.send(json.dumps(message) if isinstance(message, dict) else message)


async def fetch(url, path, **options):
    import httpx

    # One that trusts no one: loading the system's authorities takes longer than a request.
    options.setdefault("verify", ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    async with httpx.AsyncClient(base_url=url, timeout=120, trust_env=False, **options) as client:
        return await client.get(path)


def certificate(folder):
    """A self-signed certificate for 127.0.0.1, and its key."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([program("openssl"), *request.split(), *names], check=True, capture_output=True)
    return cert, key


def encoded(samples, rate, container, codec):
    """Samples of shape (time, channels) as a live encoder writes them, never seeking back."""
    import av

    class Pipe(bytearray):
        write = bytearray.extend

    layout, pipe = ("mono", "stereo")[samples.shape[1] - 1], Pipe()
    with av.open(pipe, "w", container, {"cluster_time_limit": "1000"}) as output:
        track = output.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "s16", layout)
        frame.sample_rate, frame.pts = rate, 0
        output.mux(track.encode(frame) + track.encode())
    return bytes(pipe)


@pytest.fixture(scope="session")
def spoken():
    """Six synthetic syllables: their 16-bit `pcm`, and the `record` that it should give."""
    from types import SimpleNamespace

    from tonelark.synthesis import token_session

    pcm = token_session(["yi1", "wu2", "e4", "ma3", "yi4", "wu1"]).pcm
    return SimpleNamespace(pcm=pcm, record=record_of(pcm))
