"""Written words as they are said: `Dr.` is doctor, and `1999` is nineteen ninety-nine."""

import re
import unicodedata
from functools import lru_cache

from tonelark.languages.english.dictionary import lookup
from tonelark.languages.numbers import say_number

TITLES = {
    "mr": "mister",
    "mrs": "missus",
    "ms": "ms",
    "dr": "doctor",
    "prof": "professor",
    "st": "saint",
    "mt": "mount",
    "capt": "captain",
    "rev": "reverend",
    "sgt": "sergeant",
    "vs": "versus",
}
"""Abbreviations that come before a name, so that their full stop ends no sentence."""
ABBREVIATIONS = {
    "etc": "et cetera",
    "jr": "junior",
    "sr": "senior",
    "ave": "avenue",
    "rd": "road",
    "kg": "kilograms",
    "km": "kilometres",
    "cm": "centimetres",
    "feb": "february",
    "aug": "august",
    "sept": "september",
    "oct": "october",
    "nov": "november",
    "dec": "december",
}
UNITS = {
    "kg": ("kilogram", "kilograms"),
    "g": ("gram", "grams"),
    "km": ("kilometer", "kilometers"),
    "m": ("meter", "meters"),
    "cm": ("centimeter", "centimeters"),
    "mm": ("millimeter", "millimeters"),
    "l": ("liter", "liters"),
    "ml": ("milliliter", "milliliters"),
    "in": ("inch", "inches"),
    "ft": ("foot", "feet"),
    "yd": ("yard", "yards"),
    "mi": ("mile", "miles"),
    "mph": ("mile per hour", "miles per hour"),
    "oz": ("ounce", "ounces"),
    "lb": ("pound", "pounds"),
    "lbs": ("pound", "pounds"),
    "tsp": ("teaspoon", "teaspoons"),
    "tbsp": ("tablespoon", "tablespoons"),
    "hr": ("hour", "hours"),
    "hrs": ("hour", "hours"),
    "min": ("minute", "minutes"),
    "sec": ("second", "seconds"),
}
ROMAN = {
    tens + ones: 10 * ten + one
    for ten, tens in enumerate(("", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX"))
    for one, ones in enumerate(("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"))
    if ten or one
}
FRACTION = re.compile(r"(?:([0-9]{1,6})[ -])?([0-9]{1,3})/([1-9][0-9]{0,2})")
_EXPANSIONS = TITLES | ABBREVIATIONS | {"&": "and"}
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro", "₹": "rupee"}
_NUMBER = re.compile(r"([$£€₹]?)(\d+(?:,\d{2,3})*)(?:([.:])(\d+))?(st|nd|rd|th|'?s|%)?(?![a-z])")


@lru_cache(maxsize=4096)
def spoken_english(word: str) -> tuple[str, ...]:
    """Lower-case words, in the dictionary's spelling where it has them."""
    word = with_slash(word)
    if fraction := FRACTION.fullmatch(word):
        whole, top, bottom = fraction.groups("")
        parts = say_fraction(top, bottom)
        word = f"{whole} and {parts[0]}" if whole else parts[top == "1"]
    elif len(word) > 1 and word in ROMAN and "L" not in word:
        word = str(ROMAN[word])
    plain = unicodedata.normalize("NFKD", re.sub("[’‘ʼ`´]", "'", word.casefold()))
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", plain))
    if expansion := _EXPANSIONS.get(plain.rstrip(".")):
        return tuple(expansion.split())
    if re.fullmatch(r"([a-z]\.){2,}", plain):
        return tuple(re.findall(r"[a-z]\.", plain))
    if word.isupper() and re.fullmatch("[^aeiouy\\W\\d]{2,5}", plain) and not lookup(plain):
        return tuple(f"{letter}." for letter in plain)
    plain = _NUMBER.sub(lambda number: f" {_english_number(*number.groups(''))} ", plain)
    plain = re.sub(r"\d+", lambda digits: f" {_say(digits[0])} ", plain)
    return tuple(re.findall(r"\w+(?:'\w+)*", plain)) or (plain,)


def with_slash(word: str) -> str:
    """`1½` as `1 1/2`."""
    spaced = re.sub("[¼-¾⅐-⅞]", lambda part: " " + unicodedata.normalize("NFKD", part[0]), word)
    return spaced.replace("⁄", "/").strip()


def say_fraction(top: str, bottom: str) -> list[str]:
    """For 1 and 4: a quarter, one quarter, a fourth and one fourth."""
    ordinal = _say(bottom, "ordinal").removeprefix("one ")
    names = {"2": ["half"], "4": ["quarter", ordinal]}.get(bottom, [ordinal])
    if top != "1":
        return [f"{_say(top)} {name.replace('half', 'halve')}s" for name in names]
    return [f"{one} {name}" for name in names for one in ("an" if name[0] == "e" else "a", "one")]


def _english_number(currency: str, whole: str, point: str, part: str, suffix: str) -> str:
    digits = whole.replace(",", "")
    if suffix in ("st", "nd", "rd", "th"):
        return _say(digits, "ordinal")
    is_year = len(whole) == 4 and 1100 <= int(digits) <= 2099 and not (currency or point)
    said = _say(digits, "year" if is_year else "cardinal")
    pennies = _say(part.lstrip("0")) if part.strip("0") else ""
    if currency:
        return f"{said} {_CURRENCIES[currency]}{'' if digits == '1' else 's'} {pennies}"
    if point == ":":
        return f"{said} {'oh ' * part.startswith('0')}{pennies}" if pennies else f"{said} o'clock"
    if point:
        said += " point " + " ".join(_say(digit) for digit in part)
    if suffix.endswith("s"):
        return re.sub("y$", "ie", said) + "s"
    return said + " percent" * (suffix == "%")


def _say(digits: str, form: str = "cardinal") -> str:
    return say_number(digits, "en", form).replace(" and ", " ")
