"""How the items of a list are said: letters by name, and nonsense words as they are spelt."""

import re

from tonelark.languages.base import Way
from tonelark.languages.english.dictionary import lookup

_OTHER_NAMES = {"z": ("zed",), "h": ("haitch",)}


def letter_names(item: str) -> tuple[Way, ...]:
    """The dictionary has a letter's name under the letter and a full stop. `Aa` is one letter."""
    letters = "".join(dict.fromkeys(item.casefold().replace(".", "")))
    named = tuple(letter + "." * letter.isascii() for letter in letters)
    return (named, *((other,) for other in _OTHER_NAMES.get(letters, ())))


def sounded_out(item: str) -> tuple[Way, ...]:
    word = item.casefold().rstrip(".")
    # The dictionary says "february" for feb. It has no such entry with the last letter doubled.
    vowels = len(re.findall("[aeiouy]", word))
    if any(sum(phone[-1].isdigit() for phone in way) > vowels for way in lookup(word)[:1]):
        word += word[-1]
    return ((word,),)
