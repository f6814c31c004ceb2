"""Trains the network behind voice prints: `python -m training.reading.voices CORPORA WORK`."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
import torch
import typer
from numpy.random import Generator

from tonelark.frames import table
from tonelark.frames.front_end import measure_whole
from tonelark.learn import corpora
from tonelark.reading.voices.prints import SIZE, STRIDE, inputs, is_voice
from tonelark.state import Floats, pack, unpack
from tonelark_models.storage import SHIPPED, save_model

_STEPS, _SPEAKERS, _WIDTH = 16_000, 48, 192
_KNOWN, _HEARD = 70, (12, 20, 35)
"""Used frames of a voice that is known, and of the scrap that is compared with it."""
_CLIPS = {"reading": 20, "native-reading": 6, "accents": 3, "languages": 2}
"""Of each speaker."""
_SHARES = (0.3, 0.04, 0.26, 0.4)
"""Of the batches. One batch has one corpus, whose sound must not tell its speakers apart."""


def speakers_of(folder: Path, clips: int) -> list[Floats]:
    """Each speaker's frames of speech. The sets with test speakers give their training part."""
    paths = defaultdict(list)
    if folder.name.endswith("reading"):
        for each in corpora.utterances(folder):
            if each.part == "train":
                paths[each.speaker].append(each.path)
    else:
        for record in map(json.loads, (folder / "index.jsonl").read_bytes().splitlines()):
            if record["speaker"]:
                paths[record["speaker"]].append(folder / record["path"])
    speakers = []
    for own in paths.values():
        samples = np.concatenate([soundfile.read(each, dtype="float32")[0] for each in own[:clips]])
        rows = measure_whole(samples).rows[::STRIDE]
        speakers.append(rows[is_voice(rows)])
    return [rows for rows in speakers if len(rows) > _KNOWN + max(_HEARD)]


def _batch(speakers: list[Floats], rng: Generator) -> list[torch.Tensor]:
    heard, known, scraps = int(rng.choice(_HEARD)), [], []
    for place in rng.permutation(len(speakers))[:_SPEAKERS]:
        rows = speakers[place]
        first = rng.integers(len(rows))
        second = first + _KNOWN + rng.integers(len(rows) - _KNOWN - heard)
        known.append(rows.take(np.arange(_KNOWN) + first, axis=0, mode="wrap"))
        scraps.append(rows.take(np.arange(heard) + second, axis=0, mode="wrap"))
    # Moving a speaker's spectrum and pitch makes a new speaker.
    shifts = rng.integers(-1, 2, (len(known), 1, 1))
    bands = np.clip(np.arange(table.MEL_BANDS) - shifts, 0, table.MEL_BANDS - 1)
    higher = 2 ** (0.15 * shifts[:, 0] + rng.normal(0, 0.05, (len(known), 1)))
    return [_disturbed(np.array(each), bands, higher, rng) for each in (known, scraps)]


def _disturbed(rows: Floats, bands: np.ndarray, higher: np.ndarray, rng: Generator) -> torch.Tensor:
    """Through another microphone and in other noise, so that only the voice is left in common."""
    count, mel = len(rows), np.take_along_axis(rows[..., table.MEL], bands, axis=2)
    waves = np.cos(np.outer(np.arange(1, 6), np.linspace(0, np.pi, table.MEL_BANDS)))
    mel = mel + (rng.normal(0, 0.9, (count, 1, 5)) @ waves).astype(np.float32)
    floor = mel.mean(axis=(1, 2), keepdims=True) - rng.uniform(3, 40, (count, 1, 1))
    noise = floor + rng.normal(0, 3, (count, 1, 5)) @ waves + 2 * rng.standard_normal(mel.shape[1:])
    pitch = rows[..., table.PITCH] * higher * 2 ** rng.normal(0, 0.06, (count, 1))
    noisy = np.maximum(mel, noise.astype(np.float32))
    return torch.from_numpy(inputs(noisy, pitch.astype(np.float32), rows[..., table.VOICING]))


def main(folder: Path, work: Path) -> None:
    kept = work / "voices.msgpack"
    if not kept.exists():
        work.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pack([speakers_of(folder / name, n) for name, n in _CLIPS.items()]))
    groups, rng = unpack(kept.read_bytes(), list[list[Floats]]), np.random.default_rng(0)
    print("speakers:", dict(zip(_CLIPS, map(len, groups), strict=True)), flush=True)
    torch.manual_seed(0)
    sizes = (table.MEL_BANDS + 2, _WIDTH, _WIDTH, SIZE)
    layers = [torch.nn.Linear(*sizes[at : at + 2]) for at in range(3)]
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU())
    optimiser = torch.optim.AdamW(
        [*network.parameters(), *layers[2].parameters()], weight_decay=0.05
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, total_steps=_STEPS, pct_start=0.1
    )
    for step in range(_STEPS):
        known, scraps = (
            torch.nn.functional.normalize(layers[2](network(each).mean(dim=1)))
            for each in _batch(groups[rng.choice(len(groups), p=_SHARES)], rng)
        )
        loss = torch.nn.functional.cross_entropy(12 * scraps @ known.T, torch.arange(len(known)))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(step, loss.item(), flush=True)
    arrays = {}
    for number, layer in enumerate(layers):
        arrays[f"weights{number}"] = layer.weight.detach().numpy().T.copy()
        arrays[f"bias{number}"] = layer.bias.detach().numpy()
    save_model(SHIPPED / "voices", "voices", {}, arrays)


if __name__ == "__main__":
    typer.run(main)
