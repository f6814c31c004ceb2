"""Resynthesis with the WORLD vocoder: new voices and tones, whose pitch is known exactly."""

from dataclasses import replace

import numpy as np
import pyworld
from numpy.random import Generator
from scipy import interpolate, ndimage

from tonelark.audio.resample import RATE
from tonelark.frames import STEP
from tonelark.frames.spectrum import HOP
from tonelark.learn.augment import speech_level
from tonelark.state import Doubles
from training.clips import Clip, first_to_last

# The middle of the pitch range in Hz, and formant frequencies relative to a woman's.
_VOICES = {
    "male": ((85, 165), (0.82, 0.90)),
    "female": ((175, 290), (0.96, 1.05)),
    "child": ((225, 340), (1.15, 1.32)),
}
# Each tone's shapes: times from 0 to 1, and heights from -1 to 1 of the speaker's range.
_SHAPES = {
    "1": [([0, 0.2, 0.8, 1], [0.6, 0.7, 0.7, 0.68])],
    "2": [
        ([0, 0.25, 0.6, 1], [-0.15, -0.28, 0.15, 0.8]),
        ([0, 0.4, 0.7, 1], [-0.1, -0.35, -0.05, 0.55]),
    ],
    "3": [
        ([0, 0.4, 0.6, 1], [-0.25, -0.95, -0.9, 0.1]),
        ([0, 0.4, 0.65, 1], [-0.3, -0.95, -0.95, -0.4]),
        ([0, 0.3, 0.65, 1], [-0.2, -0.6, -0.95, -1.0]),
    ],
    "4": [
        ([0, 0.2, 0.6, 1], [0.9, 0.9, 0.1, -0.8]),
        ([0, 0.25, 0.65, 1], [0.85, 0.85, 0.35, -0.2]),
    ],
}


def spectral_envelope(clip: Clip) -> Doubles:
    """Log power for each frame and frequency."""
    times = np.arange(len(clip.f0)) * STEP
    f0 = clip.filled_f0().astype(float) * (clip.voiced > 0)
    return np.log(pyworld.cheaptrick(clip.samples.astype(float), f0, times, RATE, fft_size=1024))


def revoice(clip: Clip, envelope: Doubles, rng: Generator) -> Clip:
    """The same words from a random new speaker. A token may get a new length and tone too."""
    gender = str(rng.choice(list(_VOICES), p=[0.38, 0.42, 0.2]))
    pitches, tracts = _VOICES[gender]
    centre = np.exp(rng.uniform(*np.log(pitches)))
    warp = rng.uniform(*tracts) / np.mean(_VOICES.get(clip.gender, _VOICES["female"])[1])

    source = _timing(clip, rng)
    nearest = np.rint(source).astype(int)
    voiced, active = clip.voiced[nearest] > 0, clip.active[nearest]
    own_shape = np.log2(np.interp(source, np.arange(len(clip.f0)), clip.filled_f0()) / clip.centre)
    octaves, syllable = own_shape * rng.uniform(0.7, 1.4), clip.syllable
    if not syllable:
        # A level tone is higher than reading ever stays, and must not be taken for a child.
        octaves += rng.uniform(-0.15, 0.45)
    spectra = _resampled(_resampled(envelope, source).T, np.minimum(np.arange(513) / warp, 512)).T
    if syllable:
        voiced = first_to_last(clip.voiced[nearest] == 1)
        # The Taiwan recordings are too short to carry their own tones when stretched.
        if clip.speaker.startswith("gcin") or rng.random() < 0.65:
            syllable = (*syllable[:2], str(rng.integers(1, 5)))
            height = _tone_shape(syllable[2], np.cumsum(voiced) / voiced.sum(), rng)
            octaves = height * rng.uniform(0.25, 0.65)
            spectra += (np.minimum(height + 0.3, 0) * rng.uniform(0, 4) * voiced)[:, None]
    wobble = ndimage.gaussian_filter1d(rng.normal(0, rng.uniform(0, 0.03), len(source)), 1.5)
    f0 = np.clip(centre * 2 ** (octaves + wobble), 55, 750)

    low = (
        voiced & (octaves < np.percentile(octaves[voiced], rng.uniform(15, 45))) & (octaves < -0.2)
    )
    creak = rng.choice(["none", "doubled", "irregular"], p=[0.6, 0.2, 0.2])
    irregular = low & (creak == "irregular")
    pulses = np.where(irregular, rng.uniform(35, 95, len(f0)), f0) * voiced
    spectra -= irregular[:, None] * rng.uniform(0, 2.5)
    samples = _synthesise(pulses, spectra, rng)
    if creak == "doubled":
        depth = np.repeat(ndimage.gaussian_filter1d(low * rng.uniform(0.2, 0.7), 1), HOP)
        samples *= 1 + depth * np.sin(np.pi * np.cumsum(np.repeat(f0, HOP)) / RATE)
    samples = samples.astype(np.float32)
    return replace(
        clip,
        samples=samples * np.float32(0.05 / speech_level(samples)),
        f0=np.where(voiced & ~irregular, f0, np.nan).astype(np.float32),
        voiced=np.where(irregular, 0.4, voiced).astype(np.float32),
        active=active,
        phones=clip.phones[nearest],
        gender=gender,
        syllable=syllable,
        centre=float(centre),
    )


def _timing(clip: Clip, rng: Generator) -> Doubles:
    """The source frame of each new frame. A token's rhyme stretches more than its initial."""
    pace = np.ones(len(clip.f0))
    if clip.syllable:
        rhyme = first_to_last(clip.voiced == 1)
        wanted = np.clip(rng.lognormal(np.log(45), 0.45), 16, 150)
        pace[rhyme] = np.clip(wanted / rhyme.sum(), 0.6, 4)
        pace[~rhyme] = rng.uniform(0.8, 1.5)
        pace *= np.exp(
            np.interp(np.arange(len(pace)), np.linspace(0, len(pace), 4), rng.normal(0, 0.2, 4))
        )
    elapsed = np.cumsum(pace) - pace[0]
    return np.interp(np.arange(int(elapsed[-1]) + 1), elapsed, np.arange(len(pace)))


def _resampled(rows: Doubles, places: Doubles) -> Doubles:
    lower = np.minimum(places.astype(int), len(rows) - 2)
    share = (places - lower)[:, None]
    return rows[lower] * (1 - share) + rows[lower + 1] * share


def _tone_shape(tone: str, progress: Doubles, rng: Generator) -> Doubles:
    times, heights = _SHAPES[tone][rng.integers(len(_SHAPES[tone]))]
    times = np.array(times) + np.array([0, 1, 1, 0]) * rng.uniform(-0.08, 0.08, 4)
    unsteadiness = np.array([0.1, 0.03, 0.03, 0.08]) if tone == "1" else 0.09
    heights = np.array(heights) + rng.normal(0, unsteadiness, 4) + rng.normal(0, 0.08)
    shape = interpolate.PchipInterpolator(times, heights)(progress)
    # Consonants perturb the onset, and the voice often drops as it stops.
    shape += rng.normal(0.05, 0.15) * np.exp(-progress * 15)
    return shape + rng.normal(-0.05, 0.15) * np.exp((progress - 1) * 25)


def _synthesise(f0: Doubles, spectra: Doubles, rng: Generator) -> Doubles:
    hertz = np.linspace(0, RATE / 2, 513)
    noise_db = np.interp(hertz, [0, 3000, 8000], [rng.uniform(-60, -22), rng.uniform(-20, -3), 0])
    aperiodicity = np.where(f0[:, None] > 0, 10 ** (noise_db / 20), 1.0)
    power = np.ascontiguousarray(np.exp(spectra))
    return pyworld.synthesize(f0, power, aperiodicity, RATE, STEP * 1000)[: len(f0) * HOP]
