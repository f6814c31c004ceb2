"""The bank of clean clips that the listener and the token model are trained from."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from tonelark.audio.resample import RATE
from tonelark.learn import corpora
from training.clips import Clip, load_clips, measured, save_clips
from training.revoice import revoice, spectral_envelope

_SENTENCES_A_SPEAKER = 8
_OLDEST_CLEAR_CHILD = 12
"""Voices break after this age, so teenagers are left out of the gender labels."""


def bank(folder: Path, cache: Path, name: str) -> list[Clip]:
    """`tokens`, `sentences` or `tune-sentences`; or, after `revoiced-`, resynthesised copies."""
    path = cache / f"{name}.msgpack"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        if name.startswith("revoiced-"):
            clips = list(_revoiced(bank(folder, cache, name.removeprefix("revoiced-"))))
        elif name == "tokens":
            clips = _with_centres(_tokens(folder / "tokens"))
        else:
            clips = _with_centres(_sentences(folder, "tune" if "tune" in name else "train"))
        save_clips(path, clips)
    return load_clips(path)


def _tokens(folder: Path) -> Iterator[Clip | None]:
    with (folder / "index.csv").open(encoding="utf-8") as index:
        for row in csv.DictReader(index):
            samples = soundfile.read(folder / row["path"], dtype="float32")[0]
            syllable = (row["initial"], row["vowel"], row["tone"])
            yield measured(samples, row["speaker"], row["gender"], syllable)


def _sentences(folder: Path, part: corpora.Part) -> Iterator[Clip | None]:
    taken: defaultdict[str, int] = defaultdict(int)
    for name in ("reading", "native-reading"):
        for each in corpora.utterances(folder / name):
            teenager = each.is_child and (each.age or 0) > _OLDEST_CLEAR_CHILD
            if each.part == part and not teenager and taken[each.speaker] < _SENTENCES_A_SPEAKER:
                taken[each.speaker] += 1
                samples = soundfile.read(each.path, frames=7 * RATE, dtype="float32")[0]
                yield measured(samples, each.speaker, "child" if each.is_child else each.sex)


def _with_centres(found: Iterator[Clip | None]) -> list[Clip]:
    clips = [clip for clip in found if clip and np.isfinite(clip.f0).sum() >= 5]
    heights = defaultdict(list)
    for clip in clips:
        heights[clip.speaker].append(np.nanmean(np.log(clip.f0)))
    centres = {speaker: float(np.exp(np.mean(own))) for speaker, own in heights.items()}
    return [replace(clip, centre=centres[clip.speaker]) for clip in clips]


def _revoiced(clips: list[Clip]) -> Iterator[Clip]:
    rng = np.random.default_rng(1)
    # More copies of the voice with few recordings, and fewer of the one that is cut off.
    copies = {"weigao": 8, "yuetan": 4, "gcin5": 1, "gcin3": 2}
    for clip in clips if clips[0].syllable else clips[::2]:
        envelope = spectral_envelope(clip)
        for _ in range(copies.get(clip.speaker, 3) if clip.syllable else 1):
            yield revoice(clip, envelope, rng)
