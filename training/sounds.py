"""Simulated sounds: things that are not speech, and steady tones of known pitch."""

import numpy as np
from numpy.random import Generator

from tonelark.audio.resample import RATE
from tonelark.frames.spectrum import HOP
from tonelark.learn import augment
from tonelark.state import Floats
from training.clips import Clip


def disturbance(around: augment.Surroundings, rng: Generator) -> Floats:
    """One short sound at about the level of a clip: a recorded one, or a simulated one."""
    kind = rng.random()
    if kind < 0.55:
        clip = around.noises[rng.integers(len(around.noises))]
        clip = augment.looped(clip, 5 * RATE, rng)
        loudest = int(np.abs(clip).argmax())
        sound = clip[max(loudest - RATE // 4, 0) : loudest + int(rng.uniform(0.3, 2) * RATE)]
        sound = augment.change_speed(sound, rng.uniform(0.6, 1.3))
    else:
        sound = _burst(rng) if kind < 0.88 else _ring(rng)
    return sound * np.float32(0.05 / augment.speech_level(sound))


def rumble(length: int, rng: Generator) -> Floats:
    """Handling noise and breath on a microphone: low, and swelling at a syllable's pace."""
    knots = rng.normal(0, rng.uniform(0.5, 1.6), length // int(rng.uniform(800, 6000)) + 2)
    swell = np.exp(np.interp(np.arange(length), np.linspace(0, length, len(knots)), knots))
    hertz = np.geomspace(40, 8000, 16)
    slope = np.maximum(np.log2(hertz / rng.uniform(80, 400)), 0) * rng.uniform(7, 18)
    noise = (rng.standard_normal(length) * swell).astype(np.float32)
    return augment.shape_spectrum(noise, hertz.tolist(), (rng.normal(0, 3, 16) - slope).tolist())


def _burst(rng: Generator) -> Floats:
    """Shaped noise: claps, taps and doors when it decays fast; coughs and breaths when slowly."""
    time = np.arange(int(rng.uniform(0.3, 1) * RATE)) / RATE
    since = time % rng.choice([1, 1, rng.uniform(0.12, 0.4)])
    attack, decay = np.exp(rng.uniform(np.log([0.0005, 0.004]), np.log([0.08, 0.2])))
    envelope = (1 - np.exp(-since / attack)) * np.exp(-since / decay)
    hertz = np.geomspace(60, 8000, 16)
    gains = rng.normal(0, 7, 16) + np.linspace(0, rng.uniform(-55, 8), 16)
    noise = (rng.standard_normal(len(time)) * envelope).astype(np.float32)
    return augment.shape_spectrum(noise, hertz.tolist(), gains.tolist())


def _ring(rng: Generator) -> Floats:
    """Decaying partials with no common fundamental: a knock, a bell, or a high beep."""
    time = np.arange(int(rng.uniform(0.2, 1) * RATE)) / RATE
    if rng.random() < 0.4:
        return np.sin(2 * np.pi * rng.uniform(900, 4000) * time).astype(np.float32)
    hertz = np.exp(rng.uniform(np.log(50), np.log(4000), (rng.integers(1, 7), 1)))
    decays = rng.uniform(0.01, 0.12, hertz.shape)
    return (np.sin(2 * np.pi * hertz * time) * np.exp(-time / decays)).sum(0).astype(np.float32)


def harmonic_tone(rng: Generator) -> Clip:
    """A synthetic vowel or hum, such as people check a pitch tracker with."""
    count = int(rng.uniform(25, 200))
    knots = rng.uniform(np.log(65), np.log(620)) + rng.normal(0, rng.choice([0, 0.05, 0.2]), 3)
    f0 = np.clip(np.exp(np.interp(np.arange(count), np.linspace(0, count, 3), knots)), 58, 750)
    phase = np.cumsum(np.interp(np.arange(count * HOP) / HOP, np.arange(count), f0)) / RATE % 1
    harmonics = np.arange(1, min(int(7800 / f0.max()), rng.choice([1, 5, 10, 20, 200, 200])) + 1)
    gains = harmonics ** -rng.uniform(0, 2)
    if rng.random() < 0.6:
        for formant in rng.uniform([250, 800, 2300], [900, 2400, 3300]):
            ratio = harmonics * f0.mean() / formant
            gains /= np.hypot(1 - ratio**2, ratio * 120 / formant)
    cycle = gains @ np.sin(2 * np.pi * np.outer(harmonics, np.linspace(0, 1, 2048)))
    samples = np.interp(phase * 2047, np.arange(2048), cycle).astype(np.float32)
    ones = np.ones(count, np.float32)
    samples *= np.float32(0.05 / samples.std())
    return Clip(samples, f0.astype(np.float32), ones, ones, 0 * ones, "synthetic", "").part(
        0, count
    )
