"""Long readings for the nuclei network: labelled mel frames, and an order to play them in."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.signal
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from tonelark.audio.resample import RATE
from tonelark.frames import STEP, spectrum
from tonelark.frames.table import MEL_BANDS
from tonelark.learn import augment
from tonelark.reading.syllables.nuclei import CURVES, NUCLEUS_WIDTH
from tonelark.state import Floats
from training.parallel import in_parallel
from training.reading.constructions import Take
from training.reading.garble import GARBLES
from training.reading.speakers import Speaker

LABELS = CURVES + 1
"""The network's four curves, and how far the first and last of them can be trusted."""
LEVEL_DB = 80
"""Of every recording on a tape. Zero stands for digital silence."""
_INTO_VOWEL = 8
"""The middle of a drawn-out vowel is too far ahead to be seen, so its nucleus comes early."""
_GUESSED = 0.25
_GARBLED_SHARE, _RUN, _ROUNDS = 0.24, 5, 6
_QUIET_FRAMES = 12

Places = NDArray[np.intp]


class Tape(NamedTuple):
    frames: NDArray[np.uint8]
    """Mel bands in half decibels, then labels out of 255. The first frame is digital silence."""
    order: NDArray[np.int32]


class _Clip(NamedTuple):
    frames: NDArray[np.uint8]
    words: Places
    """The first and last frame of each."""


def mel_of(samples: Floats) -> Floats:
    return spectrum.levels(spectrum.magnitudes(np.pad(samples, spectrum.WINDOW // 2)[None])[0])[1]


def backgrounds(surroundings: augment.Surroundings, seconds: int = 900) -> NDArray[np.uint8]:
    """Half babble and half other noises, in stretches longer than a lesson."""
    rng, length = np.random.default_rng(0), 30 * RATE
    makers = [lambda: surroundings.babble(length, rng, int(rng.integers(3, 10)))] * 3 + [
        lambda: augment.coloured_noise(length, rng),
        lambda: surroundings.noise(length, rng),
        lambda: np.concatenate([surroundings.noise(length // 6, rng) for _ in range(6)]),
    ]
    return np.concatenate([_stored(make()) for _ in range(seconds // 90) for make in makers])


def tape_of(speakers: Sequence[Speaker]) -> Tape:
    """Each speaker reads a few sentences at a time, in one manner, and now and then garbled."""
    rng, runs = np.random.default_rng(0), []
    frames, at = [np.zeros((1, MEL_BANDS + LABELS), np.uint8)], 1
    for pairs in in_parallel(lambda number: _clips(speakers[number], number), range(len(speakers))):
        starts = at + np.cumsum([0] + [len(clip.frames) for pair in pairs for clip in pair])
        frames += [clip.frames for pair in pairs for clip in pair]
        at = starts[-1]
        for _ in range(_ROUNDS):
            manner, run = _Manner.random(rng), []
            for place, take in enumerate(rng.permutation(len(pairs))):
                if not place % _RUN:
                    garbled = int(rng.random() < _GARBLED_SHARE)
                run.append(_played(pairs[take][garbled], starts[2 * take + garbled], manner, rng))
            runs.append(np.concatenate(run))
    order = np.concatenate([runs[place] for place in rng.permutation(len(runs))])
    return Tape(np.concatenate(frames), order.astype(np.int32))


class _Manner(NamedTuple):
    gap: float
    hesitations: float
    cuts: float
    digital: bool

    @classmethod
    def random(cls, rng: Generator) -> "_Manner":
        hesitations, cuts = rng.choice([0.02, 0.02, 0.1, 0.3]), rng.choice([0, 0, 0, 0.4])
        return cls(rng.lognormal(3.6, 0.8), hesitations, cuts, rng.random() < 0.15)


def _played(clip: _Clip, start: int, manner: _Manner, rng: Generator) -> Places:
    """A sentence's frames, with words left out and silences put in."""
    loudness = clip.frames[:, :MEL_BANDS].sum(axis=1) + 1e5 * clip.frames[:, MEL_BANDS + 1]
    quiet = np.sort(loudness.argsort()[:_QUIET_FRAMES])
    has_quiet = loudness[quiet].max() < 1e5 and not manner.digital

    def silence(frames: float) -> Places:
        return np.resize(start + quiet, int(min(frames, 500))) * has_quiet

    lead, tail = rng.integers(0, 70, 2) * (rng.random(2) < 0.8)
    edges = start + np.append(clip.words[:, 0], clip.words[-1, 1])
    edges[[0, -1]] = max(edges[0] - lead, start), min(edges[-1] + tail, start + len(clip.frames))
    parts = []
    for first, stop in pairwise(edges[:-1]):
        if rng.random() >= manner.cuts:
            parts.append(np.arange(first, stop))
        if rng.random() < manner.hesitations + manner.cuts / 2:
            parts.append(silence(rng.uniform(15, 120)))
    gap = manner.gap * rng.lognormal(0, 0.5) * bool(tail)
    return np.concatenate([*parts, np.arange(*edges[-2:]), silence(gap)])


def _clips(speaker: Speaker, seed: int) -> list[tuple[_Clip, _Clip]]:
    rng = np.random.default_rng(seed)
    return [(_clip(take, False), _clip(_garbled(take, rng), True)) for take in speaker.takes]


def _garbled(take: Take, rng: Generator) -> Take:
    """The speech alone or its silences too, and sometimes in two ways at once."""
    samples = take.samples.copy()
    speech = samples[int(take.spans[0][0] * RATE) : int(take.spans[-1][1] * RATE)]
    part = speech if rng.random() < 0.6 else samples
    for place in rng.choice(len(GARBLES), 1 + (rng.random() < 0.2), replace=False):
        changed = GARBLES[place](part, rng)
        part[:] = changed * part.std() / changed.std()
    return Take(samples, take.words, take.spans)


def _stored(samples: Floats) -> NDArray[np.uint8]:
    mel = mel_of(samples * np.float32(0.2 / augment.speech_level(samples)))
    return (2 * mel).round().clip(0, 255).astype(np.uint8)


def _clip(take: Take, garbled: bool) -> _Clip:
    mel = _stored(take.samples)
    level, frames = mel.max(axis=1) / 2, np.arange(len(mel))
    words = np.minimum(np.round(np.array(take.spans) / STEP).astype(np.intp), len(mel))
    aligned = words.ravel().searchsorted(frames, "right") % 2 == 1
    # The aligner leaves repeats and fillers out of the words.
    unaligned = ndimage.grey_opening(~aligned & (level > level.max() - 18), 12)
    if garbled:
        loud = level > np.clip(np.quantile(level, 0.05) + 8, level.max() - 32, level.max() - 15)
    else:
        loud = (level > level.max() - 42) & (aligned | unaligned)
    sounding = ndimage.grey_closing(loud, 9)
    if len(take.vowels):
        starts, ends = np.transpose(take.vowels) / STEP
        nuclei = starts + np.minimum((ends - starts) / 2, _INTO_VOWEL)
    else:
        sonority = ndimage.gaussian_filter1d(mel[:, 3:30].mean(axis=1) / 2, 2) * sounding
        nuclei = scipy.signal.find_peaks(sonority, sonority.max() - 22, None, 11, 2)[0]
    labels = (
        _bumps(frames, nuclei, NUCLEUS_WIDTH),
        sounding,
        sounding * garbled,
        _bumps(frames, frames[sounding][-1:], 6),
        np.where(unaligned, 0.01, 1) if len(take.vowels) else np.full(len(mel), _GUESSED),
    )
    return _Clip(np.column_stack((mel, 255 * np.transpose(labels))).round().astype(np.uint8), words)


def _bumps(frames: Places, centres: NDArray[np.number], width: float) -> NDArray[np.float64]:
    return np.exp(-0.5 * ((frames[:, None] - centres) / width) ** 2).max(axis=1, initial=0)
