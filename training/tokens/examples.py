"""Plays clips in simulated rooms, and keeps what the served front end and endpointer cut out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tonelark.frames import Frames
from tonelark.frames.front_end import measure_whole
from tonelark.frames.spectrum import HOP
from tonelark.learn.corpora import Part
from tonelark.tokens.endpoint import LONGEST, Endpointer
from tonelark.tokens.neural_features import POINTS, REFERENCE_HZ, NeuralFeatures, neural_features
from training.clips import TRACKS, Clip
from training.parallel import in_parallel
from training.sounds import disturbance
from training.voices import bank, surroundings

_SESSION = 10
_LEVEL = 0.05
_SHARES = {
    "real": 0.32,
    "revoiced": 0.28,
    "english": 0.25,
    "revoiced english": 0.08,
    "several": 0.03,
    "noise": 0.04,
}
_LABELS = ("phones", "kind", "source", "speaker", "gender", "initial", "vowel", "tone", "centre")
_EVENED = {"weigao": 3, "yuetan": 2}
"""Voices with few recordings come up this many times as often."""


class Item(NamedTuple):
    clip: Clip
    kind: str
    """`one`, `several`, `speech` for either, or `noise`."""
    source: str


def examples(corpora: Path, cache: Path, part: Part, count: int) -> dict[str, np.ndarray]:
    """The fields of `NeuralFeatures` and the labels, with a row an example."""
    path = cache / f"token-examples-{part}-{count}.npz"
    if not path.exists():
        sessions = in_parallel(Studio(corpora, cache, part).session, range(count // _SESSION))
        columns = map(np.concatenate, zip(*sessions, strict=True))
        np.savez(path, **dict(zip((*NeuralFeatures._fields, *_LABELS), columns, strict=True)))
    return dict(np.load(path))


class Studio:
    """The tuning part has no Mandarin voices, so its sessions are all of English pieces."""

    def __init__(self, corpora: Path, cache: Path, part: Part) -> None:
        self._shares = _SHARES if part == "train" else {"english": 1}
        self._around = surroundings(corpora, cache, part)
        self._revoiced = bank(corpora, cache, "revoiced-tokens")
        tokens = bank(corpora, cache, "tokens")
        self._real = [clip for clip in tokens for _ in range(_EVENED.get(clip.speaker, 1))]
        self._english = bank(corpora, cache, f"revoiced-{part}-sentences")
        self._own = defaultdict(list)
        sentences = bank(corpora, cache, f"{part}-sentences")
        for clip in tokens + sentences + [clip for clip in sentences if clip.phones.any()]:
            self._own[clip.speaker].append(clip)
        self._readers = sorted({clip.speaker for clip in sentences})

    def session(self, seed: int) -> list[np.ndarray]:
        rng = np.random.default_rng(seed)
        sources = rng.choice(list(self._shares), _SESSION, p=list(self._shares.values()))
        rows = self._heard([self._item(str(source), rng) for source in sources], rng)
        bands, *columns = map(np.array, zip(*rows, strict=True))
        return [bands.astype(np.float16), *columns]

    def _item(self, source: str, rng: Generator) -> Item:
        def one_of(options: list):
            return options[rng.integers(len(options))]

        if source == "english":
            return Item(_piece(one_of(self._own[one_of(self._readers)]), rng), "speech", source)
        if source == "revoiced english":
            return Item(_piece(one_of(self._english), rng), "speech", source)
        if source == "noise":
            sound = disturbance(self._around, rng)
            blank = np.zeros(len(sound) // HOP, np.float32)
            clip = Clip(sound[: len(blank) * HOP], blank, blank, blank + 1, blank, "", "")
            return Item(clip, "noise", source)
        clip = one_of(self._revoiced if source == "revoiced" else self._real)
        if source == "several":
            return Item(_joined(clip, one_of(self._own[clip.speaker]), rng), "several", "real")
        return Item(clip.faster(np.exp(rng.normal(0, 0.05))), "one", source)

    def _heard(self, items: list[Item], rng: Generator) -> Iterator[tuple]:
        pieces, starts, at = [], [], 0
        for item in items:
            gap = int(rng.integers(25, 50)) + 40 * (not at)
            gain = np.float32(10 ** (rng.normal(0, 2) / 20))
            pieces += [np.zeros(gap * HOP, np.float32), item.clip.samples * gain]
            starts.append(at + gap)
            at += gap + len(item.clip.active)
        clean = np.concatenate([*pieces, np.zeros(30 * HOP, np.float32)])
        frames = measure_whole(self._around.degrade(clean, rng, 4, _LEVEL))
        cuts = [cut.frames for cut in Endpointer().step(frames) if cut.frames]
        spans = []
        for (clip, kind, source), start in zip(items, starts, strict=True):
            sounding = np.flatnonzero(clip.active) + start
            spans.append(span := range(sounding[0], sounding[-1] + 1))
            token = max(cuts, key=lambda cut: _overlap(cut, span), default=None)
            needed = 0 if kind == "noise" else 0.6 * max(len(token or ()), len(span))
            if not token or _overlap(token, span) <= needed:
                token = frames.between(span.start, min(span.stop, span.start + LONGEST))
            points = token.first - start + (np.arange(POINTS) + 0.5) * len(token) / POINTS
            phones = clip.phones.take(points.astype(int), mode="clip").astype(np.uint8)
            labels = (clip.speaker, clip.gender, *(clip.syllable or ("", "", "")))
            centre = np.float32(np.log2(max(clip.centre, 1) / REFERENCE_HZ))
            yield *neural_features(token), phones, kind, source, *labels, centre
        for cut in cuts:
            if all(_overlap(cut, span) < -5 for span in spans):
                unlabelled = np.zeros(POINTS, np.uint8), "noise", "noise", *[""] * 5, np.float32(0)
                yield *neural_features(cut), *unlabelled


def _overlap(cut: Frames, span: range) -> int:
    return min(cut.stop, span.stop) - max(cut.first, span.start)


def _piece(sentence: Clip, rng: Generator) -> Clip:
    """About a syllable, from just before a voice begins."""
    onsets = np.flatnonzero(np.diff(sentence.voiced > 0, prepend=False) & (sentence.voiced > 0))
    for first in rng.permutation(onsets):
        piece = sentence.part(first - rng.integers(12), first + rng.integers(16, 60))
        if (piece.voiced == 1).sum() >= 10:
            return piece.faster(rng.uniform(0.97, 1.03))
    return sentence


def _joined(first: Clip, second: Clip, rng: Generator) -> Clip:
    parts = first.part(0, len(first.f0) - rng.integers(10)), second.part(rng.integers(6), LONGEST)
    tracks = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("samples", *TRACKS)
    }
    return replace(first, **tracks, syllable=None)
