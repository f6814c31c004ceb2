"""What other voices do to a reading's score, on readings joined from one speaker's sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.bench import Bench
from tonelark.analyzer import Analyzer
from tonelark.audio.resample import RATE
from tonelark.events import Summary, Word
from tonelark.learn import corpora
from tonelark.learn.augment import add_at, coloured_noise, reverberate, speech_level
from tonelark.learn.corpora import Part, Utterance
from tonelark.state import Floats

_SENTENCES, _WELL_READ, _LEVEL = 6, 7, 0.05
_UNREAD = [
    "Then everyone walked slowly home along the river, and nobody spoke until it was dark."
] * 2


class Case(NamedTuple):
    kind: str
    text: list[str]
    sounds: list[Floats]
    added: int
    """The place of the sound that another voice adds. The right score has silence there."""


def run(bench: Bench) -> None:
    bench.table("Other voices, test speakers", score(bench, "test"))


def tune(bench: Bench) -> None:
    bench.table("Other voices, tuning speakers", score(bench, "tune"))


def score(bench: Bench, part: Part) -> list[dict[str, object]]:
    """How many are within 5% of the right rate and one error, or have the right labels."""
    speakers, rng = _speakers(bench, part), np.random.default_rng(0)
    passed: defaultdict[str, defaultdict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for number, own in enumerate(speakers * (4 if bench.full else 1)):
        adults = [each for each in speakers if not each[0].is_child and each is not own]
        other = adults[rng.integers(len(adults))]
        in_room = (number + number // len(speakers)) % 2 == 1
        for kind, right in _trials(_shuffled(own, rng), _shuffled(other, rng), in_room, rng):
            for group in ("children" if own[0].is_child else "adults", "in a room" * in_room):
                passed[kind][group].append(right)
    return [
        {"case": kind}
        | {
            name: f"{sum(groups[name])}/{len(groups[name])}"
            for name in ("children", "adults", "in a room")
        }
        for kind, groups in passed.items()
    ]


def _speakers(bench: Bench, part: Part) -> list[list[Utterance]]:
    groups = defaultdict(list)
    for folder in ("reading", "native-reading"):
        for each in corpora.utterances(bench.corpora / folder):
            well_read = np.mean(each.record.get("accuracy", 10)) >= _WELL_READ
            if each.part == part and well_read and each.record["seconds"] < 8:
                groups[each.speaker].append(each)
    return [own for own in groups.values() if len(own) > _SENTENCES]


def _shuffled(utterances: list[Utterance], rng: Generator) -> list[Utterance]:
    return [utterances[at] for at in rng.permutation(len(utterances))]


def _trials(
    own: list[Utterance], other: list[Utterance], in_room: bool, rng: Generator
) -> Iterator[tuple[str, bool]]:
    text, read = (
        [each.text.lower() for each in own[:_SENTENCES]],
        list(map(_sound, own[:_SENTENCES])),
    )
    # The corpus gives the same sentences to several speakers.
    talk = _sound(next(each for each in other if each.text.lower() not in text))
    seed, half = int(rng.integers(2**31)), _SENTENCES // 2

    def hear(lines: list[str], sounds: Sequence[Floats]) -> tuple[Summary, dict[int, Word]]:
        return _heard(lines, _joined(sounds, in_room, seed))

    for case in (
        Case("a sentence before", text, [talk, *read], 0),
        Case("a few words before", text, [talk[: 3 * RATE // 2], _silence(0.5), *read], 0),
        Case("talk after the end", text, [*read, talk], _SENTENCES),
        Case("talk after a stop", text + _UNREAD, [*read, talk], _SENTENCES),
        Case(
            "talk in the middle",
            text,
            [*read[:half], talk[: 2 * RATE], _silence(0.4), *read[half:]],
            half,
        ),
    ):
        alone = [sound * (at != case.added) for at, sound in enumerate(case.sounds)]
        right, got = hear(case.text, alone)[0], hear(case.text, case.sounds)[0]
        if isinstance(right.wcpm, float):
            near = abs((got.wcpm or 0) - right.wcpm) <= 0.05 * right.wcpm
            yield case.kind, near and abs((got.errors or 0) - (right.errors or 0)) <= 1

    index = len(" ".join(text[:half]).split())
    for kind, source in (("a word supplied", other), ("the reader's own late word", own)):
        if found := _word(source[_SENTENCES]):
            lines = [*text[:half], f"{found[0]} {text[half]}", *text[half + 1 :]]
            late = [_silence(1.2), found[1], _silence(0.3)]
            word = hear(lines, [*read[:half], *late, *read[half:]])[1].get(index)
            told = word is not None and word.miscue == "D" and word.start is None
            yield kind, bool(word and word.error) if source is other else not told

    words = hear(text + _UNREAD, [*read, _sound(own[_SENTENCES])])[1]
    reached = len(" ".join(text).split())
    yield (
        "the reader's own wrong words",
        sum(w.error for w in words.values() if w.index >= reached) > 0,
    )


def _word(utterance: Utterance) -> tuple[str, Floats] | None:
    """The longest word that the analyzer finds correct, cut out by its times."""
    samples = _sound(utterance)
    words = [w for w in _heard([utterance.text.lower()], samples)[1].values() if w.miscue == "C"]
    if not words:
        return None
    word = max(words, key=lambda each: len(each.text))
    return word.text, samples[
        round((word.start or 0) * RATE) : round(((word.end or 0) + 0.05) * RATE)
    ]


def _sound(utterance: Utterance) -> Floats:
    """All voices are equally loud, which is the hardest case."""
    samples = corpora.load(utterance.path)
    return samples * np.float32(_LEVEL / speech_level(samples))


def _silence(seconds: float) -> Floats:
    return np.zeros(round(seconds * RATE), np.float32)


def _joined(sounds: Sequence[Floats], in_room: bool, seed: int) -> Floats:
    samples, rng = (
        np.concatenate([_silence(0.5), *sounds, _silence(1)]),
        np.random.default_rng(seed),
    )
    if in_room:
        samples = reverberate(samples, rng, 0.4, 10)
    return add_at(samples, coloured_noise(len(samples), rng), 25 if in_room else 45, _LEVEL)


def _heard(text: list[str], samples: Floats) -> tuple[Summary, dict[int, Word]]:
    analyzer = Analyzer("reading", text=text, language="en")
    *events, summary = analyzer.push(samples) + analyzer.finish()
    assert isinstance(summary, Summary)
    return summary, {each.index: each for each in events if isinstance(each, Word)}
