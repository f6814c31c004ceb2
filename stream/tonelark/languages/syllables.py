"""How many syllables a word has: English by dictionary, and other languages by rule."""

import re
import unicodedata

from tonelark.languages.english.dictionary import lookup

HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_ONE_EACH = re.compile(f"[{HAN}\uac00-\ud7a3]|(?![ゃゅょっャュョッんン])[\u3041-\u30fa]")
_BRAHMIC = re.compile("[\u0900-\u0d7f]")
_DROPS_SCHWA = re.compile("[\u0900-\u0aff]")
"""Devanagari, Bengali, Gurmukhi and Gujarati."""

_VOWEL = "[aeiouyæøœıəɛɔ]"
_STRONG_APART = "[iuy]*[aeo](?:[iuy](?![aeo]))?|[iu]+|y"
_NUCLEI = {
    "es": _STRONG_APART,
    "it": _STRONG_APART,
    "pt": _STRONG_APART,
    "fr": "(?!(?<=[^aeiouy])u?es?$)[aeiouyœ]+",
    "de": "aa|ee|oo|ai|ei|au|eu|ie|[aeiouy]",
    "id": "a[iu]$|[aeiou]",
    "cs": "[aeo]u|[aeiouy]|(?<=[^aeiouy])[rl](?![aeiouy])",
    "pl": "i?[aeouy]|i",
    **dict.fromkeys(("sw", "tr", "tl", "fil", "hu", "zu", "xh"), "[aeiouı]"),
}
_CYRILLIC_AND_GREEK = "[аеиоуыэюяєі]|[αεο][ιυ]|[αεηιουω]"

_SILENT_ENDING = re.compile(r"(?<![^aeiouy]l)(?<![scxzgh])es$|(?<![^aeiouy]l)e$|(?<![td])ed$")
_SPLIT_VOWELS = re.compile(r"(?<![cgstx])i[aou]|[^gq]ua|eo|[aeiouy]ing$|sm$|^mc")


def count_syllables(word: str, language: str) -> int:
    """For one lower-case word as said. 0 where the script does not show its vowels."""
    if word.isdecimal():
        return 2 * len(word.rstrip("0")) - (not word.endswith("0")) or 1
    if _BRAHMIC.search(word):
        return _brahmic(word, drops_schwa=language != "sa" and bool(_DROPS_SCHWA.search(word)))
    if blocks := len(_ONE_EACH.findall(word)):
        return blocks
    if language in ("en", "zh", "hi") and word.isascii():
        return _english(word)
    if language in ("es", "pt"):
        word = re.sub("[íú]", "a", word)  # The accent breaks a diphthong.
    if language == "fr":
        word = word.replace("é", "a")
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.replace("й", "j")))
    nuclei = f"{_NUCLEI.get(language, _VOWEL + '+')}|{_CYRILLIC_AND_GREEK}"
    return max(len(re.findall(nuclei, plain)), bool(re.search("[a-zа-я]", plain)))


def _english(word: str) -> int:
    if known := lookup(word):
        return max(sum(phone[-1].isdigit() for phone in known[0]), 1)
    if stem := re.fullmatch("(.+)'s", word):
        return _english(stem[1]) + bool(re.search("([sxz]|[cs]h|[cgs]e)$", stem[1]))
    groups = len(re.findall("[aeiouy]+", _SILENT_ENDING.sub("", word)))
    return max(groups + len(_SPLIT_VOWELS.findall(word)), 1)


def _brahmic(word: str, drops_schwa: bool) -> int:
    """The scripts of India share one layout. A consonant with no vowel sign carries a schwa."""
    sounds = ""
    for char in _BRAHMIC.findall(word):
        place = ord(char) % 0x80
        if 0x15 <= place <= 0x39 or 0x58 <= place <= 0x5F:
            sounds += "Ca"
        elif 0x04 <= place <= 0x14:
            sounds += "V"
        elif 0x3E <= place <= 0x4D:
            sounds = sounds.removesuffix("a") + "V" * (place != 0x4D)
        elif place == 0x02:
            sounds += "N"
    if drops_schwa:
        # From the right: the last schwa is silent, and so is one in VC_CV.
        sounds = re.sub("([aV]C)a(?=CN?[aV])", r"\1", sounds[::-1].removeprefix("a"))
    return max(sounds.count("a") + sounds.count("V"), 1)
