"""The tuning speakers' sentences, as they were recorded and in other voices and rooms."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tonelark.frames import table
from tonelark.frames.spectrum import HOP
from tonelark.learn import corpora
from tonelark.learn.augment import speech_level
from tonelark.speech.recogniser import Recogniser
from tonelark.state import Floats
from training.fitting import DEVICE
from training.phones import augment, batches

_ROWS = 20


class Take(NamedTuple):
    source: corpora.Utterance
    mel: Floats


def takes(sources: Sequence[corpora.Utterance], noises: Tensor, voices: int) -> Iterator[Take]:
    """Each sentence that is short enough once as recorded, and then in this many other voices."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    short = [each for each in sources if len(corpora.load(each.path)) <= augment.SAMPLES]
    for voice in range(voices + 1):
        for at in range(0, len(short), _ROWS):
            own = short[at : at + _ROWS]
            with DEVICE:
                mels = _mels(own, noises, rng if voice else None)
            yield from map(Take, own, mels)


def scores_of(recogniser: Recogniser, mel: Floats) -> Floats:
    rows = np.ones((len(mel), table.COLUMNS), np.float32)
    rows[:, table.MEL] = mel
    ear = recogniser.begin()
    recogniser.listen([ear], [table.Frames(0, rows)])
    recogniser.flush(ear)
    return ear.scores


def _mels(
    sources: Sequence[corpora.Utterance], noises: Tensor, rng: np.random.Generator | None
) -> list[Floats]:
    clips = [corpora.load(source.path) for source in sources]
    levelled = [np.resize(clip / speech_level(clip), augment.SAMPLES) for clip in clips]
    sound, hops = torch.tensor(np.array(levelled)), np.full(len(clips), HOP)
    if rng:
        sound, hops = augment.in_rooms(sound, noises), hops * rng.uniform(0.85, 1.25, len(clips))
    counts = (np.array([len(clip) for clip in clips]) / hops).astype(int)
    centres = np.outer(hops, np.arange(counts.max())).astype(int).clip(max=augment.SAMPLES)
    power = augment.spectra(sound, torch.tensor(centres))
    if rng:
        voices = torch.tensor([batches.other_voice(source, rng) for source in sources])
        mels = augment.mel_in_other_voices(power, *voices.T)
    else:
        mels = augment.mel(power)
    return [mel[:count] for mel, count in zip(mels.numpy(force=True), counts, strict=True)]
