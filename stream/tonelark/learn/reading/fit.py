"""Fits reading models. Whatever is stacked on a forest learns from speakers that it left out."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict

from tonelark.learn.reading.traces import Trace
from tonelark.reading.skill.features import Measures
from tonelark_models.arrays import Doubles
from tonelark_models.forest import Forest
from tonelark_models.skill import CategoryModel, FluencyModel, Linear, as_evidence, as_row
from tonelark_models.skill_estimators import CATEGORIES, FEATURES, SkillForests

PRIOR = {"correct": 0.4, "missed": 0.35, "incorrect": 0.25}
"""Between balanced training sets and real classes, where one reading in twenty is `incorrect`."""
_INNER_FOLDS = 4
_FEWEST_TO_FUSE = 12

_CALIBRATION = [f"votes_{name}" for name in CATEGORIES] + ["heard_share"]
_FUSION = [*_CALIBRATION, "words_correct", "words_missed", "words_incorrect"]
_FUSION += ["words_likeness", "words_in_order", "garbled_mean"]

_FLUENCY = ["length", "text_rate", "text_articulation", "surplus", "pause_share", "longest_pause"]
_FLUENCY += ["pauses_a_syllable", "breaks_a_syllable", "pauses", "pause_seconds", "speech_rate"]
_FLUENCY += ["articulation_rate", "step_median", "step_change", "macro", "micro", "attack"]
_FLUENCY += ["spectral_change", "spectral_spread", "voiced_share", "pitch_spread", "pitch_change"]


def speaker_folds(traces: Sequence[Trace], folds: int) -> Iterator[tuple[list[Trace], list[Trace]]]:
    """Training and test traces that share no speaker."""
    speakers = [each.recording.speaker for each in traces]
    for split in GroupKFold(min(folds, len(set(speakers)))).split(speakers, groups=speakers):
        yield [traces[place] for place in split[0]], [traces[place] for place in split[1]]


def fit_forests(traces: Sequence[Trace], scheme: str) -> SkillForests:
    """The paper's schemes learn from whole readings, and ours from readings in progress too."""
    ours = scheme == "tonelark"
    rows, labels = zip(
        *(
            (as_row(stage, FEATURES), each.recording.category)
            for each in traces
            for stage in each.stages()[::-2][: None if ours else 1]
        ),
        strict=True,
    )
    leaf = max(1, min(len(traces) // 100, 6)) if ours else 1
    return SkillForests(scheme, leaf=leaf).fit(rows, labels)


def fit_categories(traces: Sequence[Trace], scheme: str = "tonelark") -> CategoryModel:
    """Every trace needs a category and at least one stage, and there must be two speakers."""
    classes = [name for name in CATEGORIES if any(t.recording.category == name for t in traces)]
    voted: list[tuple[Trace, Measures]] = []
    for training, test in speaker_folds(traces, _INNER_FOLDS):
        forests = fit_forests([each for each in training if each.audible], scheme)
        stages = [(each, stage) for each in test for stage in each.stages()]
        chances = forests.predict_proba([as_row(stage, FEATURES) for _, stage in stages])
        for (each, stage), own in zip(stages, chances.tolist(), strict=True):
            votes = dict.fromkeys(classes, 0.0) | dict(zip(forests.classes_, own, strict=True))
            voted.append((each, stage | as_evidence(votes)))
    forests = fit_forests([each for each in traces if each.audible], scheme)
    followed = [(each, stage) for each, stage in voted if stage.get("words_fits")]
    can_fuse = len({id(each) for each, _ in followed}) >= _FEWEST_TO_FUSE and set(classes) == {
        each.recording.category for each, _ in followed
    }
    return CategoryModel(
        scheme,
        forests.stages_,
        [Forest.of(forest.estimators_) for forest in forests.forests_],
        classes,
        _logistic([pair for pair in voted if pair[0].audible], _CALIBRATION, classes),
        _logistic(followed, _FUSION, classes) if can_fuse else None,
    )


def fit_fluency(traces: Sequence[Trace]) -> FluencyModel:
    """Each sentence is given its recording's score."""
    rows, scores, speakers = fluency_rows(traces)
    table = np.array([as_row(row, _FLUENCY) for row in rows])
    forest = ExtraTreesRegressor(60, min_samples_leaf=6, max_depth=9, max_features=0.5)
    folds = GroupKFold(min(_INNER_FOLDS, len(set(speakers))))
    guesses = cross_val_predict(
        forest.set_params(random_state=0), table, scores, groups=speakers, cv=folds
    )
    rows = [row | {"forest": guess} for row, guess in zip(rows, guesses.tolist(), strict=True)]
    blend = ridge(rows, scores, [*_FLUENCY, "forest"], 100)
    return FluencyModel(_FLUENCY, Forest.of(forest.fit(table, scores).estimators_), blend, None)


def fluency_rows(traces: Sequence[Trace]) -> tuple[list[Measures], list[float], list[str]]:
    sentences = [(row, each.recording) for each in traces for row, _ in each.scored_sentences()]
    return (
        [row for row, _ in sentences],
        [recording.fluency or 0 for _, recording in sentences],
        [recording.speaker for _, recording in sentences],
    )


def _scaled(rows: Sequence[Measures], names: list[str]) -> tuple[Linear, Doubles]:
    values = np.ma.masked_invalid([[row.get(name, np.nan) for name in names] for row in rows])
    mean, scale = values.mean(axis=0).filled(0), values.std(axis=0).filled(0) + 1e-6
    scaler = Linear(names, mean.tolist(), scale.tolist(), [], [])
    return scaler, np.array([scaler.standardised(row) for row in rows], float)


def ridge(rows: list[Measures], scores: list[float], names: list[str], penalty: float) -> Linear:
    scaler, table = _scaled(rows, names)
    fitted = Ridge(penalty).fit(table, scores)
    return Linear(
        names, scaler.mean, scaler.scale, [fitted.coef_.tolist()], [float(fitted.intercept_)]
    )


def _logistic(voted: list[tuple[Trace, Measures]], names: list[str], classes: list[str]) -> Linear:
    scaler, table = _scaled([stage for _, stage in voted], names)
    labels = np.array([classes.index(str(each.recording.category)) for each, _ in voted])
    weights = np.array([PRIOR[name] for name in classes]) * len(labels) / np.bincount(labels)
    # A reading's stages are far from independent, so together they count as one.
    share = len({id(each) for each, _ in voted}) / len(voted)
    fitted = LogisticRegression(max_iter=1000).fit(table, labels, weights[labels] * share)
    slopes, bias = fitted.coef_, fitted.intercept_
    if len(classes) == 2:
        slopes, bias = np.vstack((0 * slopes, slopes)), np.append(0, bias)
    return Linear(names, scaler.mean, scaler.scale, slopes.tolist(), bias.tolist())
