"""The recordings that the encoder learns from, with their labels."""

from pathlib import Path

import msgspec
from msgspec import Struct

from tonelark.learn.corpora import Part

PAUSE, WORD_START, IN_WORD, UNUSABLE = range(4)
IGNORED = -100
"""A step with no label."""


class Segment(Struct, array_like=True):
    """One English phone or pause, in frames."""

    start: int
    end: int
    role: int
    phone: int = 0
    """Its place among the `en` symbols."""
    quality: int = 0
    """Its place among the `quality` symbols, or IGNORED."""


class Clip(Struct, omit_defaults=True):
    path: str
    group: str
    speaker: str
    part: Part
    voice: str = ""
    """`child`, `male`, `female`, or empty if unknown."""
    segments: list[Segment] = []
    head: str = ""
    symbols: list[int] = []
    """What is said, in the symbols of that head, where there are no `segments`."""


class Clips(Struct):
    heads: dict[str, list[str]]
    """Each head's symbols. The first is the blank, or silence."""
    clips: list[Clip]

    def save(self, path: Path) -> None:
        path.write_bytes(msgspec.json.encode(self))

    @classmethod
    def load(cls, path: Path) -> "Clips":
        return msgspec.json.decode(path.read_bytes(), type=cls)
