"""Voice prints: sums over frames of speech, which point the same way for the same voice."""

from functools import cache

import numpy as np

from tonelark.frames import table
from tonelark.state import Floats
from tonelark_models.storage import SHIPPED, StoredModel, load_model

STRIDE = 2
"""Frames from one that is used to the next."""
SIZE = 48
_RANGE_DB = 50


@cache
def voices_model() -> StoredModel:
    return load_model(SHIPPED / "voices")


def is_voice(rows: Floats) -> np.ndarray:
    return rows[:, table.NEAR] > 0.5


def inputs(mel: Floats, pitch: Floats, voicing: Floats) -> Floats:
    """The shape of each frame's spectrum and its pitch, but not its level."""
    mel = np.maximum(mel, mel.max(axis=-1, keepdims=True) - _RANGE_DB)
    octaves = np.log2(np.maximum(pitch, 1) / 180) * (voicing > 0.5)
    shape = (mel - mel.mean(axis=-1, keepdims=True)) / 10
    return np.concatenate((shape, 3 * octaves[..., None], voicing[..., None]), -1, dtype=np.float32)


def frame_prints(rows: Floats) -> Floats:
    weights = voices_model().arrays
    values = inputs(rows[:, table.MEL], rows[:, table.PITCH], rows[:, table.VOICING])
    for layer in "01":
        values = np.maximum(values @ weights[f"weights{layer}"] + weights[f"bias{layer}"], 0)
    prints: Floats = values @ weights["weights2"] + weights["bias2"]
    return prints


def likeness(one: Floats, other: Floats) -> float:
    """From -1 to 1."""
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) + 1e-9))
