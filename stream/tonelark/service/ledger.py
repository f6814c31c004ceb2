"""What one live stream has yet to store, send and acknowledge.

Annotations are stored before they are sent, but checkpoints are rarer. After a crash the analyzer
therefore finds some of them again, with the same numbers, and those are passed over.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonelark.events import Ack, Annotation, Message, Sentence, Summary, Token
from tonelark.protocol import MAX_MESSAGE_BYTES
from tonelark.store.journal import Head, Opening, Write

_ACK_SECONDS, _ACK_SECONDS_WITH_AUDIO = 3.0, 0.5
_MAX_UNSAVED_SECONDS = 10
_HEARTBEAT_SECONDS = 20


class Position(NamedTuple):
    """How much of a stream has been decoded."""

    bytes: int
    seconds: float


@dataclass
class Report:
    """What to store, and what to send once it is stored."""

    write: Write | None
    messages: list[Message]


class Ledger:
    def __init__(self, stream: str, opening: Opening, at: Position, head: Head | None) -> None:
        """`head` is the store's record of a stream that is resumed."""
        self.seq, self.epoch = (head.seq, head.epoch) if head else (0, 0)
        self.received = at.bytes
        self.must_save = head is None
        self.keep_audio = opening.keep_audio
        self._opening = opening
        self._write = Write(stream, self.epoch, None if head else opening)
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

    def keep(self, first: int, samples: NDArray[Any], rate: int) -> None:
        """Audio from sample `first`, to store with the next checkpoint."""
        self._audio.append((first, samples))
        if not first:
            # A header may have overruled the rate that was declared.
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

    def close(self, last: Message, received: int) -> None:
        """Add the stream's `summary` or `error`."""
        self._hand_over_audio()
        if isinstance(last, Summary):
            self._acknowledge(received)
        self.add([last])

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
