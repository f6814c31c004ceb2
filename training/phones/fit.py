"""The training loop. Its schedule follows the clock, and it carries on from its checkpoint."""

import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from tonelark.reading.words.pronounce import PHONES
from training.phones import batches
from training.phones.muon import Muon
from training.phones.network import PhoneNetwork

PEAK_RATE = 3e-3
WARM_UP_STEPS = 60
ALIGNED_STEPS = 350
"""CTC starts slowly, so the first steps use only sentences whose phones have times."""
CHECKPOINT_SECONDS = 300


def fit(corpora: Path, work: Path, minutes: float) -> PhoneNetwork:
    """Train for this much longer, and return the running average of the weights."""
    deadline = time.monotonic() + minutes * 60
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    sentences = batches.read_sentences(corpora, "train", work)
    aligned = [each for each in sentences if each.frame_phones.max() != batches.UNKNOWN]
    rooms = batches.read_rooms(corpora, sentences, work)

    network = PhoneNetwork(len(PHONES) + 1)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99)).eval()
    matrices = [network.project.weight]
    matrices += [layer.weight for block in network.blocks for layer in (block.widen, block.narrow)]
    others = [each for each in network.parameters() if all(each is not m for m in matrices)]
    muon, adam = Muon(matrices, 0.08), torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True)
    parts = {"network": network, "average": average, "muon": muon, "adam": adam}

    step, done, checkpoint = 0, 0.0, work / "checkpoint.pt"
    if checkpoint.exists():
        kept = torch.load(checkpoint, weights_only=True)
        step, done = kept["step"], kept["done"]
        for name, part in parts.items():
            part.load_state_dict(kept[name])
    rng, losses = np.random.default_rng(step), []
    saved = time.monotonic()
    duration = (deadline - saved) / max(1 - done, 1e-9)
    while time.monotonic() < deadline:
        for batch in batches.epoch(aligned if step < ALIGNED_STEPS else sentences, rooms, rng):
            step, done = step + 1, min(1 - (deadline - time.monotonic()) / duration, 1)
            rate = PEAK_RATE * min(step / WARM_UP_STEPS, 1, 0.02 + (1 - done) / 0.7)
            scores, middle = network(batch.frames)
            last = _loss(scores, batch)
            (last + 0.5 * _step_loss(middle, batch)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
            for optimiser in (muon, adam):
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
                optimiser.zero_grad()
            average.update_parameters(network)
            losses.append(last.item())
            if step % 25 == 0:
                cpu = time.process_time()
                print(f"step {step}, {done:.0%}, {cpu:.0f} s: {np.mean(losses[-25:]):.3f}")
            if done == 1 or time.monotonic() > saved + CHECKPOINT_SECONDS:
                state = {name: part.state_dict() for name, part in parts.items()}
                torch.save({"step": step, "done": done, **state}, work / "checkpoint.new")
                (work / "checkpoint.new").replace(checkpoint)
                _report(average.module, corpora, work)
                saved = time.monotonic()
            if done == 1:
                break
    return average.module


def _loss(scores: Tensor, batch: batches.Batch) -> Tensor:
    """The CTC loss for each phone."""
    lengths = torch.full((len(scores),), scores.shape[1])
    total = functional.ctc_loss(
        scores.transpose(0, 1), batch.phones, lengths, batch.phone_counts, 0, "sum", True
    )
    return total / len(batch.phones)


def _step_loss(scores: Tensor, batch: batches.Batch) -> Tensor:
    """The cross entropy of the steps whose phone is known, on the scale of `_loss`."""
    truth = batch.step_phones[:, : scores.shape[1]]
    total = functional.nll_loss(
        scores.transpose(1, 2), truth, ignore_index=batches.UNKNOWN, reduction="sum"
    )
    return total / len(batch.phones) / 2


@torch.no_grad()
def _report(network: PhoneNetwork, corpora: Path, work: Path) -> None:
    losses: dict[str, list[float]] = {"children": [], "adult learners": [], "natives": []}
    for sentence in batches.read_sentences(corpora, "tune", work)[::7]:
        source, batch = sentence.source, batches.plain(sentence)
        group = "children" if source.is_child else "adult learners" if source.age else "natives"
        losses[group].append(_loss(network(batch.frames)[0], batch).item())
    print("tuning speakers:", {group: round(float(np.mean(v)), 3) for group, v in losses.items()})
