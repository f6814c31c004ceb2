"""How a passage's English words may be said: by the teacher, the dictionary or a guess."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, islice, product

from tonelark.errors import TonelarkError
from tonelark.languages.base import Pronunciation, Way
from tonelark.languages.english.accents import VOWELS, accented, weak_forms
from tonelark.languages.english.dictionary import lookup
from tonelark.languages.english.spoken import spoken_english
from tonelark_models.letters import LetterModel
from tonelark_models.storage import SHIPPED, load_model

_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
PHONES = tuple(sorted((*VOWELS, *_CONSONANTS.split())))
_IN_IPA = "ɑ æ ʌ ɔ aʊ aɪ b tʃ d ð ɛ ɝ eɪ f ɡ h ɪ i dʒ k l m n ŋ oʊ ɔɪ p ɹ s ʃ t θ ʊ u v w j z ʒ ə"
IPA = dict(zip((*PHONES, "AX"), _IN_IPA.split(), strict=True))
"""AX is the reduced vowel, which the dictionary writes as an unstressed AH or IH."""
_TWO_READINGS = {
    "ow": ("OW", "AW"),
    "oo": ("UW", "UH"),
    "ou": ("AW", "UW"),
    "ea(?!r)": ("IY", "EH"),
    "ie": ("IY", "AY"),
    "e[iy]": ("EY", "IY"),
    "th": ("TH", "DH"),
    "g[eiy]": ("G", "JH"),
}
"""Spellings that children are taught to sound out in two ways."""
MOST_WAYS = 6
LONGEST_WORD = 60
"""Letters or phones. The rest of a longer word is not listened for."""


class Pronouncer:
    """Gives the phones of words as they are said, such as ("twenty", "five")."""

    def __init__(self, overrides: Mapping[str, str]) -> None:
        self._overrides = {
            spoken_english(word.strip()): _read_override(word, said)
            for word, said in overrides.items()
        }

    def __call__(self, spoken: tuple[str, ...]) -> Pronunciation:
        said = self._overrides.get(spoken)
        said = said or _join(map(self._part, spoken[:LONGEST_WORD]))._replace(
            weak=weak_forms(spoken)
        )
        return said._replace(accented=accented(said.ways))

    def _part(self, part: str) -> Pronunciation:
        if owner := self._overrides.get((part.removesuffix("'s"),)):
            return _possessive(owner) if part.endswith("'s") else owner
        return _english(part)


def _read_override(word: str, said: str) -> Pronunciation:
    ways: list[Way] = []
    for choice in said.split("/"):
        phones = _unstressed(choice.split())
        if phones and set(phones) <= set(PHONES):
            ways.append(phones)
        elif choice.isupper() and len(set(phones) & set(PHONES)) > 1:
            unknown = next(phone for phone in phones if phone not in PHONES)
            raise TonelarkError(
                "bad_settings",
                f"'{unknown}' in the pronunciation of '{word}' is not one of {' '.join(PHONES)}.",
            )
        else:
            ways += _join(map(_english, spoken_english(choice))).ways
    if not ways:
        raise TonelarkError(
            "bad_settings",
            f"Cannot read the pronunciation of '{word}'. Spell it as it sounds, like 'shiv awn', "
            "or in ARPAbet capitals, like 'SH IH V AO N'.",
        )
    return Pronunciation(tuple(ways[:MOST_WAYS]))


@lru_cache(maxsize=4096)
def _english(word: str) -> Pronunciation:
    if known := lookup(word):
        return Pronunciation(tuple(dict.fromkeys(map(_unstressed, known))))
    if stem := re.fullmatch("([^']+)'s", word):
        return _possessive(_english(stem[1]))
    guesses = _letter_model().guess(word[:LONGEST_WORD])
    fair = [each for way in guesses[:1] for each in _other_readings(word, way)]
    return Pronunciation(tuple(dict.fromkeys(guesses[:1] + fair + guesses[1:])), guessed=True)


def _other_readings(word: str, way: Way) -> Iterator[Way]:
    for spelling, sounds in _TWO_READINGS.items():
        places = [place for place, phone in enumerate(way) if phone in sounds]
        if re.search(spelling, word) and len(places) == 1:
            yield from ((*way[: places[0]], sound, *way[places[0] + 1 :]) for sound in sounds)


def _possessive(owner: Pronunciation) -> Pronunciation:
    def ending(last: str) -> Way:
        if last in ("S", "Z", "SH", "ZH", "CH", "JH"):
            return ("IH", "Z")
        return ("S",) if last in ("P", "T", "K", "F", "TH") else ("Z",)

    return owner._replace(ways=tuple(way + ending(way[-1]) for way in owner.ways))


def _join(parts: Iterable[Pronunciation]) -> Pronunciation:
    said = [part for part in parts if part.ways]
    choices = islice(product(*(part.ways for part in said)), MOST_WAYS if said else 0)
    ways = tuple(tuple(chain(*choice))[:LONGEST_WORD] for choice in choices)
    return Pronunciation(ways, not said or any(part.guessed for part in said))


def _unstressed(phones: Sequence[str]) -> Way:
    return tuple(phone.rstrip("012") for phone in phones)


@cache
def _letter_model() -> LetterModel:
    stored = load_model(SHIPPED / "letters-en")
    return LetterModel(stored.config["sounds"], stored.arrays)
