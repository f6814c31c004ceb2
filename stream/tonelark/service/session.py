"""One stream inside a worker: a client's messages drive its analyzer. No I/O."""

import logging
from collections.abc import Callable, Sequence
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
from tonelark.events import Annotation, Error, Message, Ready
from tonelark.protocol import End, Gap, Keepalive, Mark, Start, encode_request, parse_request
from tonelark.service.inbox import Inbox
from tonelark.service.ledger import Ledger, Position, Report
from tonelark.store.journal import Head, Opening

log = logging.getLogger(__name__)

_FORMAT = 1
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


class Session:
    def __init__(
        self, analyzer: Analyzer, saved: _Checkpoint, opening: Opening, head: Head | None = None
    ) -> None:
        self.id = analyzer.stream
        self.analyzer = analyzer
        self.inbox = Inbox()
        self.ended = False
        """Its last event has been found."""
        self.leaving = False
        """Its client is gone, so it is to be checkpointed and let go."""
        self._saved = saved
        self._decoder = Decoder(saved.decoder)
        self.ledger = Ledger(self.id, opening, self._position(), head)
        self._abandoned = False
        self._pace = Pace()
        self._notes_known = list(saved.notes)
        self._changes: list[_Change] = []

    @classmethod
    def new(cls, start: Start, opening: Opening) -> Self:
        analyzer = Analyzer.from_settings(start)
        decoder = SavedDecoder(start.encoding, start.rate, start.channels)
        session = cls(analyzer, _Checkpoint(_FORMAT, decoder), opening)
        session.ledger.add([Ready(stream=session.id), *advance([analyzer])[0]])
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
        return cls(Analyzer.restore(saved.analyzer), saved, opening, head)

    @property
    def busy(self) -> bool:
        return not self.ended and (bool(self.inbox) or self._decoder.has_more)

    @property
    def backlog_seconds(self) -> float:
        return self.inbox.size / self._decoder.bytes_per_second

    @property
    def slack_bytes(self) -> int:
        """How much more audio must arrive before a token, word or sentence can end."""
        if not self._decoder.headerless:
            return 0  # Compressed audio has no fixed size.
        return self.analyzer.slack * self._decoder.bytes_per_second // self._decoder.rate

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

    def recover(self) -> None:
        """Rebuild the analyzer from the last checkpoint, after a batch that it was in failed."""
        try:
            self.analyzer = Analyzer.restore(self._saved.analyzer)
            events = [event for change in self._changes for event in change(self.analyzer) or ()]
            events += advance([self.analyzer])[0]
            self.ledger.add(event for event in events if isinstance(event, Annotation))
        except Exception as error:
            self._fail(error)

    def report(self, now: float) -> Report | None:
        left = self.leaving and not self.busy
        if not self.ended and (left or self.ledger.wants_checkpoint(now, self._position())):
            try:
                self._checkpoint(now)
            except Exception as error:
                self._fail(error)
        connected = not self._abandoned and (self.ended or not self.leaving)
        return self.ledger.report(now, connected=connected)

    def close(self) -> None:
        self._decoder.close()

    def _position(self) -> Position:
        return Position(self._decoder.position, self.analyzer.seconds)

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
            if self.ledger.keep_audio:
                self.ledger.keep(self._saved.samples, samples, self._decoder.rate)
            self._saved.samples += len(samples)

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
        self.ledger.must_save = True

    def _watch_pace(self) -> None:
        if self.ended or self._saved.warned_of_rate or not self._decoder.headerless:
            return
        declared = self.analyzer.settings.rate
        real = self._pace.real_rate(declared, self._saved.samples, self.inbox.heard_at)
        if real and self.analyzer.seq == self.ledger.seq:
            hint = f"The audio arrives at {real} Hz, but `rate` is {declared}. Set it to {real}."
            self._change(lambda analyzer: analyzer.warn("rate_mismatch", hint))
            self._saved.warned_of_rate = self.ledger.must_save = True

    def _change(self, change: _Change) -> None:
        """Apply a change to the analyzer, and keep it for `recover` until the next checkpoint."""
        if events := change(self.analyzer):
            self.ledger.add(events)
        self._changes.append(change)

    def _end(self, flush: Callable[[Analyzer], list[Message]]) -> None:
        self.ledger.add(advance([self.analyzer])[0])
        # Above zero only if the stream ends short of where it was before a crash.
        ahead = self.ledger.seq - self.analyzer.seq
        events = flush(self.analyzer)
        for event in events:
            if isinstance(event, Annotation):
                event.seq += ahead
        self.ledger.add(events[:-1])
        self._close_ledger(events[-1])

    def _fail(self, error: Exception) -> None:
        if isinstance(error, TonelarkError):
            try:
                self._end(methodcaller("fail", error))
                return
            except Exception as another:
                error = another
        log.error("A stream failed.", exc_info=error, extra={"stream": self.id})
        seq = self.ledger.seq + 1
        self._close_ledger(
            Error(stream=self.id, seq=seq, code=INTERNAL.code, message=INTERNAL.message)
        )

    def _close_ledger(self, last: Message) -> None:
        self.ledger.close(last, self._decoder.position)
        self.ended = True

    def _checkpoint(self, now: float) -> None:
        saved = self._saved
        saved.decoder = self._decoder.save(with_audio=self.ledger.keep_audio)
        saved.analyzer, self._changes = self.analyzer.save(), []
        received = saved.decoder.received
        saved.notes = [note for note in saved.notes[-_MAX_NOTES:] if note[0] >= received]
        self.ledger.save(now, self._position(), msgspec.msgpack.encode(saved), received)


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
            session.ledger.add(events)
