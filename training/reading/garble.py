"""Ways to turn speech into sound of the same length and loudness that is not the words."""

from collections.abc import Callable

import numpy as np
import scipy.ndimage
import scipy.signal
from numpy.random import Generator

from tonelark.audio.resample import RATE
from tonelark.learn import augment
from tonelark.state import Floats

_FADE = np.linspace(0, 1, RATE // 200, dtype=np.float32)
_STFT = scipy.signal.ShortTimeFFT(scipy.signal.get_window("hann", 512), 256, RATE)


def faded(piece: Floats) -> Floats:
    """With 5 ms ramps, so that a splice makes no click."""
    ramp, piece = _FADE[: len(piece) // 2], piece.copy()
    piece[: len(ramp)] *= ramp
    piece[len(piece) - len(ramp) :] *= ramp[::-1]
    return piece


def _envelope(speech: Floats, seconds: float) -> Floats:
    power = scipy.ndimage.uniform_filter1d(speech**2, int(seconds * RATE))
    envelope: Floats = np.sqrt(np.maximum(power, 0)) + 0.03 * speech.std()
    return envelope


def _flattened(speech: Floats, amount: float) -> Floats:
    flat: Floats = speech * (_envelope(speech, 0.4) / _envelope(speech, 0.03)) ** amount
    return flat


def muffled(speech: Floats, rng: Generator) -> Floats:
    """Mumbling behind closed lips: no upper formants, and an even level."""
    cut, hertz = rng.uniform(300, 1100), np.geomspace(50, 8000, 30)
    gains = -10 * np.log10(1 + (hertz / cut) ** rng.uniform(6, 16))
    dull = augment.shape_spectrum(speech, hertz.tolist(), gains.tolist())
    return _flattened(dull, max(rng.uniform(-0.3, 0.9), 0))


def _blurred(speech: Floats, seconds: float, flatten: float) -> Floats:
    """Keep the pitch, and average the formants over time."""
    spectra = _STFT.stft(speech)
    shape = np.sqrt(scipy.ndimage.uniform_filter1d(np.abs(spectra) ** 2, 15, axis=0).clip(1e-12))
    blurred = scipy.ndimage.uniform_filter1d(shape, int(seconds / _STFT.delta_t), axis=1)
    gain = blurred / (shape + 0.1 * blurred)
    gain *= (shape.sum(axis=0) / blurred.sum(axis=0)) ** (1 - flatten)
    changed: Floats = _STFT.istft(spectra * gain, k1=len(speech)).astype(np.float32)
    return changed


def slurred(speech: Floats, rng: Generator) -> Floats:
    """Mumbling with a slack tongue: the sounds run into each other."""
    return _blurred(speech, rng.uniform(0.2, 0.45), rng.uniform(0.2, 0.9))


def droned(speech: Floats, rng: Generator) -> Floats:
    """The tune and rhythm of the sentence, all on one vowel."""
    return _blurred(speech, 3, rng.uniform(0, 0.7))


def _syllable(speech: Floats, rng: Generator) -> Floats:
    length = min(int(rng.uniform(0.14, 0.4) * RATE), len(speech))
    loudness = _envelope(speech, 0.1).astype(np.float64) ** 4
    centre = rng.choice(len(speech), p=loudness / loudness.sum())
    first = np.clip(centre - length * 2 // 3, 0, len(speech) - length)
    window = scipy.signal.get_window(("tukey", rng.uniform(0.05, 1)), length)
    piece: Floats = speech[first : first + length] * window.astype(np.float32)
    return piece


def babbled(speech: Floats, rng: Generator) -> Floats:
    """One to three syllables, over and over."""
    syllables = [_syllable(speech, rng) for _ in range(rng.integers(1, 4))]
    order = rng.integers(len(syllables), size=len(speech) // min(map(len, syllables)) + 1)
    return np.concatenate([syllables[each] for each in order])[: len(speech)]


def _scraps(speech: Floats, seconds: float) -> list[Floats]:
    return list(map(faded, np.array_split(speech, 2 + int(len(speech) / RATE / seconds))))


def scrambled(speech: Floats, rng: Generator) -> Floats:
    """Scraps no longer than a syllable, in a random order."""
    scraps = _scraps(speech, rng.uniform(0.04, 0.24))
    return np.concatenate([scraps[each] for each in rng.permutation(len(scraps))])


def backwards(speech: Floats, rng: Generator) -> Floats:
    return speech[::-1]


def twisted(speech: Floats, rng: Generator) -> Floats:
    """Each scrap backwards, in its place."""
    return np.concatenate([scrap[::-1] for scrap in _scraps(speech, rng.uniform(0.12, 0.3))])


def hummed(speech: Floats, rng: Generator) -> Floats:
    """A wandering hum with the rhythm of the sentence."""
    knots = rng.uniform(120, 280) * rng.lognormal(0, 0.08, 2 + 3 * len(speech) // RATE)
    pitch = np.interp(np.linspace(0, len(knots) - 1, len(speech)), range(len(knots)), knots)
    buzz = scipy.signal.sawtooth(2 * np.pi * pitch.cumsum() / RATE).astype(np.float32)
    hum = augment.shape_spectrum(buzz, [300, 1000, 3000, 8000], [0, -rng.uniform(0, 15), -25, -40])
    return hum * _envelope(speech, rng.uniform(0.03, 0.1))


def whispered(speech: Floats, rng: Generator) -> Floats:
    """Breath with the rhythm and the average spectrum of the sentence, and no words."""
    spectrum = scipy.ndimage.uniform_filter1d(np.abs(_STFT.stft(speech)).mean(axis=1), 9)
    noise = rng.standard_normal(len(speech), np.float32)
    breath = augment.shape_spectrum(noise, _STFT.f, 20 * np.log10(spectrum + 1e-9))
    return breath * _envelope(speech, rng.uniform(0.03, 0.1))


def overlaid(speech: Floats, rng: Generator) -> Floats:
    """A mush of three or four parts of the sentence at once."""
    parts = [augment.looped(speech, len(speech), rng) for _ in range(rng.integers(3, 5))]
    return _flattened(np.sum(parts, axis=0), 0.5) * _envelope(speech, 0.08)


Garble = Callable[[Floats, Generator], Floats]
GARBLES: list[Garble] = [muffled, slurred, droned, babbled, scrambled, backwards]
HELD_OUT_GARBLES: list[Garble] = [twisted, hummed, whispered, overlaid]
"""No shipped model learns from these, so they show how it meets a new kind of gibberish."""
