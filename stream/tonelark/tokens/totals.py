"""The totals of a stream's tokens, as its `summary` gives them."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct, field
from msgspec.structs import asdict

from tonelark.events import Token


class TokenTotals(Struct):
    tokens: int = 0
    review: int = 0
    tones: dict[str, int] = field(default_factory=dict)
    vowels: dict[str, int] = field(default_factory=dict)
    genders: dict[str, int] = field(default_factory=dict)

    def add(self, token: Token) -> None:
        self.tokens += 1
        self.review += token.review
        labels = map(str, (token.tone, token.vowel, token.gender))
        for counts, label in zip((self.tones, self.vowels, self.genders), labels, strict=True):
            counts[label] = counts.get(label, 0) + 1


def token_totals(tokens: Iterable[Token]) -> dict[str, Any]:
    totals = TokenTotals()
    for token in tokens:
        totals.add(token)
    return asdict(totals)
