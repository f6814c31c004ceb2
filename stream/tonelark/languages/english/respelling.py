"""Sounds in IPA as plain letters that a teacher can read aloud: hɛd is "hed"."""

import re
from itertools import pairwise

_VOWELS = {
    "aʊ": "ow",
    "aɪ": "igh",
    "eɪ": "ay",
    "oʊ": "oh",
    "ɔɪ": "oy",
    "ɑ": "o",
    "æ": "a",
    "ʌ": "u",
    "ɔ": "aw",
    "ɛ": "e",
    "ɝ": "er",
    "ɪ": "i",
    "i": "ee",
    "ʊ": "uu",
    "u": "oo",
    "ə": "uh",
}
_OPEN = {"ɑ": "ah", "æ": "aa", "ʌ": "uh", "ɛ": "eh", "ɪ": "ih"}
"""With no consonant after it, a single letter would be read as a long vowel."""
_BEFORE_R = {"ɑ": "a", "ɔ": "o", "ɛ": "ai", "ɪ": "ee"}
_CONSONANTS = {
    "tʃ": "ch",
    "dʒ": "j",
    "ð": "th",
    "θ": "th",
    "ʃ": "sh",
    "ʒ": "zh",
    "ŋ": "ng",
    "ɡ": "g",
    "ɹ": "r",
    "j": "y",
}
_SOUND = re.compile("|".join([*_VOWELS, *_CONSONANTS, "."]))
_ONSET = re.compile("(?:s?[ptk]|[bdɡfθʃ])[ɹj]|(?:s?[pk]|[bɡf])l|kw")


def respell(heard: str) -> str:
    """With a hyphen between syllables."""
    return "-".join(map(_spell, _syllables(_SOUND.findall(heard))))


def _syllables(sounds: list[str]) -> list[list[str]]:
    vowels = [at for at, sound in enumerate(sounds) if sound in _VOWELS]
    starts = [0]
    for vowel, following in pairwise(vowels):
        start = vowel + 1
        if start < following and _closes(sounds[vowel], sounds[start]):
            start += 1
        while following - start > 1 and not _ONSET.fullmatch("".join(sounds[start:following])):
            start += 1
        starts.append(start)
    return [sounds[first:stop] for first, stop in zip(starts, [*starts[1:], None], strict=True)]


def _closes(vowel: str, consonant: str) -> bool:
    if consonant == "ɹ":
        return vowel in _BEFORE_R
    return consonant == "ŋ" or (vowel in _OPEN and consonant not in ("h", "w", "j"))


def _spell(syllable: list[str]) -> str:
    letters = ""
    for sound, following in zip(syllable, [*syllable[1:], ""], strict=False):
        if following == "ɹ" and sound in _BEFORE_R:
            letters += _BEFORE_R[sound]
        elif not following and sound in _OPEN:
            letters += _OPEN[sound]
        elif sound == "ŋ" and following == "k":
            letters += "n"
        elif sound == "s" and not following and syllable[-2:-1] and syllable[-2] in _VOWELS:
            letters += "ss"  # One s there is read as z.
        else:
            letters += _VOWELS.get(sound) or _CONSONANTS.get(sound, sound)
    return letters
