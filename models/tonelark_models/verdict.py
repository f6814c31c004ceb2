"""The probability that a word was read correctly, from how its phones matched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import scipy.special
from numpy.typing import NDArray

from tonelark_models.arrays import Floats


@dataclass(frozen=True)
class VerdictModel:
    """A network with one hidden layer, calibrated for a reading with one error in ten words."""

    confusions: Floats
    """(meant, heard): the log odds that a symbol was meant, when another is heard."""
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats
    threshold: Floats
    """The least probability at which a word is accepted."""
    nearness: Floats
    """A linear rule, with its bias last, that tells a near miss from an unlike word."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(**{each.name: arrays[each.name].astype(np.float32) for each in fields(cls)})

    def is_near_miss(self, features: Sequence[float]) -> bool:
        return bool(np.vecdot(self.nearness, (*features, 1)) > 0)

    def probability(self, features: Sequence[float]) -> float:
        hidden = np.maximum(np.vecdot(self.hidden, features) + self.hidden_bias, 0)
        return float(scipy.special.expit(np.vecdot(hidden, self.output) + self.output_bias))
