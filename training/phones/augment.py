"""Other voices, rooms and microphones, imitated on mel spectra, where it costs almost nothing."""

from dataclasses import dataclass

import numpy as np
import scipy.signal
from numpy.random import Generator
from numpy.typing import NDArray

from tonelark.frames.spectrum import MEL_CENTRES
from tonelark.frames.table import MEL_BANDS
from tonelark.state import Floats

_BANDS = np.arange(MEL_BANDS)
_NEPERS = np.float32(np.log(10) / 10)
_ENVELOPE = np.exp(-0.5 * ((MEL_CENTRES[:, None] - MEL_CENTRES) / 110) ** 2)
_ENVELOPE /= _ENVELOPE.sum(axis=0)
"""Smooths the harmonics away."""


def to_power(mel: Floats) -> Floats:
    return np.exp(mel * _NEPERS)


def speech_power(power: Floats) -> float:
    totals = power.sum(axis=1)
    return float(totals[totals >= totals.max() / 1000].mean())


def _curve(rng: Generator, knots: int, deviation: float, length: int = MEL_BANDS) -> Floats:
    places = np.linspace(0, knots - 1, length)
    return np.interp(places, np.arange(knots), rng.normal(0, deviation, knots)).astype(np.float32)


def _warp(factors: Floats) -> Floats:
    sources = np.interp(MEL_CENTRES / factors, MEL_CENTRES, _BANDS)
    return np.maximum(1 - np.abs(_BANDS[:, None] - sources), 0)


def change_voice(mel: Floats, rng: Generator, formants: float) -> Floats:
    """Scale the formants by about this factor, and the pitch sometimes by another."""
    factors = formants * np.exp(_curve(rng, 5, 0.025))
    matrix = _warp(factors)
    if rng.random() < 0.4:
        harmonics = _warp(factors * rng.uniform(0.8, 1.35))
        matrix = _ENVELOPE @ matrix + (np.eye(MEL_BANDS) - _ENVELOPE) @ harmonics
    return mel @ matrix.astype(np.float32)


def change_tempo(mel: Floats, rng: Generator, length: int) -> tuple[Floats, NDArray[np.intp]]:
    """Stretch to this many frames, unevenly, and say which frame each came from."""
    times = np.cumsum(np.exp(_curve(rng, length // 20 + 2, 0.18, length)))
    times *= (len(mel) - 1.01) / times[-1]
    before = times.astype(int)
    return mel[before] + (mel[before + 1] - mel[before]) * (times % 1)[:, None], before


@dataclass(frozen=True)
class Rooms:
    """Sounds to add, as band powers of mean total 1."""

    noises: list[Floats]
    talk: Floats

    def degrade(self, mel: Floats, rng: Generator) -> Floats:
        power = to_power(mel)
        if rng.random() < 0.25:
            power = _reverberate(power, rng, rng.uniform(2, 18))
        level, kind = speech_power(power), rng.random()

        def add(sound: Floats, least_db: float, most_db: float) -> None:
            power[:] += sound * np.float32(level * 10 ** (-rng.uniform(least_db, most_db) / 10))

        if kind < 0.2:
            voices = int(rng.integers(3, 8))
            add(sum(_excerpt(self.talk, len(mel), rng) for _ in range(voices)) / voices, 6, 25)
        elif kind < 0.27:
            add(_reverberate(_excerpt(self.talk, len(mel), rng), rng, 3), 14, 28)
        elif kind < 0.45:
            add(_excerpt(self.noises[rng.integers(len(self.noises))], len(mel), rng), 6, 30)
        if rng.random() < 0.4:
            colour = to_power(_curve(rng, 4, 5))
            add(colour / colour.sum() * (0.5 + rng.random(mel.shape, np.float32)), 14, 45)
        return np.log(power * to_power(_microphone(rng)) + np.float32(0.01)) / _NEPERS


def _excerpt(sound: Floats, length: int, rng: Generator) -> Floats:
    return sound[(np.arange(length) + rng.integers(len(sound))) % len(sound)]


def _reverberate(power: Floats, rng: Generator, direct_db: float) -> Floats:
    kept = 10 ** (-0.06 / rng.uniform(0.15, 0.8))
    echo = scipy.signal.lfilter([0, 0, 1 - kept], [1, -kept], power, axis=0).astype(np.float32)
    return power + echo * (0.3 + 1.4 * rng.random(power.shape, np.float32)) / 10 ** (direct_db / 10)


def _microphone(rng: Generator) -> Floats:
    gains = _curve(rng, 8, 2.5) + _curve(rng, 2, 4)
    if rng.random() < 0.2:
        gains -= 10 * np.log10(1 + (rng.uniform(100, 400) / MEL_CENTRES) ** 6)
    if rng.random() < 0.1:
        gains[rng.choice([3500, 3900, 3900, 5500]) < MEL_CENTRES] = -70
    return gains


def mask(frames: Floats, rng: Generator) -> None:
    """Hide a few bands of one sentence. Hiding time would teach the network to guess at words."""
    low = rng.integers(MEL_BANDS)
    bands = slice(low, low + rng.integers(6))
    frames[:, bands, 0] = frames[:, bands, 1] - 0.5
