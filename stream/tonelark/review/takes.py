"""Takes: the tokens that answer a prompt, the verdict on each, and those fit to train on."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from tonelark.review.fields import Count, Fields, Name, Repetitions
from tonelark.review.recording import Recording, Values

Verdict = Literal["kept", "clipped", "unsure", "mismatch"]


class PromptFields(Fields):
    text: Name
    pinyin: Name
    vowel: Name
    tone: Annotated[int, Field(ge=0, le=9)] | None = None
    style: Name | None = None
    repetitions: Repetitions | None = None


class Turn(Fields):
    """What was on the speaker's screen when a token was said."""

    prompt: PromptFields
    item: Count
    repetition: Count
    style: Name | None = None


class Take(Turn):
    verdict: Verdict
    take: int
    """Which try at its turn this was, from 1."""


class TakeFields(Turn):
    compare: list[Literal["tone", "vowel"]] = Field(default=["tone", "vowel"])
    """The labels that must agree with the prompt."""
    verdict: Verdict | None = None
    """A person's own verdict, which overrules the service's."""

    def judged(self, recording: Recording, index: int) -> Values:
        """What to store. The verdict is on the model's labels, whatever was corrected since."""
        verdict = self.verdict or self._verdict(recording, index)
        return self.model_dump(exclude={"compare"}) | {"verdict": verdict}

    def _verdict(self, recording: Recording, index: int) -> Verdict:
        token = recording.token(index).model
        if token.clipped:
            return "clipped"
        if token.review:
            return "unsure"
        for label in self.compare:
            wanted = getattr(self.prompt, label)
            if wanted is not None and str(wanted) != str(getattr(token, label)):
                return "mismatch"
        return "kept"


def numbered(takes: Mapping[int, Values]) -> dict[int, Values]:
    """A retake is a later token for the same turn, so none is overwritten."""
    tries: Counter[tuple[object, ...]] = Counter()
    counted: dict[int, Values] = {}
    for index, take in sorted(takes.items()):
        turn = take["item"], take["repetition"], take["style"]
        tries[turn] += 1
        counted[index] = {**take, "take": tries[turn]}
    return counted


def trusted(recording: Recording) -> Recording:
    """With only the tokens that a person checked, or whose take was kept."""
    corrections = dict(recording.corrections)
    for token in recording.tokens:
        index = token.now.index
        if not token.checked and recording.takes.get(index, {}).get("verdict") != "kept":
            corrections["token", index] = {"discarded": True}
    return replace(recording, corrections=corrections)
