"""The published token classifier and the baselines it was compared with, for scikit-learn.

`X` has a row of G1-15, T1-14 and V1-19 for each token, and `y` a column of labels for each of
`TARGETS`: tone, vowel and gender.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tonelark_models.arrays import Doubles, Labels
from tonelark_models.hierarchy import (
    COLUMNS,
    SPECIALISTS,
    STORED_STEPS,
    TARGETS,
    Hierarchy,
    Machine,
    specialist_name,
)

SVM_SETTINGS = {"tone": (3.0, 0.5), "vowel": (3.0, 1.2), "gender": (1.0, 0.1)}
"""Each target's C, and its gamma times the number of features."""
EMPHASIS = np.concatenate(([1.0] * 29, [0.35] * 4, [0.15] * 12, [1.0, 1.5, 1.5]))
"""Each standardised feature's weight. MFCCs tell voices and microphones apart more than vowels."""


class TokenClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def score(self, X: Doubles, y: Labels) -> float:
        """The share of tokens with all three labels right."""
        return float((self.predict(X) == y).all(axis=1).mean())


class HierarchicalSVM(TokenClassifier):
    """Three generic SVMs, whose answers choose the specialists that then vote with them.

    `vowels` restricts predictions to a study's inventory.
    """

    def __init__(
        self,
        settings: dict[str, tuple[float, float]] | None = None,
        vowels: list[str] | None = None,
    ) -> None:
        self.settings = settings
        self.vowels = vowels

    def fit(self, X: Doubles, y: Labels) -> Self:
        scaler = StandardScaler().fit(np.where(np.isnan(X).all(axis=0), 0, X))
        found = [np.unique(column, return_inverse=True) for column in np.asarray(y).T]
        self.classes_ = [labels for labels, _ in found]
        labels = {target: own.tolist() for target, (own, _) in zip(TARGETS, found, strict=True)}
        codes = {target: own for target, (_, own) in zip(TARGETS, found, strict=True)}
        fitted = self.hierarchy_ = Hierarchy(labels, scaler.mean_, scaler.scale_ / EMPHASIS)
        steps = np.rint(fitted.standardised(X) * STORED_STEPS).astype(np.int8)

        def fit_one(target: str, rows: NDArray[np.bool_] | slice) -> Machine:
            svm = support_vector_machine(target, self.settings)
            own = steps[rows, COLUMNS[target]]
            return _fit_machine(svm, own, codes[target][rows], len(labels[target]))

        for target in TARGETS:
            fitted.machines[target] = fit_one(target, slice(None))
        for target, by in SPECIALISTS:
            for code in range(len(labels[by])):
                name = specialist_name(target, by, code)
                fitted.machines[name] = fit_one(target, codes[by] == code)
        return self

    def predict_proba(self, X: Doubles) -> list[Doubles]:
        """An array (tokens, labels) for each target, in the order of `classes_`."""
        rows = [self.hierarchy_.probabilities(features, self.vowels) for features in X]
        return [np.array([row[target] for row in rows]) for target in TARGETS]

    def predict(self, X: Doubles) -> Labels:
        scored = zip(self.classes_, self.predict_proba(X), strict=True)
        return np.column_stack([labels[own.argmax(axis=1)] for labels, own in scored])


def support_vector_machine(
    target: str, settings: dict[str, tuple[float, float]] | None = None
) -> SVC:
    cost, width = (SVM_SETTINGS | (settings or {}))[target]
    return SVC(C=cost, gamma=width / (COLUMNS[target].stop - COLUMNS[target].start))


def _fit_machine(svm: SVC, steps: NDArray[np.int8], codes: NDArray[Any], labels: int) -> Machine:
    seen = np.unique(codes)
    counts, offsets = np.zeros(labels, np.int32), np.zeros((len(seen), len(seen)), np.float32)
    gamma = np.array(svm.gamma, np.float32)
    if len(seen) == 1:
        counts[seen] = 1
        return Machine(counts, steps[:1], np.zeros((1, 1), np.float16), offsets, gamma)
    svm.fit(steps / STORED_STEPS, codes)
    counts[seen] = svm.n_support_
    # libsvm leaves out each vector's own class, and scikit-learn flips the sign for two classes.
    rivals = np.repeat(np.arange(len(seen)), svm.n_support_)[:, None] != np.arange(len(seen))
    weights = np.zeros(rivals.shape, np.float16)
    weights[rivals] = np.abs(svm.dual_coef_.T).ravel()
    offsets[np.triu_indices(len(seen), 1)] = svm.intercept_ * (-1 if len(seen) == 2 else 1)
    return Machine(counts, steps[svm.support_], weights.T.copy(), offsets - offsets.T, gamma)
