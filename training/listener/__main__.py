"""Rebuilds the shipped listener: `python -m training.listener CORPORA CACHE`."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor
from torch.nn import functional

from tonelark.frames.listener import FOLDER, LOOK_AHEAD, LOW_BINS
from tonelark.frames.table import MEL_BANDS
from tonelark.learn.augment import Surroundings
from tonelark_models.storage import save_model
from training.fitting import export, fit, wavy
from training.listener import scenes
from training.listener.network import (
    MEMORY,
    PITCH_LOOK_AHEAD,
    PITCHES,
    SERVED_MEMORY,
    Listener,
    Served,
    Tracker,
)
from training.voices import bank

_STREAMS, _SPAN = 48, 125
"""Each step trains on the next `_SPAN` frames of this many scenes, carrying their memory."""


def make_scenes(corpora: Path, cache: Path, part: str, count: int) -> tuple[Tensor, Tensor]:
    """Features and truth, each (scenes, frames, columns)."""
    paths = [cache / f"scenes-{part}-{count}-{name}.npy" for name in ("features", "truth")]
    if not paths[1].exists():
        names = ["tune-sentences"] if part == "tune" else ["sentences", "revoiced-sentences"]
        sentences = defaultdict(list)
        for name in names:
            for place, clip in enumerate(bank(corpora, cache, name)):
                sentences[f"{place}" if "revoiced" in name and place % 4 else clip.speaker].append(
                    clip
                )
        # A revoiced sentence is a speaker of its own, and real speakers should still be the most.
        sentences |= {f"{k}-{n}": v for k, v in sentences.items() if len(v) > 1 for n in range(5)}
        tokens = 2 * bank(corpora, cache, "tokens") + bank(corpora, cache, "revoiced-tokens")
        maker = scenes.SceneMaker(tokens, sentences, Surroundings.of(corpora, part, 600))
        rng = np.random.default_rng(count)
        examples = [
            (features.astype(np.float16), truth)
            for features, truth in (maker.example(rng) for _ in range(count))
        ]
        for path, arrays in zip(paths, zip(*examples, strict=True), strict=True):
            np.save(path, np.stack(arrays))
    features, truth = (torch.from_numpy(np.load(path, mmap_mode="c")) for path in paths)
    return features, truth


def delayed(truth: Tensor, frames: int) -> Tensor:
    return functional.pad(truth, (0, 0, frames, -frames), value=torch.nan).transpose(0, 1)


def targets(truth: Tensor) -> Tensor:
    """What the listener should say at each frame: its four flags, and then F0."""
    flags = delayed(truth[..., : scenes.F0], LOOK_AHEAD)
    return torch.cat((flags, delayed(truth[..., scenes.VOICED :], PITCH_LOOK_AHEAD)), -1)


def losses(flags: Tensor, pitch: Tensor, truth: Tensor) -> dict[str, Tensor]:
    wanted, f0 = truth[..., :-1], truth[..., -1]
    errors = functional.binary_cross_entropy_with_logits(
        flags, wanted.nan_to_num(), reduction="none"
    )
    speech, near, voiced, voiced_soon = (errors * wanted.isfinite()).mean((0, 1))
    known = f0.isfinite()
    place = (f0[known] / PITCHES[0]).log() / np.log(PITCHES[1] / PITCHES[0])
    bins = (place.round().long()[:, None] + torch.arange(-3, 4)).clamp(0, len(PITCHES) - 1)
    bell = (-0.5 * ((bins - place[:, None]) / 0.8) ** 2).softmax(-1)
    surprise = -(pitch[known].log_softmax(-1).gather(-1, bins) * bell).sum(-1).mean()
    voicing = voiced + 0.2 * voiced_soon
    return {"speech": 1.3 * speech, "near": 1.5 * near, "voiced": voicing, "pitch": 0.3 * surprise}


def main(corpora: Path, cache: Path, hours: float = 40, steps: int = 18_000) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    features, truth = make_scenes(corpora, cache, "train", int(hours * 360_000 / scenes.LENGTH))
    tune_features, tune_truth = make_scenes(corpora, cache, "tune", 100)
    network = Listener()

    def spans():
        while True:
            chosen = torch.randint(len(features), (_STREAMS,))
            inputs, wanted = features[chosen].transpose(0, 1), targets(truth[chosen])
            # Another microphone each time, or the network learns its scenes by heart.
            colour = torch.zeros(inputs.shape[1:])
            colour[:, -3 - MEL_BANDS : -3] = wavy(_STREAMS, MEL_BANDS, 3, 9)
            memory = torch.zeros(_STREAMS, MEMORY)
            for at in range(0, scenes.LENGTH, _SPAN):
                flags, pitch, memory = network(inputs[at : at + _SPAN] + colour, memory.detach())
                yield losses(flags, pitch, wanted[at : at + _SPAN])

    def report() -> str:
        inputs = tune_features.transpose(0, 1).float()
        flags, pitch, _ = network(inputs, torch.zeros(len(tune_features), MEMORY))
        heard, _ = Tracker(network)(inputs, torch.zeros(len(tune_features), SERVED_MEMORY))
        off = (heard[..., -1] / delayed(tune_truth, LOOK_AHEAD)[..., scenes.F0] - 1).abs()
        off = off[off.isfinite()]
        parts = losses(flags, pitch, targets(tune_truth))
        scores = " ".join(f"{name} {value:.3f}" for name, value in parts.items())
        return f"| tune: {scores} gross {(off > 0.2).float().mean():.4f} fine {off.median():.4f}"

    fit(network, spans().__next__, steps, cache / "listener.pt", rate=4e-3, report=report)
    ship(network)


def ship(network: Listener) -> None:
    widths = {"low": LOW_BINS.stop - LOW_BINS.start, "shape": MEL_BANDS, "heights": 3}
    inputs = {name: torch.ones(2, 8, width) for name, width in widths.items()}
    export(
        Served(network),
        FOLDER / "listener.onnx",
        {**inputs, "memory": torch.zeros(2, SERVED_MEMORY)},
        ["heard", "next_memory"],
        {name: [0, 1] for name in widths} | {"memory": [0]},
    )
    save_model(FOLDER, "listener", {"memory": SERVED_MEMORY}, {})


if __name__ == "__main__":
    typer.run(main)
