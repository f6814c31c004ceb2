"""English: its words are followed, and its readers ranked."""

import re
from collections.abc import Collection, Mapping

from tonelark.languages.base import Language, Norms, Pronounce, SentenceCues, Way
from tonelark.languages.english.dictionary import lookup
from tonelark.languages.english.items import letter_names, sounded_out
from tonelark.languages.english.norms import NORMS, PERCENTILES
from tonelark.languages.english.patterns import spelling_patterns
from tonelark.languages.english.readings import fair_readings
from tonelark.languages.english.spoken import ABBREVIATIONS, TITLES, spoken_english

_LEAST_KNOWN = 0.65
"""Of a text's distinct words. The dictionary holds many Spanish and French ones too."""
_SILENT_ENDING = re.compile(r"(?<![^aeiouy]l)(?<![scxzgh])es$|(?<![^aeiouy]l)e$|(?<![td])ed$")
_SPLIT_VOWELS = re.compile(r"(?<![cgstx])i[aou]|[^gq]ua|eo|[aeiouy]ing$|sm$|^mc")


class English(Language):
    code, names, writing_system, symbols = "en", ("english", "eng"), "LATIN", "arpabet"
    norms = Norms(PERCENTILES, NORMS)
    cues = SentenceCues(
        TITLES,
        ABBREVIATIONS,
        before_numbers=("no", "jan", "mar", "apr", "jun", "jul", "sep"),
        times=("a.m.", "p.m."),
        starters=("I", "He", "She", "It", "We", "You", "They", "The", "There", "Then", "This"),
        who_said=r"(?:[A-Z]\S* ){1,2}(?:said|asked|cried|shouted|called|yelled|whispered)\b",
    )

    def claims(self, words: Collection[str]) -> bool:
        common = [word for word in words if not word.istitle()]
        known = (
            word.replace("’", "'").isascii() and all(map(lookup, self.spoken(word)))
            for word in common
        )
        return len(common) < 5 or sum(known) >= _LEAST_KNOWN * len(common)

    def spoken(self, word: str) -> tuple[str, ...]:
        return spoken_english(word)

    def readings(self, word: str, task: str, before: str = "", after: str = "") -> tuple[Way, ...]:
        if task == "words":
            before = after = ""  # An item has nothing to do with its neighbours.
        if task == "letters":
            return letter_names(word)
        return sounded_out(word) if task == "nonsense" else fair_readings(word, before, after)

    def spelling_patterns(self, word: str) -> tuple[str, ...]:
        return spelling_patterns(word)

    def syllables(self, word: str) -> int:
        return _count(word) if word.isascii() and not word.isdecimal() else super().syllables(word)

    def pronouncer(self, overrides: Mapping[str, str]) -> Pronounce:
        from tonelark.languages.english.g2p import Pronouncer  # Late: it needs NumPy.

        return Pronouncer(overrides)


def _count(word: str) -> int:
    if known := lookup(word):
        return max(sum(phone[-1].isdigit() for phone in known[0]), 1)
    if stem := re.fullmatch("(.+)'s", word):
        return _count(stem[1]) + bool(re.search("([sxz]|[cs]h|[cgs]e)$", stem[1]))
    groups = len(re.findall("[aeiouy]+", _SILENT_ENDING.sub("", word)))
    return max(groups + len(_SPLIT_VOWELS.findall(word)), 1)
