"""The optimiser loop and the export that our networks share. They use a GPU where there is one."""

import math
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from training.muon import Muon

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
"""Make networks and lessons under `with DEVICE:`. `fit` calls `losses` and `report` under it."""
_WARM_UP_STEPS = 100
_SMALLEST_MATRIX = 16
_CHECKPOINTS = 8
_NEW_RATE = 1e-3
"""Of the weights that are added to a pretrained network."""


def fit(
    network: nn.Module,
    losses: Callable[[], dict[str, Tensor]],
    steps: int,
    checkpoint: Path,
    *,
    minutes: float = math.inf,
    rate: float = 3e-3,
    decay: float = 0.02,
    half: bool = False,
    pretrained: Sequence[Tensor] = (),
    report: Callable[[], str] = str,
) -> None:
    """Train at a steady rate that falls to nothing over the last 60%.

    The schedule is squeezed to end within `minutes`. `half` is bfloat16 on a GPU. Weights that are
    not among `pretrained`, if any are, learn faster. A run resumes from its checkpoint.
    """
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("high" if DEVICE.type == "cuda" else "highest")
    optimisers = (
        [_fine_tuner(network, pretrained, decay)] if pretrained else _optimisers(network, decay)
    )
    parts = dict(enumerate([network, *optimisers]))
    step, done = 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE, weights_only=True)
        step, done = saved["step"], saved["done"]
        for place, part in parts.items():
            part.load_state_dict(saved[place])
    started, resumed_at, recent = time.monotonic(), done, []
    network.train()
    while done < 1:
        step, before = step + 1, done
        elapsed = time.monotonic() - started
        done = min(max(step / steps, resumed_at + (1 - resumed_at) * elapsed / 60 / minutes), 1)
        with DEVICE, torch.autocast("cuda", torch.bfloat16, half and DEVICE.type == "cuda"):
            named = losses()
        values = torch.stack([value.float() for value in named.values()])
        values.sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.5)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group.get("rate", rate) * min(
                    step / _WARM_UP_STEPS, 1, 0.003 + (1 - done) / 0.6
                )
            optimiser.step()
            optimiser.zero_grad()
        recent.append(values.detach())
        if int(done * _CHECKPOINTS) > int(before * _CHECKPOINTS):
            states = {place: part.state_dict() for place, part in parts.items()}
            torch.save({**states, "step": step, "done": done}, checkpoint)
            means = zip(named, torch.stack(recent).mean(0).tolist(), strict=True)
            network.eval()
            with torch.no_grad(), DEVICE:
                scores = [*(f"{name} {mean:.3f}" for name, mean in means), report()]
            network.train()
            print(f"{checkpoint.stem} {step} ({elapsed:.0f} s):", *scores, flush=True)
            recent.clear()
    network.eval()


def _fine_tuner(
    network: nn.Module, pretrained: Sequence[Tensor], decay: float
) -> torch.optim.AdamW:
    """Not Muon, whose large and even steps would undo what the weights know."""
    new = [each for each in network.parameters() if not any(each is old for old in pretrained)]
    groups = [{"params": pretrained}, {"params": new, "rate": _NEW_RATE}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=decay, fused=True)


def _optimisers(network: nn.Module, decay: float) -> list[torch.optim.Optimizer]:
    """Muon for the matrices, and AdamW for all that is too thin for it."""
    matrices, others = [], []
    for each in network.parameters():
        wide = each.ndim > 1 and min(len(each), each[0].numel()) >= _SMALLEST_MATRIX
        (matrices if wide else others).append(each)
    return [Muon(matrices, decay), torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0)]


def export(
    network: nn.Module,
    path: Path,
    inputs: dict[str, Tensor],
    outputs: Sequence[str],
    varying: dict[str, list[int]],
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.cpu().eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=varying,
            opset_version=18,
            dynamo=False,
        )


def wavy(count: int, size: int, spread: float, knots: int = 5) -> Tensor:
    """Smooth random curves, (count, size)."""
    points = spread * torch.randn(count, 1, knots)
    return nn.functional.interpolate(points, size, mode="linear", align_corners=True)[:, 0]
