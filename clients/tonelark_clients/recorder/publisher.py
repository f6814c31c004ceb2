"""From the spool to the broker: in order, at least once, and a batch at a time."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta

import aiomqtt

from tonelark.events import Message
from tonelark.mqtt import is_published, publish_all, topic
from tonelark.protocol import Stored
from tonelark_clients.recorder.compact import compact
from tonelark_clients.recorder.spool import Entry, Spool

log = logging.getLogger(__name__)

_BATCH = 100
_FIRST_PATIENCE_SECONDS, _LONGEST_PATIENCE_SECONDS = 3.0, 60.0


class Publisher:
    """Lets go of an event when the broker has it or, with `feed_service`, once it is stored."""

    def __init__(self, spool: Spool, device: str, *, feed_service: bool, compact: bool) -> None:
        self.spool = spool
        self.empty = asyncio.Event()
        self._device, self._feed_service, self._compact = device, feed_service, compact
        self._added = asyncio.Event()
        self._confirmed = asyncio.Event()
        self._unconfirmed: set[tuple[str, int]] = set()
        self._inherited = spool.last_id
        """Entries up to this one are from before this run, and from an unknown clock."""
        self._offered = 0
        """Entries up to this one may have been seen, so must not change."""
        if not self._inherited:
            self.empty.set()

    def add(self, events: Iterable[Message]) -> None:
        if annotations := list(filter(is_published, events)):
            self.spool.add(annotations)
            self.empty.clear()
            self._added.set()

    def correct_clock(self, step: timedelta) -> None:
        self.spool.shift_starts(max(self._inherited, self._offered), step)

    def confirm(self, stored: Stored) -> None:
        self._unconfirmed.discard((stored.stream, stored.seq))
        if not self._unconfirmed:
            self._confirmed.set()

    async def drain(self, client: aiomqtt.Client) -> None:
        """Deliver for as long as this connection lasts."""
        patience = _FIRST_PATIENCE_SECONDS
        while True:
            self._added.clear()
            if not (batch := self.spool.oldest(_BATCH)):
                self.empty.set()
                await self._added.wait()
            elif await self._deliver(client, batch, patience):
                patience = _FIRST_PATIENCE_SECONDS
            else:
                if patience == _FIRST_PATIENCE_SECONDS:
                    log.warning("No service has stored the events. Keeping them, and trying again.")
                patience = min(2 * patience, _LONGEST_PATIENCE_SECONDS)

    async def _deliver(self, client: aiomqtt.Client, batch: list[Entry], patience: float) -> bool:
        """Whether any of the batch could be let go."""
        messages = list(self._messages(batch))
        self._offered = max(self._offered, batch[-1].id)
        self._unconfirmed = {(entry.stream, entry.seq) for entry in batch}
        self._confirmed.clear()
        await publish_all(client, messages)
        if self._feed_service:
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await self._confirmed.wait()
            batch = [each for each in batch if (each.stream, each.seq) not in self._unconfirmed]
        self.spool.release(entry.id for entry in batch)
        return bool(batch)

    def _messages(self, batch: list[Entry]) -> Iterator[tuple[str, bytes]]:
        for entry in batch:
            yield topic(self._device, "events", entry.type), entry.payload
            if self._compact and entry.id > self._offered:
                where = topic(self._device, "compact", entry.type)
                if small := compact(where, entry.payload):
                    yield where, small
