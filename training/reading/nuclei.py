"""Trains the network that finds syllable nuclei, on force-aligned vowels."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from tonelark.audio.resample import RATE
from tonelark.frames import STEP, spectrum
from tonelark.frames.table import MEL_BANDS
from tonelark.learn import augment, corpora
from tonelark.learn.corpora import Utterance
from tonelark.reading.nuclei import AFTER, BEFORE, STRIDE
from tonelark_models.storage import save_model
from training.reading.align import vowel_spans, well_aligned

_WIDTH = 32
_APART = 3
"""Steps on either side over which a nucleus must be the highest point."""
_INTO_VOWEL = 0.08
"""The middle of a drawn-out vowel is too far ahead to be seen, so its nucleus comes early."""
_CROP = 256
_NO_PEAK = -3.5


class Curve(nn.Module):
    """Mel frames to the log-odds of a nucleus every 20 ms, whatever the gain."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv1d(25, _WIDTH, STRIDE, stride=STRIDE)
        self.layers = nn.ModuleList(
            nn.Conv1d(_WIDTH, _WIDTH, size, dilation=gap)
            for size, gap in ((3, 1), (3, 2), (3, 4), (2, 7))
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(_WIDTH) for _ in range(5))
        self.last = nn.Conv1d(_WIDTH, 1, 1)

    def forward(self, mel: Tensor) -> Tensor:
        bands = functional.avg_pool1d(mel, 2) / 10
        bands = torch.maximum(bands, bands.amax(2, keepdim=True) - 4.5)
        level = bands.mean(2, keepdim=True)
        rise = (4 * (level[:, STRIDE:] - level[:, STRIDE - 1 : -1])).clamp(-5, 5)
        hidden = torch.cat(((bands - level)[:, STRIDE:], rise), 2).transpose(1, 2)
        hidden = self.norms[0](self.first(hidden)).relu()
        skips = (slice(1, -1), slice(2, -2), slice(4, -4), slice(7, None))
        for layer, norm, skip in zip(self.layers, self.norms[1:], skips, strict=True):
            hidden = hidden[..., skip] + norm(layer(hidden)).relu()
        return self.last(hidden)[:, 0]


class Peaks(nn.Module):
    def __init__(self, curve: Curve) -> None:
        super().__init__()
        self.curve = curve

    def forward(self, mel: Tensor) -> Tensor:
        curve = self.curve(mel)[:, None]
        highest = functional.max_pool1d(curve, _APART, 1)
        middle = curve[..., _APART:-_APART]
        earlier, later = highest[..., : -_APART - 1], highest[..., _APART + 1 :]
        return torch.where((middle > earlier) & (middle >= later), middle, _NO_PEAK)[:, 0]


def train(folder: Path, alignments: dict[str, Any], out: Path, steps: int = 4000) -> None:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    surroundings = augment.Surroundings.of(folder, "train")
    training = well_aligned(folder, alignments, "train")
    learners, natives = (
        _material(own, alignments, surroundings, rng)
        for own in (
            [each for each in training if each.age] * 2,
            [each for each in training if not each.age] * 4,
        )
    )
    curve = Curve()
    optimiser = torch.optim.AdamW(curve.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps)
    before, after = BEFORE - STRIDE * _APART, AFTER - STRIDE * _APART
    for _ in range(steps):
        crops = _crops(learners, 10, (0.85, 1.4), rng), _crops(natives, 22, (0.8, 1.5), rng)
        mel, target = map(torch.cat, zip(*crops, strict=True))
        loss = functional.binary_cross_entropy_with_logits(
            curve(mel), target[:, before:-after:STRIDE]
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    out.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        Peaks(curve).eval(),
        (torch.zeros(1, 100, MEL_BANDS),),
        out / "nuclei.onnx",
        input_names=["mel"],
        dynamic_axes={"mel": {0: "streams", 1: "frames"}},
        dynamo=False,
    )
    save_model(out, "nuclei", {}, {})


class _Material(NamedTuple):
    mel: Tensor
    target: Tensor


def _material(
    utterances: list[Utterance],
    alignments: dict[str, Any],
    surroundings: augment.Surroundings,
    rng: Generator,
) -> _Material:
    """Utterances end to end, at many speeds and in many rooms."""
    mels, targets = [], []
    for each in utterances:
        spans = np.array(vowel_spans(alignments, each))
        speed, (lead, tail) = (
            rng.uniform(0.85, 1.15 if each.age else 1.3),
            rng.integers(0, 2, 2) / 5,
        )
        samples = augment.change_speed(corpora.load(each.path), speed)
        samples = np.pad(samples, (round(lead * RATE), round(tail * RATE)))
        if rng.random() < 0.6:
            samples = surroundings.degrade(samples, rng, lowest_snr_db=6)
        mel = spectrum.levels(spectrum.magnitudes(np.pad(samples, 320)[None])[0])[1]
        own = (spans / speed + lead) / STEP
        centres = own[:, 0] + np.minimum(np.diff(own)[:, 0] / 2, _INTO_VOWEL / STEP)
        distance = np.abs(np.arange(len(mel))[:, None] - centres).min(axis=1)
        mels.append(torch.tensor(mel))
        targets.append(torch.tensor(np.exp(-0.5 * (distance / 2.5) ** 2), dtype=torch.float32))
    return _Material(torch.cat(mels), torch.cat(targets))


def _crops(
    material: _Material, count: int, tempos: tuple[float, float], rng: Generator
) -> tuple[Tensor, Tensor]:
    """Random stretches at another tempo, with another tilt and contrast."""
    places = rng.uniform(0, len(material.mel) - 2 * _CROP, (count, 1))
    places = places + np.arange(_CROP) * rng.uniform(*tempos, (count, 1))
    rows = torch.tensor(places.round(), dtype=torch.long)
    colour = functional.interpolate(4 * torch.randn(count, 1, 6), MEL_BANDS, mode="linear")
    contrast = torch.empty(count, 1, 1).uniform_(0.75, 1.3)
    return material.mel[rows] * contrast + colour, material.target[rows]
