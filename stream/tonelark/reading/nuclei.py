"""Syllable nuclei: peaks of a small network's curve over the sub-band energies."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from math import log

import numpy as np

from tonelark.state import Floats
from tonelark_models.network import Network
from tonelark_models.storage import SHIPPED, load_model

FOLDER = SHIPPED / "nuclei"
BEFORE, AFTER = 36, 20
"""The frames on either side that a decision depends on."""
STRIDE = 2
WEAKEST = -1.6
_FAST, _SLOW = log(22), log(31)
_STRICTEST = -0.1


def threshold(pace: float) -> float:
    """The least log-odds of a nucleus, given the mean log of the frames from one to the next.

    A weak peak is a reduced vowel in fast speech, but a released consonant in slow speech.
    """
    return WEAKEST + (_STRICTEST - WEAKEST) * min(max((pace - _FAST) / (_SLOW - _FAST), 0), 1)


@cache
def _network() -> Network:
    return Network(FOLDER / "nuclei.onnx")


@cache
def nuclei_model_name() -> str:
    return load_model(FOLDER).name


def find_peaks(windows: Sequence[Floats]) -> list[Floats]:
    """The log-odds of a nucleus at every `STRIDE` of each window of mel frames, less its context.

    They are under `WEAKEST` wherever the curve has no peak.
    """
    by_length = defaultdict(list)
    for place, window in enumerate(windows):
        by_length[len(window)].append(place)
    found: dict[int, Floats] = {}
    for places in by_length.values():
        [peaks] = _network()(mel=np.array([windows[place] for place in places]))
        found |= dict(zip(places, peaks, strict=True))
    return [found[place] for place in range(len(windows))]
