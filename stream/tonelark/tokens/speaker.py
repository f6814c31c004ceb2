"""Follows who is speaking from token to token: pitch range, gender, and a change of speaker."""

from dataclasses import dataclass
from math import exp, sqrt
from typing import Self

import numpy as np

from tonelark.state import Doubles, Floats
from tonelark_models.relabelling import softmax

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


@dataclass(frozen=True)
class Speaker:
    prior: Doubles
    """The log odds of each gender before any token."""
    tokens: float
    """How many tokens the estimates rest on."""
    centre: float
    """The middle of the pitch range, in octaves."""
    doubt: float
    """The chance that the last token was already someone else's."""
    evidence: Doubles
    """The mean log probability of each gender."""

    @classmethod
    def recall(cls, prior: Doubles, memory: Floats) -> Self:
        tokens, centre, doubt, *evidence = memory.tolist() or (0, 0, 0)
        return cls(prior, tokens, centre, doubt, np.array(evidence))

    def memory(self) -> Floats:
        return np.array([self.tokens, self.centre, self.doubt, *self.evidence], np.float32)

    @property
    def pitch_tokens(self) -> float:
        return min(self.tokens, _PITCH_TOKENS)

    @property
    def gender(self) -> Doubles:
        """The probability of each gender."""
        independent = self.tokens / (1 + _CORRELATION * (self.tokens - 1))
        return softmax(self.prior + independent * self.evidence)

    def hear(self, centre: float, gender: Doubles) -> Self:
        """The speaker after one more token, given that token's own estimates."""
        evidence, doubt = np.log(gender + _GENDER_OUTLIER), self._change(centre, gender)
        if doubt > 0.5:
            return type(self)(self.prior, 1, centre, 0, evidence)
        return type(self)(
            self.prior,
            min(self.tokens + 1, _GENDER_TOKENS),
            self.centre + (centre - self.centre) / (self.pitch_tokens + 1),
            doubt,
            self.evidence + (evidence - self.evidence) / (self.tokens + 1),
        )

    def _change(self, centre: float, gender: Doubles) -> float:
        if not self.tokens:
            return 1
        error = _CENTRE_ERROR * sqrt(1 + 1 / self.tokens)
        pitch_fit = _CENTRE_SPREAD / error * exp(-0.5 * ((centre - self.centre) / error) ** 2)
        gender_fit = len(gender) * float(self.gender @ gender)
        prior = _CHANGE + self.doubt
        fit = (pitch_fit + _PITCH_OUTLIER) * (gender_fit + _GENDER_OUTLIER)
        return prior / (prior + (1 - prior) * fit)
