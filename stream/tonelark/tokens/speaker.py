"""Follows who is speaking from token to token: pitch range, gender, and a change of speaker."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp, log, sqrt
from typing import Self

import numpy as np

from tonelark.state import Floats

_CHANGE = 0.02
"""The chance that a token is by someone new."""
_PITCH_TOKENS, _GENDER_TOKENS = 12, 40
"""How many tokens each running mean spans."""
_CENTRE_ERROR = 0.17
"""Octaves by which one token misplaces the middle of its speaker's range."""
_CENTRE_SPREAD = 0.5
"""Octaves by which speakers differ."""
_PITCH_OUTLIER, _GENDER_OUTLIER = 0.03, 0.01
"""The chance that a token misleads altogether, as creak can."""
_CORRELATION = 0.2
"""Tokens of one voice share their errors, so any number are worth five independent ones."""


def chances(logits: Iterable[float]) -> list[float]:
    """Softmax. For so few numbers, NumPy's calls would cost as much as the network."""
    odds = [exp(logit) for logit in logits]
    total = sum(odds)
    return [each / total for each in odds]


@dataclass(slots=True)
class Speaker:
    prior: Sequence[float]
    """The log odds of each gender before any token."""
    tokens: float
    """How many tokens the estimates rest on."""
    centre: float
    """The middle of the pitch range, in octaves."""
    doubt: float
    """The chance that the last token was already someone else's."""
    evidence: list[float]
    """The mean log probability of each gender."""

    @classmethod
    def recall(cls, prior: Sequence[float], memory: Floats) -> Self:
        tokens, centre, doubt, *evidence = memory.tolist() or (0, 0, 0)
        return cls(prior, tokens, centre, doubt, evidence)

    def memory(self) -> Floats:
        return np.array([self.tokens, self.centre, self.doubt, *self.evidence], np.float32)

    @property
    def pitch_tokens(self) -> float:
        return min(self.tokens, _PITCH_TOKENS)

    @property
    def gender(self) -> list[float]:
        """The probability of each gender."""
        independent = self.tokens / (1 + _CORRELATION * (self.tokens - 1))
        return chances(a + independent * b for a, b in zip(self.prior, self.evidence, strict=True))

    def hear(self, centre: float, gender: list[float]) -> Self:
        """The speaker after one more token, given that token's own estimates."""
        evidence = [log(chance + _GENDER_OUTLIER) for chance in gender]
        doubt = self._change(centre, gender)
        if doubt > 0.5:
            return type(self)(self.prior, 1, centre, 0, evidence)
        return type(self)(
            self.prior,
            min(self.tokens + 1, _GENDER_TOKENS),
            self.centre + (centre - self.centre) / (self.pitch_tokens + 1),
            doubt,
            [a + (b - a) / (self.tokens + 1) for a, b in zip(self.evidence, evidence, strict=True)],
        )

    def _change(self, centre: float, gender: list[float]) -> float:
        if not self.tokens:
            return 1
        error = _CENTRE_ERROR * sqrt(1 + 1 / self.tokens)
        pitch_fit = _CENTRE_SPREAD / error * exp(-0.5 * ((centre - self.centre) / error) ** 2)
        gender_fit = len(gender) * sum(a * b for a, b in zip(self.gender, gender, strict=True))
        prior = _CHANGE + self.doubt
        fit = (pitch_fit + _PITCH_OUTLIER) * (gender_fit + _GENDER_OUTLIER)
        return prior / (prior + (1 - prior) * fit)
