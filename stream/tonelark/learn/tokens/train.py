"""Trains a token model on a lab's own labels, and says how it does on what it has not heard."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
from msgspec import Struct

from tonelark.errors import TonelarkError
from tonelark.frames import Frames
from tonelark.learn.scoring import macro_f1
from tonelark.learn.tokens.index import Take, by_speaker, label_columns
from tonelark.learn.tokens.paper import PaperTrainer
from tonelark.learn.tokens.score import hear
from tonelark.learn.tokens.sessions import cut_takes
from tonelark.tokens import neural
from tonelark_models.hierarchy import TARGETS

Method = Literal["neural", "paper"]
FEWEST_TOKENS = 10
_MOST_SCORED = 600


class Comparison(Struct):
    tokens: int
    speakers: int
    labels: dict[str, dict[str, int]]
    """How many tokens have each label of each target."""
    held_out: str
    """What the scores were measured on."""
    trained: dict[str, float | None]
    """Each target's macro F1; None where the rest of the tokens leave nothing to tell apart."""
    current: dict[str, float | None] | None


def train_tokens(
    takes: Sequence[Take], out: Path, method: Method = "neural", current: str | None = None
) -> Comparison:
    """Write a model trained on all the takes to `out`.

    The scores are those of a trial model, which is trained without some of them. The `current`
    model, by name or folder, is scored on the same ones.
    """
    if len(set(takes)) < FEWEST_TOKENS:
        raise TonelarkError(
            "too_few_tokens",
            f"Training needs at least {FEWEST_TOKENS} labelled tokens, and there are "
            f"{len(set(takes))}. Record some more of each label.",
        )
    left_out, description = _hold_out(takes)
    rest = label_columns(list(set(takes) - set(left_out)))
    scored = left_out[:: -(-len(left_out) // _MOST_SCORED)]
    before = None if current is None else _scores(scored, current, rest)
    trainer = (PaperTrainer if method == "paper" else NeuralTrainer).of(takes)
    with tempfile.TemporaryDirectory() as trial:
        trainer.write(Path(trial), left_out)
        after = _scores(scored, trial, rest)
    trainer.write(out)
    counts = {
        target: dict(sorted(Counter(take.label(target) for take in takes).items()))
        for target in TARGETS
    }
    return Comparison(len(takes), len(by_speaker(takes)), counts, description, after, before)


@dataclass(frozen=True)
class NeuralTrainer:
    examples: list[tuple[Take, Frames]]

    @classmethod
    def of(cls, takes: Sequence[Take]) -> Self:
        return cls(list(cut_takes(takes)))

    def write(self, out: Path, leaving_out: Sequence[Take] = ()) -> None:
        unwanted = set(leaving_out)
        takes, tokens = zip(*(e for e in self.examples if e[0] not in unwanted), strict=True)
        labels = {target: [take.label(target) for take in takes] for target in TARGETS}
        neural.adapt(list(tokens), labels, [take.speaker for take in takes], out)


def _hold_out(takes: Sequence[Take]) -> tuple[list[Take], str]:
    """A fifth of each gender's speakers, but never the only one if there is another way."""
    speakers = by_speaker(takes)
    if len(speakers) == 1:
        distinct = list(dict.fromkeys(takes))
        chosen = np.random.default_rng(0).permutation(len(distinct))[::5]
        description = "a fifth of the only speaker's tokens, so expect less on a new voice"
        return [distinct[place] for place in chosen], description
    genders = defaultdict(list)
    for name in sorted(speakers, key=lambda name: (-len(speakers[name]), name)):
        genders[speakers[name][0].gender].append(name)
    names = [name for own in genders.values() for name in own[1::5]]
    names = names or list(genders.values())[-1]
    description = f"{len(names)} of {len(speakers)} speakers, left out of a trial model"
    return [take for name in names for take in speakers[name]], description


def _scores(takes: list[Take], model: str, trained_on: np.ndarray) -> dict[str, float | None]:
    heard = hear(takes, [model])[model]
    scores: dict[str, float | None] = {}
    for target, truth, predicted, seen in zip(
        TARGETS, heard.truth.T, heard.predicted.T, trained_on.T, strict=True
    ):
        fair = np.isin(truth, seen)
        measurable = fair.any() and len(set(seen)) > 1
        scores[target] = round(macro_f1(truth[fair], predicted[fair]), 3) if measurable else None
    return scores
