"""The network. It is trained in the form that streams: each layer sees only its cached past."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tonelark.frames.table import MEL_BANDS
from tonelark_models.phones import STRIDE

WIDTH, HIDDEN, KERNEL, MAPS = 192, 576, 5, 32
STEPS_AHEAD = (1, 1, 1, 1, 0, 1, 0, 1, 0)
"""How many steps of 40 ms each block looks ahead."""
DELAY = sum(STEPS_AHEAD)
MIDDLE = 5
"""After this many blocks it is also asked for each step's phone, which speeds learning."""
STEM_PAST = STRIDE


class Block(nn.Module):
    def __init__(self, ahead: int) -> None:
        super().__init__()
        self.ahead = ahead
        taps = torch.randn(KERNEL, WIDTH) * 0.3
        taps[KERNEL - 1 - ahead] += 0.5
        self.taps = nn.Parameter(taps)
        self.norm = nn.LayerNorm(WIDTH)
        self.widen = nn.Linear(WIDTH, HIDDEN)
        self.narrow = nn.Linear(HIDDEN, WIDTH)

    def forward(self, steps: Tensor) -> Tensor:
        """`steps` (streams, time, width) starts with the KERNEL - 1 steps that came before."""
        image = steps[:, None].permute(0, 3, 1, 2)
        mixed = functional.conv2d(image, self.taps.T[:, None, None], groups=WIDTH)
        change = self.change(mixed.permute(0, 2, 3, 1).flatten(1, 2))
        return steps[:, KERNEL - 1 - self.ahead : steps.shape[1] - self.ahead] + change

    def change(self, mixed: Tensor) -> Tensor:
        return self.narrow(functional.silu(self.widen(self.norm(mixed))))


class PhoneNetwork(nn.Module):
    def __init__(self, symbols: int) -> None:
        super().__init__()
        # Weights shared along frequency carry over from one length of vocal tract to another.
        self.first = nn.Conv2d(2, MAPS, (4, 5), stride=2, padding=(0, 2))
        self.second = nn.Conv2d(MAPS, MAPS, (3, 3), stride=2, padding=(0, 1))
        self.project = nn.Linear(MAPS * MEL_BANDS // 4, WIDTH)
        self.entry = nn.LayerNorm(WIDTH)
        self.blocks = nn.ModuleList(Block(ahead) for ahead in STEPS_AHEAD)
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, symbols))
        self.middle_head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, symbols))

    def stem(self, frames: Tensor) -> Tensor:
        """`frames` (streams, time, bands, 2) starts with the STEM_PAST frames that came before."""
        maps = self.second(self.first(frames.permute(0, 3, 1, 2)).relu()).relu()
        return self.entry(self.project(maps.permute(0, 2, 3, 1).flatten(2)))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities from the last block and the middle one, for streams that start here."""
        steps = self.stem(functional.pad(frames, (0, 0, 0, 0, STEM_PAST, 0)))
        for count, block in enumerate(self.blocks, 1):
            steps = block(functional.pad(steps, (0, 0, KERNEL - 1, 0)))
            if count == MIDDLE:
                middle = self.middle_head(steps[:, sum(STEPS_AHEAD[:MIDDLE]) :])
        return self.head(steps[:, DELAY:]).log_softmax(-1), middle.log_softmax(-1)
