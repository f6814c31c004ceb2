"""Fits the published method, and calibrates it on speakers that it has not heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Self

import numpy as np
import scipy.optimize
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from tonelark.learn.augment import change_speed, random_microphone
from tonelark.learn.tokens.index import Take, by_speaker, label_columns, load_clips
from tonelark.learn.tokens.sessions import cut_tokens, join, sittings
from tonelark.tokens.paper import KIND
from tonelark.tokens.paper_features import paper_features
from tonelark_models.arrays import Doubles, Floats, Labels
from tonelark_models.hierarchy import TARGETS, sharpened
from tonelark_models.storage import save_model
from tonelark_models.token_estimators import HierarchicalSVM

_VERSIONS = 3
"""Of each take: one as recorded, and the others as another voice on another microphone."""
_ENOUGH_EXAMPLES = 10_000
"""An SVM's size grows with its examples, so no more versions are made than fill this."""
_WIDEST_SPEED_CHANGE = 0.15
_FOLDS = 6
_REVIEW_BETWEEN = (0.5, 0.9)
"""A tenth of the tokens are marked, and besides them all that are more likely wrong than right."""


@dataclass(frozen=True)
class PaperTrainer:
    takes: list[Take]
    features: Doubles
    as_recorded: NDArray[np.bool_]

    @classmethod
    def of(cls, takes: Sequence[Take]) -> Self:
        rng, speakers = np.random.default_rng(0), by_speaker(takes)
        examples: list[tuple[Take, Doubles, bool]] = []
        for own in speakers.values():
            wanted = np.clip(_ENOUGH_EXAMPLES // len(speakers), len(own), _VERSIONS * len(own))
            for sitting in sittings(own):
                count = round(wanted * len(sitting) / len(own))
                originals = load_clips(sitting)
                # Round by round, each take gets its turn to be the one left as it is.
                places = list(islice(cycle(range(len(sitting))), count))
                kept = [(n // len(sitting) + at) % _VERSIONS == 0 for n, at in enumerate(places)]
                clips = [
                    originals[at] if plain else _varied(originals[at], rng)
                    for at, plain in zip(places, kept, strict=True)
                ]
                session = join([sitting[at] for at in places], rng, clips)
                features = map(paper_features, cut_tokens(session, classic=True))
                examples += zip(session.takes, features, kept, strict=True)
        versions, rows, plain = zip(*examples, strict=True)
        return cls(list(versions), np.array(rows), np.array(plain))

    def write(self, out: Path, leaving_out: Sequence[Take] = ()) -> None:
        unwanted = set(leaving_out)
        rows = np.array([take not in unwanted for take in self.takes])
        model = HierarchicalSVM().fit(self.features[rows], label_columns(self.takes)[rows])
        review_below = _REVIEW_BETWEEN[0]
        # Calibration changes no label, so a model made only to be scored goes without.
        if not unwanted:
            model.hierarchy_.sharpness, review_below = self._calibrate(model.classes_)
        config, arrays = model.hierarchy_.to_stored()
        save_model(out, KIND, config | {"review_below": review_below}, arrays)

    def _calibrate(self, classes: list[Labels]) -> tuple[dict[str, float], float]:
        labels = label_columns(self.takes)
        groups = [take.speaker for take in self.takes]
        if len(set(groups)) == 1:
            groups = [str(take) for take in self.takes]
        votes = [np.zeros((len(labels), len(own))) for own in classes]
        folds = GroupKFold(min(_FOLDS, len(set(groups))))
        for train, test in folds.split(self.features, groups=groups):
            model = HierarchicalSVM().fit(self.features[train], labels[train])
            test = test[self.as_recorded[test]]
            for place, found in enumerate(model.predict_proba(self.features[test])):
                columns = np.searchsorted(classes[place], model.classes_[place])
                votes[place][np.ix_(test, columns)] = found
        sharpness, together = {}, np.ones(self.as_recorded.sum())
        for target, own, truth, known in zip(TARGETS, votes, labels.T, classes, strict=True):
            heard = own[self.as_recorded]
            sharpness[target] = _best_power(heard, np.searchsorted(known, truth[self.as_recorded]))
            together *= sharpened(heard, sharpness[target]).max(axis=1)
        return sharpness, round(float(np.clip(np.quantile(together, 0.1), *_REVIEW_BETWEEN)), 3)


def _varied(clip: Floats, rng: Generator) -> Floats:
    speed = np.exp(rng.uniform(-_WIDEST_SPEED_CHANGE, _WIDEST_SPEED_CHANGE))
    return random_microphone(change_speed(clip, speed), rng)


def _best_power(votes: Doubles, truth: NDArray[np.intp]) -> float:
    """The one that brings the winner's probability closest to how often it is right."""
    # A label that only the left-out speaker has says nothing about confidence.
    fair = votes[np.arange(len(truth)), truth] > 0
    votes, right = votes[fair], votes[fair].argmax(axis=1) == truth[fair]
    if right.all():
        return 1.0
    best = scipy.optimize.minimize_scalar(
        lambda power: np.square(sharpened(votes, power).max(axis=1) - right).mean(),
        bounds=(0.1, 3),
    )
    return round(float(best.x), 3)
