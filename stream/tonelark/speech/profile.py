"""What is known of a reader from their words so far: how well they match, and their accent."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import astuple

from tonelark.speech.phone_text import BLANK

_MEMORY = 0.975
_PRIOR, _PRIOR_WORDS = 0.7, 3
"""A reader starts as if a few words had matched this well."""
_REMEMBERED_SOUNDS = 400
_SAID = 128
"""Added to a symbol that was said, so that a pair of bytes is found only in its own order."""
_TIMES_FOR_A_HABIT = 2
_USUAL_STRAIN, _WORDS_TO_JUDGE = 0.22, 8


class Sums(Struct, frozen=True, array_like=True):
    """Over a reader's attempts, of which the last forty or so count most."""

    words: float = 0
    probability: float = 0
    support: float = 0
    likeness: float = 0
    certainty: float = 0
    vowel: float = 0
    in_order: float = 0
    near_misses: float = 0


class ReaderProfile(Struct, frozen=True, array_like=True):
    sums: Sums = Sums()
    sounds: bytes = b""
    """Each recent symbol of the text, and then what was said for it."""
    fit: float = 1
    """The probability that the recogniser suits this voice in this room."""

    def after(self, word: Sums, sounds: Iterable[tuple[int, int]]) -> "ReaderProfile":
        sums = zip(astuple(self.sums), astuple(word), strict=True)
        pairs = bytes(code for meant, said in sounds for code in (meant, _SAID + said))
        return ReaderProfile(
            Sums(*(past * _MEMORY + new for past, new in sums)),
            (self.sounds + pairs)[-2 * _REMEMBERED_SOUNDS :],
        )

    def usual(self, measure: str) -> float:
        total: float = getattr(self.sums, measure)
        return (total + _PRIOR * _PRIOR_WORDS) / (self.sums.words + _PRIOR_WORDS)

    def habits(self, symbols: Iterable[int]) -> list[tuple[int, int]]:
        """Those that the reader has mostly said as one other sound, each with that sound."""
        found = []
        for meant in sorted(set(symbols)):
            times = self.sounds.count(meant)
            if 2 * self.sounds.count(bytes((meant, _SAID + meant))) < times:
                heard = [after[0] - _SAID for after in self.sounds.split(bytes([meant]))[1:]]
                usual = max(sorted(heard), key=heard.count)
                if usual != BLANK and heard.count(usual) >= max(_TIMES_FOR_A_HABIT, times // 2 + 1):
                    found.append((meant, usual))
        return found

    def evidence(self) -> dict[str, float]:
        means = ("probability", "support", "likeness", "certainty", "in_order", "near_misses")
        return {
            name: getattr(self.sums, name) / (self.sums.words or float("nan")) for name in means
        }

    def strain(self) -> float:
        """How unsure the recogniser is of whatever it hears, which tells an unsuitable voice or
        room from a poor reader: mistakes and unrelated speech are heard clearly."""
        unsure = self.sums.words - self.sums.certainty + _USUAL_STRAIN * _WORDS_TO_JUDGE
        return unsure / (self.sums.words + _WORDS_TO_JUDGE)
