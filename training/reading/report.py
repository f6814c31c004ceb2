"""The figures of the reading model's card, on the speakers and noises left out for testing."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tonelark import Analyzer
from tonelark.audio.files import read_mono
from tonelark.events import Syllable
from tonelark.learn.reading.constructions import CONSTRUCTIONS
from tonelark.learn.reading.evaluate import cross_validated_fluency
from tonelark.learn.reading.fit import fit_categories
from tonelark.learn.reading.scores import Scores, category_scores, fluency_scores, rejudged
from training.reading.sessions import Built, Material
from training.reading.skill import Lessons, categories

_LEFT_OUT_TOGETHER = 3
_VOWEL_MARGIN, _END_MARGIN = 0.025, 0.3


def tables(material: Material, lessons: Lessons) -> Iterator[tuple[str, list[Scores]]]:
    yield "Syllable nuclei", [nuclei_scores(material.folder / "syllables")]
    yield "Fluency", fluency_rows(material, lessons)
    runs = {
        (name, room): list(material.sessions("test", 2, room, words=name == "small"))
        for name in ("acoustic", "small")
        for room in ("quiet", "babble")
    }
    yield "Sentence ends without marks", [end_scores(*key, own) for key, own in runs.items()]
    yield "Categories", category_rows(runs, lessons)


def nuclei_scores(folder: Path) -> Scores:
    vowels = defaultdict(list)
    with (folder / "nuclei.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            vowels[row["path"]].append((float(row["start"]), float(row["end"])))
    hits = found = 0
    for path, own in vowels.items():
        analyzer = Analyzer("reading")
        events = analyzer.push(read_mono(folder / path)) + analyzer.finish()
        times = [event.time for event in events if isinstance(event, Syllable)]
        found += len(times)
        for start, end in own:
            if inside := [t for t in times if start - _VOWEL_MARGIN <= t <= end + _VOWEL_MARGIN]:
                times.remove(inside[0])
                hits += 1
    total = sum(map(len, vowels.values()))
    return {"precision": hits / found, "recall": hits / total, "F1": 2 * hits / (found + total)}


def fluency_rows(material: Material, lessons: Lessons) -> list[Scores]:
    runs = {
        "acoustic, cross-validated": cross_validated_fluency(lessons.sentences),
        "acoustic": list(material.sentences("test", "quiet", words=False)),
        "small": list(material.sentences("test", "quiet")),
    }
    return [{"model": name, **fluency_scores(traces)} for name, traces in runs.items()]


def end_scores(name: str, room: str, sessions: Sequence[Built]) -> Scores:
    """The share of the true ends that were found within 300 ms, by the session's category."""
    close = defaultdict(list)
    for each in sessions:
        if "intervals" not in each.trace.recording.fields:
            ends = {sentence.index: sentence.end for sentence in each.trace.sentences}
            close[each.trace.recording.category] += [
                abs(ends.get(index, -1) - span[1]) <= _END_MARGIN
                for index, span in enumerate(each.spoken)
                if span
            ]
    return {"model": name, "room": room} | {
        str(category): sum(own) / len(own) for category, own in close.items()
    }


def category_rows(runs: dict[tuple[str, str], list[Built]], lessons: Lessons) -> list[Scores]:
    """Each session is also judged by a model that was trained without its construction."""
    names = list(CONSTRUCTIONS)
    unseen = {}
    for fold in range(_LEFT_OUT_TOGETHER):
        without = names[fold::_LEFT_OUT_TOGETHER]
        unseen |= dict.fromkeys(without, categories(lessons, without))
    rows = []
    for (name, room), sessions in runs.items():
        fair = [each for each in sessions if each.trace.audible or name != "acoustic"]
        judged = {
            "seen": [each.trace for each in fair],
            "left out": [rejudged(each.trace, unseen[each.construction]) for each in fair],
        }
        rows += [
            {"model": name, "room": room, "construction": kind, **category_scores(traces)}
            for kind, traces in judged.items()
        ]
    training = [each.trace for each in lessons.sessions if each.trace.stages()]
    for scheme in ("one-stage", "P", "Q"):
        model = fit_categories(training, scheme)
        traces = [rejudged(e.trace, model) for e in runs["acoustic", "quiet"] if e.trace.audible]
        rows.append(
            {"model": scheme, "room": "quiet", "construction": "seen", **category_scores(traces)}
        )
    return rows
