"""The replaceable part of token mode: a cut token in, probabilities out."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from tonelark.frames import Frames
from tonelark.tokens import neural, paper
from tonelark.tokens.scores import Scores, SpeakerMemory
from tonelark_models.storage import SHIPPED, ModelError, StoredModel, load_shared

SHIPPED_MODELS = {"default": neural.SHIPPED_NAME, "paper": "tokens-paper"}


class Labeller(Protocol):
    name: str
    vowels: list[str]
    needs_classic_pitch: bool
    review_below: float
    """A person should listen when all three labels together are less likely than this."""

    def score(self, token: Frames, memory: SpeakerMemory, vowels: list[str]) -> Scores:
        """Score a token's frames. `vowels` are the only ones that it can have."""


LABELLERS: dict[str, Callable[[StoredModel], Labeller]] = {
    neural.KIND: neural.NeuralLabeller,
    paper.KIND: paper.PaperLabeller,
}
"""By the `kind` in a model folder. Add an entry to serve a classifier of your own."""


def load_labeller(model: str | None) -> Labeller:
    shipped = SHIPPED_MODELS.get(model or "default")
    return load_shared(SHIPPED / shipped if shipped else Path(str(model)).resolve(), _labeller)


def _labeller(stored: StoredModel) -> Labeller:
    if stored.kind not in LABELLERS:
        raise ModelError(
            f"'{stored.folder.name}' is a {stored.kind} model. Token mode needs a token model."
        )
    return LABELLERS[stored.kind](stored)
