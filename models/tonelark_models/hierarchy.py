"""The published hierarchy of SVMs, once it is fitted: arrays only, so that serving starts fast.

`token_estimators.HierarchicalSVM` fits one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tonelark_models.arrays import Doubles, Floats

TARGETS = ("tone", "vowel", "gender")
COLUMNS = {"gender": slice(0, 15), "tone": slice(15, 29), "vowel": slice(29, 48)}
"""Where G1-15, T1-14 and V1-19 are in a token's features."""
SPECIALISTS = (("vowel", "gender"), ("tone", "gender"), ("tone", "vowel"))
"""The second level: what each SVM decides, and whose first answer chooses it."""
SPECIALIST_WEIGHT = 0.6
STORED_STEPS = 16
"""Standardised features are stored as bytes, in this many steps a standard deviation."""
_FURTHEST = 5
_MARGIN_ODDS = 3.0
"""The log odds between two classes on the margin."""


@dataclass(frozen=True)
class Machine:
    """An RBF SVM that sets each class against each other one."""

    counts: NDArray[np.int32]
    """The support vectors of each label; 0 for one that this machine never saw."""
    vectors: NDArray[np.int8]
    weights: NDArray[np.float16]
    """Each vector's weight for its own class against each class that was seen."""
    offsets: Floats
    gamma: Floats

    def probabilities(self, features: Doubles, allowed: NDArray[np.bool_]) -> Doubles:
        """Of each label, coupled from the contests among those allowed (Price et al., 1995)."""
        vectors, lengths, weights, starts = self._unpacked
        result = np.zeros(len(allowed))
        inside = allowed[self.counts > 0]
        if not inside.any():
            return result
        point = features.astype(np.float32)
        kernel = np.exp(self.gamma * (2 * (vectors @ point) - lengths - point @ point))
        pulls = np.add.reduceat(weights * kernel, starts, axis=1)
        margins = (pulls.T - pulls + self.offsets)[np.ix_(inside, inside)]
        odds = 1 / np.exp(-_MARGIN_ODDS * margins.astype(np.float64)).sum(axis=1)
        result[allowed & (self.counts > 0)] = odds / odds.sum()
        return result

    @cached_property
    def _unpacked(self) -> tuple[NDArray[Any], ...]:
        vectors = self.vectors.astype(np.float32) / STORED_STEPS
        counts = self.counts[self.counts > 0]
        starts = np.cumsum(counts) - counts
        return vectors, np.vecdot(vectors, vectors), self.weights.astype(np.float32), starts


@dataclass
class Hierarchy:
    labels: dict[str, list[str]]
    mean: Doubles
    scale: Doubles
    machines: dict[str, Machine] = field(default_factory=dict)
    sharpness: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TARGETS, 1.0))
    """The power that turns each target's votes into calibrated probabilities."""

    def standardised(self, features: Doubles) -> Doubles:
        """A feature that could not be measured counts as average."""
        return np.nan_to_num((features - self.mean) / self.scale).clip(-_FURTHEST, _FURTHEST)

    def probabilities(
        self, features: Doubles, vowels: Sequence[str] | None = None
    ) -> dict[str, Doubles]:
        """Of each target's labels for one token, which has one of `vowels` if they are given."""
        point = self.standardised(features)
        allowed = {target: np.ones(len(self.labels[target]), bool) for target in TARGETS}
        if vowels is not None:
            allowed["vowel"] = np.array([label in vowels for label in self.labels["vowel"]])

        def ask(name: str, target: str) -> Doubles:
            return self.machines[name].probabilities(point[COLUMNS[target]], allowed[target])

        first = {target: ask(target, target) for target in TARGETS}
        vowel, *tones = (
            ask(specialist_name(target, by, int(first[by].argmax())), target)
            for target, by in SPECIALISTS
        )
        voters = np.array([first["tone"], *tones])
        votes = {
            # The mean is under one vote: it settles a tie, and never overturns a majority.
            "tone": np.bincount(voters.argmax(axis=1), minlength=voters.shape[1]) + voters.mean(0),
            "vowel": SPECIALIST_WEIGHT * vowel + (1 - SPECIALIST_WEIGHT) * first["vowel"],
            "gender": first["gender"],
        }
        return {target: sharpened(votes[target], self.sharpness[target]) for target in TARGETS}

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        arrays: dict[str, NDArray[Any]] = {"mean": self.mean, "scale": self.scale}
        for name, machine in self.machines.items():
            arrays |= {f"{name}.{part}": getattr(machine, part) for part in _MACHINE_PARTS}
        return {"labels": self.labels, "sharpness": self.sharpness}, arrays

    @classmethod
    def from_stored(cls, config: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        names = [key.removesuffix(".counts") for key in arrays if key.endswith(".counts")]
        machines = {
            name: Machine(*(arrays[f"{name}.{part}"] for part in _MACHINE_PARTS)) for name in names
        }
        return cls(config["labels"], arrays["mean"], arrays["scale"], machines, config["sharpness"])


_MACHINE_PARTS = tuple(Machine.__dataclass_fields__)


def specialist_name(target: str, by: str, label_index: int) -> str:
    return f"{target}-for-{by}-{label_index}"


def sharpened(votes: Doubles, power: float) -> Doubles:
    raised = votes**power
    shares: Doubles = raised / raised.sum(axis=-1, keepdims=True)
    return shares
