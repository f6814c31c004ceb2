"""Finds names however they are typed: in any case, with or without accents, with any apostrophe."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from sqlalchemy import ColumnElement

from tonelark.materials.fields import tidy_name

_ACCENTS = "[\u0300-\u036f]"
_UNDECOMPOSED = str.maketrans("’‘ʼ`´‐‑–øłđħı", "'''''---oldhi")
_ALPHABETS_END = 0x2100


def folded(text: str) -> str:
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFD", tidy_name(text).lower()))
    return unicodedata.normalize("NFC", bare).replace("ς", "σ").translate(_UNDECOMPOSED)


def contains(column: ColumnElement[str], text: str) -> ColumnElement[bool]:
    """By a pattern, since folding in SQL would need an extension or a locale on PostgreSQL."""
    letters = ({letter, *_variants().get(letter, "")} for letter in folded(text))
    classes = ("".join(f"\\U{ord(each):08x}" for each in sorted(own)) for own in letters)
    return column.regexp_match("".join(f"[{each}]{_ACCENTS}*" for each in classes))


@cache
def _variants() -> dict[str, str]:
    variants: dict[str, str] = defaultdict(str)
    for letter in map(chr, range(32, _ALPHABETS_END)):
        variants[folded(letter)] += letter
    return variants
