"""Takes: the tokens that answer a prompt, the verdict on each, and those fit to train on."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any, Literal, get_args

from pydantic import Field

from tonelark.events import Token
from tonelark.materials.fields import Count, Fields, Name, Seconds
from tonelark.review.recording import Place, Recording, Reviewed, Values
from tonelark.tokens.prompts import Prompt

Verdict = Literal["kept", "cut", "clipped", "unsure", "mismatch", "redone"]
Compared = Literal["tone", "vowel"]

_EVEN_ODDS = 0.5
_EDGE_SECONDS = 0.05
"""A token that comes this near to a break in the recording may have lost part of itself."""


class Turn(Fields):
    """What was on the speaker's screen when a token was said."""

    prompt: Prompt
    item: Count
    repetition: Count
    style: Name | None = None


class Take(Turn):
    verdict: Verdict
    take: int
    """Which try at its turn this was, from 1."""


class _Asked(Turn):
    compare: list[Compared] = Field(default=["tone", "vowel"])
    """The labels that must agree with the prompt."""

    def _judged(self, token: Token, breaks: Iterable[float]) -> Values:
        asked = _asked(asdict(self.prompt), self.compare)
        faults = {
            "cut": any(
                token.start - _EDGE_SECONDS <= at <= token.end + _EDGE_SECONDS for at in breaks
            ),
            "clipped": token.clipped,
            "unsure": token.review
            and any(getattr(token.confidence, label) <= _EVEN_ODDS for label in asked),
            "mismatch": _differing(token, asked),
        }
        verdict = next((name for name, found in faults.items() if found), "kept")
        return self.model_dump(include=set(_Asked.model_fields)) | {"verdict": verdict}


class TakeFields(_Asked):
    breaks: list[Seconds] = Field(default_factory=list)
    """Where the recording was paused or stopped."""
    verdict: Verdict | None = None
    """A person's own verdict, which overrules the service's."""

    def judged(self, recording: Recording, index: int) -> Values:
        """What to store. The verdict is on the model's labels; `take_of` adds corrections."""
        take = self._judged(recording.token(index).model, self.breaks)
        return {**take, "verdict": self.verdict or take["verdict"]}


class Showing(_Asked):
    since: Seconds

    def answer(self, recording: Recording) -> dict[int, Values]:
        """The first token since, as a take: a page that was lost could not send that one."""
        breaks = [recording.summary.seconds] if recording.summary else []
        for token in recording.of(Token):
            if token.start >= self.since:
                return {token.index: self._judged(token, breaks)}
        return {}


def turn_key(take: Values) -> tuple[object, ...]:
    return take["item"], take["repetition"], take["style"]


def numbered(takes: Mapping[int, Values]) -> dict[int, Values]:
    """A retake is a later token for the same turn, so none is overwritten."""
    tries: Counter[tuple[object, ...]] = Counter()
    counted: dict[int, Values] = {}
    for index, take in sorted(takes.items()):
        tries[turn_key(take)] += 1
        counted[index] = {**take, "take": tries[turn_key(take)]}
    return counted


def take_of(recording: Recording, token: Reviewed[Token]) -> dict[str, Any]:
    """Empty for a token with no prompt. Once a person has listened, their labels decide."""
    take = dict(recording.takes.get(token.now.index, {}))
    compare, verdict = take.pop("compare", None), take.get("verdict")
    if not (take and token.checked):
        return take
    asked = _asked(take["prompt"], get_args(Compared) if compare is None else compare)
    wrong = _differing(token.now, asked)
    # Without `review`, "unsure" was a person's verdict and not the model's doubt.
    if verdict == "mismatch" or (verdict == "unsure" and token.model.review):
        take["verdict"] = "mismatch" if wrong else "kept"
    # A kept take that does not say what was compared may rightly differ from its prompt.
    elif verdict == "kept" and compare and wrong - _differing(token.model, asked):
        take["verdict"] = "mismatch"
    return take


def is_rejected(recording: Recording, token: Reviewed[Token]) -> bool:
    return bool(take_of(recording, token).get("verdict", "kept") != "kept")


def is_doubtful(recording: Recording, token: Reviewed[Token]) -> bool:
    """Before anyone listened. In a prompted session, a token with no prompt is a stray."""
    kept = recording.takes.get(token.now.index, {}).get("verdict") == "kept"
    return token.model.review or (bool(recording.takes) and not kept)


def is_to_check(recording: Recording, token: Reviewed[Token]) -> bool:
    return not token.checked and is_doubtful(recording, token)


def trusted(recording: Recording) -> Recording:
    """With only the tokens that a person checked, or whose take was kept."""
    return _only(
        recording, lambda token: token.checked or take_of(recording, token).get("verdict") == "kept"
    )


def without_rejected(recording: Recording) -> Recording:
    return _only(recording, lambda token: not is_rejected(recording, token))


def _only(recording: Recording, wanted: Callable[[Reviewed[Token]], bool]) -> Recording:
    others = (token.now.index for token in recording.tokens if not wanted(token))
    discards: dict[Place, Values] = {("token", index): {"discarded": True} for index in others}
    return replace(recording, corrections={**recording.corrections, **discards})


def _asked(prompt: Values, compare: Iterable[str]) -> Values:
    return {label: prompt[label] for label in compare if prompt[label] is not None}


def _differing(token: Token, asked: Values) -> set[str]:
    return {label for label in asked if str(getattr(token, label)) != str(asked[label])}
