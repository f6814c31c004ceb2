"""A token as the neural model sees it: stretched to one length, at one level."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tonelark.frames import Frames
from tonelark.state import Floats

POINTS = 32
DEPTH_DB = 55
REFERENCE_HZ = 200


class NeuralFeatures(NamedTuple):
    bands: Floats
    """(POINTS, mel bands) over the whole token: 1 at its peak, 0 at `DEPTH_DB` below."""
    tracks: Floats
    """(POINTS, 4) over the whole token: pitch, voicing, nearness and level."""
    melody: Floats
    """The same tracks over its voiced part only."""
    summary: Floats
    """Median pitch in octaves from `REFERENCE_HZ`; log lengths of token and voiced part."""


def neural_features(token: Frames) -> NeuralFeatures:
    voicing, level = token.voicing, token.intensity
    sure = np.flatnonzero(voicing >= min(0.5, voicing.max()))
    octaves = np.log2(token.pitch[sure] / REFERENCE_HZ)
    median = np.sort(octaves)[len(sure) // 2]
    tracks = np.empty((len(token), 4), np.float32)
    tracks[:, 0] = np.interp(np.arange(len(token)), sure, octaves - median)
    tracks[:, 1] = voicing
    tracks[:, 2] = token.near
    tracks[:, 3] = np.maximum((level - level.max()) / DEPTH_DB + 1, 0)
    voiced = tracks[sure[0] : sure[-1] + 1]
    whole = _stretcher(len(token))
    bands = np.maximum((token.mel - token.mel.max()) / DEPTH_DB + 1, 0)
    summary = np.array([median, np.log(len(token) / 50), np.log(len(voiced) / 40)], np.float32)
    return NeuralFeatures(whole @ bands, whole @ tracks, _stretcher(len(voiced)) @ voiced, summary)


@lru_cache(maxsize=256)
def _stretcher(count: int) -> Floats:
    """Weights that interpolate a short token and average a long one."""
    centres = (np.arange(POINTS)[:, None] + 0.5) * count / POINTS - 0.5
    weights = np.maximum(1 - np.abs(np.arange(count) - centres) / max(count / POINTS, 1), 0)
    normalised: Floats = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return normalised
