"""English sentences, from the dictionary's phones."""

import re
from collections.abc import Sequence

import numpy as np

from tonelark.audio.resample import RATE
from tonelark.errors import TonelarkError
from tonelark.languages.english.dictionary import lookup
from tonelark.synthesis import consonants as c
from tonelark.synthesis.speech import Segment, Speech, in_a_room
from tonelark.synthesis.vocal_tract import VOICES, Sound, Voice, VoiceName, render


def _nasal(place: Sound, ms: float = 75) -> list[Sound]:
    """Softer than in an isolated syllable, or it sounds like a syllable of its own."""
    return [sound._replace(voicing=0.5, muffling=0.4) for sound in c.nasal(place, ms)]


# Milliseconds under stress, then F1 to F3 at the start and at the end.
_VOWELS = {
    "IY": (150, (310, 2150, 2850), (280, 2280, 2950)),
    "IH": (110, (400, 1900, 2600), (440, 1780, 2550)),
    "EY": (175, (480, 1850, 2550), (330, 2200, 2750)),
    "EH": (125, (550, 1750, 2520), (590, 1630, 2500)),
    "AE": (190, (660, 1700, 2450), (720, 1520, 2450)),
    "AA": (180, (730, 1170, 2550), (730, 1170, 2550)),
    "AO": (180, (570, 870, 2550), (600, 920, 2550)),
    "OW": (180, (540, 1080, 2400), (420, 850, 2350)),
    "UH": (110, (450, 1100, 2350), (480, 1200, 2350)),
    "UW": (160, (340, 1250, 2250), (310, 980, 2250)),
    "AH": (115, (620, 1230, 2550), (620, 1250, 2550)),
    "AH0": (100, (470, 1450, 2500), (470, 1450, 2500)),
    "ER": (165, (460, 1320, 1680), (440, 1330, 1620)),
    "AY": (215, (720, 1200, 2500), (460, 1880, 2550)),
    "AW": (225, (720, 1400, 2500), (520, 950, 2400)),
    "OY": (235, (520, 830, 2450), (410, 1820, 2500)),
}
_CONSONANTS = {
    "P": c.stop(c.LIPS, 12, 40),
    "T": c.stop(c.RIDGE, 25, 35),
    "K": c.stop(c.VELUM, 25, 40),
    "B": c.stop(c.LIPS, 10, voiced=True),
    "D": c.stop(c.RIDGE, 12, voiced=True),
    "G": c.stop(c.VELUM, 20, voiced=True),
    "CH": c.stop(c.BEHIND_RIDGE, 85),
    "JH": c.stop(c.BEHIND_RIDGE, 50, voiced=True),
    "F": c.fricative(c.LIP_AND_TEETH),
    "TH": c.fricative(c.TEETH),
    "S": c.fricative(c.RIDGE),
    "SH": c.fricative(c.BEHIND_RIDGE),
    "V": c.fricative(c.LIP_AND_TEETH, 60, voiced=True),
    "DH": c.fricative(c.TEETH, 50, voiced=True),
    "Z": c.fricative(c.RIDGE, 85, voiced=True),
    "ZH": c.fricative(c.BEHIND_RIDGE, 80, voiced=True),
    "HH": [sound._replace(breath=0.1) for sound in c.H],
    "M": _nasal(c.LIPS),
    "N": _nasal(c.RIDGE),
    "NG": _nasal(c.VELUM, 90),
    "L": [Sound(370, 950, 2800, 80, 1.3, voicing=0.45)],
    "R": [Sound(380, 1100, 1480, 80, 1.5, voicing=0.5)],
    "W": [Sound(300, 640, 2250, 80, 1.8, voicing=0.4)],
    "Y": [Sound(260, 2200, 3000, 80, 1.6, voicing=0.4)],
}
_WEAK_WORDS = {
    "a", "an", "and", "the", "to", "of", "in", "on", "at", "is", "was", "it", "for", "his",
}  # fmt: skip
_PHRASE_PAUSES_MS = {",": 280, "...": 900}


def reading(
    sentences: Sequence[str],
    voice: VoiceName = "child",
    pause: float = 0.6,
    pace: float = 1.0,
    rate: int = RATE,
    seed: int = 0,
) -> Speech:
    """Sentences with `pause` seconds around each. A comma gives a short pause, and `...` a long."""
    rng = np.random.default_rng(seed)
    parts = [_sentence(text, VOICES[voice], pace, rng) for text in sentences]
    return in_a_room(parts, pause, rate, rng)


def _sentence(text: str, voice: Voice, pace: float, rng: np.random.Generator) -> Speech:
    found = re.findall(r"(\w[\w']*)\s*(,|\.\.\.)?", text.replace("’", "'"))
    sounds: list[Sound] = []
    words, vowels, melody = [], [], []
    now = 0.0
    for place, (word, mark) in enumerate(found):
        last, word_start = place == len(found) - 1, now
        drift = 1 - 3 * place / len(found)
        phones = _phones(word)
        for phone, following in zip(phones, [*phones[1:], ""], strict=True):
            stressed = phone[-1] in "12" and word.lower() not in _WEAK_WORDS
            stretch = (1.25 if last or mark else 1) / pace
            own = [s._replace(ms=s.ms * stretch) for s in _sounds(phone, following, stressed)]
            start, now = now, now + sum(sound.ms for sound in own)
            sounds += own
            if phone[-1].isdigit():
                vowels.append(Segment(phone, start / 1000, now / 1000))
                melody.append(((start + now) / 2, drift + stressed * rng.uniform(1.5, 3.5)))
        words.append(Segment(word, word_start / 1000, now / 1000))
        if mark and not last:
            sounds.append(Sound(500, 1500, 2500, _PHRASE_PAUSES_MS[mark], 0.01, voicing=0))
            now += _PHRASE_PAUSES_MS[mark]
    if not melody:
        raise TonelarkError("bad_settings", f"There is nothing to say in '{text}'.")
    melody.append((now, 5 if text.rstrip().endswith("?") else -4.5))
    speech = render(sounds, melody, voice, rng)
    speech.sentences, speech.words, speech.vowels = [Segment(text, 0, now / 1000)], words, vowels
    return speech


def _phones(word: str) -> tuple[str, ...]:
    if not (pronunciations := lookup(word.lower())):
        raise TonelarkError("bad_settings", f"The synthesiser does not know the word '{word}'.")
    return pronunciations[0]


def _sounds(phone: str, following: str, stressed: bool) -> list[Sound]:
    if phone in _CONSONANTS:
        sounds = _CONSONANTS[phone]
        # A stop is aspirated only before a vowel or a glide.
        return sounds if following[-1:] in set("012LRWY") else sounds[:2]
    ms, start, end = _VOWELS.get(phone) or _VOWELS[phone[:-1]]
    length, level = (1.1, 1.0) if stressed else (0.75, 0.75)
    quarters = []
    for glide, swell in ((0, 0.85), (0.1, 1), (0.6, 0.9), (1, 0.65)):
        f1, f2, f3 = np.add(start, np.subtract(end, start) * glide)
        quarters.append(Sound(f1, f2, f3, ms * length / 4, voicing=level * swell))
    return quarters
