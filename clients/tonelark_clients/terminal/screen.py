"""Standard output: colours and a live area on a terminal, and plain lines anywhere else."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.text import Text

_REDRAW_SECONDS = 0.1


class Screen:
    def __init__(self) -> None:
        self._console = Console()
        self.interactive = self._console.is_interactive

    @property
    def height(self) -> int:
        return self._console.height

    def print(self, lines: Iterable[Text]) -> None:
        for line in lines:
            if self._console.is_terminal:
                self._console.print(line, soft_wrap=True)
            else:
                sys.stdout.buffer.write(line.plain.encode() + b"\n")
                sys.stdout.buffer.flush()

    @asynccontextmanager
    async def live(self, draw: Callable[[], RenderableType]) -> AsyncIterator[None]:
        """Keep redrawing this, below whatever is printed."""
        if not self.interactive:
            yield
            return

        # On the loop and not in Rich's own thread, so that it never draws a half-made change.
        async def redraw() -> None:
            while True:
                area.update(draw(), refresh=True)
                await asyncio.sleep(_REDRAW_SECONDS)

        with Live(console=self._console, auto_refresh=False, transient=True) as area:
            redrawing = asyncio.create_task(redraw())
            try:
                yield
            finally:
                redrawing.cancel()


def boxed(title: str, lines: Iterable[Text], hint: str = "", height: int | None = None) -> Panel:
    return Panel(
        Group(*lines),
        title=Text(title, "bold not dim"),
        title_align="left",
        subtitle=Text(hint),
        subtitle_align="right",
        border_style="dim",
        height=height,
    )
