"""What each live stream has yet to store and send, and the transaction that stores it.

Annotations are stored before they are sent, but checkpoints are rarer. After a crash the analyzer
therefore finds some of them again, with the same numbers, and those are passed over.
"""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonelark.errors import TonelarkError
from tonelark.events import Ack, Annotation, Message, Sentence, Summary, Token
from tonelark.protocol import MAX_MESSAGE_BYTES
from tonelark.service.live.errors import DELETED, INTERNAL, TAKEN_OVER
from tonelark.service.metrics import Metrics
from tonelark.store import journal
from tonelark.store.database import Store, StoreError
from tonelark.store.journal import Head, Opening, Write

log = logging.getLogger(__name__)

_ACK_SECONDS, _ACK_SECONDS_WITH_AUDIO = 3.0, 0.5
_MAX_UNSAVED_SECONDS = 10
_HEARTBEAT_SECONDS = 20
_RETRY_SECONDS = 0.25
_REFUSALS = {"claimed": TAKEN_OVER, "deleted": DELETED}

Refusals = dict[str, TonelarkError]


class Position(NamedTuple):
    """How much of a stream has been decoded."""

    bytes: int
    seconds: float


class Report(NamedTuple):
    """What to store, and what to send once it is stored."""

    write: Write | None
    messages: list[Message]


class Pending:
    def __init__(self, stream: str, record: Opening | Head, at: Position) -> None:
        """`record` is an `Opening` for a new stream, and the store's `Head` for a resumed one."""
        self.received, self.keep_audio = at.bytes, record.keep_audio
        self.seq, self.epoch = (record.seq, record.epoch) if isinstance(record, Head) else (0, 0)
        new = record if isinstance(record, Opening) else None
        self._opening = new or Opening(record.study, record.key, record.keep_audio)
        self._write, self.must_save = Write(stream, self.epoch, new), new is not None
        self._messages: list[Message] = []
        self._audio: list[tuple[int, NDArray[Any]]] = []
        self._saved = at
        self._saved_at = self._written_at = 0.0

    def add(self, events: Iterable[Message]) -> None:
        for event in events:
            if isinstance(event, Annotation):
                if event.seq <= self.seq:
                    continue
                self.seq = event.seq
                self._write.events.append(event)
                # So the totals are right even if the worker dies and the client stays away.
                self.must_save |= isinstance(event, Token | Sentence)
            self._messages.append(event)

    def add_audio(self, first: int, samples: NDArray[Any], rate: int) -> None:
        """Audio from sample `first`. If it is kept, it is stored with the next checkpoint."""
        if self.keep_audio:
            self._audio.append((first, samples))
            if not first:  # A header may have overruled the rate that was declared.
                self._opening = replace(self._opening, rate=rate)

    def wants_checkpoint(self, now: float, at: Position) -> bool:
        wait = _ACK_SECONDS_WITH_AUDIO if self.keep_audio else _ACK_SECONDS
        return (
            self.must_save
            or (now - self._saved_at >= wait and at != self._saved)
            or at.bytes - self._saved.bytes >= MAX_MESSAGE_BYTES
            or at.seconds - self._saved.seconds >= _MAX_UNSAVED_SECONDS
        )

    def save(self, now: float, at: Position, checkpoint: bytes, received: int) -> None:
        """From this checkpoint, the client need only send the bytes after `received` again."""
        self.must_save, self._saved, self._saved_at = False, at, now
        self._write.checkpoint = checkpoint
        self._hand_over_audio()
        self._acknowledge(received)

    def close(self, events: list[Message], received: int) -> None:
        """Add the stream's last events, which end with its `summary` or `error`."""
        # Numbered here, since a stream can end short of where it was before a crash.
        annotations = (event for event in events if isinstance(event, Annotation))
        for seq, event in enumerate(annotations, self.seq + 1):
            event.seq = seq
        self.add(events[:-1])
        self._hand_over_audio()
        if isinstance(events[-1], Summary):
            self._acknowledge(received)
        self.add(events[-1:])

    def report(self, now: float, *, connected: bool) -> Report | None:
        write = self._write
        storing = write.events or write.checkpoint or now - self._written_at >= _HEARTBEAT_SECONDS
        if not (storing or self._messages):
            return None
        messages, self._messages = self._messages, []
        if not storing:
            return Report(None, messages)
        write.connected = connected
        self._write, self._written_at = Write(write.stream, self.epoch), now
        return Report(write, messages)

    def _acknowledge(self, received: int) -> None:
        self._write.received = received
        if received > self.received:
            self.received = received
            self._messages.append(Ack(stream=self._write.stream, received=received))

    def _hand_over_audio(self) -> None:
        if self._audio:
            (first, *_), pieces = zip(*self._audio, strict=True)
            self._write.audio, self._audio = [(first, np.concatenate(pieces))], []
            if not first:
                self._write.opening = self._opening


@dataclass
class Committer:
    store: Store
    metrics: Metrics
    patience_seconds: float
    """How long to wait for a store that is down."""
    _fault: tuple[float, StoreError | None] = (0, None)

    def recent_fault(self) -> StoreError | None:
        when, error = self._fault
        return error if time.monotonic() - when < self.patience_seconds else None

    def commit(self, writes: list[Write]) -> Refusals:
        """Store a tick. Gives the streams for which nothing was stored, and why."""
        began = time.monotonic()
        while writes:
            try:
                with self.metrics.store_seconds.time():
                    refused = journal.write(self.store, writes)
            except StoreError as error:
                self._fault = time.monotonic(), error
                if error.code == "disk_full" or time.monotonic() - began >= self.patience_seconds:
                    log.error(error.message)
                    return {write.stream: error for write in writes}
                time.sleep(_RETRY_SECONDS)
            except Exception:
                if len(writes) > 1:
                    return {k: v for write in writes for k, v in self.commit([write]).items()}
                log.exception("A stream could not be stored.", extra={"stream": writes[0].stream})
                return {writes[0].stream: INTERNAL}
            else:
                self._fault = 0, None
                return {stream: _REFUSALS[why] for stream, why in refused.items()}
        return {}
