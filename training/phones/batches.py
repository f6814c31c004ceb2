"""Spliced sentences with their phones, as the network is given them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from tonelark.frames.spectrum import HOP
from tonelark.learn.corpora import Utterance
from tonelark_models.arrays import Doubles
from tonelark_models.phones import STRIDE
from training.phones import augment
from training.phones.network import DELAY
from training.phones.speech import Indices, Speech
from training.words.swaps import group_of

_ROWS, _FRAMES = 16, 512
_SOURCE_FRAMES = augment.SAMPLES // HOP
_FASTEST = (_SOURCE_FRAMES - 1) / _FRAMES
SHARES = {"children": 0.42, "adult learners": 0.2, "native adults": 0.38}
"""Children's recordings are a sixth of all, but they are the readers."""


class Batch(NamedTuple):
    frames: Tensor
    phones: Tensor
    """Of all the sentences, end to end."""
    phone_counts: list[int]
    step_counts: list[int]
    """Each sentence is cut at the end of its last whole word."""
    step_phones: Tensor


def augmented(speech: Speech, noises: Tensor, rng: Generator) -> Iterator[Batch]:
    groups = [group_of(source) for source in speech.sources]
    seconds = dict.fromkeys(groups, 0.0)
    for name, source in zip(groups, speech.sources, strict=True):
        seconds[name] += source.record["seconds"]
    stream = speech.walks([SHARES[name] / seconds[name] for name in groups], _SOURCE_FRAMES, rng)
    while True:
        walks = np.array(list(islice(stream, _ROWS)))
        sources = [speech.sources[place] for place in speech.source_of[walks[:, 0]]]
        walks = speech.with_silences(walks, rng)
        times = _tempos(sources, rng)
        sound = augment.in_rooms(speech.sound(walks), noises)
        power = augment.spectra(sound, torch.as_tensor((times * HOP).astype(int)))
        voices = torch.tensor([other_voice(source, rng) for source in sources])
        mel = augment.mel_in_other_voices(power, *voices.T)
        # Half of the sentences start a stream, and the others follow some of the same voice.
        frames = augment.normalise(mel, (torch.rand(len(mel), 1, 1) * 300 - 150).relu())
        yield _labelled(augment.masked(frames), speech, walks, times)


def plain(speech: Speech, name: str) -> Batch:
    """Some of one group's sentences as they were recorded."""
    firsts = np.flatnonzero(np.diff(speech.source_of, prepend=-1) > 0)
    own = [at for at in firsts if group_of(speech.sources[speech.source_of[at]]) == name]
    walks = np.add.outer(own, np.arange(_FRAMES + 1)) % len(speech.phones)
    times = np.tile(np.arange(_FRAMES, dtype=float), (len(walks), 1))
    power = augment.spectra(speech.sound(walks), torch.as_tensor((times * HOP).astype(int)))
    return _labelled(augment.normalise(augment.mel(power)), speech, walks, times)


def other_voice(source: Utterance, rng: Generator) -> tuple[float, float]:
    """Factors for the formants and the pitch. Many adults become children."""
    formants, pitch = rng.uniform(0.86, 1.14), rng.uniform(0.8, 1.25)
    if not source.is_child and rng.random() < 0.45:
        male = source.sex == "male"
        formants = rng.uniform(1.08, 1.3) + 0.12 * male
        pitch = rng.uniform(0.95, 1.25) * (1 + 0.45 * male)
    return formants, formants * pitch


def _tempos(sources: Sequence[Utterance], rng: Generator) -> Doubles:
    """The time in its source of each frame, which runs unevenly."""
    # The learners are slow and the audiobooks fast, so each is stretched towards the other.
    rates = [
        rng.uniform(0.8, _FASTEST) if each.age else rng.uniform(0.62, 1.15) for each in sources
    ]
    times = rng.lognormal(0, 0.22, (len(sources), _FRAMES // 16)).repeat(16, axis=1).cumsum(axis=1)
    scaled: Doubles = times / times[:, -1:] * _FRAMES * np.array(rates)[:, None]
    return scaled


def _labelled(frames: Tensor, speech: Speech, walks: Indices, times: Doubles) -> Batch:
    places = times[:, STRIDE // 2 :: STRIDE][:, :-DELAY].astype(int)
    along = np.arange(walks.shape[1])
    can_end = speech.opens_word[walks] | (speech.phones[walks] == 0)
    ends = (along * (can_end & (along <= places[:, -1:]))).max(axis=1, keepdims=True)
    said = speech.onsets[walks] & (along < ends)
    return Batch(
        frames,
        torch.as_tensor(speech.phones[walks][said]),
        said.sum(axis=1).tolist(),
        (places <= ends).sum(axis=1).clip(1).tolist(),
        torch.as_tensor(speech.phones[np.take_along_axis(walks, places, axis=1)]),
    )
