"""`train reading` and `evaluate reading`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tonelark.errors import TonelarkError
from tonelark.learn import plots
from tonelark.learn.reading import fit
from tonelark.learn.reading.index import Recording
from tonelark.learn.reading.scores import (
    Scores,
    category_scores,
    fluency_scores,
    rejudged,
    rescored,
)
from tonelark.learn.reading.traces import Trace, trace
from tonelark.reading.skill.estimate import load_skill_model
from tonelark_models.skill_estimators import FEATURES, SCHEMES, CategoryDiscovery

Tables = dict[str, list[Scores]]
FOLDS = 7
_FEWEST_SPEAKERS, _FEWEST_SCORES = 3, 20


def train(recordings: Sequence[Recording], out: Path, scheme: str) -> Tables:
    """Refit what the labels allow, and keep the rest of the shipped model."""
    traces = [trace(each) for each in recordings]
    model, tables = load_skill_model(None), {}
    categorised, scored = _categorised(traces), _scored(traces)
    if not (_can_learn_categories(categorised) or _can_learn_fluency(scored)):
        raise TonelarkError(
            "bad_file",
            f"There is too little to learn from. Give {_FEWEST_SPEAKERS} or more speakers, and "
            "readings of three or more sentences in two or more categories, "
            f"or {_FEWEST_SCORES} with fluency scores.",
        )
    if _can_learn_categories(categorised):
        model = replace(model, category=fit.fit_categories(_judged(categorised), scheme))
        tables["Categories, on speakers left out"] = [
            {"model": "trained", **category_scores(cross_validated(categorised, scheme))},
            {"model": "shipped", **category_scores(categorised)},
        ]
    if _can_learn_fluency(scored):
        model = replace(model, fluency=fit.fit_fluency(scored))
        tables["Fluency, on speakers left out"] = [
            {"model": "trained", **fluency_scores(cross_validated_fluency(scored))},
            {"model": "shipped", **fluency_scores(scored)},
        ]
    model.save(out)
    return tables


def evaluate(
    recordings: Sequence[Recording], model: str | None, recogniser: str | None, out: Path | None
) -> Tables:
    """Score a model as it is, by sound alone and with each recogniser, and cross-validate."""
    runs = {"acoustic": [trace(each, model=model, words=False) for each in recordings]}
    for name, chosen in {"small": None, **({"large": recogniser} if recogniser else {})}.items():
        traces = [trace(each, model=model, recogniser=chosen) for each in recordings]
        if any("words_fit" in each.skills[-1].features for each in traces):
            runs[name] = traces
    labelled = {name: own for name, traces in runs.items() if (own := _categorised(traces))}
    scored = {name: own for name, traces in runs.items() if (own := _scored(traces))}
    refitted = {}
    if labelled and all(map(_can_learn_categories, labelled.values())):
        for scheme in SCHEMES:
            if scheme != "tonelark":
                refitted[scheme] = cross_validated(labelled["acoustic"], scheme)
        refitted |= {name: cross_validated(own, "tonelark") for name, own in labelled.items()}
    tables = {
        "Categories, from the model as it is": _rows(labelled, category_scores),
        "Categories, cross-validated by speaker": _rows(refitted, category_scores),
        "Fluency, from the model as it is": _rows(scored, fluency_scores),
    }
    if scored and _can_learn_fluency(scored["acoustic"]):
        again = {"acoustic": cross_validated_fluency(scored["acoustic"])}
        tables["Fluency, cross-validated by speaker"] = _rows(again, fluency_scores)
    if out and labelled:
        _plot_confusions(out / "confusions.png", labelled)
    if out and refitted:
        _plot_confusions(out / "confusions-cross-validated.png", refitted)
        _plot_importances(out / "importances.png", _judged(labelled["acoustic"]))
    return {title: rows for title, rows in tables.items() if rows}


def cross_validated(traces: Sequence[Trace], scheme: str) -> list[Trace]:
    judged = []
    for training, test in fit.speaker_folds(traces, FOLDS):
        model = fit.fit_categories(_judged(training), scheme)
        judged += [rejudged(each, model) for each in test]
    return judged


def cross_validated_fluency(traces: Sequence[Trace]) -> list[Trace]:
    scored = []
    for training, test in fit.speaker_folds(traces, FOLDS):
        model = fit.fit_fluency(training)
        scored += [rescored(each, model) for each in test]
    return scored


def plot_clusters(path: Path, clusters: CategoryDiscovery, recordings: Sequence[Recording]) -> None:
    shares = np.array([each.shares for each in recordings if each.shares])
    with plots.figure(path, 2) as (silhouettes, scatter):
        silhouettes.plot(list(clusters.silhouettes_), list(clusters.silhouettes_.values()), "o-")
        silhouettes.set(title="Silhouette", xlabel="clusters", xticks=list(clusters.silhouettes_))
        for number, name in enumerate(clusters.names_):
            own = shares[clusters.clusters_.labels_ == number]
            scatter.scatter(own[:, 2], own[:, 3], alpha=0.6, label=f"{name} ({len(own)})")
        scatter.set(title="Clusters", xlabel="share missed", ylabel="share incorrect")
        scatter.legend()


def _plot_confusions(path: Path, runs: dict[str, list[Trace]]) -> None:
    panels = {
        name: (
            [str(each.recording.category) for each in traces],
            [each.skills[-1].category or "none" for each in traces],
        )
        for name, traces in runs.items()
    }
    plots.plot_confusions(path, panels)


def _plot_importances(path: Path, traces: Sequence[Trace]) -> None:
    with plots.figure(path, 2, size=(11, 6)) as axes:
        for own, scheme in zip(axes, ("one-stage", "tonelark"), strict=True):
            weights = zip(
                FEATURES, fit.fit_forests(traces, scheme).feature_importances_, strict=True
            )
            used = sorted((pair for pair in weights if pair[1]), key=lambda pair: -pair[1])
            plots.draw_bars(own, dict(used), f"Feature importance: {scheme}")


def _rows(runs: dict[str, list[Trace]], score: Callable[[list[Trace]], Scores]) -> list[Scores]:
    return [{"model": name, **score(traces)} for name, traces in runs.items()]


def _categorised(traces: Sequence[Trace]) -> list[Trace]:
    return [each for each in traces if each.recording.category]


def _judged(traces: Sequence[Trace]) -> list[Trace]:
    return [each for each in traces if each.stages()]


def _scored(traces: Sequence[Trace]) -> list[Trace]:
    return [each for each in traces if each.recording.fluency is not None]


def _can_learn_categories(traces: Sequence[Trace]) -> bool:
    """Two categories need enough speakers each for every fold to have seen both."""
    pairs = {(each.recording.category, each.recording.speaker) for each in _judged(traces)}
    speakers = Counter(category for category, _ in pairs)
    return sum(count >= _FEWEST_SPEAKERS for count in speakers.values()) >= 2


def _can_learn_fluency(traces: Sequence[Trace]) -> bool:
    speakers = [each.recording.speaker for each in traces if each.scored_sentences()]
    return len(speakers) >= _FEWEST_SCORES and len(set(speakers)) >= _FEWEST_SPEAKERS
