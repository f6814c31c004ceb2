"""All that belongs to one language: spoken forms, sounds, syllables and norms.

To add one, subclass `Language` and `register` it.
"""

import re
import unicodedata
from collections.abc import Collection

from tonelark.languages.base import Language, Norms, SentenceCues
from tonelark.languages.english.language import English
from tonelark.languages.mandarin.language import Mandarin
from tonelark.languages.others import OTHERS, OtherLanguage

__all__ = ["LANGUAGES", "Language", "Norms", "SentenceCues", "guess", "language", "register"]

UNKNOWN = "und"
LANGUAGES: dict[str, Language] = {}
"""By code, and by each of their other names."""


def register(*languages: Language) -> None:
    LANGUAGES.update({name: each for each in languages for name in (each.code, *each.names)})


def language(code: str) -> Language:
    """By code or name, such as `en-GB` or `English`. One that is not listed gets general rules."""
    name = re.split("[-_ ]", code.strip().casefold())[0]
    return LANGUAGES.get(name) or OtherLanguage(name)


def guess(words: Collection[str]) -> Language:
    """The language of a text, from the script of its distinct words."""
    written = [word for word in words if word[0].isalpha()]
    scripts = [unicodedata.name(char, "?").split()[0] for char in "".join(written) or "a"]
    script = max(sorted(set(scripts)), key=scripts.count)
    likely = (
        each
        for each in LANGUAGES.values()
        if each.writing_system == script and each.claims(written)
    )
    return next(likely, language(UNKNOWN))


register(English(), Mandarin(), *OTHERS)
