"""A source-filter model of the voice: glottal pulses and noise, through moving resonances.

Each glottal period is built as a spectrum, and the periods are added up in time.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonelark.audio.resample import RATE
from tonelark.synthesis.speech import Speech
from tonelark_models.arrays import Doubles, Floats

VoiceName = Literal["female", "male", "child"]
Spectra = NDArray[np.complex64]


class Voice(NamedTuple):
    pitch: float
    """The middle of its range, in Hz."""
    scale: float
    """Of the formants, over a man's: the inverse of the vocal tract's length."""
    softness: float
    """The frequency in Hz above which the glottal pulse loses its upper harmonics."""
    breathiness: float


VOICES: dict[VoiceName, Voice] = {
    "male": Voice(120, 1.0, 1800, 0.012),
    "female": Voice(225, 1.17, 1100, 0.025),
    "child": Voice(275, 1.3, 700, 0.03),
}


class Sound(NamedTuple):
    """A target that the voice moves through. Frequencies are a man's; levels are a vowel's at 1."""

    f1: float
    f2: float
    f3: float
    ms: float = 100
    firmness: float = 1
    """How far its formants prevail over those of its neighbours."""
    voicing: float = 1
    breath: float = 0
    """Noise from the glottis, as in h."""
    hiss: float = 0
    """Noise from a constriction, as in s, with its peak at `hiss_hertz`."""
    hiss_hertz: float = 4000
    hiss_width: float = 1500
    nasality: float = 0
    muffling: float = 0
    """1 where the mouth is shut, and only the lowest harmonics get out."""


_SIZE = 512
_LEAD = 96
"""Samples of room for the glottis to open before it shuts."""
_HERTZ = np.fft.rfftfreq(_SIZE, 1 / RATE).astype(np.float32)
_UPPER_FORMANTS = ((3450, 220), (4400, 300), (5500, 600), (6500, 900), (7500, 1200))
_VOWEL_RMS = 0.09


def render(
    sounds: Sequence[Sound],
    melody: Sequence[tuple[float, float]],
    voice: Voice,
    rng: np.random.Generator,
) -> Speech:
    """`melody` has points of (milliseconds, semitones from the voice's pitch)."""
    track = _tracks(sounds)
    milliseconds = np.arange(len(track["ms"]))
    times, heights = np.transpose(melody)
    semitones = _smooth(np.interp(milliseconds, times, heights), 70)
    wobble = _smooth(rng.normal(0, 0.5, len(milliseconds)), 50)
    f0 = voice.pitch * 2 ** ((semitones + wobble) / 12)

    cycles = np.cumsum(f0) / 1000
    pulses = np.interp(np.arange(1, cycles[-1]), cycles, milliseconds)
    at = pulses.astype(int)
    now = {name: values[at, None].astype(np.float32) for name, values in track.items()}
    places = pulses * RATE / 1000
    spectra = _periods(now, f0[at, None].astype(np.float32), places % 1, voice, rng)
    spread = places.astype(int)[:, None] + np.arange(_SIZE)
    length = -(-len(f0) // 10) * RATE // 100
    added = np.bincount(spread.ravel(), np.fft.irfft(spectra).ravel(), length + _LEAD)

    voiced = np.where(track["voicing"] > 0.05, 1, np.nan)[::10]
    formants = np.column_stack([track[name][::10] * voiced for name in ("f1", "f2", "f3")])
    samples = (_VOWEL_RMS * added[_LEAD : _LEAD + length]).astype(np.float32)
    return Speech(samples, f0[::10] * voiced, formants * voice.scale)


def _tracks(sounds: Sequence[Sound]) -> dict[str, Doubles]:
    """Each parameter for every millisecond. The tongue is slower than the voice's on and off."""
    edges = np.round(np.cumsum([0, *(sound.ms for sound in sounds)])).astype(int)
    steps = dict(zip(Sound._fields, np.repeat(sounds, np.diff(edges), axis=0).T, strict=True))
    weight = _smooth(steps["firmness"], 95)
    for name in ("f1", "f2", "f3"):
        steps[name] = _smooth(steps[name] * steps["firmness"], 95) / weight
    fade = np.minimum(1, np.minimum(np.arange(edges[-1]) / 12, np.arange(edges[-1])[::-1] / 25))
    for name, width in (("voicing", 25), ("breath", 15), ("hiss", 9)):
        steps[name] = _smooth(steps[name], width) * fade
    for name, width in (("nasality", 31), ("muffling", 15)):
        steps[name] = _smooth(steps[name], width)
    return steps


def _smooth(values: Doubles, width: int) -> Doubles:
    window = np.hanning(width | 1)
    return np.convolve(np.pad(values, width // 2, "edge"), window / window.sum(), "valid")


def _periods(
    now: dict[str, Floats],
    f0: Floats,
    fractions: Doubles,
    voice: Voice,
    rng: np.random.Generator,
) -> Spectra:
    """The spectrum of each glottal period, for parameters of shape (periods, 1)."""
    hertz, period = _HERTZ / voice.scale, RATE / f0
    nasality, breath = now["nasality"], now["breath"]
    damping = 1 + 1.5 * nasality + 4 * np.minimum(breath / (now["voicing"] + 0.05), 1)
    f1 = now["f1"] + (250 - now["f1"]) * nasality**2
    mouth = _resonance(hertz, f1, f1 / 9 + (10 + f0 / 8) * damping)
    mouth *= _resonance(hertz, now["f2"], 50 + 45 * damping)
    mouth *= _resonance(hertz, now["f3"], 90 + 60 * damping)
    mouth *= np.prod([_resonance(hertz, *formant) for formant in _UPPER_FORMANTS], axis=0)
    mouth *= _resonance(hertz, 900, 300) / _resonance(hertz, 900 - 150 * nasality, 300)

    # The glottis opens slowly and shuts at once, which is a resonance run backwards in time.
    glottis = 1j * _HERTZ * _resonance(_HERTZ, 0.9 * f0, 1.3 * f0).conj()
    muffled = 1 + 1j * hertz / 250 * now["muffling"]
    voiced = _unit(mouth * glottis / (1 + 1j * _HERTZ / voice.softness) / muffled**2)
    delays = np.exp(-2j * np.pi / RATE * _HERTZ * fractions[:, None].astype(np.float32))
    shimmer = rng.normal(1, 0.02, f0.shape).astype(np.float32)
    voiced *= delays * now["voicing"] * shimmer * np.sqrt(period)

    white = rng.standard_normal((len(f0), _SIZE), np.float32) * (np.arange(_SIZE) < period)
    breath = breath + voice.breathiness * now["voicing"] * (1 - now["muffling"])
    aspirated = _unit(mouth * hertz / (hertz + 600)) * breath
    peak = now["hiss_hertz"] * voice.scale**0.7
    below = np.minimum(_HERTZ / peak, 1) ** (peak / now["hiss_width"] / 2)
    hissed = _unit(below / (1 + 2j * (_HERTZ - peak) / now["hiss_width"])) * now["hiss"]
    spectra: Spectra = voiced
    spectra += np.fft.rfft(white) * (aspirated + hissed)
    spectra *= np.exp(-2j * np.pi * _LEAD / RATE * _HERTZ)
    return spectra


def _resonance(hertz: Floats, centre: float | Floats, width: float | Floats) -> Spectra:
    """The response of a two-pole filter with a gain of 1 at 0 Hz."""
    radius = np.exp(-np.pi * np.float32(width) / RATE)
    first, second = 2 * radius * np.cos(2 * np.pi * np.float32(centre) / RATE), radius**2
    delay = np.exp(-2j * np.pi / RATE * hertz)
    response: Spectra = (1 - first + second) / (1 - first * delay + second * delay**2)
    return response


def _unit(spectra: Spectra) -> Spectra:
    """Scaled so that each one's impulse response has an energy of 1."""
    scaled: Spectra = spectra / np.sqrt(np.mean(np.abs(spectra) ** 2, axis=1, keepdims=True))
    return scaled
