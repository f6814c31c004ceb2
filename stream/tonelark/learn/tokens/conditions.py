"""The ways in which a quiet session is spoiled for evaluation. Each keeps its timing."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator

from tonelark.audio.resample import RATE
from tonelark.errors import TonelarkError
from tonelark.learn import augment
from tonelark.learn.tokens.sessions import SPEECH_LEVEL
from tonelark_models.arrays import Floats

Spoil = Callable[[Floats, Generator], Floats]


@dataclass(frozen=True)
class Condition:
    spoil: Spoil = lambda samples, _: samples
    rate: int = RATE
    codec: str | None = None

    def apply(self, samples: Floats, rng: Generator) -> np.ndarray:
        """As a sound card delivers it: 16 bits at `rate`, with a column for each channel."""
        spoiled = self.spoil(samples, rng)
        if self.codec:
            spoiled = augment.through_codec(spoiled, self.codec)
        resampled = soxr.resample(spoiled, RATE, self.rate).reshape(-1, *spoiled.shape[1:] or [1])
        return np.asarray(np.rint(resampled.clip(-1, 1) * 32767), np.int16)


def _filtered(hertz: list[float], gains_db: list[float]) -> Spoil:
    return lambda samples, _: augment.shape_spectrum(samples, hertz, gains_db)


def _under(noise: Callable[[int, Generator], Floats], snr_db: float) -> Spoil:
    return lambda samples, rng: augment.add_at(
        samples, noise(len(samples), rng), snr_db, SPEECH_LEVEL
    )


QUIET = Condition()
DISTORTIONS = {
    "44.1kHz": Condition(rate=44_100),
    "48kHz": Condition(rate=48_000),
    "telephone": Condition(_filtered([250, 300, 3400, 3600], [-80, 0, 0, -80]), 8000, "ULAW"),
    "lost-fundamental": Condition(_filtered([300, 400], [-60, 0])),
    "dead-channel": Condition(lambda samples, _: np.column_stack((0 * samples, samples))),
    "out-of-phase": Condition(lambda samples, _: np.column_stack((samples, -samples))),
    "offset": Condition(lambda samples, _: samples + np.float32(0.1)),
    "hum": Condition(_under(augment.mains_hum, 15)),
    "faint": Condition(lambda samples, _: samples * np.float32(10 ** (-30 / 20))),
    "mp3": Condition(codec="MPEG_LAYER_III"),
    "echo": Condition(lambda samples, rng: augment.reverberate(samples, rng, 0.4, 10)),
}
NAMES = ["quiet", "babble", *DISTORTIONS]


def condition_named(name: str, corpora: Path | None = None) -> Condition:
    """`babble` is at 10 dB, by talkers of the public corpora that no shipped model has heard."""
    if name not in NAMES:
        raise TonelarkError(
            "bad_settings", f"There is no condition '{name}'. Choose from: {', '.join(NAMES)}."
        )
    if name != "babble":
        return DISTORTIONS.get(name, QUIET)
    if corpora is None or not (corpora / "reading" / "index.jsonl").is_file():
        raise TonelarkError(
            "bad_settings", "Babble needs talkers. Give --corpora, a folder with reading/ in it."
        )
    return Condition(_under(augment.Surroundings.of(corpora, "test").babble, 10))
