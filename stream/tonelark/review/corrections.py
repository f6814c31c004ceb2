"""What a correction means: which fields it sets, and how it joins an earlier one."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from tonelark.errors import TonelarkError
from tonelark.events import Miscue, Token, Word, WordLabel
from tonelark.languages import Language
from tonelark.materials.fields import Count, Fields, Name, Seconds
from tonelark.reading.words.scoring import ERROR_LABELS, LABEL_OF, MISCUE_OF
from tonelark.review.recording import BOUNDS, Kind, Recording
from tonelark.tokens.annotator import tone_label


class Correction(Fields):
    """With nothing set, it says that a person listened and the model is right."""

    start: Seconds | None = None
    end: Seconds | None = None

    def applied_to(self, earlier: dict[str, Any]) -> dict[str, Any]:
        """What is set replaces the earlier correction's value, and null withdraws it."""
        merged = earlier | self.model_dump(exclude_unset=True)
        return {name: value for name, value in merged.items() if value is not None}


class TokenCorrection(Correction):
    tone: Count | Name | None = None
    vowel: Name | None = None
    gender: Name | None = None
    discarded: bool | None = None
    """Not a token at all: left out of totals, exports and training."""

    def applied_to(self, earlier: dict[str, Any]) -> dict[str, Any]:
        typed = {} if self.tone is None else {"tone": tone_label(str(self.tone))}
        return super().applied_to(earlier) | typed

    def spelled(self, vowels: Collection[object], spoken: Language) -> "TokenCorrection":
        """Reads `ü` as its label, and `u3` as a vowel and a tone, unless they are in `vowels`."""
        if self.vowel is None or self.vowel in vowels:
            return self
        typed = spoken.read_syllable(self.vowel)
        if not typed or typed.letters != typed.vowel:
            return self
        tone = {"tone": typed.tone} if typed.tone and self.tone is None else {}
        return self.model_copy(update={"vowel": typed.vowel, **tone})


class WordCorrection(Correction):
    label: WordLabel | None = None
    miscue: Miscue | None = None
    error: bool | None = None
    said: Name | None = None
    """What was said in the word's place."""
    scored: bool | None = None

    def applied_to(self, earlier: dict[str, Any]) -> dict[str, Any]:
        label = LABEL_OF[self.miscue] if self.miscue else self.label
        if self.label not in (None, label):
            raise TonelarkError("bad_correction", f"The miscue {self.miscue} means '{label}'.")
        if self.model_fields_set & {"label", "miscue"}:
            earlier = earlier | {"label": None, "miscue": None, "error": None}
        if label in ("correct", "missed"):
            earlier |= {"said": None}
        usual = (
            {"label": label, "miscue": MISCUE_OF[label], "error": label in ERROR_LABELS}
            if label
            else {}
        )
        return usual | super().applied_to(earlier)


class Bounds(Fields):
    """A teacher's own start and stop of a reading. What is null is left to the model."""

    start: Seconds | None = None
    stop: Seconds | None = None
    stuck: Count | None = None
    """The index of the word at which the child gave up."""


def bounded(recording: Recording, bounds: Bounds) -> Recording:
    if not (recording.opening and recording.summary and recording.marked_words):
        raise TonelarkError("conflict", "This needs a reading that has ended, with marked words.")
    seconds, length = recording.summary.seconds, sum(map(len, recording.opening.words or ()))
    if max(bounds.start or 0, bounds.stop or 0) > seconds:
        raise TonelarkError("bad_correction", f"The recording ends at {seconds:g} s.")
    if bounds.stuck is not None and bounds.stuck >= length:
        raise TonelarkError("bad_correction", f"The text has no word {bounds.stuck}.")
    standing = {place: each for place, each in recording.corrections.items() if place != BOUNDS}
    if given := bounds.model_dump(exclude_none=True):
        standing[BOUNDS] = given
    recording = replace(recording, corrections=standing)
    backwards = bounds.stop is not None and bounds.stop <= (bounds.start or 0)
    if given and (backwards or not any(word.now.scored for word in recording.words)):
        raise TonelarkError("bad_correction", "No word lies between that start and that stop.")
    return recording


def corrected(
    recording: Recording, kind: Kind, index: int, correction: Correction | None
) -> Recording:
    """With one more correction or, given None, with the model's answer back."""
    standing = dict(recording.corrections)
    earlier = dict(standing.pop((kind, index), {}))
    if correction is not None:
        standing[kind, index] = correction.applied_to(earlier)
    overrun = _overrun(recording, kind, index)
    if kind == "word" and all(word.now.index != index for word in recording.marked_words):
        recording.word(index)
        raise TonelarkError("conflict", "The child stuck at this word, so it was never said.")
    recording = replace(recording, corrections=standing)
    item = recording.token(index) if kind == "token" else recording.word(index)
    if correction is not None and correction.model_fields_set & {"start", "end"}:
        _check_times(item.now, recording)
    for name, seconds in _overrun(recording, kind, index).items():
        if seconds > overrun.get(name, 0):
            raise TonelarkError(
                "bad_correction", f"That would overlap {name}. Move its boundary first."
            )
    return recording


def _overrun(recording: Recording, kind: Kind, index: int) -> dict[str, float]:
    """The seconds that an item shares with each of the others. A tier has no room for both."""
    items = recording.tokens if kind == "token" else recording.marked_words
    spans = {
        item.now.index: (item.now.start, item.now.end)
        for item in items
        if item.now.start is not None and item.now.end is not None
    }
    start, end = spans.pop(index, (0, 0))
    return {
        f"{kind} {other + 1} ({first:g} to {last:g} s)": min(end, last) - max(start, first)
        for other, (first, last) in spans.items()
        if first < end and start < last
    }


def _check_times(item: Token | Word, recording: Recording) -> None:
    start, end = item.start, item.end
    if start is None and end is None:
        return
    if start is None or end is None or end <= start:
        raise TonelarkError("bad_correction", "Give a start, and an end that comes after it.")
    if recording.summary and end > recording.summary.seconds:
        raise TonelarkError(
            "bad_correction", f"The recording ends at {recording.summary.seconds:g} s."
        )
