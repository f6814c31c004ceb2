"""The listener: an LSTM that decides each frame `LOOK_AHEAD` frames after it."""

import numpy as np
import torch
from torch import Tensor, nn

from tonelark.frames.listener import LOOK_AHEAD, LOW_BINS
from tonelark.frames.spectrum import FREQUENCIES
from tonelark.frames.table import MEL_BANDS

WIDTH = 96
PITCHES = np.geomspace(50, 800, 128)
_LOW = LOW_BINS.stop - LOW_BINS.start
PITCH_LOOK_AHEAD = 2
"""Pitch is first judged this soon. The rest of the look-ahead goes to keeping it continuous."""
_BEFORE = 5
"""Past frames that vote on a frame's octave."""
_VOTERS = _BEFORE + LOOK_AHEAD - PITCH_LOOK_AHEAD
_HISTORIES = {"states": (LOOK_AHEAD - 1, WIDTH), "peaks": (PITCH_LOOK_AHEAD + 1, len(PITCHES))}
MEMORY = 2 * WIDTH + sum(frames * width for frames, width in _HISTORIES.values())
_PENDING = LOOK_AHEAD - PITCH_LOOK_AHEAD
_ZONE = 4
"""Pitches in a zone: votes are counted by zone, a step and a half of the scale."""
SERVED_MEMORY = MEMORY + _PENDING * len(PITCHES) + _VOTERS * len(PITCHES) // _ZONE


def _combs() -> Tensor:
    """For each pitch, a comb that rewards energy on its harmonics and penalises it between."""
    harmonic = FREQUENCIES[LOW_BINS] / PITCHES[:, None]
    combs = np.cos(2 * np.pi * harmonic) * (harmonic > 0.25) / np.sqrt(FREQUENCIES[LOW_BINS] + 200)
    combs -= combs.mean(axis=1, keepdims=True)
    return torch.tensor(combs / np.linalg.norm(combs, axis=1, keepdims=True) / 2).float()


def _extend(memory: Tensor, fresh: Tensor) -> tuple[Tensor, Tensor]:
    """Put remembered frames before (time, streams, width) fresh ones; remember as many again."""
    width = fresh.shape[-1]
    kept = int(memory.shape[-1]) // int(width)
    joined = torch.cat((memory.reshape(-1, kept, int(width)).transpose(0, 1), fresh))
    return joined, joined[-kept:].transpose(0, 1).flatten(1)


class Listener(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        knots = torch.linspace(0, _LOW - 1, 9)
        tents = (1 - (torch.arange(_LOW)[:, None] - knots).abs() / knots[1]).relu()
        self.register_buffer("tents", tents, persistent=False)
        self.salience = nn.Linear(_LOW, len(PITCHES), bias=False)
        self.salience.weight.data = _combs()
        self.sharpen = nn.Linear(len(PITCHES), len(PITCHES))
        nn.init.zeros_(self.sharpen.weight)
        self.encode = nn.Linear(len(PITCHES) + MEL_BANDS + 4, WIDTH)
        self.recur = nn.LSTM(WIDTH, WIDTH)
        self.recur.bias_hh_l0.data[WIDTH : 2 * WIDTH] = torch.linspace(0, 4, WIDTH)
        self.decide = nn.Linear(2 * WIDTH, WIDTH)
        self.flags = nn.Linear(WIDTH, 4)
        self.prior = nn.Linear(WIDTH, len(PITCHES))
        self.beside = nn.Parameter(torch.tensor(0.35))

    def forward(self, features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From (time, streams, features): logits of the flags and of pitch, and the next memory.

        The flags are speech, near and voiced; and voiced again, for the pitch's frame.
        """
        low, shape, heights = features.split([_LOW, MEL_BANDS, 3], dim=-1)
        sizes = [frames * width for frames, width in _HISTORIES.values()]
        hidden, cell, past_states, past_peaks = memory.split([WIDTH, WIDTH, *sizes], dim=-1)
        # Partly whitened, so that one strong harmonic does not outvote the rest.
        envelope = low @ (self.tents / self.tents.sum(0)) @ self.tents.T
        salience = self.salience(low / (envelope + 0.1).sqrt())
        positive = salience.relu()
        evidence = (positive, salience.amax(-1, True), shape / 15 + 2, heights / 15)
        states, (hidden, cell) = self.recur(
            self.encode(torch.cat(evidence, -1)).relu(),
            (hidden[None].contiguous(), cell[None].contiguous()),
        )
        history, past_states = _extend(past_states, states)
        peaks, past_peaks = _extend(past_peaks, 2 * salience + self.sharpen(positive))
        decision = self.decide(torch.cat((history[: 1 - LOOK_AHEAD], states), -1)).relu()
        pitch = self.prior(decision) + peaks[1:-2] + self.beside * (peaks[:-3] + peaks[2:-1])
        memory = torch.cat((hidden[0], cell[0], past_states, past_peaks), -1)
        return self.flags(decision), pitch, memory


class Tracker(nn.Module):
    """Lets neighbouring frames vote on each frame's octave, which removes brief jumps."""

    def __init__(self, listener: Listener) -> None:
        super().__init__()
        self.listener = listener
        zones = (torch.arange(len(PITCHES) // _ZONE) + 0.5) * _ZONE - 0.5
        distances = torch.arange(len(PITCHES)) - zones[:, None]
        self.register_buffer("members", (distances.abs() < _ZONE / 2).float().T)
        self.register_buffer("reach", (-0.5 * (distances / 7) ** 2).exp())

    def forward(self, features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        sizes = [MEMORY, _PENDING * len(PITCHES), _VOTERS * len(PITCHES) // _ZONE]
        memory, pending, past_votes = memory.split(sizes, -1)
        flags, pitch, memory = self.listener(features, memory)
        flags, chances = flags.sigmoid(), pitch.softmax(-1)
        votes, past_votes = _extend(past_votes, chances @ self.members * flags[..., 3:])
        chances, pending = _extend(pending, chances)
        count = nn.functional.avg_pool1d(votes.permute(1, 2, 0), _VOTERS + 1, 1).permute(2, 0, 1)
        support = count @ self.reach + 1e-3
        squared = support * support
        hertzes = hertz((chances[:-_PENDING] + 1e-5), squared * squared)
        return torch.cat((flags[..., :3], hertzes), -1), torch.cat(
            (memory, pending, past_votes), -1
        )


class Served(nn.Module):
    """The tracker between the front end's own arrays, which have streams first."""

    def __init__(self, listener: Listener) -> None:
        super().__init__()
        self.tracker = Tracker(listener)

    def forward(
        self, low: Tensor, shape: Tensor, heights: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        low = (low / ((low * low).mean(-1, keepdim=True) + 1e-3).sqrt()).sqrt()
        heard, memory = self.tracker(torch.cat((low, shape, heights), -1).transpose(0, 1), memory)
        return heard.transpose(0, 1), memory


def hertz(chances: Tensor, support: Tensor) -> Tensor:
    """The centre of the best supported peak, finer than the grid of pitches."""
    best = (chances * support).argmax(-1, keepdim=True).clamp(3, len(PITCHES) - 4)
    offsets = torch.arange(-3, 4)
    weights = chances.gather(-1, best + offsets)
    # A product, because a sum's rounding would depend on the size of the batch.
    moments = weights @ torch.stack((torch.ones(7), offsets.float()), 1)
    place = best + moments[..., 1:] / moments[..., :1]
    return float(PITCHES[0]) * (place * float(np.log(PITCHES[1] / PITCHES[0]))).exp()
