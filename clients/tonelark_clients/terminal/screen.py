"""Standard output: colours and a live area on a terminal, and plain lines anywhere else."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.text import Text

_REDRAW_SECONDS = 0.1


class Screen:
    def __init__(self, console: Console | None = None) -> None:
        self._console = console or Console()
        self.interactive = self._console.is_interactive

    def print(self, lines: Iterable[Text]) -> None:
        for line in lines:
            if self._console.is_terminal:
                self._console.print(line)
            else:
                sys.stdout.buffer.write(line.plain.encode() + b"\n")
                sys.stdout.buffer.flush()

    @asynccontextmanager
    async def live(self, draw: Callable[[], list[Panel]], hint: str) -> AsyncIterator[None]:
        """Keep redrawing these boxes, below whatever is printed."""
        if not self.interactive:
            yield
            return

        # On the loop and not in Rich's own thread, so that it never draws a half-made change.
        async def redraw() -> None:
            while True:
                area.update(Group(*draw(), Text(hint, "dim")), refresh=True)
                await asyncio.sleep(_REDRAW_SECONDS)

        with Live(console=self._console, auto_refresh=False, transient=True) as area:
            redrawing = asyncio.create_task(redraw())
            try:
                yield
            finally:
                redrawing.cancel()

    def boxed(self, title: str, lines: Iterable[Text], boxes: int = 1) -> Panel:
        """As many of the last lines as fit, when that many boxes share the screen."""
        width, height = self._console.size
        wrapped = [part for line in lines for part in line.wrap(self._console, width - 4)]
        return Panel(
            Group(*wrapped[-max(1, (height - 2) // boxes - 2) :]),
            title=Text(title, "bold not dim"),
            title_align="left",
            border_style="dim",
        )
