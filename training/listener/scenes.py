"""Mixes clean clips into scenes whose truth is known frame by frame."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage

from tonelark.frames import listener, spectrum
from tonelark.frames.spectrum import HOP, WINDOW
from tonelark.frames.table import STEP
from tonelark.learn import augment, corpora
from tonelark.state import Floats
from training.clips import Clip
from training.listener.network import compressed
from training.parallel import in_parallel
from training.sounds import disturbance, harmonic_tone, rumble
from training.voices import bank, surroundings

LENGTH = 1000
"""Frames in a scene."""
SPEECH, NEAR, VOICED, F0 = range(4)
"""Columns of the truth. NaN is unknown, and is not trained on."""
_NOTHING = np.array([0, 0, 0, np.nan], np.float32)
_LEVEL = 0.05
_CLASSMATE_SPEECH = 0.4
"""One faint talker may be a classmate, or may have the floor."""


def cached(folder: Path, cache: Path, part: corpora.Part, hours: float) -> list[np.ndarray]:
    """Features and truth, each (scenes, frames, columns)."""
    count = round(hours * 3600 / STEP / LENGTH)
    paths = [cache / f"scenes-{part}-{count}-{name}.npy" for name in ("features", "truth")]
    if not paths[1].exists():
        maker = SceneMaker.of(folder, cache, part)
        shape = count, *maker.example(np.random.default_rng(0))[0].shape
        features = np.lib.format.open_memmap(paths[0], "w+", np.float16, shape)

        def write(place: int) -> Floats:
            features[place], truth = maker.example(np.random.default_rng([count, place]))
            return truth

        np.save(paths[1], np.stack(list(in_parallel(write, range(count)))))
    return [np.load(path, mmap_mode="c") for path in paths]


@dataclass(frozen=True)
class SceneMaker:
    tokens: list[Clip]
    speakers: list[list[Clip]]
    around: augment.Surroundings

    @classmethod
    def of(cls, folder: Path, cache: Path, part: corpora.Part) -> Self:
        own_sentences = defaultdict(list)
        for clip in bank(folder, cache, f"{part}-sentences"):
            own_sentences[clip.speaker].append(clip)
        # A revoiced sentence is a speaker of its own, and real speakers should still be the most.
        revoiced = bank(folder, cache, f"revoiced-{part}-sentences")
        copies = 3 * len(revoiced) // len(own_sentences)
        return cls(
            3 * bank(folder, cache, "tokens") + bank(folder, cache, "revoiced-tokens"),
            copies * list(own_sentences.values()) + [[clip] for clip in revoiced],
            surroundings(folder, cache, part),
        )

    def example(self, rng: Generator) -> tuple[Floats, Floats]:
        """The listener's inputs and the truth, each with a row a frame."""
        samples, truth = self.scene(rng)
        padded = np.pad(samples, (WINDOW // 2, WINDOW // 2 - HOP), "edge")
        spectra = spectrum.magnitudes(padded[None])
        intensity, mel = spectrum.levels(spectra[0])
        memory = listener.blank_extremes()[None]
        heights, _ = listener.relative_levels(intensity[None], np.zeros(1, int), memory)
        low = compressed(torch.from_numpy(spectra[0, :, listener.LOW_BINS])).numpy()
        return np.column_stack((low, mel - intensity[:, None], heights[0])), truth

    def scene(self, rng: Generator) -> tuple[Floats, Floats]:
        kind = rng.choice(["tokens", "reading", "meeting", "empty"], p=[0.35, 0.3, 0.28, 0.07])
        samples = np.zeros(LENGTH * HOP, np.float32)
        truth = np.tile(_NOTHING, (LENGTH, 1))
        if kind != "empty":
            self._speak(samples, truth, str(kind), rng)
        if kind == "meeting" and rng.random() < 0.4:
            self._talk_over(samples, truth, rng)
        if kind in ("tokens", "reading") and rng.random() < 0.12:
            self._classmate(samples, truth, rng)
        if rng.random() < (0.4 if kind in ("meeting", "empty") else 0.08):
            samples = augment.add_at(samples, rumble(len(samples), rng), rng.uniform(0, 30), _LEVEL)
        for _ in range(rng.poisson({"empty": 3, "meeting": 1.5}.get(str(kind), 0.7))):
            gain_db = rng.uniform(-35, 6) if rng.random() < 0.75 else rng.uniform(6, 30)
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

    def _classmate(self, samples: Floats, truth: Floats, rng: Generator) -> None:
        """Someone further off talks on, once the speaker has been heard."""
        talk, other = np.zeros_like(samples), np.tile(_NOTHING, (LENGTH, 1))
        self._speak(talk, other, "reading", rng)
        if rng.random() < 0.5:
            talk = augment.reverberate(talk, rng, rng.uniform(0.2, 0.6), rng.uniform(-3, 12))
        start = int(truth[:, NEAR].argmax()) + 20
        samples[start * HOP :] += talk[start * HOP :] * np.float32(10 ** -rng.uniform(0.55, 1.2))
        later = truth[start:, SPEECH]
        np.maximum(later, _CLASSMATE_SPEECH * other[start:, SPEECH], out=later)

    def _anyone(self, rng: Generator) -> list[Clip]:
        return self.speakers[rng.integers(len(self.speakers))]

    def _speak(self, samples: Floats, truth: Floats, kind: str, rng: Generator) -> None:
        reader, speed = self._anyone(rng), np.exp(rng.normal(0.02, 0.11))
        gap = np.exp(rng.uniform(np.log(20), np.log(250)))
        at = int(rng.choice([0, rng.integers(60), rng.integers(500)], p=[0.3, 0.45, 0.25]))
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
                    reader, gain_db = self._anyone(rng), -float(rng.exponential(6))
                clip = reader[rng.integers(len(reader))]
                if rng.random() < 0.4:
                    first = int(rng.integers(max(len(clip.f0) - 30, 1)))
                    clip = clip.part(first, first + int(rng.integers(25, 250)))
            clip = clip.faster(speed)
            if not at:
                # A stream may open in the middle of a sound.
                clip = clip.part(int(rng.uniform(0.02, 0.5) * len(clip.f0)), len(clip.f0))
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
            own_truth = np.column_stack((floor, clip.active, voiced, _pitch(clip)))
            if kind == "meeting" and gain_db < loudest_db - 7:
                own_truth[:, NEAR:] = np.nan
            loudest_db = max(loudest_db, gain_db)
            own_truth[0:5, SPEECH] = np.maximum(own_truth[0:5, SPEECH], truth[at, SPEECH])
            truth[at:stop] = own_truth[: stop - at]
            pause = int(
                gap * rng.lognormal(0, 0.5) if rng.random() < 0.93 else rng.uniform(250, 900)
            )
            if kind == "tokens":
                pause = max(pause, 12)
            else:
                pause = int(rng.choice([rng.integers(30), pause], p=[0.35, 0.65]))
                # A talker keeps the floor through a short pause, and often through a longer one.
                held = pause < (150 if rng.random() < 0.6 else 40)
                truth[stop - 5 : stop + (pause + 5 if held else 10), SPEECH] = 1
            at = stop + pause


def _pitch(clip: Clip) -> Floats:
    """Through a token's creak and into its echo, the pitch goes on as it was."""
    known = np.isfinite(clip.f0)
    if not clip.syllable or not known.any():
        return clip.f0
    return np.where(np.maximum.accumulate(known), clip.filled_f0(), np.nan)


def _clear(samples: Floats) -> Floats:
    """Fades out the frames so far below the peak that their periodicity may be the room's echo."""
    power = np.square(np.roll(samples, HOP // 2)).reshape(-1, HOP).mean(axis=1)
    return np.clip((10 * np.log10(power / power.max() + 1e-9) + 35) / 10, 0, 1)
