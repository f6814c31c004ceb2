"""A recording's totals: its summary, counted again once a person has corrected something."""

from typing import Annotated, Any

import msgspec
from pydantic import WithJsonSchema

from tonelark.events import Summary
from tonelark.languages import LANGUAGES
from tonelark.reading.words.scoring import total
from tonelark.review.recording import Recording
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


def totals_of(recording: Recording, grade: int | None, season: str | None) -> Totals | None:
    """None until the recording has its summary."""
    if (summary := recording.summary) is None:
        return None
    sent = msgspec.to_builtins(summary)
    totals = {name: value for name, value in sent.items() if name not in _ENVELOPE}
    corrected = {kind for kind, _ in recording.corrections}
    if "token" in corrected:
        totals |= token_totals(token.now for token in recording.tokens)
    if recording.takes:
        totals["review"] = sum(is_to_check(recording, token) for token in recording.tokens)
    if "word" in corrected:
        totals |= _word_totals(recording, summary, grade, season)
    return totals


def _word_totals(
    recording: Recording, summary: Summary, grade: int | None, season: str | None
) -> dict[str, Any]:
    counted = total((word.now for word in recording.words), summary.reading_seconds or None)
    totals: dict[str, Any] = {"words": counted.labels, "errors": counted.errors}
    # A model that would not score this voice is no more to be trusted for one word corrected.
    if _is_number(summary.wcpm) or all(word.checked for word in recording.words):
        totals |= {"wcpm": counted.wcpm, "accuracy": counted.accuracy}
    if _is_number(summary.percentile):
        # Events do not name their language, so it is known only while one alone has norms.
        ranking, *others = {each for each in LANGUAGES.values() if each.norms}
        totals["percentile"] = None if others else ranking.percentile(counted.wcpm, grade, season)
    return totals


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)
