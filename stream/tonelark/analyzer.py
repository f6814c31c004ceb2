"""The core's entry point: samples in, events out. It reads its models, and no other file."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any, Self

import msgspec
import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from tonelark.annotator import Annotator
from tonelark.audio.mix import Mixer
from tonelark.audio.resample import RATE, Resampler
from tonelark.audio.samples import as_samples
from tonelark.errors import TonelarkError
from tonelark.events import Annotation, AudioWarning, Error, Message, Mode, StreamStart, WarningCode
from tonelark.frames import STEP, Frames
from tonelark.frames.front_end import BATCH_FRAMES, FrontEnd, measure, samples_for
from tonelark.frames.listener import listener_model
from tonelark.frames.room import RoomWatch
from tonelark.frames.tracks import frame_tracks
from tonelark.settings import MAX_STREAM_SECONDS, Settings, parse_fields
from tonelark.state import Floats, pack, unpack
from tonelark_models.storage import ModelError

CHECKPOINT_FORMAT = 4
BATCHES_A_STEP = 5
"""The front end and a mode push each other out of the cache, so they take turns only this often."""


def _token_annotator(settings: Settings) -> Annotator:
    # Late, so that each mode starts without loading the other's code.
    from tonelark.tokens.annotator import TokenAnnotator

    return TokenAnnotator(settings)


def _reading_annotator(settings: Settings) -> Annotator:
    from tonelark.reading.annotator import ReadingAnnotator

    return ReadingAnnotator(settings)


ANNOTATORS: dict[Mode, Callable[[Settings], Annotator]] = {
    "tokens": _token_annotator,
    "reading": _reading_annotator,
}
"""By mode. Replace an entry to annotate that mode in your own way."""


class _State(Struct):
    stream: str
    mixer: Mixer
    resampler: Resampler
    front: FrontEnd
    started_at: datetime
    room: RoomWatch = field(default_factory=RoomWatch)
    samples: int = 0
    seq: int = 0


class _Checkpoint(Struct):
    format: int
    settings: Settings
    models: dict[str, str]
    queue: list[Floats]
    core: bytes
    mode: bytes


class Analyzer:
    """Annotates one stream.

    >>> analyzer = Analyzer(mode="tokens", rate=48_000)
    >>> events = analyzer.push(np.zeros(4800)) + analyzer.finish()

    `options` are the other fields of `Settings`. `started_at` is when a recording was made. Bad
    settings or audio raise `TonelarkError`.
    """

    def __init__(
        self,
        mode: Mode = "tokens",
        rate: int = 16_000,
        *,
        stream: str = "",
        started_at: datetime | None = None,
        **options: Any,
    ) -> None:
        fields = msgspec.to_builtins({"mode": mode, "rate": rate, **options}, enc_hook=_plain)
        self.settings = parse_fields(fields, Settings)
        try:
            self._annotator = ANNOTATORS[mode](self.settings)
        except ModelError as error:
            raise TonelarkError("bad_model", str(error)) from None
        self._queue: list[Floats] = []
        self._finished = False
        self._state = _State(
            stream or uuid.uuid4().hex,
            Mixer.of(self.settings.channels),
            Resampler(self.settings.rate),
            FrontEnd(classic=self._annotator.needs_classic_pitch),
            (started_at or datetime.now(UTC)).astimezone(UTC),
        )

    @classmethod
    def from_settings(cls, settings: Settings, stream: str = "") -> Self:
        return cls(stream=stream, **_fields(settings))

    @property
    def stream(self) -> str:
        return self._state.stream

    @property
    def seq(self) -> int:
        """The number of the last annotation given out."""
        return self._state.seq

    @property
    def seconds(self) -> float:
        """The audio's own clock: how much has been fed."""
        return self._state.samples / self.settings.rate

    @property
    def slack(self) -> int:
        """How many more samples must be fed before a token, word or sentence can end.

        Analysing them in one go costs far less, and delays none of those.
        """
        if self.settings.frames or not self._state.seq:
            return 0
        needed = samples_for(self._annotator.awaited) * self.settings.rate // RATE
        return max(needed - self._state.samples, 0)

    @property
    def models(self) -> dict[str, str]:
        return {"frames": listener_model().name, **self._annotator.models}

    def set_format(self, rate: int, channels: int) -> None:
        """Correct the declared format before the first sample, as a container's header does."""
        if self._state.samples:
            raise TonelarkError("bad_audio", "The format changed mid-stream. Start a new stream.")
        fields = _fields(self.settings)
        fields.update(rate=rate, channels=channels)
        self.settings = Settings(**fields)
        self._state.mixer, self._state.resampler = Mixer.of(channels), Resampler(rate)

    def push(self, chunk: NDArray[Any]) -> list[Message]:
        """Analyse the next samples: floats with full scale at 1, or int16; a column a channel."""
        self.feed(chunk)
        return [] if self.slack else advance([self])[0]

    def feed(self, chunk: NDArray[Any]) -> None:
        """Queue samples for `advance`. Bad ones raise, and leave the stream as it was."""
        self._require_open()
        if self._state.samples + len(chunk) > MAX_STREAM_SECONDS * self.settings.rate:
            raise TonelarkError("limit", "The limit is 8 hours a stream. Start a new stream.")
        if len(samples := as_samples(chunk, self.settings.channels)):
            self._state.samples += len(samples)
            self._queue.append(samples)

    def mark(self, sentence: int) -> None:
        """The screen shows this sentence, counted from 0, after the samples fed so far."""
        self._require_open()
        self._annotator.mark(sentence, self.seconds)

    def warn(self, code: WarningCode, message: str) -> list[Message]:
        """Number a warning that only the caller can know of, such as a gap in the audio."""
        warning = AudioWarning(time=round(self.seconds, 3), code=code, message=message)
        events = advance([self])[0]
        if code == "gap":
            self._annotator.lose(self.seconds)
        return events + self._stamp([warning])

    def fail(self, error: TonelarkError) -> list[Message]:
        """End the stream with the events already due, and then an `error`."""
        self._finished = True
        return advance([self])[0] + self._stamp([Error(code=error.code, message=error.message)])

    def finish(self) -> list[Message]:
        """Flush everything. The last event is the `summary`, or an `error` if none can be given."""
        self._require_open()
        self._finished = True
        events, state = advance([self])[0], self._state
        rest = np.concatenate((state.resampler.push(state.mixer.flush()), state.resampler.flush()))
        for frames in (*measure([state.front], [rest]), state.front.finish()):
            events += _annotate([self], [frames])[0]
        events += self._stamp(warning for _, warning in state.room.finish())
        return events + self._stamp(self._annotator.finish(round(self.seconds, 3)))

    def save(self) -> bytes:
        """A checkpoint, from which `restore` goes on to the same events."""
        core, mode = pack(self._state), pack(self._annotator.state)
        return pack(
            _Checkpoint(CHECKPOINT_FORMAT, self.settings, self.models, self._queue, core, mode)
        )

    @classmethod
    def restore(cls, saved: bytes) -> Self:
        changed = TonelarkError(
            "cannot_resume", "The release or a model has changed. Start a new stream."
        )
        try:
            checkpoint = unpack(saved, _Checkpoint)
            analyzer = cls.from_settings(checkpoint.settings)
            if (checkpoint.format, checkpoint.models) != (CHECKPOINT_FORMAT, analyzer.models):
                raise changed
            analyzer._queue = checkpoint.queue
            analyzer._state = unpack(checkpoint.core, _State)
            analyzer._annotator.state = unpack(checkpoint.mode, type(analyzer._annotator.state))
        except msgspec.DecodeError:
            raise changed from None
        return analyzer

    def _require_open(self) -> None:
        if self._finished:
            raise TonelarkError("finished", "This stream has ended. Make a new Analyzer.")

    def _take(self) -> Floats:
        """The next few seconds from the queue, as mono at 16 kHz."""
        queue, most = self._queue, round(BATCH_FRAMES * STEP * self.settings.rate)
        if len(queue) > 1 and len(queue[0]) < most:
            queue[:] = [np.concatenate(queue)]
        first = queue.pop(0)
        if len(first) > most:
            queue.insert(0, first[most:])
        return self._state.resampler.push(self._state.mixer.push(first[:most]))

    def _opening(self) -> StreamStart:
        return StreamStart(
            mode=self.settings.mode,
            device=self.settings.device,
            speaker=self.settings.speaker,
            language=self._annotator.language or self.settings.language,
            task=self.settings.task,
            limit=self.settings.limit,
            grade=self.settings.grade,
            season=self.settings.season,
            passage=self._annotator.passage,
            words=self._annotator.words,
            started_at=self._state.started_at,
            models=self.models,
        )

    def _stamp(self, events: Iterable[Message]) -> list[Message]:
        stamped = list(events)
        for event in stamped:
            event.stream = self._state.stream
            if isinstance(event, Annotation):
                event.seq = self._state.seq = self._state.seq + 1
        return stamped


def advance(analyzers: Sequence[Analyzer]) -> list[list[Message]]:
    """Analyse all that has been fed to these analyzers in shared batches: each one's events."""
    events = [[] if each.seq else each._stamp([each._opening()]) for each in analyzers]
    while places := [place for place, each in enumerate(analyzers) if each._queue]:
        busy = [analyzers[place] for place in places]
        for place, new in zip(places, _annotate(busy, _measure(busy)), strict=True):
            events[place] += new
    return events


def _measure(analyzers: Sequence[Analyzer]) -> list[Frames]:
    """The frames of each one's queue, up to `BATCHES_A_STEP` batches of it."""
    parts: dict[Analyzer, list[Frames]] = {each: [] for each in analyzers}
    for _ in range(BATCHES_A_STEP):
        if not (analyzers := [each for each in analyzers if each._queue]):
            break
        chunks = [each._take() for each in analyzers]
        measured = measure([each._state.front for each in analyzers], chunks)
        for each, frames in zip(analyzers, measured, strict=True):
            parts[each].append(frames)
    return [Frames.joined(own) for own in parts.values()]


def _annotate(analyzers: Sequence[Analyzer], frames: Sequence[Frames]) -> list[list[Message]]:
    events: list[list[Message]] = [[] for _ in analyzers]
    by_mode: defaultdict[type[Annotator], list[int]] = defaultdict(list)
    for place, analyzer in enumerate(analyzers):
        by_mode[type(analyzer._annotator)].append(place)
    for kind, places in by_mode.items():
        found = kind.step_all(
            [analyzers[place]._annotator for place in places], [frames[place] for place in places]
        )
        for place, due in zip(places, found, strict=True):
            analyzer, own = analyzers[place], frames[place]
            if analyzer.settings.frames:
                firsts = range(own.first, own.stop, BATCH_FRAMES)
                tracks = (frame_tracks(own.between(at, at + BATCH_FRAMES)) for at in firsts)
                events[place] += analyzer._stamp(tracks)
            if due := [*analyzer._state.room.step(own), *due]:
                due.sort(key=itemgetter(0))
                events[place] += analyzer._stamp(event for _, event in due)
    return events


def _fields(settings: Settings) -> dict[str, Any]:
    """Without those that a subclass adds, such as a `start` message's key."""
    return {name: getattr(settings, name) for name in Settings.__struct_fields__}


def _plain(value: object) -> object:
    """Paths and NumPy numbers among the options."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)
