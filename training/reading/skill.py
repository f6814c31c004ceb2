"""Fits the shipped reading model."""

from collections.abc import Collection
from typing import NamedTuple

from tonelark.learn.reading.fit import add_words_to_fluency, fit_categories, fit_fluency
from tonelark.learn.reading.traces import Trace
from tonelark_models.skill import CategoryModel, SkillModel
from training.reading.sessions import Built, Material, Speaker
from training.reading.synthetic import synthetic_speakers


class Lessons(NamedTuple):
    """The phone model flatters its own training speakers, so only the others are `followed`."""

    sessions: list[Built]
    followed_sessions: list[Built]
    sentences: list[Trace]
    followed_sentences: list[Trace]


def gather(material: Material) -> Lessons:
    return Lessons(
        [*material.sessions("train", 2, "any", words=False), *synthetic_sessions(material)],
        list(material.sessions("tune", 4, "any")),
        list(material.sentences("train", "quiet", words=False)),
        list(material.sentences("tune", "quiet")),
    )


def synthetic_sessions(material: Material) -> list[Built]:
    speakers = [Speaker(name, takes) for name, takes in synthetic_speakers().items()]
    return list(material.sessions("train", 3, "any", speakers, words=False))


def fit(lessons: Lessons) -> SkillModel:
    fluency = add_words_to_fluency(fit_fluency(lessons.sentences), lessons.followed_sentences)
    return SkillModel(categories(lessons), fluency)


def categories(lessons: Lessons, without: Collection[str] = ()) -> CategoryModel:
    """`without` names constructions to leave out."""
    built = lessons.sessions + lessons.followed_sessions
    return fit_categories(
        [each.trace for each in built if each.construction not in without and each.trace.stages()]
    )
