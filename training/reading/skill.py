"""Fits the shipped reading model."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from tonelark import Analyzer
from tonelark.learn.reading.fit import fit_categories, fit_fluency, fluency_rows, ridge
from tonelark.learn.reading.traces import Trace
from tonelark_models.skill import FluencyModel, SkillModel
from training.reading.sessions import Built, Material
from training.reading.synthetic import synthetic_speakers

T = TypeVar("T")
_WORD_FLUENCY = ["words_word_support", "words_word_likeness", "words_extra_phones"]
_WORD_FLUENCY += ["words_longest_word_gap"]


class Lessons(NamedTuple):
    """The encoder flatters its own training speakers, so only the others are `followed`."""

    sessions: list[Trace]
    sentences: list[Trace]
    followed_sentences: list[Trace]


def gather(folder: Path, alignments: dict[str, Any], work: Path) -> Lessons:
    training, tuning = Material(folder, alignments, "train"), Material(folder, alignments, "tune")

    def cached(name: str, kind: type[T], words: bool, make: Callable[[], Iterable[T]]) -> list[T]:
        """Measurements are kept until one of the networks that made them changes."""
        models = Analyzer("reading", text="Go.", words=words).models | {"reading": ""}
        path = work / f"{name}-{zlib.crc32(str(models).encode()):08x}.json"
        if not path.exists():
            path.write_bytes(msgspec.json.encode(list(make()), enc_hook=str))
        return msgspec.json.decode(path.read_bytes(), type=list[kind], dec_hook=lambda t, v: t(v))

    def heard() -> Iterable[Built]:
        speakers = training.speakers() + synthetic_speakers()
        return training.sessions(speakers, 2, "any", words=False, held_out=False)

    def followed() -> Iterable[Built]:
        # Babble costs a good reader many words, and the fusion must learn to allow for that.
        yield from tuning.sessions(tuning.speakers(), 6, "any", words=True, held_out=False)
        yield from tuning.sessions(tuning.speakers(), 3, "babble", words=True, held_out=False)

    sessions = cached("heard", Built, False, heard)
    sentences = cached("sentences", Trace, False, lambda: training.sentences(words=False))
    sessions += cached("followed", Built, True, followed)
    return Lessons(
        [each.trace for each in sessions if each.trace.stages()],
        sentences,
        cached("followed-sentences", Trace, True, lambda: tuning.sentences(words=True)),
    )


def fit(lessons: Lessons) -> SkillModel:
    fluency = add_words_to_fluency(fit_fluency(lessons.sentences), lessons.followed_sentences)
    return SkillModel(fit_categories(lessons.sessions), fluency)


def add_words_to_fluency(model: FluencyModel, traces: Sequence[Trace]) -> FluencyModel:
    """Learn a correction from word scores, on speakers that neither model was trained on."""
    rows, scores, _ = fluency_rows(traces)
    errors = [score - model(row, False) for row, score in zip(rows, scores, strict=True)]
    # Such speakers are few, so their own bias is left out and the weights are held small.
    correction = ridge(rows, errors, _WORD_FLUENCY, len(rows) / 2)
    return replace(model, with_words=msgspec.structs.replace(correction, bias=[0.0]))
