"""The replaceable part of token mode: a cut token in, probabilities out."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct, field

from tonelark.frames import Frames
from tonelark.state import Floats, no_floats
from tonelark_models.storage import SHIPPED, ModelError, load_model

SHIPPED_MODELS = {"default": "tokens", "paper": "tokens-paper"}


class Voice(Struct):
    """What a labeller remembers of the speaker from one token to the next."""

    memory: Floats = field(default_factory=no_floats)


class Scores(NamedTuple):
    """The probability of each label, given that the token is one syllable."""

    tone: dict[str, float]
    vowel: dict[str, float]
    gender: dict[str, float]
    syllable: float = 1.0
    """The probability that it is one spoken syllable, and not two or a cough."""
    speech: float = 1.0
    """The probability that it is speech at all."""


class Labeller(Protocol):
    name: str
    vowels: list[str]
    needs_classic_pitch: bool
    review_below: float
    """A person should listen when all three labels together are less likely than this."""

    def score(self, token: Frames, voice: Voice, vowels: list[str]) -> Scores:
        """Score a token's frames. `vowels` are the only ones that it can have."""


def load_labeller(model: str | None) -> Labeller:
    shipped = SHIPPED_MODELS.get(model or "default")
    folder = SHIPPED / shipped if shipped else Path(str(model)).resolve()
    header = folder / "model.json"
    return _load(folder, header.stat().st_mtime_ns if header.is_file() else 0)


@lru_cache(maxsize=8)
def _load(folder: Path, _modified: int) -> Labeller:
    stored = load_model(folder)
    if stored.kind == "tokens-paper":
        from tonelark.tokens.paper import PaperLabeller

        return PaperLabeller(stored)
    if stored.kind == "tokens-neural":
        from tonelark.tokens.neural import NeuralLabeller

        return NeuralLabeller(stored)
    raise ModelError(f"'{folder.name}' is a {stored.kind} model. Token mode needs a token model.")
