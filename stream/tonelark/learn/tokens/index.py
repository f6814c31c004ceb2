"""Labelled recordings of tokens, and the index file that lists them."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tonelark.audio.files import read_mono
from tonelark.audio.resample import RATE
from tonelark.errors import TonelarkError
from tonelark.materials.tables import Row, read_table
from tonelark_models.arrays import Floats, Labels
from tonelark_models.hierarchy import TARGETS

_SHORTEST_SECONDS = 0.05
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
"""A Chinese keyboard's full-width letters and digits. NFKC would flatten IPA's ʰ and ³⁵ too."""


@dataclass(frozen=True)
class Take:
    """One token: a whole file, or the part of one between `start` and `end` seconds."""

    path: Path
    speaker: str
    gender: str
    vowel: str
    tone: str
    start: float | None = None
    end: float | None = None

    def label(self, target: str) -> str:
        return str(getattr(self, target))

    def __str__(self) -> str:
        return str(self.path) if self.start is None else f"{self.path} at {self.start:g} s"


def read_index(path: Path) -> list[Take]:
    columns = ("path|file|filename", "speaker", "gender|sex", "vowel|final", "tone")
    spellings = {("gender", gender): gender for gender in ("female", "male", "child")}
    return [_take(row, spellings) for row in read_table(path, columns, ("start", "end"))]


def _take(row: Row, spellings: dict[tuple[str, str], str]) -> Take:
    start, end = row.number("start"), row.number("end")
    if (start is None) != (end is None):
        raise row.error("start" if start is None else "end", "Give both start and end, or neither.")
    if start is not None and end is not None and not 0 <= start < end:
        raise row.error("end", "Give seconds from 0, with the end after the start.")
    speaker, gender, vowel, tone = (
        row[column].translate(_NARROW) for column in ("speaker", "gender", "vowel", "tone")
    )
    return Take(
        row.path("path"),
        # Letter case makes no other speaker or gender, but `E` can be another vowel than `e`.
        spellings.setdefault(("speaker", speaker.casefold()), speaker),
        spellings.setdefault(("gender", gender.casefold().rstrip(".")), gender),
        vowel,
        re.sub(r"^(\d+)[.,]0+$", r"\1", tone),
        start,
        end,
    )


def select(takes: Sequence[Take], vowels: Sequence[str] | None, most: int | None) -> list[Take]:
    """Those with one of these vowels, and a fixed random choice of at `most` for each speaker."""
    known = sorted({take.vowel for take in takes})
    for vowel in vowels or ():
        if vowel not in known:
            raise TonelarkError(
                "bad_settings", f"The index has no vowel '{vowel}'. It has: {', '.join(known)}."
            )
    groups = by_speaker([take for take in takes if take.vowel in (vowels or known)]).values()
    return [
        take
        for own in groups
        for take in (random.Random(0).sample(own, most) if most and most < len(own) else own)
    ]


def label_columns(takes: Sequence[Take]) -> Labels:
    """A row for each take, and a column for each of `TARGETS`."""
    return np.array([[take.label(target) for target in TARGETS] for take in takes])


def by_speaker(takes: Sequence[Take]) -> dict[str, list[Take]]:
    groups = defaultdict(list)
    for take in takes:
        groups[take.speaker].append(take)
    return dict(groups)


def load_clips(takes: Sequence[Take]) -> list[Floats]:
    """Each take's 16 kHz samples. A file that holds many is decoded once."""
    places = defaultdict(list)
    for place, take in enumerate(takes):
        places[take.path].append(place)
    clips: dict[int, Floats] = {}
    for path, own in places.items():
        samples = read_mono(path)
        clips |= {place: _clip(takes[place], samples) for place in own}
    return [clips[place] for place in range(len(takes))]


def _clip(take: Take, samples: Floats) -> Floats:
    first, stop = (None if time is None else round(time * RATE) for time in (take.start, take.end))
    clip = samples[first:stop].copy()
    if len(clip) < _SHORTEST_SECONDS * RATE or not np.ptp(clip):
        raise TonelarkError(
            "bad_audio",
            f"There is no token in {take}: it is silent, too short, or past the end of the "
            f"recording, which lasts {len(samples) / RATE:.2f} s. Correct it or leave it out.",
        )
    return clip
