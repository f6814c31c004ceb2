"""Numbers as they are said."""

from functools import lru_cache

_LONGEST = 15


@lru_cache(maxsize=1024)
def say_number(digits: str, language: str, form: str = "cardinal") -> str:
    """They stay as digits in a language that `num2words` lacks."""
    from num2words import CONVERTER_CLASSES, num2words

    if language not in CONVERTER_CLASSES:
        return digits
    if len(digits) > _LONGEST or digits.startswith("0"):
        names = [num2words(digit, lang=language) for digit in range(10)]
        return " ".join(names[int(digit)] for digit in digits)
    return str(num2words(int(digits), lang=language, to=form))
