"""Isolated Mandarin syllables, as a speaker gives them in an elicitation session."""

from collections.abc import Sequence

import numpy as np

from tonelark.audio.resample import RATE
from tonelark.errors import TonelarkError
from tonelark.synthesis import consonants as c
from tonelark.synthesis.speech import Segment, Speech, in_a_room
from tonelark.synthesis.vocal_tract import VOICES, Sound, VoiceName, render

_TARGETS = {
    "i": Sound(280, 2300, 3150, voicing=0.8),
    "u": Sound(330, 640, 2550, voicing=0.8),
    "y": Sound(280, 1950, 2300, voicing=0.8),
    "ɿ": Sound(370, 1300, 2750, voicing=0.8),
    "ʅ": Sound(380, 1650, 2250, voicing=0.8),
    "ɯ": Sound(420, 1200, 2550),
    "ɤ": Sound(530, 1150, 2600),
    "ə": Sound(520, 1450, 2550),
    "e": Sound(460, 1980, 2650),
    "ɛ": Sound(580, 1850, 2600),
    "æ": Sound(780, 1500, 2550),
    "a": Sound(830, 1250, 2600),
    "ɑ": Sound(740, 1080, 2650),
    "o": Sound(510, 820, 2650),
    "ʊ": Sound(410, 760, 2550, voicing=0.9),
    "ɪ": Sound(370, 2130, 2800, voicing=0.8),
    "ɚ": Sound(500, 1400, 1750),
    "n": c.nasal(c.RIDGE, 100)[0],
    "ŋ": c.nasal(c.VELUM._replace(f2=1000, f3=2600), 100)[0],
}
# The targets of each final, at even steps.
_FINALS = {
    "a": "a", "o": "ʊooo", "e": "ɯɤɤ", "i": "i", "u": "u", "v": "y", "er": "ɤɤɚɚ",
    "ai": "ææɛɪ", "ei": "eeɪi", "ao": "ɑɑɑoʊ", "ou": "ooʊu",
    "an": "æææɛnn", "en": "əəənn", "ang": "ɑɑɑŋŋ", "eng": "ɤɤɤŋŋ", "ong": "ʊʊʊŋŋ",
    "ia": "iɛaaaa", "ie": "iɪeee", "iao": "iɛɑɑoʊ", "iou": "iɪoʊuu",
    "ian": "iɪɛɛɛnn", "in": "iiiɪnn", "iang": "iɛɑɑɑŋŋ", "ing": "iiɪɯŋŋ", "iong": "yʊʊʊŋŋ",
    "ua": "uoaaaa", "uo": "uʊooo", "uai": "uɑææɛɪ", "uei": "uəeeɪi",
    "uan": "uɑæææn", "uen": "uʊəənn", "uang": "uoɑɑɑŋŋ", "ueng": "uʊɤɤŋŋ",
    "ve": "yyeee", "van": "yyɛɛɛnn", "vn": "yyyɪnn",
}  # fmt: skip
_APICAL = {"z": "ɿ", "c": "ɿ", "s": "ɿ", "zh": "ʅ", "ch": "ʅ", "sh": "ʅ", "r": "ʅ"}
# A stop's closure is left out: before an isolated syllable it is only silence.
_INITIALS = {
    "": [],
    "b": c.stop(c.LIPS)[1:],
    "p": c.stop(c.LIPS, 15, 80)[1:],
    "d": c.stop(c.RIDGE)[1:],
    "t": c.stop(c.RIDGE, 20, 80)[1:],
    "g": c.stop(c.VELUM, 25)[1:],
    "k": c.stop(c.VELUM, 30, 80)[1:],
    "z": c.stop(c.RIDGE, 70)[1:],
    "c": c.stop(c.RIDGE, 90, 50)[1:],
    "zh": c.stop(c.BEHIND_RIDGE, 60)[1:],
    "ch": c.stop(c.BEHIND_RIDGE, 80, 50)[1:],
    "j": c.stop(c.PALATE, 70)[1:],
    "q": c.stop(c.PALATE, 110, 30)[1:],
    "f": c.fricative(c.LIP_AND_TEETH),
    "s": c.fricative(c.RIDGE, 150),
    "sh": c.fricative(c.BEHIND_RIDGE, 150),
    "x": c.fricative(c.PALATE, 150),
    "h": c.H,
    "m": c.nasal(c.LIPS),
    "n": c.nasal(c.RIDGE),
    "l": [Sound(330, 1300, 2750, 70, voicing=0.5, nasality=0.4)],
    "r": [Sound(320, 1550, 2050, 80, voicing=0.5)],
}
# Semitones from the middle of the voice at even points, and loudness at the start, middle and end.
_TONES = {
    "1": ([4.3, 4.5, 4.5, 4.5, 4.5], [0.9, 1, 0.7]),
    "2": ([-1.5, -2, -0.7, 2.5, 5.5], [0.8, 1, 0.75]),
    "3": ([-2, -5.5, -7, -4.5, 0.5], [1, 0.55, 0.7]),
    "4": ([6, 5.5, 2, -2.5, -6], [1.1, 1, 0.4]),
}
_STEPS = 60


def syllable(
    pinyin: str, voice: VoiceName = "female", seconds: float = 0.45, seed: int = 0
) -> Speech:
    """One syllable such as `ma3`, with no silence around it. `seconds` is its final's length."""
    from pypinyin.contrib.tone_convert import to_finals, to_initials

    initial, final = to_initials(pinyin), to_finals(pinyin) or pinyin[1:-1]
    targets = _APICAL[initial] if final == "i" and initial in _APICAL else _FINALS.get(final)
    if targets is None or pinyin[-1:] not in _TONES:
        raise TonelarkError("bad_settings", f"'{pinyin}' is not pinyin with a tone, such as ma3.")
    pitches, loudness = _TONES[pinyin[-1]]
    onset, length = sum(sound.ms for sound in _INITIALS[initial]), round(seconds * 1000)
    sounds = list(_INITIALS[initial])
    for step, level in enumerate(np.interp(range(_STEPS), [0, _STEPS / 2, _STEPS], loudness)):
        target = _TARGETS[targets[step * len(targets) // _STEPS]]
        sounds.append(target._replace(ms=length / _STEPS, voicing=target.voicing * level))
    melody = list(zip(np.linspace(onset, onset + length, len(pitches)), pitches, strict=True))
    speech = render(sounds, melody, VOICES[voice], np.random.default_rng(seed))
    speech.tokens = [Segment(pinyin, 0, (onset + length) / 1000)]
    speech.vowels = [Segment(final, onset / 1000, (onset + length) / 1000)]
    return speech


def token_session(
    syllables: Sequence[str],
    voice: VoiceName = "female",
    gap: float = 0.6,
    rate: int = RATE,
    seed: int = 0,
) -> Speech:
    """Syllables with `gap` seconds before, between and after them."""
    rng = np.random.default_rng(seed)
    usual_seconds = {"3": 0.55, "4": 0.36}
    parts = [
        syllable(
            pinyin,
            voice,
            usual_seconds.get(pinyin[-1:], 0.45) * rng.uniform(0.93, 1.07),
            int(rng.integers(2**31)),
        )
        for pinyin in syllables
    ]
    return in_a_room(parts, gap, rate, rng)
