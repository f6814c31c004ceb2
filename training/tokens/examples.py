"""Plays clips in simulated rooms, and keeps what the served front end and endpointer cut out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from tonelark.frames.front_end import measure_whole
from tonelark.frames.spectrum import HOP
from tonelark.learn.augment import Surroundings
from tonelark.tokens.endpoint import LONGEST, Endpointer
from tonelark.tokens.portrait import REFERENCE_HZ, Portrait, portray
from training.clips import Clip
from training.sounds import disturbance
from training.voices import bank

_SESSION = 10
_LEVEL = 0.05
_LABELS = ("kind", "source", "speaker", "gender", "initial", "vowel", "tone", "centre")
Item = tuple[Clip, str, str]
"""A clip; its kind (`one`, `several`, `speech` for either, or `noise`); and its source."""


def examples(corpora: Path, cache: Path, part: str) -> dict[str, np.ndarray]:
    """The fields of `Portrait` and the labels, with a row an example."""
    path = cache / f"token-examples-{part}.npz"
    if not path.exists():
        rng = np.random.default_rng(4)
        around = Surroundings.of(corpora, part)
        items = list(_items(corpora, cache, part, around, rng))
        order = rng.permutation(len(items))
        sessions = (order[at : at + _SESSION] for at in range(0, len(order), _SESSION))
        rows = [row for each in sessions for row in _heard([items[i] for i in each], around, rng)]
        columns = map(np.array, zip(*rows, strict=True))
        np.savez(path, **dict(zip((*Portrait._fields, *_LABELS), columns, strict=True)))
    return dict(np.load(path))


def _items(
    corpora: Path, cache: Path, part: str, around: Surroundings, rng: Generator
) -> Iterator[Item]:
    for sentence in bank(corpora, cache, "sentences" if part == "train" else "tune-sentences"):
        starts = np.flatnonzero(np.diff(sentence.voiced > 0, prepend=False) & (sentence.voiced > 0))
        for first in rng.choice(starts, 12):
            piece = sentence.part(first - rng.integers(10), first + rng.integers(20, 70))
            if (piece.voiced == 1).sum() >= 10:
                yield piece.faster(rng.uniform(0.97, 1.03)), "speech", "english"
    if part != "train":
        return
    real, revoiced = bank(corpora, cache, "tokens"), bank(corpora, cache, "revoiced-tokens")
    by_speaker = defaultdict(list)
    for clip in real:
        by_speaker[clip.speaker].append(clip)
        for _ in range({"weigao": 8, "yuetan": 4, "gcin5": 2, "gcin3": 2}.get(clip.speaker, 3)):
            yield clip.faster(np.exp(rng.normal(0, 0.05))), "one", "real"
    for clip in revoiced:
        yield clip, "one", "revoiced"
    for _ in range(2000):
        first = real[rng.integers(len(real))]
        own = by_speaker[first.speaker]
        yield _joined(first, own[rng.integers(len(own))], rng), "several", "real"
    for _ in range(3000):
        sound = disturbance(around, rng)
        silent = np.zeros(len(sound) // HOP, np.float32)
        clip = Clip(sound[: len(silent) * HOP], silent, silent, silent + 1, "", "")
        yield clip, "noise", "noise"


def _joined(first: Clip, second: Clip, rng: Generator) -> Clip:
    parts = first.part(0, len(first.f0) - rng.integers(10)), second.part(rng.integers(6), LONGEST)
    tracks = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("samples", "f0", "voiced", "active")
    }
    return replace(first, **tracks, syllable=None)


def _heard(items: list[Item], around: Surroundings, rng: Generator) -> Iterator[tuple]:
    pieces, spans, at = [], [], 0
    for clip, _, _ in items:
        gap = int(rng.integers(25, 50)) + 40 * (not at)
        gain = np.float32(10 ** (rng.normal(0, 2) / 20))
        pieces += [np.zeros(gap * HOP, np.float32), clip.samples * gain]
        sounding = np.flatnonzero(clip.active) + at + gap
        spans.append((sounding[0], sounding[-1] + 1))
        at += gap + len(clip.active)
    clean = np.concatenate([*pieces, np.zeros(30 * HOP, np.float32)])
    frames = measure_whole(around.degrade(clean, rng, 4, _LEVEL))
    cuts = [cut.frames for cut in Endpointer().step(frames) if cut.frames]

    def overlap(cut, span):
        return min(cut.stop, span[1]) - max(cut.first, span[0])

    for (clip, kind, source), span in zip(items, spans, strict=True):
        token = max(cuts, key=lambda cut: overlap(cut, span), default=None)
        whole = token and overlap(token, span) > 0.6 * max(len(token), span[1] - span[0])
        if not whole and not (kind == "noise" and token and overlap(token, span) > 0):
            token = frames.between(span[0], min(span[1], span[0] + LONGEST))
        centre = np.log2(max(clip.centre, 1) / REFERENCE_HZ)
        labels = (clip.speaker, clip.gender, *(clip.syllable or ("", "", "")), np.float32(centre))
        yield *portray(token), kind, source, *labels
    for cut in cuts:
        if all(overlap(cut, span) < -5 for span in spans):
            yield *portray(cut), "noise", "noise", "", "", "", "", "", np.float32(0)
