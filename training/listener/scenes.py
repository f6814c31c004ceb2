"""Mixes clean clips into scenes whose truth is known frame by frame."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from tonelark.frames import listener, spectrum
from tonelark.frames.spectrum import HOP, WINDOW
from tonelark.learn import augment
from tonelark.state import Floats
from training.clips import Clip
from training.sounds import disturbance, harmonic_tone, rumble

LENGTH = 1000
"""Frames in a scene."""
SPEECH, NEAR, VOICED, F0 = range(4)
"""Columns of the truth. NaN is unknown, and is not trained on."""
_NOTHING = np.array([0, 0, 0, np.nan], np.float32)
_LEVEL = 0.05


@dataclass(frozen=True)
class SceneMaker:
    tokens: list[Clip]
    sentences: dict[str, list[Clip]]
    around: augment.Surroundings

    def example(self, rng: Generator) -> tuple[Floats, Floats]:
        """The listener's inputs and the truth, each with a row a frame."""
        samples, truth = self.scene(rng)
        padded = np.pad(samples, (WINDOW // 2, WINDOW // 2 - HOP), "edge")
        spectra = spectrum.magnitudes(padded[None])
        intensity, mel = spectrum.levels(spectra[0])
        memory = listener.blank_extremes()[None]
        heights, _ = listener.relative_levels(intensity[None], np.zeros(1, int), memory)
        low = spectra[0, :, listener.LOW_BINS]
        low = np.sqrt(low / np.sqrt(np.square(low).mean(axis=1, keepdims=True) + 1e-3))
        return np.column_stack((low, mel - intensity[:, None], heights[0])), truth

    def scene(self, rng: Generator) -> tuple[Floats, Floats]:
        kind = rng.choice(["tokens", "reading", "meeting", "empty"], p=[0.36, 0.26, 0.29, 0.09])
        samples = np.zeros(LENGTH * HOP, np.float32)
        truth = np.tile(_NOTHING, (LENGTH, 1))
        if kind != "empty":
            self._speak(samples, truth, str(kind), rng)
        if kind == "meeting" and rng.random() < 0.4:
            self._talk_over(samples, truth, rng)
        if rng.random() < (0.4 if kind in ("meeting", "empty") else 0.08):
            samples = augment.add_at(samples, rumble(len(samples), rng), rng.uniform(0, 30), _LEVEL)
        for _ in range(rng.poisson(3 if kind == "empty" else 0.8)):
            gain_db = rng.uniform(-25, 6) if rng.random() < 0.7 else rng.uniform(6, 30)
            sound = disturbance(self.around, rng) * np.float32(10 ** (gain_db / 20))
            at = int(rng.integers(len(samples)))
            if not truth[
                at // HOP : (at + len(sound)) // HOP, SPEECH
            ].any() or rng.random() < 0.2 * (gain_db < 6):
                samples[at : at + len(sound)] += sound[: len(samples) - at]
        first_sound = np.append(np.flatnonzero(truth[:, SPEECH]), LENGTH)[0]
        if rng.random() < 0.8:
            # A lone voice is the near one, so chatter waits until the speaker has been heard.
            samples = self.around.degrade(samples, rng, 0, _LEVEL, (first_sound + 20) * HOP)
        else:
            hiss = augment.coloured_noise(len(samples), rng)
            samples = augment.add_at(samples, hiss, rng.uniform(30, 65), _LEVEL)
        if rng.random() < 0.1:
            # A microphone that is switched on late.
            samples[: rng.integers(first_sound + 1) * HOP] = 0
        return samples, truth

    def _talk_over(self, samples: Floats, truth: Floats, rng: Generator) -> None:
        """Others at the table join in. That is speech, unlike babble, but no one voice is near."""
        other = np.tile(_NOTHING, (LENGTH, 1))
        self._speak(samples, other, "meeting", rng)
        truth[:, SPEECH] = np.maximum(truth[:, SPEECH], other[:, SPEECH])
        truth[other[:, SPEECH] > 0, NEAR:] = np.nan

    def _speak(self, samples: Floats, truth: Floats, kind: str, rng: Generator) -> None:
        speakers = list(self.sentences)
        reader, speed = rng.choice(speakers), np.exp(rng.normal(0.02, 0.11))
        gap = np.exp(rng.uniform(np.log(25), np.log(250)))
        at = int(rng.choice([0, rng.integers(60), rng.integers(400)], p=[0.1, 0.6, 0.3]))
        gain_db, loudest_db = 0.0, -np.inf
        # Joined or gated recordings have their own noise around each sound, and none between.
        gated = augment.coloured_noise(len(samples), rng) if rng.random() < 0.3 else None
        while at < LENGTH - 10:
            if kind == "tokens":
                clip = self.tokens[rng.integers(len(self.tokens))]
                clip = harmonic_tone(rng) if rng.random() < 0.05 else clip
                gain_db = float(rng.normal(-1, 4.5))
            else:
                if kind == "meeting" and rng.random() < 0.6:
                    reader, gain_db = rng.choice(speakers), -float(rng.exponential(6))
                own = self.sentences[str(reader)]
                clip = own[rng.integers(len(own))]
                if rng.random() < 0.4:
                    first = int(rng.integers(max(len(clip.f0) - 30, 1)))
                    clip = clip.part(first, first + int(rng.integers(25, 250)))
            clip = clip.faster(speed)
            stop = min(at + len(clip.f0), LENGTH)
            sound = clip.samples * np.float32(10 ** ((gain_db + rng.normal(0, 1.5)) / 20))
            if kind == "meeting" and rng.random() < 0.7:
                sound = augment.reverberate(sound, rng, 0.45, gain_db / 2 + rng.uniform(0, 10))
            samples[at * HOP : stop * HOP] += sound[: (stop - at) * HOP]
            if gated is not None:
                around = slice(max(at - rng.integers(40), 0) * HOP, (stop + rng.integers(40)) * HOP)
                snr_db = rng.uniform(24, 50) - gain_db
                samples[around] = augment.add_at(samples[around], gated[around], snr_db, _LEVEL)
            floor = ndimage.binary_closing(np.pad(clip.active, 70), np.ones(70))[70:-70]
            voiced = np.where(clip.voiced == 0.5, 0.3, clip.voiced) * _clear(clip.samples)
            own_truth = np.column_stack((floor, clip.active, voiced, clip.f0))
            if kind == "meeting" and gain_db < loudest_db - 7:
                own_truth[:, NEAR:] = np.nan
            loudest_db = max(loudest_db, gain_db)
            own_truth[0:5, SPEECH] = np.maximum(own_truth[0:5, SPEECH], truth[at, SPEECH])
            truth[at:stop] = own_truth[: stop - at]
            pause = int(gap * rng.lognormal(0, 0.5))
            if kind == "tokens":
                pause = max(pause, 12)
            else:
                pause = int(rng.choice([rng.integers(30), pause], p=[0.35, 0.65]))
                # A talker keeps the floor through a short pause, and often through a longer one.
                held = pause < (150 if rng.random() < 0.6 else 40)
                truth[stop - 5 : stop + (pause + 5 if held else 10), SPEECH] = 1
            at = stop + pause


def _clear(samples: Floats) -> Floats:
    """Fades out the frames so far below the peak that their periodicity may be the room's echo."""
    power = np.square(np.roll(samples, HOP // 2)).reshape(-1, HOP).mean(axis=1)
    return np.clip((10 * np.log10(power / power.max() + 1e-9) + 35) / 10, 0, 1)
