"""What review and exports start from: one stream's events, with people's corrections applied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, BinaryIO, Generic, Literal, TypeVar

from msgspec.structs import replace

from tonelark.errors import TonelarkError
from tonelark.events import AudioWarning, Message, Mode, StreamStart, Summary, Token, Word
from tonelark.reading.examiner import Score, score

E = TypeVar("E", bound=Message)
Item = TypeVar("Item", Token, Word)
Kind = Literal["token", "word"]
Values = Mapping[str, Any]
Incomplete = Literal["cut_off", "abandoned", "events_missing"]
Place = tuple[Kind | Literal["reading"], int]
BOUNDS: Place = ("reading", 0)
"""The place among the corrections of a teacher's `start`, `stop` and `stuck`."""


@dataclass(frozen=True)
class Reviewed(Generic[Item]):
    """A token or word as it now stands, beside the model's answer."""

    now: Item
    model: Item
    correction: Values | None
    """None until a person has listened."""

    @property
    def checked(self) -> bool:
        return self.correction is not None

    @property
    def discarded(self) -> bool:
        return bool((self.correction or {}).get("discarded"))

    @property
    def said(self) -> str | None:
        return (self.correction or {}).get("said")


@dataclass(frozen=True)
class Recording:
    name: str | PurePath
    """What its files are called. A path keeps its folders."""
    events: Sequence[Message]
    corrections: Mapping[Place, Values] = field(default_factory=dict)
    """By type and index: the fields that a person set, and `discarded` or `said`."""
    takes: Mapping[int, Values] = field(default_factory=dict)
    """By token index: the `prompt` on screen, its `repetition`, `style`, `take` and `verdict`."""
    audio: Path | BinaryIO | None = None
    textgrid: Path | None = None
    """The user's own TextGrid, whose tiers are kept."""
    speaker: str | None = None
    """Who it really was, where that is not the speaker in `stream_start`."""
    title: str | None = None
    zone: tzinfo | None = None
    """The school's. None for this machine's own."""
    stored: Values = field(default_factory=dict)
    """What the store knows better than the events: `grade`, `season`, `reason`, `incomplete`."""

    def of(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    @cached_property
    def opening(self) -> StreamStart | None:
        return next(iter(self.of(StreamStart)), None)

    @cached_property
    def summary(self) -> Summary | None:
        return next(reversed(self.of(Summary)), None)

    @property
    def mode(self) -> Mode:
        return self.opening.mode if self.opening else "tokens"

    @property
    def who(self) -> str | None:
        """For a file with no speaker: a reading's own name, or the folder of a speaker's tokens."""
        named = self.speaker or (self.opening.speaker if self.opening else None)
        if named or not isinstance(self.name, PurePath):
            return named
        in_folder = self.mode == "tokens" and self.name.parent.name
        return self.name.parent.as_posix() if in_folder else self.name.name

    @cached_property
    def tokens(self) -> list[Reviewed[Token]]:
        return [token for token in self.all_tokens if not token.discarded]

    @cached_property
    def all_tokens(self) -> list[Reviewed[Token]]:
        """With those that a person discarded, which only a reviewer is shown."""
        return self._reviewed("token", self.of(Token))

    @cached_property
    def words(self) -> list[Reviewed[Word]]:
        """Those outside a teacher's bounds are not `scored`, and a stuck word is an error."""
        if not (self.bounds and (scored := self.score())):
            return self.marked_words
        marked = {word.now.index: word for word in self.marked_words}
        counted = {word.index: word for word in scored.counted}
        return [
            Reviewed(
                counted.get(index) or replace(word.now, scored=False), word.model, word.correction
            )
            if (word := marked.get(index))
            else Reviewed(counted[index], counted[index], {})
            for index in sorted(marked.keys() | counted.keys())
        ]

    @cached_property
    def marked_words(self) -> list[Reviewed[Word]]:
        return self._reviewed("word", self.of(Word))

    @property
    def bounds(self) -> Values:
        return self.corrections.get(BOUNDS, {})

    def score(self, grade: int | None = None, season: str | None = None) -> Score | None:
        """The reading as corrected. None until it has ended."""
        if not (self.opening and self.summary):
            return None
        words = (word.now for word in self.marked_words)
        return score(self.opening, self.summary, words, grade=grade, season=season, **self.bounds)

    def is_cut_off(self, ending: str | None) -> bool:
        """Without an `ending`, lost audio is the only sign."""
        lost = any(warning.code == "gap" for warning in self.of(AudioWarning))
        return self.summary is None or (ending == "cut_off" if ending else lost)

    @property
    def incomplete(self) -> Incomplete | None:
        ending = (self.summary and self.summary.ending) or None
        cut_off = self.mode == "reading" and self.is_cut_off(ending)
        cause: Incomplete | None = self.stored.get("incomplete")
        return cause or ("cut_off" if cut_off else None)

    def token(self, index: int) -> Reviewed[Token]:
        return _find(self.all_tokens, "token", index)

    def word(self, index: int) -> Reviewed[Word]:
        return _find(self.words, "word", index)

    def prompt_text(self, index: int) -> str | None:
        return self.takes[index]["prompt"]["text"] if index in self.takes else None

    def sentence_text(self, index: int) -> str | None:
        passage = (self.opening.passage if self.opening else None) or []
        return passage[index] if index < len(passage) else None

    def _reviewed(self, kind: Kind, events: list[Item]) -> list[Reviewed[Item]]:
        items = []
        for index, event in sorted({event.index: event for event in events}.items()):
            correction = self.corrections.get((kind, index))
            changes = {} if correction is None else {"review": False, **correction}
            fields = changes.keys() & event.__struct_fields__
            now = replace(event, **{name: changes[name] for name in fields})
            items.append(Reviewed(now, event, correction))
        return items


def _find(items: list[Reviewed[Item]], kind: Kind, index: int) -> Reviewed[Item]:
    for item in items:
        if item.now.index == index:
            return item
    raise TonelarkError("not_found", f"This stream has no {kind} {index}.")
