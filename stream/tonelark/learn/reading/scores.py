"""How well categories and fluency scores agree with the labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from tonelark.events import Skill
from tonelark.learn.reading.traces import Trace, measures
from tonelark.learn.scoring import calibration_error
from tonelark.reading.skill.estimate import judge
from tonelark_models.skill import CategoryModel, FluencyModel
from tonelark_models.skill_estimators import CATEGORIES

Scores = dict[str, object]
_SETTLED_BY = 5


def rejudged(trace: Trace, model: CategoryModel) -> Trace:
    """The trace as it would have been with another model."""

    def again(skill: Skill) -> Skill:
        if skill.probabilities is None:
            return skill
        known = measures(skill.features)
        category, chances = judge(model, known | model.votes(known))
        return msgspec.structs.replace(skill, category=category, probabilities=chances)

    return replace(trace, skills=[again(skill) for skill in trace.skills])


def rescored(trace: Trace, model: FluencyModel) -> Trace:
    final, sentences = trace.skills[-1], trace.scored_sentences()
    with_words = bool(final.features.get("words_fits"))
    total = sum(model(inputs, with_words) * syllables for inputs, syllables in sentences)
    fluency = total / sum(syllables for _, syllables in sentences) if sentences else None
    final = msgspec.structs.replace(final, fluency=fluency)
    return replace(trace, skills=[*trace.skills[:-1], final])


def category_scores(traces: Sequence[Trace]) -> Scores:
    """Shares of recordings. One that was given no category counts as wrong."""
    right = defaultdict(list)
    for each in traces:
        recording = each.recording
        age = {True: "children", False: "adults", None: ""}[recording.is_child]
        for group in ("accuracy", recording.category, age, ("speaker", recording.speaker)):
            right[group].append(each.skills[-1].category == recording.category)
    claims = [
        (max(chances.values()), max(chances, key=chances.__getitem__) == each.recording.category)
        for each in traces
        if (chances := each.skills[-1].probabilities)
    ]
    stated = np.array(claims, float)
    late = [[skill.category for skill in each.skills[_SETTLED_BY - 1 :]] for each in traces]
    return {
        **{name: _mean(right[name]) for name in ("accuracy", *CATEGORIES, "children", "adults")},
        "worst speaker": min(_mean(own) or 0.0 for k, own in right.items() if isinstance(k, tuple)),
        "no answer": _mean([each.skills[-1].category is None for each in traces]),
        "settled": _mean([len(set(own)) == 1 and own[0] is not None for own in late if own[1:]]),
        "calibration error": calibration_error(stated[:, 0], stated[:, 1]) if len(stated) else None,
    }


def fluency_scores(traces: Sequence[Trace]) -> Scores:
    scored = [each for each in traces if each.skills[-1].fluency is not None]
    pairs = np.array([(each.recording.fluency, each.skills[-1].fluency) for each in scored], float)
    pairs = pairs.reshape(-1, 2)
    children = np.array([each.recording.is_child for each in scored])
    speakers = np.array([each.recording.speaker for each in scored])
    errors = np.abs(pairs[:, 0] - pairs[:, 1])
    return {
        "r": _correlation(pairs),
        "r children": _correlation(pairs[np.equal(children, True)]),
        "r adults": _correlation(pairs[np.equal(children, False)]),
        "r speakers": _correlation(np.array([pairs[speakers == n].mean(0) for n in set(speakers)])),
        "mean error": _mean(errors.tolist()),
        "worst speaker's": max((errors[speakers == n].mean() for n in set(speakers)), default=None),
        "no answer": 1 - len(scored) / len(traces),
    }


def _mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None


def _correlation(pairs: np.ndarray) -> float | None:
    defined = len(pairs) > 2 and pairs.std(axis=0).all()
    return float(np.corrcoef(pairs.T)[0, 1]) if defined else None
