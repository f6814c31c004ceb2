"""What a labeller returns for a token, and what it keeps for the next."""

from typing import NamedTuple

from msgspec import Struct, field

from tonelark.state import Floats, no_floats


class SpeakerMemory(Struct):
    """What a labeller remembers of the speaker. It is saved with the stream."""

    values: Floats = field(default_factory=no_floats)


class Scores(NamedTuple):
    """The probability of each label, given that the token is one syllable."""

    tone: dict[str, float]
    vowel: dict[str, float]
    gender: dict[str, float]
    syllable: float = 1.0
    """The probability that it is one spoken syllable, and not two or a cough."""
    speech: float = 1.0
    """The probability that it is speech at all."""
