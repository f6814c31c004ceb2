"""The streaming speech encoder: mel bands in, the probability of each sound out."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from tonelark_models.arrays import Doubles, Floats
from tonelark_models.network import Network
from tonelark_models.storage import StoredModel

STRIDE = 4
"""Frames of 10 ms in one step."""
BLOCK = 5
"""Steps that attend to each other. The encoder takes whole blocks."""
KEPT = np.exp(-1 / 150)
"""Of the running spectrum, at each step: it forgets over six seconds."""
LEVEL_RANK = -12
"""The level of speech is that of its twelfth strongest band."""
FLOOR_DB, CODES_A_DB = -50, 3

Steps = NDArray[np.uint8]
"""(..., steps, STRIDE + 1, bands): each step's frames, and then the running spectrum."""


def normalise(mel: Floats, sums: Doubles) -> tuple[Steps, Doubles]:
    """The encoder's input from (streams, frames, bands), and the running sums to pass next time.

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
    both = np.concatenate((steps, usual), axis=2) - np.sort(usual)[..., LEVEL_RANK, None]
    return np.rint((both - FLOOR_DB) * CODES_A_DB).clip(0, 255).astype(np.uint8), sums


def is_loud(steps: Steps) -> NDArray[np.bool_]:
    """Which steps have a band that reaches the recent level of speech."""
    loud: NDArray[np.bool_] = steps[..., :STRIDE, :].max(axis=(-2, -1)) > -FLOOR_DB * CODES_A_DB
    return loud


def head_columns(heads: dict[str, list[str]]) -> dict[str, slice]:
    bounds = pairwise(accumulate(map(len, heads.values()), initial=0))
    return {name: slice(*own) for name, own in zip(heads, bounds, strict=True)}


class Encoder:
    """Its output for a step comes `delay` steps after that step's frames."""

    def __init__(self, stored: StoredModel) -> None:
        self.heads: dict[str, list[str]] = stored.config["heads"]
        """Each head's symbols. The first is the blank, or silence."""
        self.columns = head_columns(self.heads)
        self.delay: int = stored.config["delay"]
        self.reach: int = stored.config["reach"]
        """The memory depends on only this many of the last steps."""
        self._places: int = stored.config["places"]
        self._memory_shapes: list[list[int]] = stored.config["memory"]
        self._network = Network(stored.folder / "network.onnx")

    def __call__(
        self, steps: Steps, counts: Sequence[int], memories: Sequence[Floats]
    ) -> tuple[Floats, list[Floats]]:
        """Logits (streams, steps, symbols of every head), and the memories to pass next time.

        `steps` are the last step of the call before, or zeros, and then whole blocks. `counts` are
        how many steps each stream has had.
        """
        named = {f"memory{number}": each for number, each in enumerate(memories)}
        places = np.add.outer(counts, np.arange(steps.shape[1] - 1)) % self._places
        logits, *kept = self._network(steps=steps, places=places, **named)
        return logits, kept

    def recall(self, steps: Steps, count: int) -> list[Floats]:
        """One stream's memories, exactly, from its last `reach` steps and the one before them."""
        blank = [np.zeros((1, *shape), np.float32) for shape in self._memory_shapes]
        return self(steps[None], [count + 1 - len(steps)], blank)[1] if len(steps) > 1 else blank
