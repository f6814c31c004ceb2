"""Muon (Jordan et al., 2024): momentum with its singular values made equal.

PyTorch's own takes no convolutions, and works through matrices one at a time.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for each in weights:
            by_shape[each.shape].append(each)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            weights = group["params"]
            slopes = torch.stack([each.grad for each in weights]).flatten(2)
            momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(slopes))
            updates = _orthogonal(slopes.lerp(momentum.lerp_(slopes, 1 - _MOMENTUM), _MOMENTUM))
            # This scale gives updates the size of AdamW's, so that one rate suits both.
            size = group["lr"] * 0.2 * max(slopes.shape[1:]) ** 0.5
            updates = updates.to(slopes.dtype).reshape(-1, *weights[0].shape).unbind()
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, updates, alpha=-size)


def _orthogonal(matrices: Tensor) -> Tensor:
    """By Newton-Schulz iteration, which most CPUs would emulate slowly in bfloat16."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    matrices = matrices.bfloat16() if matrices.is_cuda else matrices
    for _ in range(5):
        gram = matrices @ matrices.mT
        factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, factor, matrices, beta=3.4445)
    return matrices
