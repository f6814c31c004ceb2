"""The vocabulary: everything that the analyzer and the service say about a stream.

Times are seconds from the stream's first sample. What cannot be measured is None.
"""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

PROTOCOL = 1

Mode = Literal["tokens", "reading"]
Season = Literal["autumn", "fall", "winter", "spring"]
Task = Literal["passage", "words", "nonsense", "letters"]
Ending = Literal["finished", "timed_out", "cut_off"]
Category = Literal["correct", "missed", "incorrect"]
WordLabel = Literal["correct", "missed", "substituted", "disfluent", "incorrect"]
Miscue = Literal["C", "M", "S1", "Sm", "D", "I"]
WarningCode = Literal[
    "clipping", "too_quiet", "no_signal", "noisy", "gap", "rate_mismatch", "model_mismatch"
]
Features = dict[str, float | None]


class Message(Struct, tag_field="type", kw_only=True):
    stream: str = ""

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class Ready(Message, tag="ready", kw_only=True):
    """The server's answer to `start`."""

    protocol: int = PROTOCOL
    received: int = 0
    """The byte from which the client sends its audio."""


class Ack(Message, tag="ack", kw_only=True):
    """Audio that need never be sent again, even after a crash."""

    received: int
    """Bytes."""


class FrameTracks(Message, tag="frames", kw_only=True):
    """Measurements every `step` seconds; item i is centred on `start + i * step`."""

    start: float
    step: float
    speech: list[float]
    """Probability, 0 to 1."""
    f0: list[float | None]
    """Hz, as are `f1` and `f2`."""
    f1: list[float | None]
    f2: list[float | None]
    intensity: list[float | None]
    """dB on Praat's scale, where a full-scale sine wave is 91."""


class Annotation(Message, kw_only=True):
    """An event that is numbered and stored. `stream` and `seq` identify it."""

    seq: int = 0
    """From 1, without gaps. 0 marks an error that belongs to no stream's record."""


class StreamStart(Annotation, tag="stream_start", kw_only=True):
    """The first annotation of every stream."""

    mode: Mode
    device: str
    speaker: str | None
    passage: list[str] | None
    """The text's sentences."""
    words: list[list[str]] | None = None
    """Each sentence's words. `word` events count through them."""
    language: str | None = None
    task: Task = "passage"
    limit: float | None = None
    """Seconds that are scored, from the reader's first word."""
    grade: int | None = None
    season: Season | None = None
    started_at: datetime
    models: dict[str, str]


class SpeechStart(Annotation, tag="speech_start", kw_only=True):
    time: float


class SpeechEnd(Annotation, tag="speech_end", kw_only=True):
    time: float


class Confidence(Struct):
    """The probability that each label is right."""

    tone: float
    vowel: float
    gender: float


class Token(Annotation, tag="token", kw_only=True):
    """One syllable, cut out and labelled."""

    index: int
    start: float
    end: float
    voiced_start: float | None
    voiced_end: float | None
    tone: int | str
    """1 to 4 with the shipped model; a lab's own model gives its own labels."""
    vowel: str
    gender: str
    confidence: Confidence
    contour: list[float | None]
    """F0 in Hz at 10 even points of the voiced part."""
    f1: float | None
    """Hz, the median over the middle half of the voiced part, as is `f2`."""
    f2: float | None
    review: bool
    """True where a person should listen."""
    clipped: bool = False


class Syllable(Annotation, tag="syllable", kw_only=True):
    time: float
    """Of the nucleus."""


class Pause(Annotation, tag="pause", kw_only=True):
    start: float
    end: float


class Sentence(Annotation, tag="sentence", kw_only=True):
    index: int
    start: float
    end: float
    syllables: int
    expected_syllables: int | None
    features: Features


class Word(Annotation, tag="word", kw_only=True):
    """How one word of the passage was read. A later event for an index replaces the earlier."""

    index: int
    text: str
    label: WordLabel
    miscue: Miscue
    error: bool
    """Whether a teacher would count it against words correct per minute."""
    start: float | None
    end: float | None
    confidence: float
    heard: str | None = None
    """The sounds that were said, in IPA."""
    scored: bool = True
    """False where it counts for nothing: in a title or label, or outside the reading."""


class Clock(Struct, frozen=True):
    """The examiner's stopwatch."""

    start: float
    stop: float
    untimed: tuple[tuple[float, float], ...] = ()
    """Stretches between the two that are not the reader's: a late screen, or a label read aloud."""
    gaps: tuple[float, ...] = ()
    """The times at which audio was lost."""
    self_paced: bool = True


class Skill(Annotation, tag="skill", kw_only=True):
    """The running estimate of a reader's skill."""

    time: float
    category: Category | None
    probabilities: dict[Category, float] | None
    reason: str
    fluency: float | None
    """0 to 10."""
    wcpm: float | None = None
    accuracy: float | None = None
    """The share of the words reached that were read without error."""
    percentile: float | None = None
    """Of `wcpm` in the grade's norms, for a self-paced reading."""
    clock: Clock | None = None
    ending: Ending | None = None
    """None while the reading goes on. Once it is set, a client may end the stream."""
    features: Features
    final: bool


class AudioWarning(Annotation, tag="warning", kw_only=True):
    time: float
    code: WarningCode
    message: str


class Error(Annotation, tag="error", kw_only=True):
    """The last event of a stream that ended badly."""

    code: str
    message: str


class Summary(Annotation, tag="summary", kw_only=True, omit_defaults=True):
    """The last event of a stream that ended well. It has its own mode's totals only."""

    seconds: float
    speech_seconds: float
    tokens: int | msgspec.UnsetType = msgspec.UNSET
    review: int | msgspec.UnsetType = msgspec.UNSET
    tones: dict[str, int] | msgspec.UnsetType = msgspec.UNSET
    vowels: dict[str, int] | msgspec.UnsetType = msgspec.UNSET
    genders: dict[str, int] | msgspec.UnsetType = msgspec.UNSET
    sentences: int | msgspec.UnsetType = msgspec.UNSET
    syllables: int | msgspec.UnsetType = msgspec.UNSET
    pauses: int | msgspec.UnsetType = msgspec.UNSET
    category: Category | msgspec.UnsetType | None = msgspec.UNSET
    fluency: float | msgspec.UnsetType | None = msgspec.UNSET
    words: dict[WordLabel, int] | msgspec.UnsetType | None = msgspec.UNSET
    errors: int | msgspec.UnsetType | None = msgspec.UNSET
    reading_seconds: float | msgspec.UnsetType | None = msgspec.UNSET
    """The time that `wcpm` is measured over."""
    wcpm: float | msgspec.UnsetType | None = msgspec.UNSET
    accuracy: float | msgspec.UnsetType | None = msgspec.UNSET
    percentile: float | msgspec.UnsetType | None = msgspec.UNSET
    clock: Clock | msgspec.UnsetType | None = msgspec.UNSET
    ending: Ending | msgspec.UnsetType | None = msgspec.UNSET
    """`cut_off` is incomplete: the audio ended too soon, or part of it was lost."""


Event = (
    Ready
    | Ack
    | FrameTracks
    | StreamStart
    | SpeechStart
    | SpeechEnd
    | Token
    | Syllable
    | Pause
    | Sentence
    | Word
    | Skill
    | AudioWarning
    | Error
    | Summary
)


def ends_reading(event: Message) -> bool:
    """Whether it says that the reading is over, so that its stream may be ended."""
    return isinstance(event, Skill) and event.ending is not None


encode_event = msgspec.json.Encoder().encode
decode_event = msgspec.json.Decoder[Event](Event).decode
