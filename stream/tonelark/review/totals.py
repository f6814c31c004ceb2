"""A recording's totals: its summary, counted again once a person has corrected something."""

from typing import Annotated, Any, NamedTuple

import msgspec
from pydantic import WithJsonSchema

from tonelark.events import Sentence, Skill, Summary
from tonelark.reading.examiner import Score
from tonelark.review.recording import Incomplete, Recording
from tonelark.review.takes import is_to_check
from tonelark.tokens.totals import token_totals

_ENVELOPE = ("type", "stream", "seq")
_SUMMARY = msgspec.json.schema(Summary)["$defs"]["Summary"]
_SCHEMA = {
    "type": "object",
    "properties": {k: field for k, field in _SUMMARY["properties"].items() if k not in _ENVELOPE},
    "required": [name for name in _SUMMARY["required"] if name not in _ENVELOPE],
}

Totals = Annotated[dict[str, Any], WithJsonSchema(_SCHEMA)]


class Outcome(NamedTuple):
    """A finished reading as it now stands."""

    totals: Totals | None
    reason: str | None
    incomplete: Incomplete | None


def totals_of(recording: Recording) -> Totals | None:
    """None until the recording has its summary. `outcome_of` counts a reading's."""
    if (summary := recording.summary) is None:
        return None
    sent = msgspec.to_builtins(summary)
    totals = {name: value for name, value in sent.items() if name not in _ENVELOPE}
    if any(kind == "token" for kind, _ in recording.corrections):
        totals |= token_totals(token.now for token in recording.tokens)
    if recording.takes:
        totals["review"] = sum(is_to_check(recording, token) for token in recording.tokens)
    return totals


def outcome_of(
    recording: Recording, grade: int | None, season: str | None, *, abandoned: bool
) -> Outcome:
    totals, scored = totals_of(recording), recording.score(grade, season)
    reason = next((skill.reason for skill in recording.of(Skill) if skill.final), None)
    if not (totals and scored and recording.opening):
        return Outcome(totals, reason, "cut_off")
    lacking = _lacks_events(recording, totals)
    if recording.corrections and not lacking:
        totals |= {"words": scored.labels, "errors": scored.errors}
        if recording.bounds:
            totals |= _fields(scored, "reading_seconds clock ending")
        # A model that would not score this voice is no more to be trusted for one word corrected.
        checked = all(word.checked for word in recording.words if word.now.scored)
        if totals.get("accuracy") is not None or checked:
            totals |= _fields(scored, "wcpm accuracy category")
            reason = scored.reason
    incomplete: Incomplete | None = None
    if lacking or abandoned:
        incomplete = "events_missing" if lacking else "abandoned"
    elif recording.is_cut_off(totals.get("ending")):
        incomplete = "cut_off"
    if incomplete or totals.get("wcpm") is None:
        totals["percentile"] = None
    elif recording.corrections or (grade, season) != (
        recording.opening.grade,
        recording.opening.season,
    ):
        totals["percentile"] = scored.percentile
    return Outcome(totals, reason, incomplete)


def _lacks_events(recording: Recording, totals: Totals) -> bool:
    """By the summary's counts. A recorder sends no syllables, so gaps in `seq` show nothing."""
    words = sum(word.model.scored for word in recording.marked_words)
    counted = sum((totals.get("words") or {}).values())
    return words < counted or len(recording.of(Sentence)) < totals.get("sentences", 0)


def _fields(scored: Score, names: str) -> dict[str, Any]:
    return {name: msgspec.to_builtins(getattr(scored, name)) for name in names.split()}
