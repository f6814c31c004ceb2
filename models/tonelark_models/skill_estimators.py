"""The classifiers of Vitthal, Shreeharsha, Sabu and Rao, and their way to find the categories."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import silhouette_score

from tonelark_models.arrays import Doubles
from tonelark_models.skill import Stage

CATEGORIES = ["correct", "missed", "incorrect"]

PAUSES = ["pause_mean", "pause_deviation", "pause_min", "pause_max"]
PAUSES += ["pause_frequency", "pauses_per_sentence"]
RATES = ["syllable_ratio_mean", "syllable_ratio_deviation", "syllable_ratio_variation"]
RATES += ["articulation_rate"]
DYNAMICS = ["centroid_ratio", "centroid_share", "centroid_share_deviation"]
DYNAMICS += ["macro_mean", "macro_deviation", "micro_mean", "micro_deviation"]
PAPER = PAUSES + RATES + DYNAMICS
_OURS = ["heard_share", "seconds_per_expected", "screened", "attack_mean", "step_change_mean"]
_OURS += ["spectral_change_mean", "spectral_spread_mean", "voiced_share_mean"]
_OURS += ["pitch_spread_mean", "pitch_change_mean", "garbled_mean"]
FEATURES = PAPER + _OURS
"""The columns of X."""

SCHEMES = {
    "one-stage": [Stage(PAPER, CATEGORIES)],
    "P": [
        Stage(["articulation_rate", *DYNAMICS, "pauses_per_sentence"], ["incorrect"]),
        Stage(PAUSES + RATES, ["correct", "missed"]),
    ],
    "Q": [
        Stage(PAPER, ["missed"]),
        Stage([*DYNAMICS, *RATES, "pause_frequency"], ["correct", "incorrect"]),
    ],
    # Pauses are left out: a karaoke screen's pace sets them more than the reader does.
    "tonelark": [Stage(RATES + DYNAMICS + _OURS, CATEGORIES)],
}


class SkillForests(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Random forests in one or two stages, on the columns named in `FEATURES`."""

    def __init__(
        self, scheme: str = "one-stage", trees: int = 50, leaf: int = 1, random_state: int = 0
    ) -> None:
        self.scheme = scheme
        self.trees = trees
        self.leaf = leaf
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = np.asarray(X), np.asarray(y)
        self.classes_ = np.unique(labels)
        self.stages_: list[Stage] = []
        self.forests_ = []
        for stage in SCHEMES[self.scheme]:
            own = [name for name in stage.classes if name in labels]
            if not own:
                continue
            target = [own.index(label) if label in own else len(own) for label in labels]
            forest = RandomForestClassifier(
                self.trees,
                min_samples_leaf=self.leaf,
                max_depth=12,
                max_features=0.4 if self.scheme == "tonelark" else "sqrt",
                random_state=self.random_state,
            )
            self.forests_.append(forest.fit(rows[:, _columns(stage.features)], target))
            self.stages_.append(Stage(stage.features, own))
            rows, labels = rows[~np.isin(labels, own)], labels[~np.isin(labels, own)]
        return self

    def predict_proba(self, X: ArrayLike) -> Doubles:
        rows = np.asarray(X)
        shares: dict[str, Doubles] = {}
        left = np.ones(len(rows))
        for stage, forest in zip(self.stages_, self.forests_, strict=True):
            chances = left * forest.predict_proba(rows[:, _columns(stage.features)]).T
            shares |= dict(zip(stage.classes, chances, strict=False))
            left = chances[-1]
        return np.column_stack([shares[name] for name in self.classes_])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        labels: NDArray[Any] = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return labels

    @property
    def feature_importances_(self) -> Doubles:
        total = np.zeros(len(FEATURES))
        for stage, forest in zip(self.stages_, self.forests_, strict=True):
            total[_columns(stage.features)] += forest.feature_importances_ / len(self.stages_)
        return total


def _columns(names: Sequence[str]) -> list[int]:
    return [FEATURES.index(name) for name in names]


class CategoryDiscovery(BaseEstimator):  # type: ignore[misc]
    """K-means on recordings' shares of (C + S1, Sm + D, M, I), with K chosen by silhouette.

    A cluster is named for what marks it out: `missed` or `incorrect` if such words make up a
    quarter of it, and otherwise `correct`. So several clusters may share a name.
    """

    def __init__(self, most_clusters: int = 7, random_state: int = 0) -> None:
        self.most_clusters = most_clusters
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        shares = np.asarray(X, float)
        most = min(self.most_clusters, len(np.unique(shares, axis=0)), len(shares) - 1)
        fits = {
            count: KMeans(count, n_init=10, random_state=self.random_state).fit(shares)
            for count in range(1, max(most, 1) + 1)
        }
        self.silhouettes_ = {
            count: float(silhouette_score(shares, fit.labels_))
            for count, fit in fits.items()
            if count > 1
        }
        self.clusters_ = fits[max(fits, key=lambda count: self.silhouettes_.get(count, -1))]
        marks = self.clusters_.cluster_centers_[:, 1:].copy()
        marks[:, 0] = 0.25
        self.names_ = np.array(CATEGORIES)[marks.argmax(axis=1)]
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        names: NDArray[Any] = self.names_[self.clusters_.predict(np.asarray(X, float))]
        return names
