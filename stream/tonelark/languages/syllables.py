"""Counts syllables from spelling alone."""

import re
import unicodedata

HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_ONE_EACH = re.compile(f"[{HAN}\uac00-\ud7a3]|(?![ゃゅょっャュョッんン])[\u3041-\u30fa]")
_BRAHMIC = re.compile("[\u0900-\u0d7f]")
_DROPS_SCHWA = re.compile("[\u0900-\u0aff]")
"""Devanagari, Bengali, Gurmukhi and Gujarati."""

ANY_VOWELS = "[aeiouyæøœıəɛɔ]+"
_CYRILLIC_AND_GREEK = "[аеиоуыэюяєі]|[αεο][ιυ]|[αεηιουω]"


def count_by_script(word: str, drops_schwa: bool) -> int:
    """For digits and for scripts that write whole syllables. 0 for an alphabet."""
    if word.isdecimal():
        return 2 * len(word.rstrip("0")) - (not word.endswith("0")) or 1
    if _BRAHMIC.search(word):
        return _brahmic(word, drops_schwa and bool(_DROPS_SCHWA.search(word)))
    return len(_ONE_EACH.findall(word))


def count_nuclei(word: str, nuclei: str) -> int:
    """How often a pattern of vowel letters is in a lower-case word, without its accents."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.replace("й", "j")))
    found = re.findall(f"{nuclei}|{_CYRILLIC_AND_GREEK}", plain)
    return max(len(found), bool(re.search("[a-zа-я]", plain)))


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
