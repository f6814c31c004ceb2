"""A reading model: named measurements in, the chance of each category and a fluency score out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan, log, nan
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from tonelark_models.arrays import Doubles, Floats
from tonelark_models.forest import Forest
from tonelark_models.storage import ModelError, StoredModel, save_model

KIND = "reading"
UNKNOWN = -1000.0
"""Stands for NaN in a forest, below every real value."""
_MOST_DEVIATIONS = 4

Measures = Mapping[str, float]


def as_row(measures: Measures, names: Sequence[str]) -> Floats:
    values = (measures.get(name, nan) for name in names)
    return np.array([UNKNOWN if isnan(value) else value for value in values], np.float32)


class Linear(msgspec.Struct, frozen=True):
    """Weighted sums of standardised measurements. An unknown one counts as average."""

    features: list[str]
    mean: list[float]
    scale: list[float]
    weights: list[list[float]]
    bias: list[float]

    def standardised(self, measures: Measures) -> list[float]:
        scaled = (
            (measures.get(name, nan) - mean) / scale
            for name, mean, scale in zip(self.features, self.mean, self.scale, strict=True)
        )
        return [
            0 if isnan(value) else max(-_MOST_DEVIATIONS, min(value, _MOST_DEVIATIONS))
            for value in scaled
        ]

    def __call__(self, measures: Measures) -> Doubles:
        sums: Doubles = np.vecdot(self.weights, self.standardised(measures)) + self.bias
        return sums


class Stage(msgspec.Struct, frozen=True):
    """One forest's question. What it does not give to its own classes goes on to the next."""

    features: list[str]
    classes: list[str]


class _Config(msgspec.Struct):
    scheme: str
    stages: list[Stage]
    classes: list[str]
    calibration: Linear
    fusion: Linear | None
    fluency_features: list[str]
    fluency_blend: Linear
    fluency_with_words: Linear | None


def as_evidence(chances: Mapping[str, float]) -> dict[str, float]:
    """The forests' votes, in the form that the calibration and the fusion weigh."""
    return {f"votes_{name}": log(chance + 0.02) for name, chance in chances.items()}


@dataclass(frozen=True)
class CategoryModel:
    scheme: str
    stages: list[Stage]
    forests: list[Forest]
    classes: list[str]
    calibration: Linear
    fusion: Linear | None

    def votes(self, measures: Measures) -> dict[str, float]:
        shares: dict[str, float] = {}
        left = 1.0
        for stage, forest in zip(self.stages, self.forests, strict=True):
            chances = (left * forest(as_row(measures, stage.features))).tolist()
            shares |= dict(zip(stage.classes, chances, strict=False))
            left = chances[-1]
        return as_evidence(shares)

    def probabilities(self, measures: Measures, with_words: bool) -> dict[str, float]:
        """`measures` must include the `votes`."""
        scores = (self.fusion if with_words and self.fusion else self.calibration)(measures)
        odds = np.exp(scores - scores.max())
        return dict(zip(self.classes, (odds / odds.sum()).tolist(), strict=True))


@dataclass(frozen=True)
class FluencyModel:
    """Scores one sentence from 0 to 10. A linear model has the last word over a forest."""

    features: list[str]
    forest: Forest
    blend: Linear
    with_words: Linear | None

    def __call__(self, measures: Measures, with_words: bool) -> float:
        known = {**measures, "forest": self.forest(as_row(measures, self.features)).item()}
        score = self.blend(known).item()
        if with_words and self.with_words:
            score += self.with_words(known).item()
        return max(0.0, min(score, 10.0))


@dataclass(frozen=True)
class SkillModel:
    category: CategoryModel
    fluency: FluencyModel
    name: str = ""

    @classmethod
    def of(cls, stored: StoredModel) -> Self:
        if stored.kind != KIND:
            raise ModelError(
                f"'{stored.folder.name}' is a {stored.kind} model. "
                "Reading mode needs a reading model."
            )
        try:
            config = msgspec.convert(stored.config, _Config)
            forests = [
                Forest.from_arrays(stored.arrays, f"stage{n}") for n in range(len(config.stages))
            ]
            fluency_forest = Forest.from_arrays(stored.arrays, "fluency")
        except (msgspec.ValidationError, KeyError) as error:
            raise ModelError(f"The model '{stored.folder.name}' is damaged: {error}.") from error
        return cls(
            CategoryModel(
                config.scheme,
                config.stages,
                forests,
                config.classes,
                config.calibration,
                config.fusion,
            ),
            FluencyModel(
                config.fluency_features,
                fluency_forest,
                config.fluency_blend,
                config.fluency_with_words,
            ),
            stored.name,
        )

    def save(self, folder: Path) -> None:
        category, fluency = self.category, self.fluency
        config = _Config(
            category.scheme,
            category.stages,
            category.classes,
            category.calibration,
            category.fusion,
            fluency.features,
            fluency.blend,
            fluency.with_words,
        )
        arrays: dict[str, Any] = fluency.forest.arrays("fluency")
        for number, forest in enumerate(category.forests):
            arrays |= forest.arrays(f"stage{number}")
        save_model(folder, KIND, msgspec.to_builtins(config), arrays)
