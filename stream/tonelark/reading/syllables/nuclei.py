"""The network that follows a reader's syllables through the sub-band energies."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from tonelark.state import Floats
from tonelark_models.network import Network
from tonelark_models.storage import SHIPPED, StoredModel, load_model

BEFORE, AFTER = 16, 20
"""The frames of context on either side of a window."""
STRIDE = 2
"""Frames from one point of the curves to the next."""
CURVES = 4
"""The chances of a nucleus, of the reader's voice, of gibberish, and of a sentence's end."""
NUCLEUS_WIDTH = 2.5
"""Frames: the deviation of the bell that the first curve draws around a sure nucleus."""


@cache
def _model() -> tuple[StoredModel, Network]:
    return load_model(SHIPPED / "nuclei"), Network(SHIPPED / "nuclei" / "nuclei.onnx")


def nuclei_model() -> StoredModel:
    return _model()[0]


def blank_memory() -> Floats:
    return np.zeros(_model()[0].config["memory"], np.float32)


def curves_of(windows: Sequence[Floats], memories: Sequence[Floats]) -> list[tuple[Floats, Floats]]:
    """For each window of mel frames, its curves (points, `CURVES`) and the next memory."""
    by_length = defaultdict(list)
    for place, window in enumerate(windows):
        by_length[len(window)].append(place)
    found: dict[int, tuple[Floats, Floats]] = {}
    for places in by_length.values():
        outputs = _model()[1](
            mel=np.array([windows[place] for place in places]),
            memory=np.array([memories[place] for place in places]),
        )
        found |= zip(places, zip(*outputs, strict=True), strict=True)
    return [found[place] for place in range(len(windows))]
