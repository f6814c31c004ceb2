"""What to show of one stream: lines that are final, and a status that keeps changing."""

from collections.abc import AsyncIterable, AsyncIterator
from math import log10

import numpy as np
from rich.text import Text

from tonelark.audio.samples import as_samples
from tonelark.events import AudioWarning, Message, StreamStart
from tonelark_clients.microphone import Block, Gap
from tonelark_clients.terminal import printable, tell
from tonelark_clients.terminal.reading import ReadingLines
from tonelark_clients.terminal.tokens import TokenLines

_METER_CELLS, _METER_FLOOR_DB, _METER_FALL_DB = 30, -60.0, 2


class StreamView:
    def __init__(self, title: str, *, running_estimate: bool = True) -> None:
        self.title = printable(title)
        self._running_estimate = running_estimate
        self._mode: TokenLines | ReadingLines | None = None
        self._seconds = 0.0
        self._peak_db = _METER_FLOOR_DB

    def take(self, event: Message) -> list[Text]:
        """The lines that this event makes final."""
        match event:
            case StreamStart(mode="tokens"):
                self._mode = TokenLines()
            case StreamStart():
                self._mode = ReadingLines(event, self._running_estimate)
            case AudioWarning():
                return [Text(f"  ! {event.time:7.2f}  {printable(event.message)}", "yellow")]
        return self._mode.take(event) if self._mode else []

    async def metered(self, source: AsyncIterable[Block], rate: int) -> AsyncIterator[Block]:
        """Pass audio through, noting its level."""
        async for block in source:
            if isinstance(block, Gap):
                self._peak_db = _METER_FLOOR_DB
                tell(block.message)
            else:
                peak = np.abs(as_samples(block, block.shape[1])).max(initial=1e-9)
                self._peak_db = max(20 * log10(peak), self._peak_db - _METER_FALL_DB)
                self._seconds += len(block) / rate
            yield block

    def status(self, *, connected: bool = True) -> list[Text]:
        level = min(max(self._peak_db, _METER_FLOOR_DB), 0)
        lit = round(_METER_CELLS * (1 - level / _METER_FLOOR_DB))
        meter = Text.assemble(
            f"{int(self._seconds) // 60}:{int(self._seconds) % 60:02}  ",
            ("█" * lit, "red" if level > -1 else "yellow" if level > -6 else "green"),
            ("·" * (_METER_CELLS - lit), "dim"),
            f" {level:3.0f} dB",
            ("" if connected else "  Reconnecting. The audio is being kept.", "yellow"),
        )
        return [*(self._mode.status() if self._mode else []), meter]
