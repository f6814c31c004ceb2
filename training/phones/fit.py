"""Trains the network by CTC on spliced and augmented sentences."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from tonelark.languages.english.g2p import PHONES
from training import fitting
from training.phones import augment, batches
from training.phones.network import PhoneNetwork
from training.phones.speech import Speech
from training.words.swaps import spoken_by

_STEPS = 10_000
_STEP_PHONES = 0.1
"""The weight of the side task: to name the phone at each step."""


def fit(folder: Path, alignments: dict[str, Any], checkpoint: Path, minutes: float) -> PhoneNetwork:
    started = time.monotonic()
    training, tuning = (Speech(spoken_by(folder, part), alignments) for part in ("train", "tune"))
    with fitting.DEVICE:
        network = PhoneNetwork(len(PHONES) + 1)
        checks = {name: batches.plain(tuning, name) for name in batches.SHARES}
    lessons = batches.augmented(training, augment.read_noises(folder), np.random.default_rng())

    def losses() -> dict[str, Tensor]:
        batch = next(lessons)
        scores, middle = network(batch.frames)
        by_step = -middle.gather(2, batch.step_phones[..., None]).sum()
        return {"ctc": _ctc(scores, batch), "steps": _STEP_PHONES * by_step / len(batch.phones)}

    def report() -> str:
        return ", ".join(f"{k} {_ctc(network(v.frames)[0], v):.3f}" for k, v in checks.items())

    minutes -= (time.monotonic() - started) / 60
    fitting.fit(
        network, losses, _STEPS, checkpoint, minutes=minutes, rate=2e-3, decay=0.08, report=report
    )
    return network.cpu()


def _ctc(scores: Tensor, batch: batches.Batch) -> Tensor:
    """For each phone."""
    total = functional.ctc_loss(
        scores.transpose(0, 1), batch.phones, batch.step_counts, batch.phone_counts, 0, "sum", True
    )
    return total / len(batch.phones)
