"""Trains the network that follows a reader's syllables."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tonelark.frames.table import MEL_BANDS
from tonelark.learn import augment
from tonelark.learn.corpora import Part
from tonelark.reading.syllables.nuclei import AFTER, BEFORE, CURVES, STRIDE
from tonelark_models.storage import SHIPPED, load_model, save_model
from training.fitting import DEVICE, export, fit
from training.reading.rooms import Rooms
from training.reading.speakers import Speaker, aligned_speakers, mandarin_speakers
from training.reading.synthetic import synthetic_speakers
from training.reading.tapes import Tape, backgrounds, tape_of

_WIDTH = 64
_STEP = 4
"""Frames."""
_FORGETTING = 1 / 32
"""Decibels a step. With levels in whole decibels the sums are exact, whatever the chunks."""
_LESSON = BEFORE + 1000 + AFTER
_BATCH, _STEPS = 20, 8000
_SHARES = (0.55, 0.35, 0.1)
"""Of the lessons: learners, native readers and unfamiliar voices."""


class Curves(nn.Module):
    """Mel frames with their context to the log-odds of each curve, whatever the gain."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(_STEP * (MEL_BANDS // 2 + 1), _WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in range(3))
        self.recurrent = nn.GRU(_WIDTH + 2, _WIDTH, batch_first=True)
        self.join = nn.Linear(2 * _WIDTH, _WIDTH)
        self.last = nn.Linear(_WIDTH, _STEP // STRIDE * CURVES)

    def forward(self, mel: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        bands = functional.avg_pool1d(mel, 2)
        top = bands.amax(2, keepdim=True)
        bands = torch.maximum(bands, top - 50)
        level = bands.mean(2, keepdim=True)
        rise = (level[:, _STEP:] - level[:, _STEP - 1 : -1]).clamp(-12, 12)
        hidden = torch.cat(((bands - level)[:, _STEP:] / 10, rise / 2.5), 2)
        hidden = self.first(hidden.reshape(mel.shape[0], -1, self.first.in_features)).relu()
        for layer, gap, own in zip(self.layers, (1, 2, 1), (1, 1, 0), strict=True):
            taps = (hidden[:, : -2 * gap], hidden[:, gap:-gap], hidden[:, 2 * gap :])
            hidden = taps[own] + layer(torch.cat(taps, 2)).relu()

        tops = functional.max_pool1d(top.transpose(1, 2), _STEP).transpose(1, 2).round()
        now, ahead = (
            tops[:, BEFORE // _STEP : -AFTER // _STEP],
            tops[:, (BEFORE + AFTER) // _STEP :],
        )
        peak = _recent_peak(ahead, memory[:, None, :1])
        depths = (peak - torch.cat((now, ahead), 2)).clamp(0, 60) / 10 - 2
        history, state = self.recurrent(
            torch.cat((hidden, depths), 2), memory[None, :, 1:].contiguous()
        )
        joined = self.join(torch.cat((hidden, history), 2)).relu()
        curves = self.last(joined).reshape(mel.shape[0], -1, CURVES)
        return curves, torch.cat((peak[:, -1], state[0]), 1)


def _recent_peak(levels: Tensor, before: Tensor) -> Tensor:
    """A decaying maximum. ONNX has no running maximum, so each step looks at all the others."""
    fall = torch.ones_like(levels[:1]).cumsum(1) * _FORGETTING
    lifted = torch.maximum(levels + fall, before).transpose(1, 2)
    return (lifted * (fall >= fall.transpose(1, 2))).amax(2, keepdim=True) - fall


class Chances(nn.Module):
    def __init__(self, curves: Curves) -> None:
        super().__init__()
        self.curves = curves

    def forward(self, mel: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        curves, memory = self.curves(mel, memory)
        return curves.sigmoid(), memory


def losses(network: Curves, mel: Tensor, labels: Tensor) -> dict[str, Tensor]:
    curves, _ = network(mel, torch.zeros(len(mel), _WIDTH + 1))
    labels = labels[:, BEFORE:-AFTER:STRIDE]
    targets, sounding, trust = labels[..., :CURVES], labels[..., 1], labels[..., CURVES]
    # Digital silence has no labels, not even for trust.
    trust = torch.where(trust == 0, 1, trust)
    errors = functional.binary_cross_entropy_with_logits(curves, targets, reduction="none")
    # The aligner often misplaces a learner's vowels, but it has the right number of them.
    surplus = (curves[..., 0].sigmoid() - targets[..., 0]) * trust
    return {
        "nucleus": 2 * (errors[..., 0] * trust).mean(),
        "count": 10 * functional.avg_pool1d(surplus, 60, 10).square().mean(),
        "sounding": 0.5 * errors[..., 1].mean(),
        "garbled": 0.5 * (errors[..., 2] * sounding).mean(),
        "ending": (errors[..., 3] * trust).mean(),
    }


def _cached(path: Path, speakers: Callable[[], list[Speaker]]) -> Tape:
    if not path.exists():
        np.savez_compressed(path, **tape_of(speakers())._asdict())
    with np.load(path) as arrays:
        return Tape(**arrays)


def train(folder: Path, alignments: dict[str, Any], work: Path, out: Path) -> None:
    def tape(corpus: str, part: Part) -> Tape:
        path = work / f"{corpus}-{part}.npz"
        return _cached(path, lambda: aligned_speakers(folder / corpus, alignments, part))

    def unfamiliar() -> list[Speaker]:
        return synthetic_speakers(foreign=True) + mandarin_speakers(folder / "tokens")

    tapes = [tape("reading", "train"), tape("native-reading", "train")]
    tapes.append(_cached(work / "unfamiliar.npz", unfamiliar))
    tuning = tape("reading", "tune")
    noises = backgrounds(augment.Surroundings.of(folder, "train"))
    torch.manual_seed(0)
    with DEVICE:
        network, rooms = Curves(), Rooms(tapes, _SHARES, noises)
        check = Rooms([tuning], [1.0], noises).lesson(96, _LESSON)
    fit(
        network,
        lambda: losses(network, *rooms.lesson(_BATCH, _LESSON)),
        _STEPS,
        work / "nuclei.checkpoint",
        rate=4e-3,
        decay=0.05,
        report=lambda: "tuning " + " ".join(f"{v:.3f}" for v in losses(network, *check).values()),
    )
    export(
        Chances(network),
        out / "nuclei.onnx",
        {"mel": torch.zeros(1, 76, MEL_BANDS), "memory": torch.zeros(1, _WIDTH + 1)},
        ["curves", "next"],
        {"mel": [0, 1], "memory": [0]},
    )
    # `training.thresholds` starts from the numbers that were fitted to the last network.
    save_model(out, "nuclei", load_model(SHIPPED / "nuclei").config | {"memory": _WIDTH + 1}, {})
