"""Each fair way to read a numeral or an abbreviation, the likeliest in its context first."""

import re
from collections.abc import Iterator

from tonelark.languages.base import Way
from tonelark.languages.english.spoken import (
    ABBREVIATIONS,
    FRACTION,
    ROMAN,
    UNITS,
    say_fraction,
    spoken_english,
    with_slash,
)
from tonelark.languages.numbers import say_number

_MONTH = (
    r"(?:Jan|Febr?)(?:uary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Oct(?:ober)?"
    r"|(?:Sept?|Nov|Dec)(?:ember)?"
)
_NUMBERED = re.compile(
    r"(?i)\b(?:chapter|part|book|act|scene|volume|war|unit|lesson|section|grade|class|level) $"
)
_RULER = re.compile(
    r"\b(?:(?:King|Queen|Pope|Emperor|Tsar) \w+|Elizabeth|Henry|George|Charles|James|Edward"
    r"|Richard|William|Louis|Napoleon) $"
)
_CODE = re.compile(r"(?i)\b(?:room|number|no\.|bus|flight|route|highway|call|dial|called|page) $")
_AMOUNT = re.compile(r"[\d¼-¾⅐-⅞] ?$")
_PLACES = {"st": "street", "dr": "drive"}
_ALSO = {
    "e.g.": ("for example",),
    "i.e.": ("that is",),
    "a.m.": ("in the morning",),
    "p.m.": ("in the afternoon", "in the evening"),
    "mrs": ("mrs",),
    "ms": ("miss",),
    "mt": ("mountain",),
    "prof": ("prof",),
    "vs": ("v. s.",),
    "ft": ("fort",),
    "kg": ("kilos", "kilo"),
    "0": ("oh", "nought"),
}
_WITH_STOP = {
    "jan": "january",
    "mar": "march",
    "apr": "april",
    "jun": "june",
    "jul": "july",
    "sep": "september",
    "mon": "monday",
    "tue": "tuesday",
    "tues": "tuesday",
    "wed": "wednesday",
    "thu": "thursday",
    "thurs": "thursday",
    "fri": "friday",
    "co": "company",
    "inc": "incorporated",
    "ltd": "limited",
    "dept": "department",
    "blvd": "boulevard",
    "gen": "general",
    "gov": "governor",
    "lt": "lieutenant",
}
"""With a capital and a full stop. Some are names too."""
_SMALL_CHANGE = {"$": "cents", "€": "cents", "£": "pence", "₹": "paise"}
_LONGEST_NUMBER = 15
_USUAL = ""
"""Stands for `spoken_english`, where that is likelier than the readings that follow it."""


def fair_readings(word: str, before: str, after: str) -> tuple[Way, ...]:
    usual = spoken_english(word)
    if len(word) > _LONGEST_NUMBER:
        return (usual,)
    kinds = (_fractions, _romans, _abbreviations, _whole_numbers, _other_numbers)
    found = [
        tuple(re.findall(r"[a-z']+\.?", said)) if said else usual
        for kind in kinds
        for said in kind(word, before, after)
    ]
    return tuple(dict.fromkeys([*filter(None, found), usual]))


def _spelt(letters: str) -> str:
    return " ".join(f"{letter}." for letter in letters)


def _fractions(word: str, before: str, after: str) -> Iterator[str]:
    if not (fraction := FRACTION.fullmatch(with_slash(word))):
        return
    whole, top, bottom = fraction.groups("")
    parts = say_fraction(top, bottom)
    if whole:
        yield from (f"{say_number(whole, 'en')} and {part}" for part in parts)
        return
    if re.search(r"\d $", before):
        yield from (f"and {part}" for part in parts)
    yield from (_USUAL, *parts)
    if top == "1":
        yield from (parts[0].split()[-1], *["half a", "half of a"] * (bottom == "2"))
    above, below = say_number(top, "en"), say_number(bottom, "en")
    yield from (f"{above} over {below}", f"{above} out of {below}")
    if int(top) >= int(bottom):
        yield f"{above} {below}"


def _romans(word: str, before: str, after: str) -> Iterator[str]:
    numeral = word.removesuffix("'s").removesuffix("’s")
    value = ROMAN.get(numeral.upper())
    if value is None:
        return
    ending = "'s" * (numeral != word)
    cardinal = say_number(str(value), "en") + ending
    ordinal = say_number(str(value), "en", "ordinal") + ending
    numbered, ruler = _NUMBERED.search(before), _RULER.search(before)
    if numeral.isupper() and len(numeral) > 1 and "L" not in numeral:
        after_name = not numbered and re.search(r"\b[A-Z]\w+ $", before)
        yield from [f"the {ordinal}"] * bool(after_name)
        yield from (cardinal, f"the {ordinal}", ordinal)
    elif numbered or (ruler and numeral.isupper()):
        # "the book I read" and "George I said" have the pronoun.
        named = numbered and numbered[0][0].isupper()
        if numeral.upper() == "I" and not named and re.match(" [a-z]", after):
            yield _USUAL
        if numeral != "I" or not numbered or named or not re.match(" [a-z]", after):
            yield from (cardinal, f"the {ordinal}") if numbered else (f"the {ordinal}", cardinal)


def _abbreviations(word: str, before: str, after: str) -> Iterator[str]:
    key = word.lower() if word.count(".") > 1 else word.lower().rstrip(".")
    joined = re.fullmatch(r"([\d.,]+)([a-z]+)", key)
    if joined and joined[2] in (*UNITS, "am", "pm"):
        amount = " ".join(spoken_english(joined[1]))
        units = _units(joined[2], f"{joined[1]} ") if joined[2] in UNITS else [_spelt(joined[2])]
        yield from (f"{amount} {unit}" for unit in units)
    elif key in UNITS and _AMOUNT.search(before) and (key != "in" or re.match(r"\. [a-z]", after)):
        yield from _units(key, before)
    elif key in ("am", "pm") and _AMOUNT.search(before):
        yield _spelt(key)
    elif key in _PLACES:
        if not re.match(" [A-Z]", after) and (before or after):
            yield from [_USUAL] * (key == "dr" and not re.search(r"\b[A-Z\d]\w* $", before))
            yield _PLACES[key]
        yield from (_USUAL, _PLACES[key])
    elif key == "no" and re.match(r"\. ?\d", after):
        yield "number"
    elif key in _WITH_STOP and word.istitle() and after.startswith("."):
        yield from (_WITH_STOP[key], _USUAL) if re.match(r"\. \d", after) else (_USUAL,)
        yield _WITH_STOP[key]
    elif key in ABBREVIATIONS and key in UNITS:
        yield from (_USUAL, *_units(key, before))
    if key in _ALSO:
        yield from (_USUAL, *_ALSO[key])


def _units(short: str, before: str) -> list[str]:
    one, many = UNITS[short]
    return [*((one, many) if re.search(r"(?<![\d.,])1 $", before) else (many, one)), _spelt(short)]


def _with_and_without(said: str) -> Iterator[str]:
    """`num2words` says "one hundred and five"."""
    for each in (said.replace(" and ", " "), said):
        yield each
        yield re.sub("^one (?=hundred|thousand|[mb]illion)", "a ", each)


def _whole_numbers(word: str, before: str, after: str) -> Iterator[str]:
    number = re.fullmatch(r"(\d+(?:,\d{2,3})*)(st|nd|rd|th)?", word, re.ASCII)
    if not number:
        return
    digits = number[1].replace(",", "")
    ordinal = say_number(digits, "en", "ordinal")
    if len(digits) < 3 and re.search(rf"\b(?:{_MONTH})\.? $", before):
        yield from (ordinal, f"the {ordinal}")
    if len(digits) < 3 and re.match(rf" (?:{_MONTH})\b", after):
        yield from (_USUAL, ordinal, f"{ordinal} of", f"the {ordinal} of")
    yield _USUAL
    yield from _with_and_without(ordinal if number[2] else say_number(digits, "en"))
    if number[2] or digits.startswith("0"):
        return
    if len(digits) == 4 and digits[1] != "0":
        hundreds, rest = say_number(digits[:2], "en"), str(int(digits[2:]))
        yield f"{hundreds} hundred" + f" and {say_number(rest, 'en')}" * (rest != "0")
    is_code = _CODE.search(before) or re.match(r" [A-Z]\w+ (?:St|R[do]|Ave|Lane|Dr)", after)
    if (len(word) == 4 or (len(word) == 3 and is_code)) and not word.endswith("00"):
        pair = say_number(word[-2:], "en").replace("zero", "oh")
        yield f"{say_number(word[:-2], 'en')} {pair}"
    if is_code and len(digits) > 2:
        each = " ".join(say_number(digit, "en") for digit in digits)
        yield from (each, each.replace("zero", "oh"))


def _other_numbers(word: str, before: str, after: str) -> Iterator[str]:
    if span := re.fullmatch(r"(\d+)-(\d+)", word, re.ASCII):
        yield " to ".join(" ".join(spoken_english(each)) for each in span.groups())
    number = re.fullmatch(r"([$£€₹]?)(\d+(?:,\d{2,3})*)(?:([.:])(\d+))?(%?)", word, re.ASCII)
    if not number:
        return
    currency, whole, point, part, percent = number.groups("")
    digits, usual = whole.replace(",", ""), " ".join(spoken_english(word))
    said, small = say_number(digits, "en"), say_number(part.lstrip("0") or "0", "en")
    if point == ":":
        yield _USUAL
        later = say_number(str(int(digits) % 12 + 1), "en")
        named = {"00": said, "15": f"quarter past {said}", "30": f"half past {said}"}
        yield (named | {"45": f"quarter to {later}"}).get(part, f"{small} past {said}")
    elif currency and part.strip("0"):
        change = f"{small} {_SMALL_CHANGE[currency]}"
        large = " ".join(spoken_english(currency + whole))
        yield from [change] * (digits == "0")
        yield from (_USUAL, f"{large} and {change}", f"{large} {change}", f"{said} {small}")
    elif currency or percent:
        yield _USUAL
        if not point:
            yield from (f"{each} {usual.split()[-1]}" for each in _with_and_without(said))
        yield from [f"a {usual.split()[-1]}"] * bool(currency and digits == "1")
    elif point:
        yield from (_USUAL, usual.removeprefix("zero "), usual.replace("zero", "nought", 1))
        yield from (usual.replace("zero", "oh"), f"{said} point {small}" * (part[0] != "0"))
