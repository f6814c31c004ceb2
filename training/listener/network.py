"""The listener: an LSTM that decides each frame `LOOK_AHEAD` frames after it.

Arrays are (streams, time, width).
"""

import numpy as np
import torch
from torch import Tensor, nn

from tonelark.frames.listener import LOOK_AHEAD, LOW_BINS, STRIDE
from tonelark.frames.spectrum import FREQUENCIES
from tonelark.frames.table import MEL_BANDS

PITCHES = np.geomspace(50, 800, 128)
PITCH_LOOK_AHEAD = 2
"""Pitch is first judged this soon. The rest of the look-ahead goes to keeping it continuous."""
_LOW = LOW_BINS.stop - LOW_BINS.start
_FRAME_WIDTH = 64
_FLAGS = 4
_STEPS_AHEAD = LOOK_AHEAD // STRIDE
_PENDING = LOOK_AHEAD - PITCH_LOOK_AHEAD
_VOTERS = 5 + _PENDING
"""The frames around one that vote on its octave."""
_ZONE = 4
"""Pitches in a zone: votes are counted by zone, a step and a half of the scale."""


def _combs() -> Tensor:
    """For each pitch, a comb that rewards energy on its harmonics and penalises it between."""
    harmonic = FREQUENCIES[LOW_BINS] / PITCHES[:, None]
    combs = np.cos(2 * np.pi * harmonic) * (harmonic > 0.25) / np.sqrt(FREQUENCIES[LOW_BINS] + 200)
    combs -= combs.mean(axis=1, keepdims=True)
    return torch.tensor(combs / np.linalg.norm(combs, axis=1, keepdims=True) / 2).float()


def _extend(memory: Tensor, fresh: Tensor) -> tuple[Tensor, Tensor]:
    """Put remembered frames before fresh ones, and remember as many again."""
    width = int(fresh.shape[-1])
    kept = int(memory.shape[-1]) // width
    joined = torch.cat((memory.reshape(-1, kept, width), fresh), 1)
    return joined, joined[:, -kept:].flatten(1)


def _regroup(frames: Tensor, width: int) -> Tensor:
    """Frames as steps, or steps as frames."""
    return frames.reshape(frames.shape[0], -1, width)


class Listener(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width = 96
        knots = torch.linspace(0, _LOW - 1, 9)
        tents = (1 - (torch.arange(_LOW)[:, None] - knots).abs() / knots[1]).relu()
        self.register_buffer("tents", tents, persistent=False)
        self.salience = nn.Linear(_LOW, len(PITCHES), bias=False)
        self.salience.weight.data = _combs()
        self.sharpen = nn.Linear(len(PITCHES), len(PITCHES), bias=False)
        nn.init.zeros_(self.sharpen.weight)
        self.encode = nn.Linear(len(PITCHES) + MEL_BANDS + 4, _FRAME_WIDTH)
        # The recurrence is the dearest part, so it takes two frames at a time.
        self.recur = nn.LSTM(STRIDE * _FRAME_WIDTH, width, batch_first=True)
        self.recur.bias_hh_l0.data[width : 2 * width] = torch.linspace(0, 4, width)
        self.decide = nn.Linear(2 * width, width)
        self.flags = nn.Linear(width, STRIDE * _FLAGS)
        self.prior = nn.Linear(width, len(PITCHES))
        self.beside = nn.Parameter(torch.tensor(0.35))
        self.memories = [width, width, _STEPS_AHEAD * width, (PITCH_LOOK_AHEAD + 1) * len(PITCHES)]

    def forward(self, features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.hear(*features.split([_LOW, MEL_BANDS, 3], -1), memory.split(self.memories, -1))

    def hear(
        self, low: Tensor, shape: Tensor, heights: Tensor, memories: list[Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of the flags and of pitch, and the next memory.

        The flags are speech, near and voiced; and voiced again, for the pitch's frame.
        """
        hidden, cell, past_states, past_peaks = memories
        # Partly whitened, so that one strong harmonic does not outvote the rest.
        envelope = low @ (self.tents / self.tents.sum(0)) @ self.tents.T
        salience = self.salience(low / (envelope + 0.1).sqrt())
        positive = salience.relu()
        evidence = (positive, salience.amax(-1, True), shape / 15 + 2, heights / 15)
        states, (hidden, cell) = self.recur(
            _regroup(self.encode(torch.cat(evidence, -1)).relu(), STRIDE * _FRAME_WIDTH),
            (hidden[None].contiguous(), cell[None].contiguous()),
        )
        history, past_states = _extend(past_states, states)
        decision = self.decide(torch.cat((history[:, :-_STEPS_AHEAD], states), -1)).relu()
        peaks, past_peaks = _extend(past_peaks, 2 * salience + self.sharpen(positive))
        prior = _regroup(torch.cat(STRIDE * [self.prior(decision)], -1), len(PITCHES))
        pitch = prior + peaks[:, 1:-2] + self.beside * (peaks[:, :-3] + peaks[:, 2:-1])
        memory = torch.cat((hidden[0], cell[0], past_states, past_peaks), -1)
        return _regroup(self.flags(decision), _FLAGS), pitch, memory


class Served(nn.Module):
    """Lets neighbouring frames vote on each frame's octave, which removes brief jumps."""

    def __init__(self, listener: Listener) -> None:
        super().__init__()
        self.listener = listener
        zones = (torch.arange(len(PITCHES) // _ZONE) + 0.5) * _ZONE - 0.5
        distances = torch.arange(len(PITCHES)) - zones[:, None]
        self.register_buffer("members", (distances.abs() < _ZONE / 2).float().T)
        self.register_buffer("reach", (-0.5 * (distances / 7) ** 2).exp() / (_VOTERS + 1))
        self.memories = [*listener.memories, _PENDING * len(PITCHES), _VOTERS * len(zones)]

    def forward(
        self, low: Tensor, shape: Tensor, heights: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        *memories, pending, past_votes = memory.split(self.memories, -1)
        flags, pitch, memory = self.listener.hear(compressed(low), shape, heights, memories)
        flags, chances = flags.sigmoid(), pitch.softmax(-1)
        votes, past_votes = _extend(past_votes, chances @ self.members * flags[..., 3:])
        chances, pending = _extend(pending, chances)
        threes = votes[:, :-2] + votes[:, 1:-1] + votes[:, 2:]
        support = (threes[:, :-6] + threes[:, 3:-3] + threes[:, 6:]) @ self.reach + 1e-3
        squared = support * support
        f0 = hertz(chances[:, :-_PENDING] + 1e-5, squared * squared)
        return torch.cat((flags[..., :3], f0), -1), torch.cat((memory, pending, past_votes), -1)


def compressed(low: Tensor) -> Tensor:
    """Magnitudes, freed of their gain."""
    return (low / ((low * low).mean(-1, keepdim=True) + 1e-3).sqrt()).sqrt()


def hertz(chances: Tensor, support: Tensor) -> Tensor:
    """The centre of the best supported peak, finer than the grid of pitches."""
    best = (chances * support).argmax(-1, keepdim=True).clamp(3, len(PITCHES) - 4)
    offsets = torch.arange(-3, 4)
    weights = chances.gather(-1, best + offsets)
    # A product, because a sum's rounding would depend on the size of the batch.
    moments = weights @ torch.stack((torch.ones(7), offsets.float()), 1)
    place = best + moments[..., 1:] / moments[..., :1]
    return float(PITCHES[0]) * (place * float(np.log(PITCHES[1] / PITCHES[0]))).exp()
