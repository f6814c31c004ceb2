"""The scores that evaluations report, and their tables."""

from collections.abc import Mapping, Sequence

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


def markdown_table(rows: Sequence[Mapping[str, object]]) -> str:
    """Aligned, so that it reads in a terminal and pastes into a document. None is a dash."""
    columns = []
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        cells = [name, *map(_cell, values)]
        width = max(map(len, cells))
        align = str.ljust if any(isinstance(value, str) for value in values) else str.rjust
        columns.append([align(cell, width) for cell in (name, "-" * width, *cells[1:])])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{3 if abs(value) < 10 else 1}f}"
    return "-" if value is None else str(value)
