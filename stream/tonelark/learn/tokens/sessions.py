"""Joins recordings of single tokens into a session whose true boundaries are known."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.ndimage
import scipy.signal
from numpy.random import Generator
from numpy.typing import NDArray

from tonelark.audio.resample import RATE
from tonelark.frames import STEP, Frames
from tonelark.frames.front_end import measure_whole
from tonelark.learn.augment import speech_level
from tonelark.learn.tokens.index import Take, by_speaker, load_clips
from tonelark.tokens.endpoint import BELOW_PEAK_DB, LONGEST, Endpointer
from tonelark_models.arrays import Doubles, Floats

SPEECH_LEVEL = 0.05
"""The RMS of a session's typical token: 26 dB under full scale."""
_ROOM_LEVEL = SPEECH_LEVEL * 10 ** (-50 / 20)
_SITTING = 100
_GAP_SECONDS = (0.4, 0.8)
_FADE = np.linspace(0, 1, RATE // 500, dtype=np.float32)

# Boundaries are judged in blocks of 5 ms.
_BLOCK = RATE // 200
_LOUDEST_ROOM_DB, _CLEARLY_DB = 20, 4
_STEADY_BLOCKS, _CLICK_BLOCKS, _CLOSURE_BLOCKS, _DIP_BLOCKS = 20, 6, 8, 28
_NO_RUMBLE = scipy.signal.butter(4, 80, "highpass", fs=RATE, output="sos")


@dataclass(frozen=True)
class JoinedTakes:
    samples: Floats
    """16 kHz mono."""
    takes: Sequence[Take]
    bounds: Doubles
    """Each take's true start and end in seconds."""

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE


def join(takes: Sequence[Take], rng: Generator, clips: Sequence[Floats] = ()) -> JoinedTakes:
    """The whole recordings in this order, at their relative levels, with gaps in a quiet room.

    `clips` stand in for the takes' own audio.
    """
    clips = clips or load_clips(takes)
    gain = np.float32(SPEECH_LEVEL / np.median([speech_level(clip) for clip in clips]))
    gaps = (rng.uniform(*_GAP_SECONDS, len(clips) + 1) * RATE).astype(int)
    lengths = np.array([len(clip) for clip in clips])
    starts = np.cumsum(gaps[:-1] + lengths) - lengths
    samples = rng.standard_normal(gaps.sum() + lengths.sum(), np.float32) * np.float32(_ROOM_LEVEL)
    for start, clip in zip(starts, clips, strict=True):
        faded = (clip - clip.mean()) * min(gain, np.float32(0.9) / (np.abs(clip).max() + 1e-9))
        faded[: len(_FADE)] *= _FADE
        faded[-len(_FADE) :] *= _FADE[::-1]
        samples[start : start + len(clip)] += faded
    bounds = np.array([true_bounds(clip) for clip in clips]) + starts[:, None] / RATE
    return JoinedTakes(samples, takes, bounds)


def sittings(takes: Sequence[Take]) -> Iterator[list[Take]]:
    """Each speaker's takes in random order, as many at a time as make one session."""
    for own in by_speaker(takes).values():
        shuffled = random.Random(0).sample(own, len(own))
        count = -(-len(own) // _SITTING)
        yield from (shuffled[offset::count] for offset in range(count))


def true_bounds(clip: Floats) -> tuple[float, float]:
    """Where the one syllable of a clean recording starts and ends, in seconds.

    That is the stretch within 34 dB of its peak and above the recording's own floor, across a
    creaky dip but without clicks beside it. It is read from the waveform alone.
    """
    filtered = scipy.signal.sosfilt(_NO_RUMBLE, clip - clip.mean())
    power = np.square(filtered[: len(clip) // _BLOCK * _BLOCK]).reshape(-1, _BLOCK).mean(axis=1)
    level, sustained = (
        10 * np.log10(scipy.ndimage.convolve1d(power, np.ones(blocks) / blocks) + 1e-12)
        for blocks in (3, 7)
    )
    peak = sustained.max()
    threshold = max(peak - BELOW_PEAK_DB, _floor(level, peak) + _CLEARLY_DB)
    runs = np.flatnonzero(np.diff(level > threshold, prepend=False, append=False)).reshape(-1, 2)
    main = int(np.argmax([power[start:stop].sum() for start, stop in runs]))
    first, last = runs[main]
    for start, stop in runs[main + 1 :]:
        last = stop if _belongs(stop - start, start - last) else last
    for start, stop in runs[:main][::-1]:
        first = start if _belongs(stop - start, first - stop) else first
    return float(first * _BLOCK / RATE), float(last * _BLOCK / RATE)


def _floor(level: Doubles, peak: float) -> float:
    """The top of the recording's own noise in dB. A closely trimmed recording shows none."""
    quietest = scipy.ndimage.maximum_filter1d(level, _STEADY_BLOCKS).min()
    # A weak start alone may be an f or an h, and a weak ending creak, which is never steady.
    low, high = np.quantile(level[-3 * _STEADY_BLOCKS // 2 :], [0.2, 0.8])
    margins = max(np.median(level[: _STEADY_BLOCKS // 2]), high)
    lies_in_noise = high - low < _CLEARLY_DB and margins < peak - _LOUDEST_ROOM_DB
    if lies_in_noise or quietest < peak - BELOW_PEAK_DB + _CLEARLY_DB:
        return float(quietest)
    return -np.inf


def _belongs(blocks: int, distance: int) -> bool:
    return distance <= (_DIP_BLOCKS if blocks > _CLICK_BLOCKS else _CLOSURE_BLOCKS)


def match(bounds: Doubles, found: Doubles) -> NDArray[np.intp]:
    """For each true interval, the found one that is the same token, or -1.

    They are the same when they share half of the shorter and a third of the longer. Each found
    interval answers for one token at most.
    """
    matches = np.full(len(bounds), -1)
    for place, (start, end) in enumerate(bounds if len(found) else ()):
        shared = np.minimum(found[:, 1], end) - np.maximum(found[:, 0], start)
        best = int(shared.argmax())
        shorter, longer = sorted((end - start, found[best, 1] - found[best, 0]))
        if shared[best] >= max(shorter / 2, longer / 3) and best not in matches:
            matches[place] = best
    return matches


def cut_tokens(session: JoinedTakes, *, classic: bool = False) -> list[Frames]:
    """Each take as the analyzer cuts it, or between its true boundaries where that misses it."""
    frames = measure_whole(session.samples, classic=classic)
    endpointer = Endpointer()
    cuts = endpointer.step(frames) + endpointer.finish()
    found = [cut.frames for cut in cuts if cut.frames is not None]
    matches = match(session.bounds, np.array([(each.first, each.stop) for each in found]) * STEP)
    true_frames = (session.bounds / STEP).round().astype(int).tolist()
    tokens = (
        found[place] if place >= 0 else frames.between(first, min(stop + 1, first + LONGEST))
        for place, (first, stop) in zip(matches, true_frames, strict=True)
    )
    return [Frames(token.first, token.rows.copy()) for token in tokens]


def cut_takes(takes: Sequence[Take], *, classic: bool = False) -> Iterator[tuple[Take, Frames]]:
    """Each take with its frames, a session at a time."""
    rng = np.random.default_rng(0)
    for sitting in sittings(takes):
        yield from zip(sitting, cut_tokens(join(sitting, rng), classic=classic), strict=True)
