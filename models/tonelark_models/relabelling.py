"""Turns a network's answers into someone else's labels, from few examples."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tonelark_models.arrays import Doubles

_SAME_NAME_EXAMPLES = 2
"""A label that both sides spell alike starts with the weight of this many examples."""
_SMOOTHING = 0.02
_STIFFNESS = 20
"""How strongly the correction is held at zero. Two speakers' quirks should not be learned."""


def softmax(logits: NDArray[Any]) -> Doubles:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    chances: Doubles = raised / raised.sum(axis=-1, keepdims=True)
    return chances


class Relabelling(NamedTuple):
    """Maps the network's classes onto the labels, then corrects that from its embedding.

    The map keeps all that the network knows about other voices. The correction learns
    distinctions that the network has no class for, such as a fifth tone.
    """

    mapping: Doubles
    weights: Doubles
    bias: Doubles

    @classmethod
    def fit(
        cls,
        chances: Doubles,
        embeddings: NDArray[Any],
        answers: NDArray[np.bool_],
        same_name: NDArray[np.bool_],
    ) -> Self:
        """`answers` is (examples, labels), and `same_name` is (classes, labels)."""
        from scipy.optimize import minimize  # slow to import, and serving never fits

        counts = chances.T @ answers + _SAME_NAME_EXAMPLES * same_name + _SMOOTHING
        mapping = counts / counts.sum(axis=1, keepdims=True)
        mapped = np.log(chances @ mapping)
        centre, spread = embeddings.mean(axis=0), embeddings.std() if embeddings.size else 1
        features = (embeddings - centre) / spread
        shape = (features.shape[1], answers.shape[1])

        def cost(flat: Doubles) -> tuple[float, Doubles]:
            weights = flat.reshape(shape)
            fitted = softmax(mapped + features @ weights)
            slope = features.T @ (fitted - answers) + _STIFFNESS * weights
            return -np.log(fitted[answers]).sum() + _STIFFNESS / 2 * flat @ flat, slope.ravel()

        weights = np.zeros(shape)
        if weights.size:
            weights = minimize(cost, weights.ravel(), jac=True, method="L-BFGS-B").x.reshape(shape)
        return cls(mapping, weights / spread, -centre @ weights / spread)

    def predict_proba(self, chances: Doubles, embeddings: NDArray[Any]) -> Doubles:
        return softmax(np.log(chances @ self.mapping) + embeddings @ self.weights + self.bias)
