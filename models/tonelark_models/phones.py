"""The streaming phone model: mel bands in, the probability of each phone out."""

import numpy as np
from numpy.typing import NDArray

from tonelark_models.network import Network
from tonelark_models.storage import StoredModel

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

STRIDE = 4
"""Frames of 10 ms in one step of the model."""
_KEPT = np.exp(-1 / 600)
"""The running spectrum forgets over six seconds."""
_FLOOR_DB, _CENTRE_DB, _SPREAD_DB = -50, 10, 15


def weigh(mel: Floats) -> Doubles:
    """Each frame's bands times its amplitude, then that amplitude, so that pauses count little."""
    weights = np.exp(mel.max(axis=-1, keepdims=True) * np.float32(np.log(10) / 20))
    return np.concatenate((mel * weights, weights), axis=-1, dtype=np.float64)


def normalise(mel: Floats, sums: Doubles) -> tuple[Floats, Doubles]:
    """The network's input (streams, frames, bands, 2), and the running sums to pass next time.

    It sees each frame against the recent level of speech, which removes the gain, and beside it
    the recent spectrum of speech, which tells it about the microphone and the voice.
    """
    # A loop, because importing scipy.signal would double the time to a first annotation.
    running = weigh(mel)
    for frame in running.swapaxes(0, 1):
        frame += sums
        sums = frame * _KEPT
    usual = (running[..., :-1] / running[..., -1:]).astype(np.float32)
    level = np.sort(usual, axis=-1)[..., -usual.shape[-1] // 4, None]
    both = np.stack((mel - level, usual - level), axis=-1)
    return (np.maximum(both, _FLOOR_DB) + _CENTRE_DB) / _SPREAD_DB, sums


def is_loud(frames: Floats) -> NDArray[np.bool_]:
    """Which normalised frames have a band that reaches the recent level of speech."""
    loud: NDArray[np.bool_] = frames[..., 0].max(axis=-1) > _CENTRE_DB / _SPREAD_DB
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
