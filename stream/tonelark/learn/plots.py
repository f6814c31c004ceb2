"""Plots for evaluations, saved as PNG files."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

_MOST_NUMBERED = 13
"""With more labels than this, a cell is too small for its count."""


@contextmanager
def figure(
    path: Path, columns: int = 1, rows: int = 1, size: tuple[float, float] | None = None
) -> Iterator[list[Axes]]:
    """Axes to draw on, row by row. `size` is the whole figure's, in inches."""
    # Labels are users' own strings: a `$` is not mathematics, and a rare glyph is no fault.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        page = Figure(figsize=size or (5.0 * columns, 4.5 * rows), layout="constrained")
        yield list(page.subplots(rows, columns, squeeze=False).flat)
        path.parent.mkdir(parents=True, exist_ok=True)
        page.savefig(path, dpi=110)


def draw_confusion(axes: Axes, truth: ArrayLike, predicted: ArrayLike, title: str) -> None:
    """Counts, shaded by their share of each true label."""
    true_labels, rows = np.unique(truth, return_inverse=True)
    labels = np.concatenate((true_labels, np.setdiff1d(predicted, true_labels)))
    counts = np.eye(len(true_labels), dtype=int)[rows].T @ np.equal.outer(predicted, labels)
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, aspect="auto")
    roomy = len(labels) <= _MOST_NUMBERED
    size, upright = 10 if roomy else 7, sum(len(str(label)) + 1 for label in labels) < 40
    axes.set_xticks(range(len(labels)), labels, fontsize=size, rotation=0 if upright else 90)
    axes.set_yticks(range(len(true_labels)), true_labels, fontsize=size)
    axes.set(title=title, xlabel="predicted", ylabel="true")
    for row, column in np.argwhere(counts) if roomy else ():
        colour = "white" if shares[row, column] > 0.35 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)


def plot_confusions(path: Path, panels: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> None:
    """One confusion matrix for each title's true and predicted labels, side by side."""
    most = max(len(np.union1d(*pair)) for pair in panels.values())
    side = 4.5 if most <= _MOST_NUMBERED else 6.5
    with figure(path, len(panels), size=(side * len(panels), side)) as axes:
        for own, (title, (truth, predicted)) in zip(axes, panels.items(), strict=True):
            draw_confusion(own, truth, predicted, title)


def draw_bars(axes: Axes, values: Mapping[str, float], title: str) -> None:
    """Horizontal bars, with the first at the top."""
    axes.barh(list(values), list(values.values()))
    axes.invert_yaxis()
    axes.set_title(title)
