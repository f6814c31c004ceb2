"""Runs a service of its own, and streams both modes through it at once."""

import asyncio
import os
import sys
import threading
import webbrowser
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.panel import Panel
from rich.text import Text

from tonelark import Analyzer
from tonelark.errors import TonelarkError
from tonelark.service.config import Config
from tonelark.service.server import running
from tonelark_clients.client import Stream
from tonelark_clients.dashboard import FOLDER
from tonelark_clients.demo.samples import ROUNDS, Sample, write_samples
from tonelark_clients.playback import FileSource
from tonelark_clients.terminal.interrupt import on_interrupt
from tonelark_clients.terminal.screen import Screen
from tonelark_clients.terminal.view import StreamView

_INTRODUCTION = (
    "This audio is synthetic: Tonelark makes it itself, and opens no microphone.",
    "The service and the models are the real ones. Nothing is kept afterwards.",
)


@dataclass
class _Player:
    sample: Sample
    source: FileSource
    view: StreamView
    lines: list[Text] = field(default_factory=list)


class Show:
    def __init__(self, speed: float) -> None:
        self._speed = speed
        self._screen = Screen()
        self._players: list[_Player] = []
        self._stopped = asyncio.Event()

    async def run(self, port: int, *, once: bool, browser: bool) -> None:
        """Where nobody is watching, it plays one round and ends."""
        once = once or not (self._screen.interactive and sys.stdin.isatty())
        self._screen.print(map(Text, _INTRODUCTION))
        async with AsyncExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="tonelark-demo-")))
            stack.enter_context(on_interrupt(self._stop))
            # Loaded now, so that both modes start together.
            Analyzer(mode="reading", text="Ready.")
            url = await _start_service(stack, folder / "data", port)
            self._screen.print([Text.assemble("Dashboard: ", (url, "bold underline"))])
            if browser and not once:
                _open_browser(url)
            for number in range(1 if once else ROUNDS):
                samples = await asyncio.to_thread(write_samples, folder, number)
                if not self._stopped.is_set():
                    await self._play_round(url, samples)
            if not once and not self._stopped.is_set():
                self._screen.print([Text(), Text(f"Review these at {url}. Ctrl-C ends the demo.")])
                await self._stopped.wait()
        self._screen.print(
            [Text(), Text("Next: `tonelark listen`, or `tonelark annotate FOLDER`.")]
        )

    def _stop(self) -> None:
        self._stopped.set()
        for player in self._players:
            player.source.stop()

    async def _play_round(self, url: str, samples: list[Sample]) -> None:
        self._players = [
            _Player(sample, FileSource(sample.path, self._speed), StreamView(sample.start["mode"]))
            for sample in samples
        ]
        self._screen.print([Text(), *(Text(sample.description) for sample in samples)])
        async with self._screen.live(self._draw, "Synthetic audio. Ctrl-C ends the demo."):
            await asyncio.gather(*(self._play(url, player) for player in self._players))
        if self._screen.interactive:
            self._screen.print(line for each in self._players for line in (Text(), *each.lines))

    async def _play(self, url: str, player: _Player) -> None:
        async with (
            player.source as source,
            Stream(url, keep_audio=True, **player.sample.start) as stream,
        ):
            stream.feed(player.view.metered(source, source.rate))
            async for event in stream:
                lines = player.view.take(event)
                player.lines += lines
                if not self._screen.interactive:
                    self._screen.print(Text(f"{player.view.title:7} | ") + line for line in lines)

    def _draw(self) -> list[Panel]:
        return [
            self._screen.boxed(each.view.title, each.lines + each.view.status(), len(self._players))
            for each in self._players
        ]


async def _start_service(stack: AsyncExitStack, data: Path, port: int) -> str:
    try:
        config = Config(data=data, port=port, dashboard=FOLDER)
        return (await stack.enter_async_context(running(config))).url
    except TonelarkError as error:
        if error.code != "port_in_use" or not port:
            raise
        return await _start_service(stack, data, 0)


def _open_browser(url: str) -> None:
    # With no display, the browser would be one that takes over this terminal.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
