"""The scores that evaluations report."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import f1_score


def macro_f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    """The mean F1 of the labels that truly occur."""
    return float(f1_score(truth, predicted, labels=np.unique(truth), average="macro"))


def calibration_error(confidence: ArrayLike, right: ArrayLike, bins: int = 10) -> float:
    """How far confidence is from the share that is right, averaged over bins of confidence."""
    stated = np.asarray(confidence, float)
    places = np.minimum(stated * bins, bins - 1).astype(int)
    return float(np.abs(np.bincount(places, stated - np.asarray(right))).sum() / len(stated))
