"""Scores token models as they are served: joined sessions through the analyzer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tonelark.analyzer import Analyzer
from tonelark.events import Token
from tonelark.learn.scoring import calibration_error, macro_f1
from tonelark.learn.tokens.conditions import QUIET, Condition
from tonelark.learn.tokens.index import Take, label_columns
from tonelark.learn.tokens.sessions import JoinedTakes, join, match, sittings
from tonelark_models.arrays import Labels
from tonelark_models.hierarchy import TARGETS

MISSED = "(missed)"
"""The label of a token that was not cut out. It counts as an error in every score."""
_CLOSE_SECONDS = 0.04

Figures = dict[str, float | None]


@dataclass
class Heard:
    """What one model made of some sessions."""

    takes: list[Take] = field(default_factory=list)
    tokens: list[Token | None] = field(default_factory=list)
    """The one that answers for each take."""
    cuts: int = 0
    boundary_errors: list[float] = field(default_factory=list)

    def add(self, session: JoinedTakes, tokens: list[Token]) -> None:
        found = np.array([(token.start, token.end) for token in tokens]).reshape(-1, 2)
        matches = match(session.bounds, found)
        self.takes += session.takes
        self.tokens += [tokens[place] if place >= 0 else None for place in matches]
        self.cuts += len(tokens)
        errors = found[matches[matches >= 0]] - session.bounds[matches >= 0]
        self.boundary_errors += errors.ravel().tolist()

    @property
    def truth(self) -> Labels:
        return label_columns(self.takes)

    @property
    def predicted(self) -> Labels:
        return np.array(
            [[str(getattr(token, target, MISSED)) for target in TARGETS] for token in self.tokens]
        )

    def accuracy(self) -> Figures:
        matched = len(self.boundary_errors) // 2
        return {
            "cutting F1": 2 * matched / (self.cuts + len(self.takes)),
            "within 40 ms": _share(np.round(np.abs(self.boundary_errors), 3) <= _CLOSE_SECONDS),
            **label_scores(self.truth, self.predicted),
        }

    def reliability(self) -> Figures:
        """The worst speaker's share of right labels, and how well confidence and `review` do."""
        right = self.truth == self.predicted
        speakers = np.array([take.speaker for take in self.takes])
        worst = np.min([right[speakers == name].mean(axis=0) for name in set(speakers)], axis=0)
        tokens = [token for token in self.tokens if token]
        right = right[[token is not None for token in self.tokens]]
        review = np.array([token.review for token in tokens], bool)
        miscalibration = [
            calibration_error([getattr(token.confidence, target) for token in tokens], own)
            for target, own in zip(TARGETS, right.T, strict=True)
            if tokens
        ]
        return {
            **{f"worst {target}": float(low) for target, low in zip(TARGETS, worst, strict=True)},
            "calibration error": max(miscalibration, default=None),
            "marked review": _share(review),
            "errors caught": _share(review[~right.all(axis=1)]),
        }


def hear(
    takes: Sequence[Take],
    models: Sequence[str],
    condition: Condition = QUIET,
    vowels: list[str] | None = None,
) -> dict[str, Heard]:
    """Play the same sessions to each model, which is a shipped one's name or a folder."""
    heard = {model: Heard() for model in models}
    for seed, sitting in enumerate(sittings(takes)):
        rng = np.random.default_rng(seed)
        session = join(sitting, rng)
        audio = condition.apply(session.samples, rng)
        for model, own in heard.items():
            shape = {"rate": condition.rate, "channels": audio.shape[1]}
            own.add(session, tokens_in(audio, model=model, vowels=vowels, **shape))
    return heard


def tokens_in(audio: NDArray[Any], **settings: Any) -> list[Token]:
    analyzer = Analyzer(**settings)
    events = analyzer.push(audio) + analyzer.finish()
    return [event for event in events if isinstance(event, Token)]


def label_scores(truth: Labels, predicted: Labels) -> Figures:
    """Macro F1 for each target, and over the classes that all three make together."""
    panels = confusions(truth, predicted) | {"all three": (joined(truth), joined(predicted))}
    return {name: macro_f1(*pair) for name, pair in panels.items()}


def confusions(truth: Labels, predicted: Labels) -> dict[str, tuple[Labels, Labels]]:
    return dict(zip(TARGETS, zip(truth.T, predicted.T, strict=True), strict=True))


def joined(labels: Labels) -> Labels:
    return np.array(["\n".join(row) for row in labels.tolist()])


def _share(flags: NDArray[np.bool_]) -> float | None:
    return float(flags.mean()) if len(flags) else None
