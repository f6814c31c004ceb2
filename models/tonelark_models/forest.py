"""Decision trees as flat arrays, so that serving them needs no scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tonelark_models.arrays import Doubles, Floats


@dataclass(frozen=True)
class Forest:
    """The nodes of all the trees. A leaf is its own child."""

    roots: NDArray[np.intp]
    children: NDArray[np.intp]
    """Node n goes on to `children[2 * n]`, or to `children[2 * n + 1]` above its threshold."""
    feature: NDArray[np.intp]
    threshold: Floats
    value: Floats
    depth: NDArray[np.intp]

    @classmethod
    def of(cls, estimators: Sequence[Any]) -> Self:
        """From the fitted `estimators_` of a scikit-learn forest."""
        trees = [estimator.tree_ for estimator in estimators]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        children = [
            root + np.where(tree.children_left < 0, np.arange(tree.node_count), side)
            for root, tree in zip(roots, trees, strict=True)
            for side in (tree.children_left, tree.children_right)
        ]
        threshold = np.concatenate([tree.threshold for tree in trees])
        rounded = threshold.astype(np.float32)
        return cls(
            roots,
            np.column_stack(
                (np.concatenate(children[::2]), np.concatenate(children[1::2]))
            ).ravel(),
            np.concatenate([np.maximum(tree.feature, 0) for tree in trees]),
            # Rounded down, so that a float32 falls on the same side as in scikit-learn.
            np.where(rounded > threshold, np.nextafter(rounded, -np.inf), rounded),
            np.concatenate([tree.value[:, 0] for tree in trees]).astype(np.float32),
            np.array(max(tree.max_depth for tree in trees)),
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> Self:
        return cls(*(arrays[f"{prefix}.{each.name}"] for each in fields(cls)))

    def arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        return {f"{prefix}.{each.name}": getattr(self, each.name) for each in fields(self)}

    def __call__(self, row: Floats) -> Doubles:
        """The trees' mean: each class's probability, or a regressor's one value."""
        nodes = self.roots
        for _ in range(self.depth):
            above = row[self.feature[nodes]] > self.threshold[nodes]
            nodes = self.children[nodes + nodes + above]
        mean: Doubles = self.value[nodes].sum(axis=0, dtype=np.float64) / len(nodes)
        return mean
