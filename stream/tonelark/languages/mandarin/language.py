"""Mandarin: prompts in pinyin or characters, with their tones and finals.

`pypinyin` is imported late, because its dictionaries are slow to load.
"""

import re
import unicodedata

from tonelark.languages.base import Syllable
from tonelark.languages.others import OtherLanguage

# Macron, acute, caron and grave; a breve is how many keyboards make do for the caron.
_TONE_MARKS = {"\u0304": 1, "\u0301": 2, "\u030c": 3, "\u0306": 3, "\u0300": 4}
_SYLLABLE = re.compile(r"((?:[zcs]h|[b-df-hj-np-tw-z])?[aeiouv]+(?:ng?|r)?) ?([0-5])?")
_SIBILANTS = {"z", "c", "s", "zh", "ch", "sh", "r"}


class Mandarin(OtherLanguage):
    tones = (1, 2, 3, 4)
    prompt_hint = "Write one syllable, such as mǎ, ma3 or 马."

    def __init__(self) -> None:
        super().__init__("zh", ("chinese", "mandarin"), writing_system="CJK", quotes_english=True)

    def read_syllable(self, written: str) -> Syllable | None:
        """The letters have v for ü. A character has its commonest reading."""
        from pypinyin import Style, lazy_pinyin

        pinyin = " ".join(lazy_pinyin(written[:20], style=Style.TONE3))
        parts = unicodedata.normalize("NFKD", pinyin).casefold().replace("ɑ", "a")
        tones = {_TONE_MARKS[mark] for mark in parts if mark in _TONE_MARKS}
        bare = re.sub("u[\u0308:]", "v", "".join(part for part in parts if part not in _TONE_MARKS))
        match = _SYLLABLE.fullmatch(bare)
        if match and match[2]:
            tones.add(int(match[2]))
        if not match or len(tones) > 1:
            return None
        letters = re.sub("^([ln])ue", r"\1ve", re.sub("^([jqxy])v", r"\1u", match[1]))
        vowel = strict_final(letters)
        return Syllable(letters, vowel, next(iter(tones), None)) if vowel else None

    def spell(self, letters: str, tone: int | None) -> str:
        from pypinyin.contrib.tone_convert import to_tone

        return to_tone(super().spell(letters, tone)).replace("v", "ü")

    def is_character(self, word: str) -> bool:
        return unicodedata.name(word[0], "").startswith("CJK")


def strict_final(letters: str) -> str:
    """As in a `token` event: `iou`, `uei`, `uen`, `v` for ü, and `ii` as in zi and zhi."""
    from pypinyin.contrib.tone_convert import to_finals, to_initials

    final = to_finals(letters, strict=True)
    return "ii" if final == "i" and to_initials(letters) in _SIBILANTS else final
