"""English pronunciations from the CMU dictionary, as `training/dictionary.py` packs it."""

from bisect import bisect_left
from functools import cache, lru_cache

FOLDER_NAME = "dictionary-en"
FIRST_CODE = ord("!")
"""A line is a word, a space and a byte for each phone. Phones are numbered from here."""


@cache
def _dictionary() -> tuple[bytes, dict[int, str]]:
    from tonelark_models.storage import SHIPPED, load_model  # Late: it needs NumPy.

    # Searched in place: parsing its 135,000 lines would take a second and 60 MB.
    stored = load_model(SHIPPED / FOLDER_NAME)
    return stored.arrays["lines"].tobytes(), dict(enumerate(stored.config["phones"], FIRST_CODE))


@lru_cache(maxsize=4096)
def lookup(word: str) -> list[tuple[str, ...]]:
    """ARPAbet phones with stress digits, commonest first. An unknown word has none."""
    (lines, phones), wanted = _dictionary(), word.lower().encode()

    def headword(offset: int) -> bytes:
        start = lines.rfind(b"\n", 0, offset) + 1
        return lines[start : lines.find(b" ", start)]

    found = []
    at = bisect_left(range(len(lines)), wanted, key=headword)
    while at < len(lines) and headword(at) == wanted:
        end = lines.index(b"\n", at)
        found.append(tuple(phones[code] for code in lines[at + len(wanted) + 1 : end]))
        at = end + 1
    return found
