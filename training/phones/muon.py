"""Muon (Jordan et al., 2024): momentum with its singular values made equal.

PyTorch's own works in bfloat16, which most processors emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.92
_USES_OF_A_BASIS = 3
"""Singular vectors are slow to find, and momentum turns slowly."""


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            update = _orthogonal(matrix.grad.lerp(momentum, _MOMENTUM), self.state[matrix])
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            # This scale gives updates the size of AdamW's, so that one rate suits both.
            matrix.add_(update, alpha=-group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor, state: dict[str, Any]) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T, state).T
    state["uses"] = (state.get("uses", -1) + 1) % _USES_OF_A_BASIS
    if not state["uses"]:
        state["basis"] = torch.linalg.eigh(matrix @ matrix.T).eigenvectors
    rotated = state["basis"].T @ matrix
    squares = rotated.square().sum(dim=1, keepdim=True)
    return state["basis"] @ (rotated * (squares + 1e-5 * squares.max() + 1e-20).rsqrt())
