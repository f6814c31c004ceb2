"""The figures of the reading model's card, on the speakers and noises left out for testing."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from tonelark import Analyzer
from tonelark.audio.files import read_mono
from tonelark.events import Sentence, Syllable
from tonelark.learn.reading.evaluate import cross_validated_fluency
from tonelark.learn.reading.fit import fit_categories
from tonelark.learn.reading.scores import Scores, category_scores, fluency_scores, rejudged
from training.reading.constructions import Span
from training.reading.sessions import Built, Material
from training.reading.skill import Lessons

_VOWEL_MARGIN, _END_MARGIN = 0.025, 0.3
_MODELS = {"acoustic": False, "small": True}
"""Whether each follows words."""


def tables(test: Material, lessons: Lessons) -> Iterator[tuple[str, list[Scores]]]:
    yield "Syllable nuclei", [nuclei_scores(test.folder / "syllables")]
    fluency = {"acoustic, cross-validated": cross_validated_fluency(lessons.sentences)}
    fluency |= {name: list(test.sentences(words)) for name, words in _MODELS.items()}
    yield "Fluency", [{"model": name, **fluency_scores(own)} for name, own in fluency.items()]
    rows = []
    for (name, words), room in product(_MODELS.items(), ("quiet", "babble", "classmate")):
        rows.append({"model": name, "room": room} | joined_scores(list(test.joined(room, words))))
    yield "Whole recordings, joined", rows

    runs = {
        (name, room, held_out): list(test.sessions(test.speakers(), 2, room, words, held_out))
        for name, words in _MODELS.items()
        for room, held_out in product(("quiet", "babble"), (False, True))
        if not (words and room == "babble" and held_out)
    }
    yield "Sentence ends in constructed sessions", list(end_rows(runs))
    yield "Categories", list(category_rows(runs, lessons))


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
        hits += vowels_hit(own, times)
    total = sum(map(len, vowels.values()))
    return {"precision": hits / found, "recall": hits / total, "F1": 2 * hits / (found + total)}


def vowels_hit(vowels: Sequence[Span], nuclei: Sequence[float]) -> int:
    """How many vowels have a nucleus of their own."""
    left = list(nuclei)
    for start, end in vowels:
        if inside := [t for t in left if start - _VOWEL_MARGIN <= t <= end + _VOWEL_MARGIN]:
            left.remove(inside[0])
    return len(nuclei) - len(left)


def ends_close(sentences: Sequence[Sentence], spoken: Sequence[Span | None]) -> list[bool]:
    """For each sentence that was said, whether its end was found."""
    ends = {sentence.index: sentence.end for sentence in sentences}
    return [
        abs(ends.get(at, -1) - span[1]) <= _END_MARGIN for at, span in enumerate(spoken) if span
    ]


def ends_found(sessions: Sequence[Built]) -> float:
    """The share of the true ends that were found within 300 ms, in the sessions without cues."""
    close = []
    for each in sessions:
        if "intervals" not in each.trace.recording.fields:
            close += ends_close(each.trace.sentences, each.spoken)
    return float(np.mean(close))


def joined_scores(sessions: Sequence[Built]) -> Scores:
    groups = defaultdict(list)
    for each in sessions:
        groups[each.trace.recording.is_child].append(each)
        groups[each.trace.recording.speaker].append(each)
    categories = [each.trace.skills[-1].category for each in sessions]
    return {
        "ends": ends_found(sessions),
        "children": ends_found(groups.pop(True)),
        "adults": ends_found(groups.pop(False)),
        "worst speaker": min(map(ends_found, groups.values())),
        "called correct": categories.count("correct") / len(sessions),
        "no answer": categories.count(None) / len(sessions),
    }


def end_rows(runs: dict[tuple[str, str, bool], list[Built]]) -> Iterator[Scores]:
    for (name, room, held_out), sessions in runs.items():
        if not held_out:
            groups = defaultdict(list)
            for each in sessions:
                groups[each.trace.recording.category].append(each)
            yield {"model": name, "room": room} | {k: ends_found(v) for k, v in groups.items()}


def category_rows(
    runs: dict[tuple[str, str, bool], list[Built]], lessons: Lessons
) -> Iterator[Scores]:
    traces = {key: [each.trace for each in sessions] for key, sessions in runs.items()}
    for scheme in ("one-stage", "P", "Q"):
        model = fit_categories(lessons.sessions, scheme)
        for held_out in (False, True):
            own = traces["acoustic", "quiet", held_out]
            traces[scheme, "quiet", held_out] = [rejudged(each, model) for each in own]
    for (name, room, held_out), own in traces.items():
        kind = "left out" if held_out else "seen"
        yield {"model": name, "room": room, "construction": kind, **category_scores(own)}
