"""Tokens and words as a reviewer sees them: the corrected event, and the fields added here."""

import msgspec
from pydantic import BaseModel

from tonelark.events import Miscue, Token, Word, WordLabel
from tonelark.languages.english.respelling import respell
from tonelark.review.recording import Recording, Reviewed
from tonelark.review.takes import Take, is_doubtful, take_of


class TokenAnswer(BaseModel, from_attributes=True):
    tone: int | str
    vowel: str
    gender: str
    start: float
    end: float
    review: bool


class WordAnswer(BaseModel, from_attributes=True):
    label: WordLabel
    miscue: Miscue
    error: bool
    start: float | None
    end: float | None
    scored: bool


class TokenItem(BaseModel, extra="allow"):
    """A `token` event as corrected, with these fields added."""

    model: TokenAnswer
    checked: bool
    discarded: bool
    doubtful: bool
    """Whether a person should listen, or had to before it was `checked`."""
    take: Take | None
    speaker: str | None


class WordItem(BaseModel, extra="allow"):
    """The last `word` event for a word, as corrected, with these fields added."""

    model: WordAnswer
    checked: bool
    said: str | None
    heard_as: str | None
    """`heard` in plain letters."""


def token_item(recording: Recording, token: Reviewed[Token], speaker: str | None) -> TokenItem:
    added = {
        "discarded": token.discarded,
        "doubtful": is_doubtful(recording, token),
        "take": take_of(recording, token) or None,
        "speaker": speaker,
    }
    return TokenItem(**msgspec.to_builtins(token.now) | _common(token) | added)


def word_item(word: Reviewed[Word]) -> WordItem:
    added = {"said": word.said, "heard_as": heard_as(word)}
    return WordItem(**msgspec.to_builtins(word.now) | _common(word) | added)


def heard_as(word: Reviewed[Word]) -> str | None:
    return respell(word.now.heard) if word.now.heard else None


def _common(item: Reviewed[Token] | Reviewed[Word]) -> dict[str, object]:
    return {"model": item.model, "checked": item.checked}
