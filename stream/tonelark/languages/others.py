"""Languages that have no more than a rule for counting syllables."""

from dataclasses import dataclass

from tonelark.languages.base import Language
from tonelark.languages.english.language import English
from tonelark.languages.syllables import ANY_VOWELS


@dataclass(eq=False)
class OtherLanguage(Language):
    code: str
    names: tuple[str, ...] = ()
    nuclei: str = ANY_VOWELS
    writing_system: str | None = None
    full_vowels: str = ""
    """Accented letters that are a syllable of their own, though they would not be without it."""
    drops_schwa: bool = True
    quotes_english: bool = False
    """Its texts are in another writing_system, and their Latin words are English."""
    cues = English.cues
    """`Dr.` and `Prof.` are written in many languages."""

    def syllables(self, word: str) -> int:
        if self.quotes_english and word.isascii():
            return English().syllables(word)
        return super().syllables(word.translate(dict.fromkeys(map(ord, self.full_vowels), "a")))


_STRONG_APART = "[iuy]*[aeo](?:[iuy](?![aeo]))?|[iu]+|y"
OTHERS = (
    OtherLanguage("es", ("spanish",), _STRONG_APART, full_vowels="íú"),
    OtherLanguage("pt", nuclei=_STRONG_APART, full_vowels="íú"),
    OtherLanguage("it", nuclei=_STRONG_APART),
    OtherLanguage("fr", ("french",), "(?!(?<=[^aeiouy])u?es?$)[aeiouyœ]+", full_vowels="é"),
    OtherLanguage("de", ("german",), "aa|ee|oo|ai|ei|au|eu|ie|[aeiouy]"),
    OtherLanguage("id", nuclei="a[iu]$|[aeiou]"),
    OtherLanguage("cs", nuclei="[aeo]u|[aeiouy]|(?<=[^aeiouy])[rl](?![aeiouy])"),
    OtherLanguage("pl", nuclei="i?[aeouy]|i"),
    OtherLanguage("hi", ("hindi",), writing_system="DEVANAGARI", quotes_english=True),
    OtherLanguage("sa", drops_schwa=False),
    OtherLanguage("ko", writing_system="HANGUL"),
    OtherLanguage("ru", writing_system="CYRILLIC"),
    *(
        OtherLanguage(code, nuclei="[aeiouı]")
        for code in ("sw", "tr", "tl", "fil", "hu", "zu", "xh")
    ),
)
