"""New sentences without end, spliced from the corpora, so that the network cannot learn the texts.

All the speech lies end to end. A sentence is a walk along it, which now and then jumps from the
start of a word to the start of another, or from the middle of a phone to the middle of the same
phone elsewhere, always within one speaker.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import soundfile
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from tonelark.frames.spectrum import HOP
from tonelark.frames.table import STEP
from tonelark.languages.english.g2p import PHONES
from tonelark.learn.augment import speech_level
from tonelark.learn.corpora import Utterance
from tonelark.state import Floats
from training.fitting import DEVICE
from training.reading.align import PHONE_CODES
from training.words.swaps import expert_scores

_WORD_JUMPS, _PHONE_JUMPS = 0.25, 0.005
"""The chance of a jump at each word, and at each phone."""
_LEAST_SCORE = 6
"""Words that the experts scored lower are cut out: they are not an accent, but a miscue."""
_MARGIN, _MOST_LOUD = 25, 6
"""Frames: of silence kept around a sentence, and of sound that a pause may hold."""
_WORD = len(PHONES) + 1

Indices = NDArray[np.int64]


class _Frames(NamedTuple):
    """Of 10 ms each."""

    samples: Floats
    phones: Indices
    """0 is silence."""
    onsets: NDArray[np.bool_]
    junctions: Indices
    """_WORD where a word or pause starts, the phone at its middle, and otherwise -1."""


_SILENT_FRAME = _Frames(np.zeros((1, HOP), "f"), np.array([0]), np.array([False]), np.array([-1]))


class Speech:
    """Its arrays have an entry for each frame."""

    def __init__(self, sources: Sequence[Utterance], alignments: dict[str, Any]) -> None:
        self.sources = [each for each in sources if each.record["path"] in alignments]
        with ThreadPoolExecutor(4) as pool:
            parts = list(pool.map(lambda u: _cut(u, alignments[u.record["path"]]), self.sources))
        parts.append(_SILENT_FRAME)
        samples, self.phones, self.onsets, junctions = map(np.concatenate, zip(*parts, strict=True))
        self._samples = torch.as_tensor(samples, dtype=torch.float16, device=DEVICE)
        self._silent = len(samples) - 1
        self.source_of = np.repeat(np.arange(len(parts)), [len(part.phones) for part in parts])
        self.source_of[self._silent] = 0
        self.opens_word = junctions == _WORD
        self._jumps = np.where(self.opens_word, _WORD_JUMPS, _PHONE_JUMPS * (junctions > 0))
        speakers = np.unique([each.speaker for each in self.sources], return_inverse=True)[1]
        # A jump lands on any frame of the same kind, and these lie together once sorted.
        kinds = speakers[self.source_of] * (_WORD + 2) + junctions
        self._by_kind = kinds.argsort()
        self._first_alike, self._after_alike = (
            kinds[self._by_kind].searchsorted(kinds, side) for side in ("left", "right")
        )

    def walks(self, weights: Sequence[float], length: int, rng: Generator) -> Iterator[Indices]:
        """The frames of each new sentence. Each source has its weight in where they start."""
        starts = np.flatnonzero(self.opens_word)
        # Most start in a pause, as streams do.
        odds = np.array(weights)[self.source_of[starts]] * np.where(self.phones[starts], 1, 8)
        while True:
            places = [rng.choice(starts, 2048, p=odds / odds.sum())]
            for _ in range(length - 1):
                place = (places[-1] + 1) % len(self.phones)
                jump = np.flatnonzero(rng.random(len(place)) < self._jumps[place])
                low, high = self._first_alike[place[jump]], self._after_alike[place[jump]]
                place[jump] = self._by_kind[rng.integers(low, high)]
                places.append(place)
            yield from np.stack(places, axis=1)

    def with_silences(self, walks: Indices, rng: Generator) -> Indices:
        """A few start late, with only their room to hear, and a few have their pauses muted."""
        late, gated = rng.random((2, len(walks), 1)) < 0.06
        along = np.arange(walks.shape[1]) - late * rng.integers(300, size=late.shape)
        walks = np.take_along_axis(walks, along, axis=1)
        return np.where((along < 0) | gated & (self.phones[walks] == 0), self._silent, walks)

    def sound(self, walks: Indices) -> Tensor:
        """Samples (sentences, samples), with a cross-fade at each jump."""
        frames = torch.as_tensor(walks, device=DEVICE)
        unbroken = (frames.roll(1, 1) + 1).clamp(max=self._silent)
        unbroken[:, 0] = frames[:, 0]
        fade = torch.linspace(0, 1, HOP, device=DEVICE)
        return self._samples[unbroken].float().lerp(self._samples[frames].float(), fade).flatten(1)


def _cut(source: Utterance, times: dict[str, Any]) -> _Frames:
    samples = soundfile.read(source.path, dtype="float32")[0]
    count = len(samples) // HOP
    hops = samples[: count * HOP].reshape(count, HOP) / np.float32(speech_level(samples))
    phones, onsets, junctions = np.zeros(count, int), np.zeros(count, bool), np.full(count, -1)
    for name, *span in times["phones"]:
        start, end = _frames(span, count)
        phones[start:end] = junctions[(start + end) // 2] = PHONE_CODES.get(name, 0)
        onsets[start] = name in PHONE_CODES
    words = [_frames(span, count) for span in times["words"]]
    kept = np.zeros(count, bool)
    kept[max(words[0][0] - _MARGIN, 0) : words[-1][1] + _MARGIN] = True
    junctions[[kept.argmax(), *np.ravel(words)]] = _WORD
    for (start, end), score in zip(words, expert_scores(source), strict=True):
        kept[start:end] = score >= _LEAST_SCORE
    # Speech in a pause is a filler or a failed alignment, so the words beside it are in doubt too.
    power = np.convolve(np.diff(hops).var(axis=1), np.ones(5), "same")
    loud = power > np.percentile(power, 95) / 12
    for before, after in pairwise([[0, 0], *words, [count, count]]):
        if loud[before[1] + 3 : max(after[0] - 3, 0)].sum() > _MOST_LOUD:
            kept[before[0] : after[1]] = False
    return _Frames(hops[kept], phones[kept], onsets[kept], junctions[kept])


def _frames(seconds: Sequence[float], count: int) -> list[int]:
    return [min(round(time / STEP), count - 1) for time in seconds]
