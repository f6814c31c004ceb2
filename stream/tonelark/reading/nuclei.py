"""Syllable nuclei: peaks of a small network's curve over the sub-band energies."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tonelark.state import Floats
from tonelark_models.network import Network
from tonelark_models.storage import SHIPPED, load_model

FOLDER = SHIPPED / "nuclei"
BEFORE, AFTER = 36, 20
"""The frames on either side that a decision depends on."""
STRIDE = 2


@cache
def _network() -> Network:
    return Network(FOLDER / "nuclei.onnx")


@cache
def nuclei_model_name() -> str:
    return load_model(FOLDER).name


def find_nuclei(windows: Sequence[Floats]) -> list[NDArray[np.intp]]:
    """For each window of mel frames, its nuclei, counted from the end of its `BEFORE` frames."""
    by_length = defaultdict(list)
    for place, window in enumerate(windows):
        by_length[len(window)].append(place)
    found = {}
    for places in by_length.values():
        [peaks] = _network()(mel=np.array([windows[place] for place in places]))
        for place, own in zip(places, peaks, strict=True):
            found[place] = own.nonzero()[0] * STRIDE
    return [found[place] for place in range(len(windows))]
