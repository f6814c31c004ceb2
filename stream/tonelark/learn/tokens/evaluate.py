"""The two evaluations of token models, as tables and plots."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tonelark.learn.plots import figure, plot_confusions
from tonelark.learn.tokens.conditions import condition_named
from tonelark.learn.tokens.cross_validate import CLASSIFIERS, Experiment, training_splits
from tonelark.learn.tokens.index import Take, by_speaker
from tonelark.learn.tokens.score import confusions, hear

Row = dict[str, str | float | None]
Table = tuple[str, list[Row]]


def compare_models(
    takes: Sequence[Take],
    models: Sequence[str],
    conditions: Sequence[str],
    vowels: list[str] | None,
    corpora: Path | None,
    plots: Path | None,
) -> Iterator[Table]:
    """Score trained models side by side in each condition."""
    accuracy: list[Row] = []
    reliability: list[Row] = []
    for name, condition in [(name, condition_named(name, corpora)) for name in conditions]:
        for model, heard in hear(takes, models, condition, vowels).items():
            accuracy.append({"condition": name, "model": model, **heard.accuracy()})
            reliability.append({"condition": name, "model": model, **heard.reliability()})
            if plots:
                path = plots / _plot_name(model, name, *vowels or ())
                plot_confusions(path, confusions(heard.truth, heard.predicted))
    yield f"Cutting and macro F1 on {_extent(takes)}", accuracy
    yield "The worst speaker's share of right labels, and confidence", reliability


def compare_classifiers(
    takes: Sequence[Take], sizes: Sequence[int], repeats: int, plots: Path | None
) -> Iterator[Table]:
    """Cross-validate the paper's classifiers for each number of training speakers."""
    splits = {size: training_splits(takes, size, repeats) for size in sorted(set(sizes))}
    experiment = Experiment.of(takes)
    curves: dict[str, list[float | None]] = {name: [] for name in CLASSIFIERS}
    for size, own in splits.items():
        rows: list[Row] = []
        for name in CLASSIFIERS:
            outcome = experiment.run(name, own)
            figures = outcome.figures()
            rows.append({"classifier": name, **figures})
            curves[name].append(figures["all three"])
            if plots:
                path = plots / _plot_name(name, f"{size} speakers")
                plot_confusions(path, confusions(outcome.truth, outcome.predicted))
        yield f"Macro F1 on {_extent(takes)}: training on {size}, in {len(own)} splits", rows
    if plots and len(splits) > 1:
        with figure(plots / "f1-by-speakers.png", size=(7, 4.5)) as (axes,):
            for name, curve in curves.items():
                axes.plot(list(splits), np.array(curve), marker="o", label=name)
            axes.set(xlabel="training speakers", ylabel="macro F1, all three", xticks=list(splits))
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _extent(takes: Sequence[Take]) -> str:
    return f"{len(takes):,} tokens by {len(by_speaker(takes))} speakers"


def _plot_name(*parts: str) -> str:
    return "-".join(["confusions", *re.findall(r"\w+", " ".join(parts))])[:120] + ".png"
