"""Sentences with their phones, dealt into augmented batches of similar length."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from tonelark.frames.table import STEP
from tonelark.learn import corpora
from tonelark.reading.words.pronounce import PHONES, Pronouncer
from tonelark.state import Floats
from tonelark_models.phones import STRIDE, normalise, weigh
from training.phones import augment, spectra
from training.phones.network import DELAY
from training.reading.align import alignments

BATCH_FRAMES = 6000
UNKNOWN = -1
_MARGIN = 15
_CODES = {phone: code for code, phone in enumerate(PHONES, 1)}


@dataclass(frozen=True)
class Sentence:
    source: corpora.Utterance
    mel: Floats
    """Without most of the silence around it."""
    quiet: Floats
    """Its quietest frames, to pad it with."""
    phones: list[int]
    frame_phones: NDArray[np.int64]
    """From a forced alignment, with 0 for silence. All UNKNOWN for a sentence that has none."""

    def padded(self) -> Floats:
        quiet = np.resize(self.quiet, ((DELAY + 2) * STRIDE, self.mel.shape[1]))
        return np.concatenate((quiet, self.mel, quiet))


@dataclass(frozen=True)
class Batch:
    frames: Tensor
    phones: Tensor
    phone_counts: Tensor
    step_phones: Tensor


def read_sentences(folder: Path, part: corpora.Part, work: Path) -> list[Sentence]:
    sources = [
        utterance
        for corpus in ("reading", "native-reading")
        for utterance in corpora.utterances(folder / corpus)
        if utterance.part == part
    ]
    mels = spectra.cached([source.path for source in sources], work / f"{part}.npz")
    aligned = alignments(folder, work / "alignments.json")
    sentences = []
    for source, mel in zip(sources, mels, strict=True):
        if phones := _phones(source):
            loudness = np.convolve(augment.to_power(mel[:, 3:]).sum(axis=1), np.ones(9), "same")
            loud = np.flatnonzero(loudness > loudness.max() / 400)
            spoken = slice(max(loud[0] - _MARGIN, 0), loud[-1] + _MARGIN)
            quiet = mel[np.sort(np.argsort(loudness)[: max(len(mel) // 8, 10)])]
            by_frame = np.full(len(mel), UNKNOWN)
            for name, start, end in aligned.get(source.record["path"], {}).get("phones", []):
                by_frame[round(start / STEP) : round(end / STEP)] = _CODES.get(name, 0)
            sentences.append(Sentence(source, mel[spoken], quiet, phones, by_frame[spoken]))
    return sentences


def _phones(source: corpora.Utterance) -> list[int]:
    """The dictionary's phones, so that an accent is learnt as a way to say them.

    There are none where the experts heard something quite different.
    """
    scores = [score for word in source.record.get("words", []) for score in word["phone_scores"]]
    if scores and np.mean(np.array(scores) < 0.7) > 0.15:
        return []
    words = [Pronouncer({})((word,)) for word in source.text.lower().split()]
    return [_CODES[phone] for word in words for phone in word.ways[0]]


def read_rooms(folder: Path, sentences: list[Sentence], work: Path) -> augment.Rooms:
    def levelled(mel: Floats) -> Floats:
        power = augment.to_power(mel)
        return power / augment.speech_power(power)

    noises = spectra.cached(corpora.noise_files(folder, "train"), work / "noise.npz")
    talk = np.concatenate([levelled(sentence.mel) for sentence in sentences[::8]])
    return augment.Rooms([levelled(noise) for noise in noises], talk)


def epoch(sentences: list[Sentence], rooms: augment.Rooms, rng: Generator) -> Iterator[Batch]:
    """Every sentence once, and the children's twice: they are few, and they are the readers."""
    chosen = sentences + [sentence for sentence in sentences if sentence.source.is_child]
    stretched = sorted(((_length(each, rng), each) for each in chosen), key=lambda pair: pair[0])
    groups: list[list[tuple[int, Sentence]]] = [[]]
    for length, sentence in stretched:
        if length * len(groups[-1]) > BATCH_FRAMES:
            groups.append([])
        groups[-1].append((length, sentence))
    for place in rng.permutation(len(groups)):
        yield _augmented(groups[place], rooms, rng)


def _length(sentence: Sentence, rng: Generator) -> int:
    # The learners are slow and the audiobooks fast, so each is stretched towards the other.
    low, high = (0.85, 1.3) if sentence.source.age is None else (0.7, 1.15)
    return max(int(len(sentence.mel) * rng.uniform(low, high)), len(sentence.phones) * STRIDE + 30)


def _formant_factor(source: corpora.Utterance, rng: Generator) -> float:
    if source.is_child:
        return rng.uniform(0.85, 1.12)
    if rng.random() < 0.35:
        return rng.uniform(1.1, 1.28) + (0.08 if source.sex == "male" else 0)
    return rng.uniform(0.88, 1.12)


def _augmented(group: list[tuple[int, Sentence]], rooms: augment.Rooms, rng: Generator) -> Batch:
    total = (group[-1][0] // 16 + 2) * 16 + DELAY * STRIDE
    rows, by_frame = [], np.full((len(group), total), UNKNOWN)
    for (length, sentence), own in zip(group, by_frame, strict=True):
        row = np.resize(sentence.quiet, (total, sentence.mel.shape[1]))
        start = rng.integers(total - length - DELAY * STRIDE)
        row[start : start + length], sources = augment.change_tempo(sentence.mel, rng, length)
        own[start : start + length] = sentence.frame_phones[sources]
        row = augment.change_voice(row, rng, _formant_factor(sentence.source, rng))
        rows.append(rooms.degrade(row, rng))
    mel = np.array(rows, np.float32)
    # Half of the sentences start a stream, and the others follow some seconds of the same voice.
    heard_before = rng.uniform(-600, 600, (len(mel), 1)).clip(0)
    frames, _ = normalise(mel, weigh(mel).mean(axis=1) * heard_before)
    for row in frames:
        augment.mask(row, rng)
    return _batch(frames, [sentence for _, sentence in group], by_frame[:, 1::STRIDE])


def plain(sentence: Sentence) -> Batch:
    mel = sentence.padded()[None]
    return _batch(normalise(mel, np.zeros((1, mel.shape[2] + 1)))[0], [sentence], np.zeros(0, int))


def _batch(frames: Floats, sentences: list[Sentence], step_phones: NDArray[np.int64]) -> Batch:
    return Batch(
        torch.from_numpy(frames),
        torch.tensor([phone for sentence in sentences for phone in sentence.phones]),
        torch.tensor([len(sentence.phones) for sentence in sentences]),
        torch.from_numpy(step_phones),
    )
