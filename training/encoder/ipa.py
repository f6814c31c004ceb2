"""One broad set of IPA sounds for every language, and espeak-ng's pronunciations in it."""

import re
import subprocess
import unicodedata

_VOWELS = "i y ɨ u ɪ ʊ e ø o ə ɛ ɔ æ a ɑ \u0303"
_STOPS = "p b t d ʈ ɖ k ɡ q ʔ ʰ"
_OTHERS = "m n ɲ ŋ r ɾ ɹ ʁ f v θ ð s z ʃ ʒ x ɣ ħ ʕ h ɬ l ʎ j w ts tʃ dʒ"
SOUNDS = tuple(f"{_VOWELS} {_STOPS} {_OTHERS}".split())
"""A diphthong is two sounds, and so are a nasal vowel and an aspirated stop. Length is not kept."""

_NEAREST = dict(
    zip(
        "ɯʉɵœɜɐʌɒɚᵻɗɳɭɫɻʀχçʝβʋɕʂʑʐɦgSNX",
        "ɨɨøøəaəɔəɪdnllɹʁxxjbvʃʃʒʒhɡʃŋx",
        strict=True,
    )
) | {"c": "tʃ", "ɟ": "dʒ", "Z": "ʒ"}
_VOICES = {"en": "en-us", "pt": "pt-br", "rw": "sw", "lg": "sw"}
"""Kinyarwanda and Luganda have no rules of their own, and are spelt much as Swahili is."""
WITHOUT_RULES = {"mn"}


def espeak(text: str, voice: str) -> str:
    command = ["espeak-ng", "-q", "--ipa", "--sep=_", "-v", voice]
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


def transcribe(text: str, language: str) -> list[str]:
    said = re.sub(r"\([a-z-]+\)", "", espeak(text, _VOICES.get(language, language)))
    if language == "vi":
        said = said.replace("ɜ", "")  # Its third tone is written with this vowel.
    return broad(said)


def broad(ipa: str) -> list[str]:
    sounds: list[str] = []
    for segment in re.split(r"[_\s]+", ipa.replace("ç", "x")):
        letters = "".join(_NEAREST.get(c, c) for c in unicodedata.normalize("NFD", segment))
        for sound in re.findall("ts|tʃ|dʒ|.", letters.replace("\u0361", "")):
            if sound in SOUNDS and sounds[-1:] != [sound]:
                sounds.append(sound)
    return sounds
