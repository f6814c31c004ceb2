"""Trains the network that finds syllable nuclei, on force-aligned vowels."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from tonelark.audio.resample import RATE
from tonelark.frames import STEP, spectrum
from tonelark.learn import augment, corpora
from tonelark.learn.corpora import Part
from tonelark.reading.nuclei import AFTER, BEFORE, STRIDE
from tonelark.state import Floats
from tonelark_models.storage import save_model

_WIDTH = 32
_APART = 3
"""Steps on either side over which a nucleus must be the highest point."""
_INTO_VOWEL = 0.08
"""The middle of a drawn-out vowel is too far ahead to be seen, so its nucleus comes early."""
_CROP = 256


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
    def __init__(self, curve: Curve, threshold: float) -> None:
        super().__init__()
        self.curve, self.threshold = curve, threshold

    def forward(self, mel: Tensor) -> Tensor:
        curve = self.curve(mel)[:, None]
        highest = functional.max_pool1d(curve, _APART, 1)
        middle = curve[..., _APART:-_APART]
        earlier, later = highest[..., : -_APART - 1], highest[..., _APART + 1 :]
        return ((middle > earlier.clamp(min=self.threshold)) & (middle >= later))[:, 0]


def train(folder: Path, alignments: dict[str, Any], out: Path, steps: int = 3000) -> None:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    mel, target, _ = _material(folder, alignments, "train", 4, rng)
    curve = Curve()
    optimiser = torch.optim.AdamW(curve.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps)
    before, after = BEFORE - STRIDE * _APART, AFTER - STRIDE * _APART
    for _ in range(steps):
        rows = rng.integers(len(mel) - _CROP, size=(32, 1)) + np.arange(_CROP)
        wanted = torch.from_numpy(target[rows[:, before:-after:STRIDE]])
        loss = functional.binary_cross_entropy_with_logits(
            curve(torch.from_numpy(mel[rows])), wanted
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    mel, _, vowels = _material(folder, alignments, "tune", 2, rng)
    scores = {
        float(threshold): _f1(Peaks(curve.eval(), threshold), mel, vowels)
        for threshold in np.arange(-2, 0.1, 0.25)
    }
    threshold = max(scores, key=scores.__getitem__)
    print(f"Nuclei on the tuning speakers, F1 by threshold: {scores}")
    out.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        Peaks(curve, threshold).eval(),
        (torch.zeros(1, 100, mel.shape[1]),),
        out / "nuclei.onnx",
        input_names=["mel"],
        dynamic_axes={"mel": {0: "streams", 1: "frames"}},
        dynamo=False,
    )
    save_model(out, "nuclei", {"threshold": threshold}, {})


def _material(
    folder: Path, alignments: dict[str, Any], part: Part, copies: int, rng: Generator
) -> tuple[Floats, Floats, np.ndarray]:
    """Degraded utterances end to end: mel frames, the target curve, and the vowels' frames."""
    surroundings = augment.Surroundings.of(folder, part)
    mels, targets, vowels, offset = [], [], [], 0
    for each in corpora.utterances(folder / "reading") + corpora.utterances(
        folder / "native-reading"
    ):
        if each.part != part or each.record["path"] not in alignments:
            continue
        phones = alignments[each.record["path"]]["phones"]
        spans = np.array([span for name, *span in phones if name[0] in "AEIOU"])
        # The aligner is less sure of learners, and least of those whom the experts marked down.
        if np.mean(each.record.get("accuracy", 10)) < 6:
            continue
        for _ in range(copies if each.age is None else copies // 2):
            speed = rng.uniform(0.85, 1.3 if each.age is None else 1.15)
            samples = augment.change_speed(corpora.load(each.path), speed)
            lead, tail = rng.integers(0, 2, 2) * 0.2
            samples = np.pad(samples, (round(lead * RATE), round(tail * RATE)))
            if rng.random() < 0.75:
                samples = surroundings.degrade(samples, rng, lowest_snr_db=6)
            mel = spectrum.levels(spectrum.magnitudes(np.pad(samples, 320)[None])[0])[1]
            own = (spans / speed + lead) / STEP
            centres = own[:, 0] + np.minimum(np.diff(own)[:, 0] / 2, _INTO_VOWEL / STEP)
            distance = np.abs(np.arange(len(mel))[:, None] - centres).min(axis=1)
            mels.append(mel)
            targets.append(np.exp(-0.5 * (distance / 2.5) ** 2).astype(np.float32))
            vowels.append(own + offset)
            offset += len(mel)
    return np.concatenate(mels), np.concatenate(targets), np.concatenate(vowels)


def _f1(peaks: Peaks, mel: Floats, vowels: np.ndarray) -> float:
    with torch.no_grad():
        found = peaks(torch.from_numpy(mel)[None])[0].nonzero()[:, 0].numpy() * STRIDE + BEFORE
    nearest = np.searchsorted(vowels[:, 0] - 2, found, side="right") - 1
    hits = np.unique(nearest[found <= vowels[nearest, 1] + 2])
    return round(2 * len(hits) / (len(found) + len(vowels)), 4)
