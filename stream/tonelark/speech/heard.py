"""The sounds of an attempt, in IPA."""

import numpy as np

from tonelark.speech.phone_text import BLANK
from tonelark.speech.recogniser import Recogniser
from tonelark.speech.verifier import Match

_VOWEL_STEPS = 4


def spell(found: Match, by: Recogniser) -> str | None:
    """An accepted word, as the pronunciation that matched and the reader's habits make it."""
    if not by.ipa:
        return None
    sounds = (
        said if (meant, said) in found.habits else meant
        for meant, said in zip(found.way, found.said, strict=True)
    )
    reduced = found.evidence[:, -1] > found.evidence[:, len(by.symbols) : -1].max(axis=1)
    return "".join(_ipa(*each, by) for each in zip(sounds, reduced, strict=True))


def heard_instead(found: Match, by: Recogniser) -> str | None:
    """Each peak in the word's place, whatever the text says. A vowel goes by its quality too."""
    if not by.ipa:
        return None
    symbols, window = len(by.symbols), found.window
    best = window[:, :symbols].argmax(axis=1)
    sounds = []
    for step in np.flatnonzero((best != BLANK) & (np.diff(best, prepend=BLANK) != 0)):
        if step in found.steps:
            sound, quality = (
                best[step],
                window[step : step + _VOWEL_STEPS, symbols:].mean(axis=0) * by.vowels,
            )
            if by.vowels[sound]:
                sound = (window[step, :symbols] * quality[:symbols] ** 2).argmax()
            sounds.append(_ipa(sound, quality.argmax() == symbols, by))
    return "".join(sounds) or None


def _ipa(symbol: int, reduced: bool, by: Recogniser) -> str:
    return by.ipa[-1 if reduced and by.symbols[symbol] == by.reducible else symbol]
