"""Reads a user's Praat TextGrid."""

import re
from pathlib import Path
from typing import Any

from praatio.utilities.constants import INTERVAL_TIER
from praatio.utilities.errors import PraatioException
from praatio.utilities.textgrid_io import parseTextgridStr

from tonelark.errors import TonelarkError
from tonelark.materials.tables import read_text

Grid = dict[str, Any]
"""praatio's plain form: `xmin`, `xmax`, and `tiers` with `class`, `name` and `entries`."""

_SILENCE = {"", "#", "<p:>", "<sil>", "pau", "sil", "silence", "silent", "sp"}
"""What Praat and the common aligners call the stretches between speech."""
# The promised number of tiers and of each one's entries: in the long form, then in the short.
_SIZES = re.compile(
    r'^[ \t]*(?:(?:\w+: *)?size *= *|<exists> *\n *|"\w+Tier".*\n.*\n.*\n.*\n *)(\d+)', re.MULTILINE
)


def read_intervals(path: Path, tier: str | None = None) -> list[tuple[float, float]]:
    """The labelled intervals of the tier with that name, or else of the first that has any."""
    candidates = [each for each in read_textgrid(path)["tiers"] if each["class"] == INTERVAL_TIER]
    for candidate in candidates:
        if tier is None or candidate["name"].strip().casefold() == tier.strip().casefold():
            entries = candidate["entries"]
            if found := [(a, b) for a, b, label in entries if label.casefold() not in _SILENCE]:
                return found
    named = "" if tier is None else f" in a tier called '{tier}'"
    listed = ", ".join(each["name"] for each in candidates) or "none"
    raise TonelarkError(
        "bad_file", f"{path.name} has no labelled interval{named}. Its interval tiers: {listed}."
    )


def read_textgrid(path: Path) -> Grid:
    text = read_text(path).strip() + "\n"
    try:
        grid: Grid = parseTextgridStr(text, includeEmptyIntervals=True)
        for tier in grid["tiers"]:
            tier["entries"] = [(*map(float, times), label) for *times, label in tier["entries"]]
        if _is_whole(grid, text):
            return grid
    except (PraatioException, ValueError, LookupError, TypeError, AttributeError):
        pass
    raise TonelarkError(
        "bad_file",
        f"{path.name} is not a whole TextGrid with times from 0. "
        "Open it in Praat and choose Save as text file.",
    )


def _is_whole(grid: Grid, text: str) -> bool:
    """praatio reads a file that was cut short, and drops minus signs, without a word."""
    counted = [len(grid["tiers"]), *(len(tier["entries"]) for tier in grid["tiers"])]
    return grid["xmin"] >= 0 and list(map(int, _SIZES.findall(text))) == counted
