"""One-minute readings with known miscues, joined from one speaker's sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.random import Generator

from tonelark.analyzer import Analyzer
from tonelark.audio.resample import RATE
from tonelark.events import Summary, Word
from tonelark.learn import corpora
from tonelark.state import Floats
from training.words.swaps import BADLY_READ, WELL_READ, Vocabulary, expert_scores

_LEAST_SECONDS, _MOST_SECONDS = 30, 60
_SUBSTITUTED, _OMITTED, _INSERTED = 0.06, 0.03, 0.02
_LINE_SKIPPED = _LINE_REPEATED = 0.06
_CHUNK = RATE // 10


@dataclass(frozen=True)
class Minute:
    samples: Floats
    lines: list[str]
    wcpm: float
    """By the teachers' rules, from the first sound to the last."""


@dataclass(frozen=True)
class Result:
    error: float | None
    """In words correct per minute, or None where no rate was given."""
    delays: list[float]
    """Seconds from the end of each correct word to its event."""


def construct(
    utterances: Sequence[corpora.Utterance], vocabulary: Vocabulary, rng: Generator
) -> Iterator[Minute]:
    """One for each speaker with enough sentences whose every word the experts agree about."""
    for _, own in groupby(utterances, attrgetter("speaker")):
        clear = [
            each
            for each in own
            if all(score >= WELL_READ or score <= BADLY_READ for score in expert_scores(each))
        ]
        minute = _minute([clear[at] for at in rng.permutation(len(clear))], vocabulary, rng)
        if minute and len(minute.samples) >= _LEAST_SECONDS * RATE:
            yield minute


def follow(minute: Minute, **options: Any) -> Result:
    """Play it in live chunks."""
    analyzer = Analyzer("reading", text=minute.lines, language="en", **options)
    delays: dict[int, float] = {}
    for at in range(0, len(minute.samples), _CHUNK):
        for event in analyzer.push(minute.samples[at : at + _CHUNK]):
            if isinstance(event, Word) and event.label == "correct" and event.end:
                delays.setdefault(event.index, analyzer.seconds - event.end)
    summary = analyzer.finish()[-1]
    assert isinstance(summary, Summary)
    error = summary.wcpm - minute.wcpm if isinstance(summary.wcpm, float) else None
    return Result(error, list(delays.values()))


def summarise(group: str, results: Sequence[Result]) -> dict[str, object]:
    errors = np.array([each.error for each in results if each.error is not None])
    delays = np.concatenate([each.delays for each in results])
    return {
        "speakers": group,
        "readings": len(results),
        "without a rate": len(results) - len(errors),
        "mean error": float(np.abs(errors).mean()),
        "worst": float(np.abs(errors).max()),
        "bias": float(errors.mean()),
        "median delay": float(np.median(delays)),
        "within 1 s": float(np.mean(delays <= 1)),
    }


def _minute(
    utterances: Sequence[corpora.Utterance], vocabulary: Vocabulary, rng: Generator
) -> Minute | None:
    sounds: list[Floats] = []
    lines, correct = [], 0
    for each in utterances:
        if sum(map(len, sounds)) > _MOST_SECONDS * RATE:
            # The text goes on beyond the minute.
            lines.append(each.text.lower())
            break
        line, right = _miscued(each, vocabulary, rng)
        lines.append(" ".join(line))
        if (draw := rng.random()) > _LINE_SKIPPED or not sounds:
            sounds += [corpora.load(each.path)] * (2 if draw > 1 - _LINE_REPEATED else 1)
            correct += right
    if not sounds:
        return None
    samples = np.concatenate(sounds)
    silent = _silent_samples(sounds[0]) + _silent_samples(sounds[-1][::-1])
    return Minute(samples, lines, 60 * correct * RATE / (len(samples) - silent))


def _miscued(
    utterance: corpora.Utterance, vocabulary: Vocabulary, rng: Generator
) -> tuple[list[str], int]:
    """A prompt for this recording, and how many of its words are read correctly."""
    line, right = [], 0
    for word, score in zip(utterance.text.lower().split(), expert_scores(utterance), strict=True):
        if rng.random() < _OMITTED:
            line.append(vocabulary.swap(word, "word", rng) or word)
        if (draw := rng.random()) < _SUBSTITUTED:
            line.append(vocabulary.swap(word, "word", rng) or word)
        elif draw < 1 - _INSERTED or not line:
            line.append(word)
            right += score >= WELL_READ
    return line, right


def _silent_samples(samples: Floats) -> int:
    return int(np.argmax(np.abs(samples) > 0.1 * np.abs(samples).max()))
