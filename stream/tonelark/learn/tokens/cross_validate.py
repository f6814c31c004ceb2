"""The paper's experiment: its method and baselines, on speakers left out of training."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Self

import numpy as np

from tonelark.errors import TonelarkError
from tonelark.frames import Frames
from tonelark.learn.tokens.index import Take, by_speaker, label_columns
from tonelark.learn.tokens.score import Figures, label_scores
from tonelark.learn.tokens.sessions import cut_takes
from tonelark.tokens.paper_features import paper_features
from tonelark_models import token_baselines
from tonelark_models.arrays import Doubles, Floats, Labels
from tonelark_models.hierarchy import TARGETS
from tonelark_models.token_estimators import HierarchicalSVM

CLASSIFIERS = {
    "hierarchy": HierarchicalSVM,
    "three SVMs": token_baselines.three_svms,
    "one SVM": token_baselines.one_svm,
    "three networks": token_baselines.three_networks,
    "one network": token_baselines.one_network,
    "CNN": token_baselines.cnn,
}
_PICTURE_FRAMES = 24
_PICTURE_RANGE_DB = 60


@dataclass(frozen=True)
class Outcome:
    """One classifier's answers, pooled over the splits."""

    truth: Labels
    predicted: Labels
    without_gender: Labels
    """From the same classifier, trained with no gender labels."""
    speakers: Labels

    def figures(self) -> Figures:
        pairs = label_scores(_genderless(self.truth), self.without_gender)["all three"]
        right = (self.truth == self.predicted).all(axis=1)
        worst = min(right[self.speakers == name].mean() for name in set(self.speakers))
        scores = label_scores(self.truth, self.predicted)
        return scores | {"without gender": pairs, "worst speaker": float(worst)}


@dataclass(frozen=True)
class Experiment:
    takes: list[Take]
    features: Doubles
    pictures: Floats

    @classmethod
    def of(cls, takes: Sequence[Take]) -> Self:
        tokens = cut_takes(takes, classic=True)
        examples = [(take, paper_features(token), _picture(token)) for take, token in tokens]
        ordered, features, pictures = zip(*examples, strict=True)
        return cls(list(ordered), np.array(features), np.array(pictures))

    def run(self, classifier: str, splits: Sequence[set[str]]) -> Outcome:
        """Train on each split's speakers, and test on all the others."""
        inputs = self.pictures if classifier == "CNN" else self.features
        labels = label_columns(self.takes)
        speakers = np.array([take.speaker for take in self.takes])
        parts = []
        for split in splits:
            train = np.isin(speakers, list(split))
            answers = (
                CLASSIFIERS[classifier]().fit(inputs[train], own[train]).predict(inputs[~train])
                for own in (labels, _genderless(labels))
            )
            parts.append((labels[~train], *answers, speakers[~train]))
        return Outcome(*map(np.concatenate, zip(*parts, strict=True)))


def training_splits(takes: Sequence[Take], size: int, repeats: int) -> list[set[str]]:
    """Different choices of `size` training speakers, with the genders as even as they can be.

    With all speakers but one, each is left out in turn.
    """
    genders = {name: own[0].gender for name, own in by_speaker(takes).items()}
    if not 0 < size < len(genders):
        raise TonelarkError(
            "bad_settings",
            f"Cannot train on {size} of {len(genders)} speakers: at least one must train and one "
            "must be left to test on. To score a trained model, give --model.",
        )
    if size == len(genders) - 1:
        return [set(genders) - {name} for name in genders]
    rng, splits = random.Random(0), {}
    for _ in range(20 * repeats):
        splits[frozenset(list(_dealt(genders, rng))[:size])] = True
    return [set(split) for split in list(splits)[:repeats]]


def _dealt(genders: dict[str, str], rng: random.Random) -> Iterator[str]:
    """The speakers in random order, taking the genders in turn."""
    groups = defaultdict(list)
    for name in rng.sample(sorted(genders), len(genders)):
        groups[genders[name]].append(name)
    return (name for turn in zip_longest(*groups.values()) for name in turn if name)


def _genderless(labels: Labels) -> Labels:
    return np.where(np.array(TARGETS) == "gender", "any", labels)


def _picture(token: Frames) -> Floats:
    """The mel spectrogram at a fixed length, in dB under its peak."""
    rows = token.mel[np.linspace(0, len(token) - 1, _PICTURE_FRAMES).round().astype(int)]
    picture: Floats = np.maximum(rows - rows.max(), -_PICTURE_RANGE_DB)
    return picture
