"""The probability that a word was read correctly, from how each of its sounds matched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from math import exp
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tonelark_models.arrays import Floats


@dataclass(frozen=True)
class VerdictModel:
    """One small network looks at each sound, and a second at the word and the worst of those.

    Neither knows which sound it is looking at: that would learn the few tuning speakers by heart.
    The result is calibrated for a reading with one error in ten words.
    """

    confusions: Floats
    """(meant, heard): the log odds that a symbol was meant, when another is heard."""
    sound: Floats
    sound_bias: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats
    threshold: Floats
    """The least probability at which a word is accepted."""
    nearness: Floats
    """A linear rule, with its bias last, that tells a near miss from an unlike word."""
    suitability: Floats
    """Another, for the log odds that the recogniser suits a voice and its room."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(**{each.name: arrays[each.name].astype(np.float32) for each in fields(cls)})

    def is_near_miss(self, features: Sequence[float]) -> bool:
        return bool(np.vecdot(self.nearness, (*features, 1)) > 0)

    def suits(self, strain: float) -> float:
        return _probability(float(np.vecdot(self.suitability, (strain, 1))))

    def probability(self, sounds: Floats, features: Sequence[float]) -> float:
        """`sounds` has a row of measures for each symbol, and `features` are the whole word's."""
        units = np.maximum(sounds @ self.sound + self.sound_bias, 0)
        pooled = np.concatenate((units.max(axis=0), units.mean(axis=0), features))
        hidden = np.maximum(pooled @ self.hidden + self.hidden_bias, 0)
        return _probability(float(hidden @ self.output + self.output_bias))


def _probability(log_odds: float) -> float:
    return 1 / (1 + exp(min(-log_odds, 50)))
