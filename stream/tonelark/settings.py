"""What a stream's analysis depends on, and the limits on it."""

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from tonelark.errors import TonelarkError
from tonelark.events import Mode, Season, Task

MIN_RATE, MAX_RATE = 8_000, 192_000
MAX_CHANNELS = 8
MAX_TEXT_CHARACTERS = 100_000
MAX_STREAM_SECONDS = 8 * 3600

Name = Annotated[str, Meta(min_length=1, max_length=200)]
Seconds = Annotated[float, Meta(ge=0, le=MAX_STREAM_SECONDS)]


class Settings(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    mode: Mode = "tokens"
    rate: int = 16_000
    channels: int = 1
    device: Name = "default"
    speaker: Name | None = None
    model: str | None = None
    """A shipped model's name or a trained model's folder."""
    frames: bool = False
    intervals: list[tuple[Seconds, Seconds]] | None = None
    """Where the tokens or sentences are, if known: a TextGrid's intervals or an .srt's cues."""
    vowels: list[Name] | None = None
    text: str | list[str] | None = None
    language: Name | None = None
    task: Task = "passage"
    """What is read. In a list, each item is a word."""
    limit: Annotated[float, Meta(ge=1, le=MAX_STREAM_SECONDS)] | None = None
    """Score only this many seconds, from the reader's first word."""
    syllables: list[Annotated[int, Meta(ge=0, le=MAX_TEXT_CHARACTERS)]] | None = None
    """The user's own count for each sentence."""
    pronunciations: dict[Name, Name] | None = None
    words: bool = True
    """Follow the reader word by word, where the language has a recogniser."""
    recogniser: str | None = None
    """A large pretrained model to use for that, by hub name or folder."""
    pace: Literal["self", "karaoke"] | None = None
    """Who sets the pace. Unless told, marks or intervals mean karaoke."""
    grade: Annotated[int, Meta(ge=0, le=12)] | None = None
    season: Season | None = None

    def __post_init__(self) -> None:
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise TonelarkError(
                "limit", f"rate is {self.rate} Hz; the limit is {MIN_RATE} to {MAX_RATE} Hz."
            )
        if not 1 <= self.channels <= MAX_CHANNELS:
            raise TonelarkError(
                "limit", f"channels is {self.channels}; the limit is 1 to {MAX_CHANNELS} channels."
            )
        length = len(self.text) if isinstance(self.text, str) else sum(map(len, self.text or ()))
        if length > MAX_TEXT_CHARACTERS:
            raise TonelarkError(
                "limit", f"text has {length:,} characters; the limit is {MAX_TEXT_CHARACTERS:,}."
            )
        if any(end <= start for start, end in self.intervals or ()):
            raise TonelarkError("bad_settings", "Each of the intervals must end after it starts.")


S = TypeVar("S", bound=Struct)


def parse_fields(fields: Mapping[str, Any], kind: type[S]) -> S:
    """Check a user's fields against `kind`, naming the nearest known field for an unknown one."""
    known = kind.__struct_fields__
    for name in fields:
        if name not in known and name != kind.__struct_config__.tag_field:
            nearest = difflib.get_close_matches(name[:60].lower(), known, n=1, cutoff=0)
            hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
            raise TonelarkError("unknown_field", f"Unknown field '{name[:60]}'.{hint}")
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, TonelarkError):
            raise error.__cause__ from None
        raise TonelarkError("bad_settings", f"{str(error)[:300]}.") from None
