"""The classifiers that the published hierarchy was compared with, on the same `X` and `y`."""

import warnings
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from tonelark_models.arrays import Doubles, Labels
from tonelark_models.hierarchy import COLUMNS, TARGETS
from tonelark_models.small_cnn import SmallCNN
from tonelark_models.token_estimators import EMPHASIS, TokenClassifier, support_vector_machine


class Joint(TokenClassifier):
    """One classifier, with a class for each combination of tone, vowel and gender."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def fit(self, X: Doubles, y: Labels) -> Self:
        self.classes_, codes = np.unique(y, axis=0, return_inverse=True)
        self.estimator_ = _fitted(self.estimator, X, codes)
        return self

    def predict(self, X: Doubles) -> Labels:
        labels: Labels = self.classes_[self.estimator_.predict(X)]
        return labels


class Independent(TokenClassifier):
    """A classifier for each target, in the order of `TARGETS`."""

    def __init__(self, estimators: list[BaseEstimator]) -> None:
        self.estimators = estimators

    def fit(self, X: Doubles, y: Labels) -> Self:
        pairs = zip(self.estimators, y.T, strict=True)
        self.estimators_ = [_fitted(estimator, X, labels) for estimator, labels in pairs]
        return self

    def predict(self, X: Doubles) -> Labels:
        return np.column_stack([estimator.predict(X) for estimator in self.estimators_])


def one_svm() -> Joint:
    return Joint(_reading(slice(None), SVC(C=10, gamma=0.01)))


def three_svms() -> Independent:
    return Independent([_reading(COLUMNS[t], support_vector_machine(t)) for t in TARGETS])


def one_network() -> Joint:
    return Joint(_reading(slice(None), _network(64)))


def three_networks() -> Independent:
    return Independent([_reading(COLUMNS[target], _network(32)) for target in TARGETS])


def cnn() -> Joint:
    """Its `X` is spectrograms (tokens, frames, bands), in place of the features."""
    return Joint(SmallCNN())


def _network(width: int) -> MLPClassifier:
    return MLPClassifier((width,), alpha=0.1, learning_rate_init=0.01, max_iter=100, random_state=0)


def _reading(columns: slice, estimator: BaseEstimator) -> Pipeline:
    """An estimator that sees these features, scaled as the hierarchy scales them."""
    return make_pipeline(
        SimpleImputer(keep_empty_features=True),
        StandardScaler(),
        FunctionTransformer(lambda X: (X * EMPHASIS)[:, columns]),
        estimator,
    )


def _fitted(estimator: BaseEstimator, X: Doubles, labels: np.ndarray) -> BaseEstimator:
    if len(np.unique(labels)) == 1:
        return DummyClassifier().fit(X, labels)
    with warnings.catch_warnings():
        # The networks get a fixed number of epochs, and small studies have many rare classes.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return clone(estimator).fit(X, labels)
