"""The two things that a recorder can do with what it hears: analyse it, or pass it on.

Either one's `take` returns at once, whatever the state of the network.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any

from numpy.typing import NDArray

from tonelark.analyzer import Analyzer, advance
from tonelark.errors import TonelarkError
from tonelark.events import Message, ends_reading
from tonelark.protocol import Mark
from tonelark_clients.client import Stream
from tonelark_clients.client.connection import Interrupted
from tonelark_clients.microphone import Block, Gap

Emit = Callable[[Iterable[Message]], None]

BLOCK_SECONDS = 0.2
_STEP_SECONDS = 0.4
"""Analysing seldom saves CPU, and delays an event by this at most."""
_WAITING_BLOCKS = round(60 / BLOCK_SECONDS)
_RETRY_SECONDS, _RETRY_REFUSED_SECONDS = 2, 30


class OnDevice:
    """Analyses here, so that no audio leaves the room."""

    def __init__(self, fields: dict[str, Any], emit: Emit) -> None:
        self._analyzer = Analyzer(**fields)
        self._emit = emit
        self._analysed = -_STEP_SECONDS
        self.over = False
        """Whether a reading has ended."""

    def take(self, item: Block | Mark) -> None:
        analyzer = self._analyzer
        if isinstance(item, Mark):
            analyzer.mark(item.sentence)
        elif isinstance(item, Gap):
            self._emit(analyzer.warn("gap", item.message))
        else:
            analyzer.feed(item)
            if analyzer.seconds - self._analysed > _STEP_SECONDS - BLOCK_SECONDS / 2:
                self._analysed = analyzer.seconds
                self._emit(events := advance([analyzer])[0])
                self.over |= any(map(ends_reading, events))

    def end(self) -> None:
        self._emit(self._analyzer.finish())


class Relay:
    """To a service. If that stream cannot be opened or resumed, a new one takes its place.

    With `strict`, as for a file, a refusal or audio that is given up on raises.
    """

    def __init__(
        self,
        open_stream: Callable[[], Stream],
        emit: Emit,
        report: Callable[[TonelarkError], None],
        *,
        strict: bool,
    ) -> None:
        self._open_stream, self._emit, self._report = open_stream, emit, report
        self._strict = strict
        self._waiting: asyncio.Queue[Block | Mark | None] = asyncio.Queue()
        self._lost_seconds = 0.0
        self._ended = self.over = False

    def take(self, item: Block | Mark) -> None:
        # Once full it stays so until half has gone, which makes one gap and not hundreds.
        if self._waiting.qsize() >= _WAITING_BLOCKS / (2 if self._lost_seconds else 1):
            self._lost_seconds += BLOCK_SECONDS
            return
        if self._lost_seconds:
            self._waiting.put_nowait(Gap(round(self._lost_seconds, 2), "No service."))
            self._lost_seconds = 0
        self._waiting.put_nowait(item)

    def end(self) -> None:
        self._ended = True
        self._waiting.put_nowait(None)

    async def run(self) -> None:
        while True:
            try:
                async with self._open_stream() as stream:
                    stream.feed(self._blocks(stream))
                    async for event in stream:
                        self._emit([event])
                        self.over |= ends_reading(event)
                return
            except TonelarkError as error:
                passing = isinstance(error, Interrupted)
                hopeless = not passing or (self._ended and self._waiting.empty())
                if hopeless and self._strict:
                    raise
                self._report(error)
                if hopeless and self._ended:
                    return
                await asyncio.sleep(_RETRY_SECONDS if passing else _RETRY_REFUSED_SECONDS)

    async def _blocks(self, stream: Stream) -> AsyncIterator[NDArray[Any] | Gap]:
        while (item := await self._waiting.get()) is not None:
            if isinstance(item, Mark):
                await stream.mark(item.sentence)
            else:
                yield item
