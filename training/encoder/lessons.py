"""Batches of spliced rows, as the teacher and the student hear them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from tonelark.frames.spectrum import HOP
from tonelark.learn.augment import speech_level
from tonelark_models.encoder import BLOCK, STRIDE
from training.encoder import augment
from training.encoder.clips import Clip
from training.encoder.network import DELAY, PLACES
from training.encoder.rows import FRAMES, SOURCE_FRAMES, Row, Splicer
from training.fitting import DEVICE
from training.parallel import in_parallel


class Batch(NamedTuple):
    noisy: Tensor
    clean: Tensor
    """The same speech in the same voice, with no room."""
    places: Tensor
    heads: Sequence[str]
    symbols: Sequence[list[int]]
    qualities: Tensor


class Lessons:
    def __init__(self, clips: Sequence[Clip], folder: Path, work: Path) -> None:
        def read(clip: Clip) -> np.ndarray:
            samples = soundfile.read((work if clip.group == "synthetic" else folder) / clip.path)[0]
            length = max(len(samples) // HOP, clip.segments[-1].end if clip.segments else 0)
            levelled = np.pad(samples / speech_level(samples), (0, 4 * HOP))[: length * HOP]
            return levelled.astype(np.float16).reshape(-1, HOP)

        parts = list(in_parallel(read, clips))
        self._clips, self._starts = clips, np.cumsum([0, *map(len, parts)]).tolist()
        silence = np.zeros((1, HOP), np.float16)
        self._tape = torch.as_tensor(np.concatenate([*parts, silence]), device=DEVICE)
        self._rooms = augment.Rooms(folder, self._tape.flatten(), SOURCE_FRAMES * HOP)

    def augmented(self, rows: int, *, unlabelled: bool) -> Iterator[Batch]:
        splicer = Splicer(self._clips, self._starts, unlabelled)
        workers = min(len(os.sched_getaffinity(0)) - 2, 10)
        loader = DataLoader(
            range(10**9),
            None,
            collate_fn=lambda _: _light(*splicer.batch(rows)),
            num_workers=workers,
        )
        return map(self._in_other_rooms, loader)

    def plain(self, group: str, rows: int) -> Batch:
        """Some of one group's speech as it was recorded."""
        made = Splicer(self._clips, self._starts, False).batch(rows, group)
        _, heads, symbols, *arrays = _light(*made)
        frames, centres, qualities = (torch.as_tensor(each, device=DEVICE) for each in arrays)
        steps = augment.normalise(augment.mel(augment.spectra(self._sound(frames), centres)))
        return Batch(steps, steps, _places(len(steps)), heads, symbols, qualities)

    @torch.autocast("cuda", enabled=False)
    def _in_other_rooms(self, made: tuple) -> Batch:
        factors, heads, symbols, *arrays = made
        frames, centres, qualities = (torch.as_tensor(each, device=DEVICE) for each in arrays)
        sound, voices = self._sound(frames), augment.Voices(*torch.tensor(factors).T)
        noisy = voices.mel(augment.spectra(self._rooms(sound), centres), microphones=True)
        clean = voices.mel(augment.spectra(sound, centres), microphones=False)
        steps = augment.masked(augment.normalise(noisy)), augment.normalise(clean)
        return Batch(*steps, _places(len(sound)), heads, symbols, qualities)

    def _sound(self, frames: Tensor) -> Tensor:
        """Samples (rows, samples), with a cross-fade at each jump."""
        before = frames.roll(1, 1)
        unbroken = torch.where(before < 0, before, before + 1)
        fade = torch.linspace(0, 1, HOP)
        return self._tape[unbroken].float().lerp(self._tape[frames].float(), fade).flatten(1)


def _places(rows: int) -> Tensor:
    """Many rows start where a stream does."""
    firsts = torch.randint(-PLACES // BLOCK // 2, PLACES // BLOCK, (rows, 1)).relu() * BLOCK
    return (firsts + torch.arange(FRAMES // STRIDE)) % PLACES


def _light(rows: list[Row], frames: np.ndarray, times: np.ndarray, qualities: np.ndarray) -> tuple:
    """Only what a batch needs, since it is sent between processes."""
    factors = [augment.other_voice(row.voice) for row in rows]
    heads, symbols = [row.head for row in rows], [row.symbols for row in rows]
    return factors, heads, symbols, frames, (times * HOP).astype(int), qualities[:, :-DELAY]
