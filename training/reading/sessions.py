"""Constructed sessions and expert-scored sentences from the corpora, through the analyzer."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from tonelark.audio.resample import RATE
from tonelark.learn import augment, corpora
from tonelark.learn.corpora import Part
from tonelark.learn.reading.index import Recording
from tonelark.learn.reading.traces import Trace, trace
from tonelark.state import Floats
from tonelark_models.skill_estimators import CATEGORIES
from training.reading.constructions import (
    CONSTRUCTIONS,
    ConstructedReading,
    Span,
    construct,
    joined,
)
from training.reading.speakers import WELL_READ, Speaker, aligned_speakers

Room = Literal["quiet", "babble", "classmate", "any"]
_SENTENCES = 8


@dataclass(frozen=True)
class Built:
    """A trace, how its session was constructed, and where its sentences truly are."""

    trace: Trace
    construction: str
    spoken: list[Span | None]


class Material:
    """One part of the corpora, with its own noises."""

    def __init__(self, folder: Path, alignments: dict[str, Any], part: Part) -> None:
        self.folder, self._part = folder, part
        self._surroundings = augment.Surroundings.of(folder, part)
        self.speakers = cache(
            lambda least_accuracy=WELL_READ: [
                speaker
                for corpus in ("reading", "native-reading")
                for speaker in aligned_speakers(folder / corpus, alignments, part, least_accuracy)
            ]
        )

    def sessions(
        self, speakers: Sequence[Speaker], rounds: int, room: Room, words: bool, held_out: bool
    ) -> Iterator[Built]:
        """In each round, each speaker gives one session of each category."""
        usable = {
            name: each
            for name, each in CONSTRUCTIONS.items()
            if each.held_out == held_out and (words or each.audible)
        }
        choices = [[name for name in usable if usable[name].category == own] for own in CATEGORIES]
        for number, speaker in enumerate(speakers):
            for turn in range(number * rounds, (number + 1) * rounds):
                for name in (own[turn % len(own)] for own in choices):
                    rng = np.random.default_rng(zlib.crc32(f"{self._part} {turn} {name}".encode()))
                    session = construct(speaker.takes, usable[name], rng, _SENTENCES)
                    cued = rng.random() < 0.55 or usable[name].needs_screens
                    yield self._heard(speaker, name, session, cued, room, rng, words)

    def joined(self, room: Room, words: bool) -> Iterator[Built]:
        """Every speaker's whole recordings, weak ones too: end to end, and then with gaps."""
        for number, speaker in enumerate(self.speakers(0)):
            rng = np.random.default_rng(number)
            for has_gaps in (False, True):
                takes = [speaker.takes[n] for n in rng.permutation(len(speaker.takes))[:_SENTENCES]]
                session = joined(takes, rng.uniform(0.3, 1, len(takes)) * has_gaps)
                yield self._heard(speaker, "plain", session, False, room, rng, words)

    def sentences(self, words: bool) -> Iterator[Trace]:
        """Each sentence as it was recorded, with the experts' mean fluency score."""
        for each in corpora.utterances(self.folder / "reading"):
            if each.part == self._part:
                fields = {"text": [each.text], "language": "en"}
                fluency = float(np.mean(each.record["fluency"]))
                recording = Recording(
                    each.path, each.speaker, fields, fluency=fluency, is_child=each.is_child
                )
                yield trace(recording, corpora.load(each.path), words=words)

    def _heard(
        self,
        by: Speaker,
        name: str,
        session: ConstructedReading,
        cued: bool,
        room: Room,
        rng: Generator,
        words: bool,
    ) -> Built:
        construction = CONSTRUCTIONS[name]
        fields: dict[str, Any] = {"text": session.sentences, "language": "en"}
        if cued:
            fields["intervals"] = session.cues
        recording = Recording(
            Path(name), by.name, fields, construction.category, is_child=by.is_child
        )
        traced = trace(recording, self.in_room(session, room, rng), words=words)
        return Built(replace(traced, audible=construction.audible), name, session.spoken)

    def in_room(self, session: ConstructedReading, room: Room, rng: Generator) -> Floats:
        samples, surroundings = session.samples, self._surroundings
        if room == "babble" or (room == "any" and rng.random() < 0.2):
            return augment.add_at(samples, surroundings.babble(len(samples), rng), 10)
        if room == "classmate":
            chatter = surroundings.babble(len(samples), rng, voices=1)
            # Until the reader begins, the classmate is the nearest voice.
            chatter[: int(next(filter(None, session.spoken))[0] * RATE)] = 0
            return augment.add_at(samples, chatter, 15)
        if room == "any" and rng.random() < 0.65:
            return surroundings.degrade(samples, rng, lowest_snr_db=8)
        return samples
