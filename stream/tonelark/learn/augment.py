"""What rooms, microphones and networks do to 16 kHz speech, for training and for evaluation."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import scipy.fft
import scipy.signal
import soundfile
import soxr
from numpy.random import Generator

from tonelark.audio.resample import RATE
from tonelark.learn import corpora
from tonelark.state import Floats

_NOISE_LOOP = 4 * RATE
"""Steady noise repeats after this, since shaping it is much of what a scene costs."""


def speech_level(samples: Floats) -> float:
    """RMS over the 10 ms blocks within 30 dB of the loudest, so that silences do not count."""
    power = np.square(samples[: len(samples) // 160 * 160]).reshape(-1, 160).mean(axis=1)
    return float(np.sqrt(power[power >= power.max() / 1000].mean())) + 1e-9


def add_at(speech: Floats, noise: Floats, snr_db: float, level: float | None = None) -> Floats:
    """Add noise of the same length, `snr_db` under the level of the speech while it sounds."""
    wanted = (level or speech_level(speech)) * 10 ** (-snr_db / 20)
    return speech + noise * np.float32(wanted / (noise.std() + 1e-9))


def looped(clip: Floats, length: int, rng: Generator) -> Floats:
    return np.resize(np.roll(clip, -int(rng.integers(len(clip)))), length)


def change_speed(samples: Floats, factor: float) -> Floats:
    """Play faster, which raises pitch and formants by the same factor."""
    changed: Floats = soxr.resample(samples, RATE * factor, RATE, quality="LQ")
    return changed


def reverberate(samples: Floats, rng: Generator, seconds: float, direct_db: float) -> Floats:
    """A room with this reverberation time, and the direct sound this far above the echoes."""
    time = np.arange(int(seconds * RATE)) / RATE
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / seconds) * (time > 0.003)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    wet: Floats = scipy.signal.oaconvolve(samples, response.astype(np.float32))[: len(samples)]
    return wet


def shape_spectrum(samples: Floats, hertz: Sequence[float], gains_db: Sequence[float]) -> Floats:
    size = scipy.fft.next_fast_len(len(samples), real=True)
    gains = np.interp(np.fft.rfftfreq(size, 1 / RATE), hertz, 10 ** (np.array(gains_db) / 20))
    spectrum = scipy.fft.rfft(samples, size) * gains.astype(np.float32)
    shaped: Floats = scipy.fft.irfft(spectrum, size)[: len(samples)]
    return shaped


def random_microphone(samples: Floats, rng: Generator) -> Floats:
    """An uneven response, sometimes with no bass or a telephone's bandwidth."""
    hertz = np.geomspace(40, 8000, 48)
    knots = np.interp(np.arange(48), np.linspace(0, 47, 9), rng.normal(0, 3, 9))
    gains = knots + np.linspace(-1, 1, 48) * rng.normal(0, 4)
    if rng.random() < 0.3:
        gains -= 10 * np.log10(1 + (rng.uniform(100, 450) / hertz) ** rng.choice([4, 8, 16]))
    if rng.random() < 0.2:
        gains[hertz > rng.choice([3300, 3700, 3700, 5500])] = -80
    return shape_spectrum(samples, hertz.tolist(), gains.tolist())


def coloured_noise(length: int, rng: Generator) -> Floats:
    hertz = np.geomspace(20, 8000, 12)
    gains = -rng.uniform(0, 6) * np.log2(hertz / 20) + rng.normal(0, 2, 12)
    white = rng.standard_normal(min(length, _NOISE_LOOP), dtype=np.float32)
    return np.resize(shape_spectrum(white, hertz.tolist(), gains.tolist()), length)


def mains_hum(length: int, rng: Generator) -> Floats:
    time = np.arange(RATE // 10) / RATE
    harmonics = np.arange(1, 9)[:, None]
    phases = 2 * np.pi * (rng.choice([50, 60]) * harmonics * time + rng.random((8, 1)))
    cycle = (np.sin(phases) * rng.uniform(0.3, 1, (8, 1)) / harmonics ** rng.uniform(0.7, 3)).sum(0)
    return np.resize(cycle.astype(np.float32), length)


def through_codec(samples: Floats, codec: str) -> Floats:
    """`ULAW`, `IMA_ADPCM` or `MPEG_LAYER_III`, at a low bit rate."""
    scale = np.float32(0.9 / (np.abs(samples).max() + 1e-9))
    mp3 = codec == "MPEG_LAYER_III"
    options = {"format": "MP3", "compression_level": 0.8} if mp3 else {"format": "WAV"}
    buffer = io.BytesIO()
    soundfile.write(buffer, samples * scale, RATE, subtype=codec, **options)
    buffer.seek(0)
    decoded: Floats = soundfile.read(buffer, dtype="float32")[0]
    return np.resize(decoded, len(samples)) / scale


@dataclass(frozen=True)
class Surroundings:
    """The noises and background talkers of one part of the corpora."""

    noises: list[Floats]
    ambiences: list[Floats]
    talkers: list[Floats]

    @classmethod
    def of(cls, folder: Path, part: corpora.Part, sentences: int = 150) -> Self:
        paths = corpora.noise_files(folder, part)
        return cls(
            [corpora.load(path) for path in paths],
            [corpora.load(path) for path in paths if path.parent.name == "ambience"],
            [
                _trimmed(clip) / np.float32(speech_level(clip))
                for clip in corpora.talkers(folder, part, sentences)
            ],
        )

    def babble(self, length: int, rng: Generator, voices: int = 6) -> Floats:
        """Equally loud voices that never stop. One voice is a classmate's chatter."""
        total = np.zeros(length, np.float32)
        for _ in range(voices):
            at = -int(rng.integers(RATE))
            while at < length:
                clip = self.talkers[rng.integers(len(self.talkers))]
                heard = clip[max(-at, 0) : length - at]
                total[max(at, 0) : max(at, 0) + len(heard)] += heard
                at += len(clip)
        return total

    def noise(self, length: int, rng: Generator) -> Floats:
        clips = self.ambiences if rng.random() < 0.4 else self.noises
        sound = looped(clips[rng.integers(len(clips))], 2 * length, rng)
        return change_speed(sound, rng.uniform(0.7, 1.4))[:length]

    def degrade(
        self,
        speech: Floats,
        rng: Generator,
        lowest_snr_db: float = 3,
        level: float | None = None,
        chatter_from: int = 0,
    ) -> Floats:
        """One random recording condition, from a booth to a classroom. Timing is kept."""
        length, level = len(speech), level or speech_level(speech)
        if rng.random() < 0.3:
            speech = reverberate(speech, rng, rng.uniform(0.15, 0.7), rng.uniform(3, 20))
        kind = rng.random()
        if kind < 0.38:
            babble = self.babble(length, rng, int(rng.integers(4, 10)))
            if rng.random() < 0.3:
                babble = reverberate(babble, rng, 0.6, rng.uniform(-10, 5))
            speech = add_at(speech, babble, rng.uniform(lowest_snr_db, 20), level)
        elif kind < 0.46:
            chatter = reverberate(self.babble(length, rng, 1), rng, 0.4, rng.uniform(-3, 12))
            mixed = add_at(speech, chatter, rng.uniform(11, 25), level)
            speech = np.concatenate((speech[:chatter_from], mixed[chatter_from:]))
        elif kind < 0.64:
            speech = add_at(speech, self.noise(length, rng), rng.uniform(lowest_snr_db, 28), level)
        if rng.random() < 0.75:
            snr_db = rng.uniform(25, 60) if kind < 0.9 else rng.uniform(lowest_snr_db + 2, 25)
            speech = add_at(speech, coloured_noise(length, rng), snr_db, level)
        if rng.random() < 0.1:
            speech = add_at(speech, mains_hum(length, rng), rng.uniform(0, 35), level)
        if rng.random() < 0.7:
            speech = random_microphone(speech, rng)
        if rng.random() < 0.12:
            codec = rng.choice(["ULAW", "IMA_ADPCM", "MPEG_LAYER_III"], p=[0.45, 0.35, 0.2])
            speech = through_codec(speech, str(codec))
        speech = np.clip(speech * np.float32(10 ** rng.uniform(-2.9, -0.6) / level), -1, 1)
        if rng.random() < 0.7:
            speech = np.rint(speech * 32768) / 32768
        recorded: Floats = speech
        return recorded


def _trimmed(clip: Floats) -> Floats:
    loud = np.flatnonzero(np.abs(clip) > 0.1 * np.abs(clip).max())
    return clip[loud[0] : loud[-1] + 1]
