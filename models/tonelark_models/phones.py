"""The streaming phone model: mel bands in, the probability of each phone out."""

import numpy as np
from numpy.typing import NDArray

from tonelark_models.arrays import Doubles, Floats
from tonelark_models.network import Network
from tonelark_models.storage import StoredModel

STRIDE = 4
"""Frames of 10 ms in one step of the model."""
KEPT = np.exp(-1 / 150)
"""Of the running spectrum, at each step: it forgets over six seconds."""
LEVEL_RANK = -12
"""The level of speech is that of its twelfth strongest band."""
FLOOR_DB, CENTRE_DB, SPREAD_DB = -50, 10, 15


def normalise(mel: Floats, sums: Doubles) -> tuple[Floats, Doubles]:
    """The network's input (streams, frames, bands, 2), and the running sums to pass next time.

    It sees each frame against the recent level of speech, which removes the gain, and beside it
    the recent spectrum of speech, which tells it about the microphone and the voice.
    """
    steps = mel.reshape(len(mel), -1, STRIDE, mel.shape[-1])
    latest = steps[:, :, -1]
    # Weighted by amplitude, so that pauses count little.
    weights = np.exp(latest.max(axis=-1, keepdims=True) * np.float32(np.log(10) / 20))
    running = np.concatenate((latest * weights, weights), axis=-1, dtype=np.float64)
    # A loop, because importing scipy.signal would double the time to a first annotation.
    for step in running.swapaxes(0, 1):
        step += sums
        sums = step * KEPT
    usual = (running[..., None, :-1] / running[..., None, -1:]).astype(np.float32)
    level = np.sort(usual)[..., LEVEL_RANK, None]
    both = np.empty((*steps.shape, 2), np.float32)
    both[..., 0], both[..., 1] = steps - level, usual - level
    return (np.maximum(both, FLOOR_DB).reshape(*mel.shape, 2) + CENTRE_DB) / SPREAD_DB, sums


def is_loud(frames: Floats) -> NDArray[np.bool_]:
    """Which normalised frames have a band that reaches the recent level of speech."""
    loud: NDArray[np.bool_] = frames[..., 0].max(axis=-1) > CENTRE_DB / SPREAD_DB
    return loud


class PhoneModel:
    """Its output for a step comes `delay` steps after that step's frames."""

    def __init__(self, stored: StoredModel) -> None:
        self.symbols: list[str] = stored.config["symbols"]
        self.delay: int = stored.config["delay"]
        self.memory_size: int = stored.config["memory"]
        self._network = Network(stored.folder / "network.onnx")

    def __call__(self, frames: Floats, memory: Floats) -> tuple[Floats, Floats]:
        """Log probabilities (streams, steps, symbols), and the memory to pass next time.

        `frames` are normalised, in whole steps. A stream's memory starts as zeros.
        """
        scores, memory = self._network(frames=frames, memory=memory)
        return scores, memory
