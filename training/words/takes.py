"""The tuning speakers as a recogniser hears them: as recorded, and in other voices and rooms."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from tonelark.audio.resample import RATE
from tonelark.frames import table
from tonelark.frames.front_end import measure_whole
from tonelark.frames.spectrum import HOP
from tonelark.learn import corpora
from tonelark.learn.augment import (
    Surroundings,
    add_at,
    change_speed,
    reverberate,
    shape_spectrum,
    speech_level,
)
from tonelark.speech.recogniser import Recogniser
from tonelark.state import Floats
from training.encoder import augment, labels
from training.fitting import DEVICE
from training.words.swaps import expert_scores, group_of, spoken_by

_LONGEST = 12 * RATE
_LISTS_A_SPEAKER, _LIST_WORDS, _LEAST_SECONDS = 15, 8, 0.25


class Source(NamedTuple):
    group: str
    speaker: str
    voice: str
    samples: Floats
    words: list[str]
    scores: list[float]
    """The experts', or 10."""
    times: Sequence[Sequence[float]] = ()


class Take(NamedTuple):
    source: Source
    scores: Floats
    """The recogniser's."""


def sources(folder: Path, work: Path) -> list[Source]:
    """Sentences, and lists of words cut from the fluent speakers' sentences, speaker by speaker."""
    found, words = [], defaultdict(list)
    times = {
        f"{corpus}/{path}": own["words"]
        for corpus in ("accents", "native-reading")
        for path, own in json.loads((work / f"aligned-{corpus}.json").read_bytes()).items()
    }

    def add(
        path: Path, group: str, speaker: str, voice: str, text: str, scores: Sequence[float] = ()
    ) -> None:
        samples, said = corpora.load(path), text.lower().split()
        spans = times.get(str(path.relative_to(folder)), ())
        if len(samples) <= _LONGEST:
            found.append(
                Source(
                    group, speaker, voice, samples, said, list(scores or [10] * len(said)), spans
                )
            )
        for word, (start, end) in zip(said, spans, strict=False):
            if end - start >= _LEAST_SECONDS and len(word) <= 6:
                words[speaker, voice].append(
                    (word, samples[round(start * RATE) : round(end * RATE)])
                )

    for each in spoken_by(folder, "tune"):
        voice = "child" if each.is_child else each.sex
        add(each.path, group_of(each), each.speaker, voice, each.text, expert_scores(each))
    for each in corpora.records(folder / "accents"):
        if each["text"] and labels.part_of_accent(each) == "tune":
            path, text = folder / "accents" / each["path"], labels.spoken_text(each)
            add(path, "accents", each["speaker"], each.get("sex") or "", text)
    rng = random.Random(0)
    for (speaker, voice), own in words.items():
        for first in range(0, min(len(own), _LISTS_A_SPEAKER * _LIST_WORDS), _LIST_WORDS):
            chosen = own[first : first + _LIST_WORDS]
            parts = [
                np.pad(_faded(sound), (0, int(rng.uniform(0.3, 0.7) * RATE))) for _, sound in chosen
            ]
            found.append(
                Source(
                    "lists",
                    speaker,
                    voice,
                    np.concatenate(parts),
                    [word for word, _ in chosen],
                    [10] * len(chosen),
                )
            )
    return sorted(found, key=lambda each: (each.group, each.speaker))


def takes(by: Recogniser, own: Sequence[Source], folder: Path, voices: int) -> Iterator[Take]:
    """Each source as recorded, and then in this many other voices, of which half have a room."""
    random.seed(0)
    torch.manual_seed(0)
    tape = np.concatenate([each.samples / speech_level(each.samples) for each in own[::5]])
    with DEVICE:
        rooms = augment.Rooms(folder, torch.tensor(tape), _LONGEST)
    for voice in range(voices + 1):
        for source in own:
            with DEVICE:
                mel = _mel(source, rooms if voice % 2 else None, changed=voice > 0)
            yield Take(source, scores_of(by, mel))


def harsh_takes(by: Recogniser, own: Sequence[Source], folder: Path) -> Iterator[Take]:
    """Each speaker in a room or a voice that ranges from fair to hopeless."""
    rng, around = np.random.default_rng(0), Surroundings.of(folder, "tune")
    speaker = None
    for source in own:
        if speaker != (speaker := source.speaker) or rng.random() < 0.2:
            kind, hardness = rng.integers(4), rng.random()
        samples = source.samples
        if kind == 0:
            samples = add_at(samples, around.babble(len(samples), rng), 8 - 10 * hardness)
        elif kind == 1:
            samples = reverberate(samples, rng, 0.6 + 1.4 * hardness, -12 * hardness)
        elif kind == 2:
            samples = shape_spectrum(
                samples, [0, 2500 - 1900 * hardness, 2700 - 1900 * hardness, 8000], [0, 0, -70, -70]
            )
        else:
            samples = change_speed(
                samples, 1.2 + 0.5 * hardness if source.voice != "male" else 0.8 - 0.2 * hardness
            )
        yield Take(source, scores_of(by, measure_whole(samples).mel))


def scores_of(by: Recogniser, mel: Floats) -> Floats:
    rows = np.ones((len(mel), table.COLUMNS), np.float32)
    rows[:, table.MEL] = mel
    recognition = by.begin()
    by.listen([recognition], [table.Frames(0, rows)])
    by.flush(recognition)
    return recognition.scores


def _mel(source: Source, rooms: augment.Rooms | None, changed: bool) -> Floats:
    sound = torch.tensor(source.samples / np.float32(speech_level(source.samples)))[None]
    slowest, fastest = (0.55, 1) if source.group == "lists" else (0.8, 1.2)
    centres = torch.arange(
        0, sound.shape[1], HOP * (random.uniform(slowest, fastest) if changed else 1)
    ).long()[None]
    power = augment.spectra(rooms(sound) if rooms else sound, centres)
    if not changed:
        return augment.mel(power)[0].numpy(force=True)
    voices = augment.Voices(
        *torch.tensor([augment.other_voice(source.voice)], dtype=torch.float32).T
    )
    return voices.mel(power, microphones=True)[0].numpy(force=True)


def _faded(sound: Floats) -> Floats:
    return sound * np.interp(
        np.arange(len(sound)), [0, HOP, len(sound) - HOP, len(sound)], [0, 1, 1, 0]
    ).astype(np.float32)
