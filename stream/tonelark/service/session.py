"""One stream inside a worker: a client's messages in, and what to store and send out. No I/O.

Annotations are stored before they are sent, but checkpoints are rarer. After a crash the analyzer
therefore finds some of them again, with the same numbers, and those are passed over.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any, Self

import msgspec
import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from tonelark.analyzer import Analyzer, advance
from tonelark.audio.decode import Decoder, SavedDecoder
from tonelark.audio.pace import Pace
from tonelark.errors import TonelarkError
from tonelark.events import Ack, Annotation, Error, Message, Ready, Sentence, Summary, Token
from tonelark.protocol import (
    MAX_MESSAGE_BYTES,
    End,
    Gap,
    Keepalive,
    Mark,
    Start,
    encode_request,
    parse_request,
)
from tonelark.service.inbox import Inbox
from tonelark.store.journal import Head, Opening, Write

log = logging.getLogger(__name__)

_FORMAT = 1
_ACK_SECONDS, _ACK_SECONDS_WITH_AUDIO = 3.0, 0.5
_MAX_UNSAVED_SECONDS = 10
_HEARTBEAT_SECONDS = 20
_TEXTS_A_TURN = 64
_MAX_NOTES = 1000
INTERNAL = TonelarkError("internal", "The service failed on this stream. Its log has the details.")

_Change = Callable[[Analyzer], list[Message] | None]


class _Checkpoint(Struct):
    format: int
    decoder: SavedDecoder
    analyzer: bytes = b""
    samples: int = 0
    notes: list[tuple[int, Mark | Gap]] = field(default_factory=list)
    """With their byte positions: those that a resuming client may send again."""
    warned_of_rate: bool = False


@dataclass
class Report:
    """What to store, and what to send once it is stored."""

    write: Write | None
    messages: list[Message]


class Session:
    def __init__(self, analyzer: Analyzer, saved: _Checkpoint, opening: Opening) -> None:
        self.id = analyzer.stream
        self.analyzer = analyzer
        self.seq = self.epoch = 0
        self.received = saved.decoder.received
        self.ended = False
        """Its last event has been found."""
        self.leaving = False
        """Its client is gone, so it is to be checkpointed and let go."""
        self.inbox = Inbox()
        self._saved, self._opening = saved, opening
        self._decoder = Decoder(saved.decoder)
        self._abandoned = False
        self._pace = Pace()
        self._notes_known = list(saved.notes)
        self._messages: list[Message] = []
        self._audio: list[NDArray[Any]] = []
        self._changes: list[_Change] = []
        self._must_save = False
        self._saved_at = self._written_at = 0.0
        self._saved_position, self._saved_seconds = self.received, analyzer.seconds

    @classmethod
    def new(cls, start: Start, opening: Opening) -> Self:
        analyzer = Analyzer.from_settings(start)
        decoder = SavedDecoder(start.encoding, start.rate, start.channels)
        session = cls(analyzer, _Checkpoint(_FORMAT, decoder), opening)
        session._must_save = True
        session.accept([Ready(stream=session.id), *advance([analyzer])[0]])
        session._saved.analyzer = analyzer.save()
        return session

    @classmethod
    def restored(cls, head: Head, checkpoint: bytes | None) -> Self:
        try:
            saved = msgspec.msgpack.decode(checkpoint or b"", type=_Checkpoint)
        except msgspec.DecodeError:
            saved = None
        if saved is None or saved.format != _FORMAT:
            raise TonelarkError("cannot_resume", "The release has changed. Start a new stream.")
        opening = Opening(head.study, head.key, head.keep_audio)
        session = cls(Analyzer.restore(saved.analyzer), saved, opening)
        session.seq, session.epoch = head.seq, head.epoch
        return session

    @property
    def busy(self) -> bool:
        return not self.ended and (bool(self.inbox) or self._decoder.has_more)

    @property
    def backlog_seconds(self) -> float:
        return self.inbox.size / self._decoder.bytes_per_second

    def abandon(self) -> None:
        """End a stream whose client never came back, with what it had sent."""
        self._abandoned = True
        self.inbox.extend([encode_request(End())])

    def consume(self, seconds: float) -> None:
        """Feed the analyzer about this much of the inbox. A fault ends this stream alone."""
        decoder, saved = self._decoder, self._saved
        room = int(seconds * decoder.bytes_per_second)
        until = saved.samples + seconds * self.analyzer.settings.rate
        try:
            for _ in range(_TEXTS_A_TURN):
                if decoder.has_more:
                    self._feed(decoder.push(b""))
                elif (text := self.inbox.next_text) is not None:
                    self._obey(text)
                else:
                    room -= len(data := self.inbox.take_audio(room))
                    self._feed(decoder.push(data))
                if not self.busy:
                    self._watch_pace()
                    break
                if room <= 0 or saved.samples >= until:
                    break
        except Exception as error:
            self._fail(error)

    def accept(self, events: Iterable[Message]) -> None:
        for event in events:
            if isinstance(event, Annotation):
                if event.seq <= self.seq:
                    continue
                self.seq = event.seq
                # So the totals are right even if the worker dies and the client stays away.
                self._must_save |= isinstance(event, Token | Sentence)
            self._messages.append(event)

    def recover(self) -> None:
        """Rebuild the analyzer from the last checkpoint, after a batch that it was in failed."""
        try:
            self.analyzer = Analyzer.restore(self._saved.analyzer)
            events = [event for change in self._changes for event in change(self.analyzer) or ()]
            events += advance([self.analyzer])[0]
            self.accept(event for event in events if isinstance(event, Annotation))
        except Exception as error:
            self._fail(error)

    def report(self, now: float) -> Report | None:
        saving = self._must_save or self._checkpoint_is_due(now)
        beating = now - self._written_at >= _HEARTBEAT_SECONDS
        if not (saving or beating or self._messages):
            return None
        is_first = not (self.epoch or self._written_at)
        write = Write(self.id, self.epoch, self._opening if is_first else None)
        if saving and not self.ended:
            try:
                self._checkpoint(write, now)
            except Exception as error:
                self._fail(error)
        if write.checkpoint or self.ended:
            self._hand_over_audio(write)
        messages, self._messages = self._messages, []
        if write.received is not None and write.received > self.received:
            self.received = write.received
            messages.append(Ack(stream=self.id, received=self.received))
        if self.ended and isinstance(messages[-1], Summary):
            write.received = self._decoder.position
            if write.received > self.received:
                messages.insert(-1, Ack(stream=self.id, received=write.received))
        write.events = [each for each in messages if isinstance(each, Annotation)]
        write.connected = not self._abandoned and (self.ended or not self.leaving)
        if not (saving or beating or write.events):
            return Report(None, messages)
        self._written_at = now
        return Report(write, messages)

    def close(self) -> None:
        self._decoder.close()

    def _feed(self, samples: NDArray[Any] | None) -> None:
        if samples is None:
            return
        found, settings = (self._decoder.rate, samples.shape[1]), self.analyzer.settings
        if found != (settings.rate, settings.channels):
            self._change(lambda analyzer: analyzer.set_format(*found))
        try:
            self._change(lambda analyzer: analyzer.feed(samples))
        except TonelarkError:
            if len(samples) <= 1:
                raise
            # What precedes the first bad sample counts, however the bytes were cut.
            for half in np.array_split(samples, 2):
                self._feed(half)
        else:
            self._saved.samples += len(samples)
            if self._opening.keep_audio:
                self._audio.append(samples)

    def _obey(self, text: str) -> None:
        match request := parse_request(text):
            case Start():
                raise TonelarkError("bad_message", "Send one `start` a connection.")
            case Mark() | Gap():
                self._note(request)
            case Keepalive():
                pass
            case End():
                self._feed(self._decoder.push(b"", last=True))
                if self._decoder.has_more:
                    return
                if self._abandoned:
                    lost = "The connection was lost here, and the stream was not resumed."
                    self._end(lambda analyzer: analyzer.warn("gap", lost) + analyzer.finish())
                else:
                    self._end(Analyzer.finish)
        self.inbox.drop_next()

    def _note(self, request: Mark | Gap) -> None:
        note = (self._decoder.position, request)
        if note in self._notes_known:
            self._notes_known.remove(note)
            return
        if isinstance(request, Mark):
            self._change(lambda analyzer: analyzer.mark(request.sentence))
        else:
            amount = f"About {request.seconds:.1f} s" if request.seconds else "Some"
            lost = f"{amount} of the audio was lost before it reached the service."
            self._change(lambda analyzer: analyzer.warn("gap", lost))
        self._saved.notes.append(note)
        self._must_save = True

    def _watch_pace(self) -> None:
        if self.ended or self._saved.warned_of_rate or not self._decoder.headerless:
            return
        declared = self.analyzer.settings.rate
        real = self._pace.real_rate(declared, self._saved.samples, self.inbox.heard_at)
        if real and self.analyzer.seq == self.seq:
            hint = f"The audio arrives at {real} Hz, but `rate` is {declared}. Set it to {real}."
            self._change(lambda analyzer: analyzer.warn("rate_mismatch", hint))
            self._saved.warned_of_rate = self._must_save = True

    def _change(self, change: _Change) -> None:
        """Apply a change to the analyzer, and keep it for `recover` until the next checkpoint."""
        if events := change(self.analyzer):
            self.accept(events)
        self._changes.append(change)

    def _end(self, flush: Callable[[Analyzer], list[Message]]) -> None:
        self.accept(advance([self.analyzer])[0])
        # Above zero only if the stream ends short of where it was before a crash.
        ahead = self.seq - self.analyzer.seq
        events = flush(self.analyzer)
        for event in events:
            if isinstance(event, Annotation):
                event.seq += ahead
        self.accept(events)
        self.ended = True

    def _fail(self, error: Exception) -> None:
        if isinstance(error, TonelarkError):
            try:
                self._end(methodcaller("fail", error))
                return
            except Exception as another:
                error = another
        log.error("A stream failed.", exc_info=error, extra={"stream": self.id})
        fault = Error(
            stream=self.id, seq=self.seq + 1, code=INTERNAL.code, message=INTERNAL.message
        )
        self.accept([fault])
        self.ended = True

    def _checkpoint_is_due(self, now: float) -> bool:
        if self.leaving:
            return not self.busy
        unsaved = self._decoder.position - self._saved_position
        wait = _ACK_SECONDS_WITH_AUDIO if self._opening.keep_audio else _ACK_SECONDS
        return bool(unsaved or self._changes) and (
            now - self._saved_at >= wait
            or unsaved >= MAX_MESSAGE_BYTES
            or self.analyzer.seconds - self._saved_seconds >= _MAX_UNSAVED_SECONDS
        )

    def _checkpoint(self, write: Write, now: float) -> None:
        saved = self._saved
        saved.decoder = self._decoder.save(with_audio=self._opening.keep_audio)
        saved.analyzer = self.analyzer.save()
        received = saved.decoder.received
        saved.notes = [note for note in saved.notes[-_MAX_NOTES:] if note[0] >= received]
        write.checkpoint, write.received = msgspec.msgpack.encode(saved), received
        self._changes, self._must_save, self._saved_at = [], False, now
        self._saved_position, self._saved_seconds = self._decoder.position, self.analyzer.seconds

    def _hand_over_audio(self, write: Write) -> None:
        if self._audio:
            samples, self._audio = np.concatenate(self._audio), []
            write.audio = [(self._saved.samples - len(samples), samples)]
            if len(samples) == self._saved.samples:
                # A header may have overruled the rate that was declared.
                write.opening = replace(self._opening, rate=self.analyzer.settings.rate)


def analyse(sessions: Sequence[Session], seconds: float) -> None:
    """Take about this much audio from each session's inbox, and analyse it all in one batch."""
    for session in sessions:
        session.consume(seconds)
    running = [session for session in sessions if not session.ended]
    try:
        found = advance([session.analyzer for session in running])
    except Exception:
        log.exception("A batch failed. Its streams go on one by one.")
        for session in running:
            session.recover()
    else:
        for session, events in zip(running, found, strict=True):
            if events:
                session.accept(events)
