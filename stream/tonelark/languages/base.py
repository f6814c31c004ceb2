"""What a language provides. The defaults suit one of which only the spelling is known."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from tonelark.languages.numbers import say_number
from tonelark.languages.syllables import ANY_VOWELS, count_by_script, count_nuclei

Way = tuple[str, ...]


class Pronunciation(NamedTuple):
    ways: tuple[Way, ...]
    """The commonest first. A word in another script has none."""
    guessed: bool = False
    accented: tuple[Way, ...] = ()
    """More ways, in regional accents."""
    weak: tuple[Way, ...] = ()
    """More ways, which are right only in running speech."""


Pronounce = Callable[[tuple[str, ...]], Pronunciation]
"""From the result of `Language.spoken` to the ways of saying it."""


class Norms(NamedTuple):
    percentiles: tuple[int, ...]
    rates: Mapping[int, Mapping[str, tuple[int, ...]]]
    """Words correct per minute at each percentile, by grade and season."""


class SentenceCues(NamedTuple):
    """Words that show whether a full stop ends a sentence."""

    titles: Collection[str] = ()
    """Abbreviations that come before a name, in lower case."""
    abbreviations: Collection[str] = ()
    """The others, in lower case."""
    before_numbers: Collection[str] = ()
    """Words that are abbreviations only before a number."""
    times: Collection[str] = ()
    """Dotted abbreviations that often come last in a sentence."""
    starters: Collection[str] = ()
    """Capitalised words that begin a sentence, and are never a name."""
    who_said: str = "(?!)"
    """A pattern for what follows a quotation inside its sentence."""


class Syllable(NamedTuple):
    """What a prompt asks for."""

    letters: str
    vowel: str
    tone: int | None


class Language:
    code: str
    names: tuple[str, ...] = ()
    """What else users may call it, in lower case."""
    writing_system: str | None = None
    """The Unicode script for which it is the first guess."""
    cues = SentenceCues()
    nuclei = ANY_VOWELS
    """A pattern for the vowel letters of one syllable."""
    drops_schwa = True
    """In the scripts of northern India."""
    norms: Norms | None = None
    symbols: str | None = None
    """The set of sounds that its pronouncer writes, and that a speech model must give."""
    tones: tuple[int, ...] = ()
    prompt_hint = "Prompts cannot be read in this language."

    def claims(self, words: Collection[str]) -> bool:
        """Whether a text in its writing_system, with these distinct words, is in this language."""
        return True

    def spoken(self, word: str) -> tuple[str, ...]:
        """A written word as the lower-case words that are said for it."""
        said = re.sub(r"\d+", lambda run: f" {say_number(run[0], self.code)} ", word.casefold())
        return tuple(re.sub(r"[-,.:/]", " ", said).split())

    def readings(self, word: str, task: str, before: str = "", after: str = "") -> tuple[Way, ...]:
        """Each fair result of `spoken`, the likeliest between the text on either side first."""
        return (self.spoken(word),)

    def spelling_patterns(self, word: str) -> tuple[str, ...]:
        """The names of what a reader must know to sound it out, such as "vowel teams"."""
        return ()

    def syllables(self, word: str) -> int:
        """In one spoken word. 0 where the script does not show its vowels."""
        return count_by_script(word, self.drops_schwa) or count_nuclei(word, self.nuclei)

    def pronouncer(self, overrides: Mapping[str, str]) -> Pronounce | None:
        """None where words cannot be followed. `overrides` are the teacher's pronunciations."""
        return None

    def percentile(self, wcpm: float | None, grade: int | None, season: str | None) -> float | None:
        """From 1 to 99, or None where there is no norm for the grade and season.

        It is linear between the published points, and an extrapolation outside them.
        """
        import numpy as np

        season = "autumn" if season == "fall" else season or ""
        norm = self.norms.rates.get(grade or 0, {}).get(season) if self.norms else None
        if wcpm is None or norm is None or self.norms is None:
            return None
        rates = (max(2 * norm[0] - norm[2], 0), *norm, 2 * norm[-1] - norm[-2])
        return float(np.interp(wcpm, rates, (1, *self.norms.percentiles, 99)).round())

    def read_syllable(self, written: str) -> Syllable | None:
        """None unless a prompt is exactly one syllable. `prompt_hint` then says what to write."""
        return None

    def spell(self, letters: str, tone: int | None) -> str:
        """A syllable as a speaker should see it."""
        return f"{letters}{tone or ''}"

    def is_character(self, word: str) -> bool:
        """Whether a prompt is written in a script that does not spell its sound."""
        return False
