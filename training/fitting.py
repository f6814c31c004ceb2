"""The optimiser loop and the export that our networks share."""

import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn


def fit(
    network: nn.Module,
    losses: Callable[[], dict[str, Tensor]],
    steps: int,
    checkpoint: Path,
    *,
    rate: float = 3e-3,
    decay: float = 0.02,
    report: Callable[[], str] = str,
) -> None:
    """AdamW at a steady rate that falls over the last 40%. It resumes from its checkpoint."""
    torch.set_flush_denormal(True)
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    recent: list[list[float]] = []
    for step in range(done + 1, steps + 1):
        optimiser.param_groups[0]["lr"] = rate * min(step / 100, 1, 2.5 * (1 - step / steps) + 0.01)
        parts = losses()
        optimiser.zero_grad()
        sum(parts.values()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.5)
        optimiser.step()
        recent.append([part.item() for part in parts.values()])
        if step % 500 == 0 or step == steps:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**state, "done": step}, checkpoint)
            means = " ".join(f"{k} {v:.3f}" for k, v in zip(parts, np.mean(recent, 0), strict=True))
            with torch.no_grad():
                network.eval()
                print(f"{step} ({time.process_time():.0f} s): {means} {report()}", flush=True)
                network.train()
            recent.clear()
    network.eval()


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
            network.eval(),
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
