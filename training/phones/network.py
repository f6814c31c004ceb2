"""The network. It is trained in the form that streams: each layer sees only its cached past."""

from torch import Tensor, nn
from torch.nn import functional

from tonelark.frames.table import MEL_BANDS
from tonelark_models.phones import STRIDE

WIDTH, HIDDEN, KERNEL = 192, 576, 5
STEPS_AHEAD = (1, 1, 1, 1, 0, 1, 0, 1, 0)
"""How many steps of 40 ms each block looks ahead."""
DELAY = sum(STEPS_AHEAD)
STEM_PAST = STRIDE
_MIDDLE = 5
"""After this many blocks it is also asked for each step's phone, which speeds learning."""


class Block(nn.Module):
    def __init__(self, ahead: int) -> None:
        super().__init__()
        self.ahead = ahead
        self.mix = nn.Conv1d(WIDTH, WIDTH, KERNEL, groups=WIDTH, bias=False)
        self.mix.weight.data[..., KERNEL - 1 - ahead] += 0.5
        self.norm = nn.LayerNorm(WIDTH)
        self.widen = nn.Linear(WIDTH, HIDDEN)
        self.narrow = nn.Linear(HIDDEN, WIDTH)

    def forward(self, steps: Tensor) -> Tensor:
        """`steps` (streams, time, width) starts with the KERNEL - 1 steps that came before."""
        change = self.change(self.mix(steps.mT).mT)
        return steps[:, KERNEL - 1 - self.ahead : steps.shape[1] - self.ahead] + change

    def change(self, mixed: Tensor) -> Tensor:
        return self.narrow(self.widen(self.norm(mixed)).relu())


class PhoneNetwork(nn.Module):
    def __init__(self, symbols: int) -> None:
        super().__init__()
        # Weights shared along frequency carry over from one length of vocal tract to another.
        self.first = nn.Conv2d(2, 32, (4, 5), stride=2, padding=(0, 2))
        self.second = nn.Conv2d(32, 48, (3, 3), stride=2, padding=(0, 1))
        self.project = nn.Linear(48 * MEL_BANDS // 4, WIDTH)
        self.entry = nn.LayerNorm(WIDTH)
        self.blocks = nn.ModuleList(Block(ahead) for ahead in STEPS_AHEAD)
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, symbols))
        self.middle_head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, symbols))

    def stem(self, frames: Tensor) -> Tensor:
        """All the streams' steps, end to end.

        `frames` (streams, time, bands, 2) starts with the STEM_PAST frames that came before.
        """
        maps = self.second(self.first(frames.permute(0, 3, 1, 2)).relu()).relu()
        steps = maps.permute(0, 2, 3, 1).reshape(-1, self.project.in_features)
        return self.entry(self.project(steps))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities from the last block and the middle one, for streams that start here.

        The last DELAY steps get none.
        """
        steps = self.stem(functional.pad(frames, (0, 0, 0, 0, STEM_PAST, 0)))
        steps = steps.view(len(frames), -1, WIDTH)
        for count, block in enumerate(self.blocks, 1):
            steps = block(functional.pad(steps, (0, 0, KERNEL - 1, 0)))
            if count == _MIDDLE:
                middle = self.middle_head(steps[:, sum(STEPS_AHEAD[:_MIDDLE]) :])
        scores = self.head(steps[:, DELAY:])
        return scores.log_softmax(-1), middle[:, : scores.shape[1]].log_softmax(-1)
