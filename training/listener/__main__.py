"""Rebuilds the shipped listener: `python -m training.listener CORPORA CACHE`."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor
from torch.nn import functional

from tonelark.frames.listener import FOLDER, LOOK_AHEAD, LOW_BINS
from tonelark.frames.table import MEL_BANDS
from tonelark_models.storage import load_model, save_model
from training.fitting import DEVICE, export, fit, wavy
from training.listener import scenes
from training.listener.network import PITCH_LOOK_AHEAD, PITCHES, Listener, Served, hertz

_STREAMS, _SPAN = 32, 200
"""Each step trains on the next `_SPAN` frames of this many scenes, carrying their memory."""
_WIDTHS = {"low": LOW_BINS.stop - LOW_BINS.start, "shape": MEL_BANDS, "heights": 3}


def targets(truth: Tensor) -> Tensor:
    """What the listener should say at each frame: its four flags, and then F0."""

    def delayed(columns: slice, frames: int) -> Tensor:
        return functional.pad(truth[..., columns], (0, 0, frames, -frames), value=torch.nan)

    flags = delayed(slice(scenes.F0), LOOK_AHEAD)
    return torch.cat((flags, delayed(slice(scenes.VOICED, None), PITCH_LOOK_AHEAD)), -1)


def losses(flags: Tensor, pitch: Tensor, truth: Tensor) -> dict[str, Tensor]:
    wanted, f0 = truth[..., :-1], truth[..., -1:]
    errors = functional.binary_cross_entropy_with_logits(
        flags, wanted.nan_to_num(), reduction="none"
    )
    speech, near, voiced, voiced_soon = (errors * wanted.isfinite()).mean((0, 1))
    known = f0.isfinite()
    place = (f0.nan_to_num(100) / PITCHES[0]).log() / np.log(PITCHES[1] / PITCHES[0])
    bins = (place.round().long() + torch.arange(-3, 4)).clamp(0, len(PITCHES) - 1)
    bell = (-0.5 * ((bins - place) / 0.8) ** 2).softmax(-1) * known
    surprise = -(pitch.log_softmax(-1).gather(-1, bins) * bell).sum() / known.sum().clamp(min=1)
    voicing = voiced + 0.2 * voiced_soon
    return {"speech": 1.3 * speech, "near": 1.5 * near, "voiced": voicing, "pitch": 0.3 * surprise}


def lessons(network: Listener, features: Tensor, truth: Tensor) -> Iterator[dict[str, Tensor]]:
    while True:
        chosen = torch.randint(len(features), (_STREAMS,))
        inputs, wanted = features[chosen], targets(truth[chosen])
        # Another microphone each time, or the network learns its scenes by heart.
        gains, colour = torch.ones(_STREAMS, 1, inputs.shape[2]), wavy(_STREAMS, MEL_BANDS, 3, 9)
        gains[:, 0, : _WIDTHS["low"]] = wavy(_STREAMS, _WIDTHS["low"], 0.08, 9).exp()
        colour = functional.pad(colour[:, None], (_WIDTHS["low"], _WIDTHS["heights"]))
        memory = torch.zeros(_STREAMS, sum(network.memories))
        for span, own in zip(inputs.split(_SPAN, 1), wanted.split(_SPAN, 1), strict=True):
            flags, pitch, memory = network(span * gains + colour, memory.detach())
            yield losses(flags, pitch, own)


def scores(network: Listener, features: Tensor, truth: Tensor) -> str:
    flags, pitch, _ = network(features.float(), torch.zeros(len(features), sum(network.memories)))
    wanted = targets(truth)
    off = (hertz(pitch.softmax(-1), torch.ones(()))[..., 0] / wanted[..., -1] - 1).abs()
    off = off[off.isfinite()]
    parts = " ".join(f"{name} {value:.3f}" for name, value in losses(flags, pitch, wanted).items())
    return f"| tune: {parts} gross {(off > 0.2).float().mean():.4f} fine {off.median():.4f}"


def teach(
    network: Listener, corpora: Path, cache: Path, hours: float, steps: int, minutes: float
) -> None:
    train, tune = (
        [
            torch.from_numpy(array).to(DEVICE)
            for array in scenes.cached(corpora, cache, part, length)
        ]
        for part, length in (("train", hours), ("tune", min(hours, 1)))
    )
    fit(
        network,
        lessons(network, *train).__next__,
        steps,
        cache / "listener.pt",
        minutes=minutes,
        report=lambda: scores(network, *tune),
    )


def ship(network: Listener) -> None:
    served = Served(network)
    inputs = {name: torch.ones(2, 8, width) for name, width in _WIDTHS.items()}
    export(
        served,
        FOLDER / "listener.onnx",
        {**inputs, "memory": torch.zeros(2, sum(served.memories))},
        ["heard", "next_memory"],
        {name: [0, 1] for name in _WIDTHS} | {"memory": [0]},
    )
    # `training.thresholds` starts from the numbers that were fitted to the last network.
    save_model(FOLDER, "listener", load_model(FOLDER).config | {"memory": sum(served.memories)}, {})


def main(
    corpora: Path, cache: Path, hours: float = 80, steps: int = 14_000, minutes: float = math.inf
) -> None:
    """Keep to about three passes over the scenes: after more, it knows them by heart."""
    torch.manual_seed(0)
    network = Listener().to(DEVICE)
    teach(network, corpora, cache, hours, steps, minutes)
    ship(network)


if __name__ == "__main__":
    typer.run(main)
