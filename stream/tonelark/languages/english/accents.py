"""What regional accents and running speech do to English words. None of it is a miscue."""

import re
from collections.abc import Iterator

from tonelark.languages.base import Way

VOWELS = ("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW")
_VOWEL = f"(?:{'|'.join(VOWELS)})"
_HABITS = (
    # No r after a vowel: "car", and "butter" with a plain schwa.
    ((rf"({_VOWEL} )R (?!{_VOWEL})", r"\1"), (rf"({_VOWEL} .*)ER (?!{_VOWEL})", r"\1AH ")),
    # The long vowel of "bath" and "dance".
    ((r"AE (?=F T |F $|TH |S [KPT] |S $|N (?:S|T|CH) )", "AA "),),
    # "Walkin'".
    ((rf"({_VOWEL} .*)IH NG $", r"\1IH N "),),
)
_WEAK_FORMS = {
    "am": "AH M",
    "and": "AH N/AE N/N",
    "are": "AH",
    "as": "AH Z",
    "at": "AH T",
    "but": "B AH",
    "could": "K AH D",
    "do": "D AH",
    "for": "F AH",
    "from": "F AH M",
    "had": "HH AH D/AH D/AE D",
    "has": "AH Z/AE Z",
    "have": "HH AH V/AH V/AE V",
    "he": "IY",
    "her": "ER/HH AH/AH",
    "him": "IH M",
    "his": "IH Z",
    "into": "IH N T AH",
    "just": "JH AH S",
    "must": "M AH S",
    "of": "AH",
    "or": "AH",
    "should": "SH AH D",
    "them": "AH M",
    "was": "W AH Z",
    "were": "W AH",
    "will": "W AH L",
    "would": "W AH D",
    "you": "Y AH",
    "your": "Y ER/Y AH",
}
"""Beyond those that the dictionary has."""


def accented(ways: tuple[Way, ...]) -> tuple[Way, ...]:
    """The other ways that regular habits make of these."""
    made = dict.fromkeys(each for way in ways for each in _with_habits(way))
    return tuple(way for way in made if way not in ways)


def weak_forms(spoken: tuple[str, ...]) -> tuple[Way, ...]:
    """How a small word may be said unstressed, between others."""
    forms = _WEAK_FORMS.get(" ".join(spoken))
    return tuple(tuple(form.split()) for form in forms.split("/")) if forms else ()


def _with_habits(way: Way) -> Iterator[Way]:
    """Each habit alone, and on top of those before it."""
    plain = together = " ".join(way) + " "
    for rules in _HABITS:
        alone = plain
        for pattern, result in rules:
            alone, together = (re.sub(pattern, result, each) for each in (alone, together))
        yield from (tuple(alone.split()), tuple(together.split()))
