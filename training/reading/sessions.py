"""Constructed sessions and expert-scored sentences from the corpora, through the analyzer."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tonelark.learn import augment, corpora
from tonelark.learn.corpora import Part, Utterance
from tonelark.learn.reading.constructions import CONSTRUCTIONS, Session, Take, construct
from tonelark.learn.reading.index import Recording
from tonelark.learn.reading.traces import Trace, trace
from tonelark.state import Floats
from tonelark_models.skill_estimators import CATEGORIES

Room = Literal["quiet", "babble", "any"]
_LONGEST_SECONDS = 8
_FEWEST_TAKES = 6
_WELL_READ = 5
"""The experts' mean accuracy under which a sentence cannot stand for a correct reading."""


@dataclass(frozen=True)
class Speaker:
    name: str
    takes: list[Take]
    is_child: bool = False


@dataclass(frozen=True)
class Built:
    """A trace, how its session was constructed, and where its sentences truly are."""

    trace: Trace
    construction: str
    spoken: list[tuple[float, float] | None]


@dataclass(frozen=True)
class Material:
    folder: Path
    alignments: dict[str, Any]

    def sessions(
        self, part: Part, rounds: int, room: Room, speakers: Sequence[Speaker] = (), **options: Any
    ) -> Iterator[Built]:
        """In each round, each speaker gives one session of each category."""
        choices = [
            [name for name, each in CONSTRUCTIONS.items() if each.category == category]
            for category in CATEGORIES
        ]
        for number, speaker in enumerate(speakers or self._speakers(part)):
            for turn in range(number * rounds, (number + 1) * rounds):
                for own in choices:
                    name = own[turn % len(own)]
                    rng = np.random.default_rng(zlib.crc32(f"{part} {turn} {name}".encode()))
                    session = construct(speaker.takes, CONSTRUCTIONS[name], rng)
                    recording = _recording(speaker, name, session, cued=rng.random() < 0.55)
                    samples = self._in_room(session.samples, part, room, rng)
                    traced = trace(recording, samples, **options)
                    audible = CONSTRUCTIONS[name].audible
                    yield Built(replace(traced, audible=audible), name, session.spoken)

    def sentences(self, part: Part, room: Room, **options: Any) -> Iterator[Trace]:
        """Each sentence as it was recorded, with the experts' mean fluency score."""
        rng = np.random.default_rng(0)
        for each in corpora.utterances(self.folder / "reading"):
            if each.part == part:
                fields = {"text": [each.text], "language": "en"}
                fluency = float(np.mean(each.record["fluency"]))
                recording = Recording(
                    each.path, each.speaker, fields, fluency=fluency, is_child=each.is_child
                )
                samples = self._in_room(corpora.load(each.path), part, room, rng)
                yield trace(recording, samples, **options)

    def _speakers(self, part: Part) -> list[Speaker]:
        groups = defaultdict(list)
        for corpus in ("reading", "native-reading"):
            for each in corpora.utterances(self.folder / corpus):
                record = each.record
                usable = each.part == part and record["path"] in self.alignments
                well_read = np.mean(record.get("accuracy", 10)) >= _WELL_READ
                if usable and well_read and record["seconds"] <= _LONGEST_SECONDS:
                    groups[corpus, each.speaker].append(each)
        return [
            Speaker(own[0].speaker, [self._take(each) for each in own], own[0].is_child)
            for own in groups.values()
            if len(own) >= _FEWEST_TAKES
        ]

    def _take(self, utterance: Utterance) -> Take:
        spans = self.alignments[utterance.record["path"]]["words"]
        return Take(corpora.load(utterance.path), utterance.text.split(), spans)

    def _in_room(self, samples: Floats, part: Part, room: Room, rng: np.random.Generator) -> Floats:
        surroundings = _surroundings(self.folder, part)
        if room == "babble":
            return augment.add_at(samples, surroundings.babble(len(samples), rng), 10)
        if room == "any" and rng.random() < 0.7:
            return surroundings.degrade(samples, rng, lowest_snr_db=8)
        return samples


_surroundings = cache(augment.Surroundings.of)


def _recording(by: Speaker, name: str, session: Session, cued: bool) -> Recording:
    construction = CONSTRUCTIONS[name]
    fields: dict[str, Any] = {"text": session.sentences, "language": "en"}
    if cued or construction.needs_screens:
        fields["intervals"] = session.cues
    return Recording(Path(name), by.name, fields, construction.category, is_child=by.is_child)
