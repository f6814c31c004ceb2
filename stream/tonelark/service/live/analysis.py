"""Feeds each live stream's analyzer from its decoder, and steps them together."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime
from operator import methodcaller
from typing import Any, Self

import msgspec
import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from tonelark.analyzer import Analyzer, advance
from tonelark.audio.decode import SavedDecoder
from tonelark.audio.pace import Pace
from tonelark.errors import TonelarkError
from tonelark.events import Error, Message, Ready, StreamStart
from tonelark.protocol import End, Gap, Mark, Start
from tonelark.service.live.decoding import MessageDecoder
from tonelark.service.live.errors import INTERNAL
from tonelark.service.live.inbox import Inbox
from tonelark.service.live.replay import Change, Replay
from tonelark.service.live.storing import Pending, Position, Report
from tonelark.store.journal import Head, Opening

log = logging.getLogger(__name__)

_FORMAT = 1
_MAX_NOTES = 1000


class _Checkpoint(Struct):
    format: int
    decoder: SavedDecoder
    analyzer: bytes = b""
    samples: int = 0
    notes: list[tuple[int, Mark | Gap]] = field(default_factory=list)
    """With their byte positions: those that a resuming client may send again."""
    warned_of_rate: bool = False


class LiveStream:
    def __init__(
        self, analyzer: Analyzer, saved: _Checkpoint, inbox: Inbox, record: Opening | Head
    ) -> None:
        self.id, self.study, self.analyzer = analyzer.stream, record.study, analyzer
        self.decoder = MessageDecoder(saved.decoder, inbox)
        self.pending = Pending(self.id, record, self._position())
        self.ended = False
        """Its last event has been found."""
        self.leaving = False
        """Its client is gone, so it is to be checkpointed and let go."""
        self.abandoned = False
        """Its client never came back, so the service ends it."""
        self.fault: TonelarkError | None = None
        """What it is to end with, once the audio in its inbox is analysed."""
        self._saved, self._notes_known = saved, list(saved.notes)
        self._replay, self._pace = Replay(saved.analyzer), Pace()

    @classmethod
    def new(cls, start: Start, opening: Opening, inbox: Inbox, at: datetime | None = None) -> Self:
        """`at` is when a recording was made."""
        analyzer = Analyzer.from_settings(start)
        first = [Ready(stream=analyzer.stream), *advance([analyzer])[0]]
        if at and isinstance(first[1], StreamStart):
            first[1].started_at = at
        decoder = SavedDecoder(start.encoding, start.rate, start.channels)
        stream = cls(analyzer, _Checkpoint(_FORMAT, decoder, analyzer.save()), inbox, opening)
        stream.pending.add(first)
        return stream

    @classmethod
    def restored(cls, head: Head, checkpoint: bytes | None, inbox: Inbox) -> Self:
        try:
            saved = msgspec.msgpack.decode(checkpoint or b"", type=_Checkpoint)
        except msgspec.DecodeError:
            saved = None
        if saved is None or saved.format != _FORMAT:
            raise TonelarkError("cannot_resume", "The release has changed. Start a new stream.")
        return cls(Analyzer.restore(saved.analyzer), saved, inbox, head)

    @property
    def busy(self) -> bool:
        return not self.ended and self.decoder.busy

    def consume(self, seconds: float) -> None:
        """Feed the analyzer about this much of the inbox. A fault ends this stream alone."""
        try:
            for item in self.decoder.take(seconds):
                if isinstance(item, np.ndarray):
                    self._feed(item)
                elif isinstance(item, End):
                    if self.fault:
                        raise self.fault
                    self._end(_finish_abandoned if self.abandoned else Analyzer.finish)
                    return
                else:
                    self._note(item)
            if not self.busy:
                self._check_rate()
        except Exception as error:
            self._fail(error)

    def recover(self) -> None:
        try:
            self.analyzer, events = self._replay.run()
            self.pending.add(events)
        except Exception as error:
            self._fail(error)

    def report(self, now: float) -> Report | None:
        left = self.leaving and not self.busy
        if not self.ended and (left or self.pending.wants_checkpoint(now, self._position())):
            try:
                self._checkpoint(now)
            except Exception as error:
                self._fail(error)
        connected = not self.abandoned and (self.ended or not self.leaving)
        return self.pending.report(now, connected=connected)

    def _position(self) -> Position:
        return Position(self.decoder.position, self.analyzer.seconds)

    def _feed(self, samples: NDArray[Any]) -> None:
        found, settings = (self.decoder.rate, samples.shape[1]), self.analyzer.settings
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
            self.pending.add_audio(self._saved.samples, samples, found[0])
            self._saved.samples += len(samples)

    def _note(self, request: Mark | Gap) -> None:
        note = (self.decoder.position, request)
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
        self.pending.must_save = True

    def _check_rate(self) -> None:
        if self._saved.warned_of_rate or not self.decoder.headerless:
            return
        declared = self.analyzer.settings.rate
        real = self._pace.real_rate(declared, self._saved.samples, self.decoder.inbox.heard_at)
        if real and self.analyzer.seq == self.pending.seq:
            hint = f"The audio arrives at {real} Hz, but `rate` is {declared}. Set it to {real}."
            self._change(lambda analyzer: analyzer.warn("rate_mismatch", hint))
            self._saved.warned_of_rate = self.pending.must_save = True

    def _change(self, change: Change) -> None:
        if events := change(self.analyzer):
            self.pending.add(events)
        self._replay.changes.append(change)

    def _end(self, flush: Callable[[Analyzer], list[Message]]) -> None:
        self.pending.add(advance([self.analyzer])[0])
        self.pending.close(flush(self.analyzer), self.decoder.position)
        self.ended = True

    def _fail(self, error: Exception) -> None:
        if isinstance(error, TonelarkError):
            try:
                self._end(methodcaller("fail", error))
                return
            except Exception as another:
                error = another
        log.error("A stream failed.", exc_info=error, extra={"stream": self.id})
        last = Error(stream=self.id, code=INTERNAL.code, message=INTERNAL.message)
        self.pending.close([last], self.decoder.position)
        self.ended = True

    def _checkpoint(self, now: float) -> None:
        saved = self._saved
        saved.decoder = self.decoder.save(with_audio=self.pending.keep_audio)
        saved.analyzer = self.analyzer.save()
        self._replay, received = Replay(saved.analyzer), saved.decoder.received
        saved.notes = [note for note in saved.notes[-_MAX_NOTES:] if note[0] >= received]
        self.pending.save(now, self._position(), msgspec.msgpack.encode(saved), received)


def analyse(streams: Sequence[LiveStream], seconds: float) -> None:
    """Take about this much audio from each stream's inbox, and analyse it all in one batch."""
    for stream in streams:
        stream.consume(seconds)
    running = [stream for stream in streams if not stream.ended]
    try:
        found = advance([stream.analyzer for stream in running])
    except Exception:
        log.exception("A batch failed. Its streams go on one by one.")
        for stream in running:
            stream.recover()
    else:
        for stream, events in zip(running, found, strict=True):
            stream.pending.add(events)


def _finish_abandoned(analyzer: Analyzer) -> list[Message]:
    lost = "The connection was lost here, and the stream was not resumed."
    return analyzer.warn("gap", lost) + analyzer.finish()
