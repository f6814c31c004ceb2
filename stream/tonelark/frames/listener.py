"""Speech, the near voice and pitch, from level and periodicity."""

import numpy as np
from numpy.typing import NDArray

from tonelark.frames.classic_pitch import classic_pitch
from tonelark.state import Floats

LOOK_AHEAD = 5


def blank_memory() -> Floats:
    return np.concatenate(([0, 200], np.zeros(4 * LOOK_AHEAD))).astype(np.float32)


def listen(
    spectra: Floats, mel: Floats, intensity: Floats, first: NDArray[np.int64], memory: Floats
) -> tuple[Floats, Floats]:
    pitch = classic_pitch(spectra.reshape(-1, spectra.shape[-1])).reshape(*intensity.shape, 3)
    peak, floor = memory[:, 0], memory[:, 1]
    threshold = np.empty_like(intensity)
    for t, level in enumerate(intensity.T):
        peak = np.maximum(peak - np.float32(0.01), level)
        floor = np.minimum(floor + np.float32(0.02), level)
        threshold[:, t] = np.maximum(np.minimum(floor + 12, 55), peak - 32)
    near = 1 / (1 + np.exp(np.clip(threshold - intensity, -20, 20)))
    fresh = np.stack((near, near, near * (pitch[..., 2] > 0.4), pitch[..., 0]), axis=-1)
    heard = np.concatenate((memory[:, 2:].reshape(-1, LOOK_AHEAD, 4), fresh), axis=1)
    kept = heard[:, -LOOK_AHEAD:].reshape(len(heard), -1)
    return heard[:, :-LOOK_AHEAD], np.column_stack((peak, floor, kept))


def listener_name() -> str:
    return "energy"
