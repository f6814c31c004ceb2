"""The learned part of the front end: speech, the near voice, voicing and pitch."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from tonelark.state import Doubles, Floats
from tonelark_models.network import Network
from tonelark_models.storage import SHIPPED, StoredModel, load_model

FOLDER = SHIPPED / "listener"
LOOK_AHEAD = 5
"""Frames. With half a window, a decision waits for 70 ms of audio."""
STRIDE = 2
"""It takes frames in whole steps of this many."""
LOW_BINS = slice(2, 130)
"""40 to 2,600 Hz, where harmonics stand out."""
# How fast each extreme of the level is forgotten, in dB a frame: slow peak, fast peak, floor.
_FORGETTING = np.array([0.007, 0.1, 0.03])
_SIGNS = np.array([1, 1, -1])


@cache
def _model() -> tuple[StoredModel, Network]:
    return load_model(FOLDER), Network(FOLDER / "listener.onnx")


def listener_model() -> StoredModel:
    return _model()[0]


def blank_memory() -> Floats:
    return np.zeros(_model()[0].config["memory"], np.float32)


def blank_extremes() -> Doubles:
    return np.full(len(_SIGNS), -np.inf)


def relative_levels(
    intensity: Floats, first: NDArray[np.int64], extremes: Doubles
) -> tuple[Floats, Doubles]:
    """Each frame's distance from the recent peaks and floor, so that gain does not matter.

    A decaying maximum is a plain running maximum once the decay is added to the signal.
    """
    times = first[:, None] + np.arange(intensity.shape[1])
    lifted = intensity[..., None] * _SIGNS + times[..., None] * _FORGETTING
    running = np.maximum(np.maximum.accumulate(lifted, axis=1), extremes[:, None])
    return np.minimum(running - lifted, 60).astype(np.float32), running[:, -1]


def listen(spectra: Floats, shape: Floats, heights: Floats, memory: Floats) -> list[Floats]:
    """The `HEARD` columns of the frames `LOOK_AHEAD` before these, and the next memory.

    Arrays are (streams, frames, ...). `shape` is the mel bands less the intensity.
    """
    return _model()[1](low=spectra[..., LOW_BINS], shape=shape, heights=heights, memory=memory)
