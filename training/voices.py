"""The bank of clean clips that the listener and the token model are trained from."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from tonelark.audio.resample import RATE
from tonelark.frames import STEP
from tonelark.frames.spectrum import HOP
from tonelark.learn import corpora
from tonelark.learn.augment import Surroundings, speech_level
from tonelark.state import pack, unpack
from training.clips import Clip, measured
from training.parallel import in_parallel
from training.reading.align import PHONE_CODES, alignments
from training.revoice import revoice, spectral_envelope

_LONGEST_SECONDS = 11
_OLDEST_CLEAR_CHILD = 12
"""Voices break after this age, so teenagers have no gender label."""
# More copies of the voices with few recordings, and fewer of the one that is cut off.
_COPIES = {"weigao": 8, "yuetan": 5, "gcin5": 1, "gcin3": 3}


@cache
def bank(folder: Path, kept: Path, name: str) -> list[Clip]:
    """`tokens`, `train-sentences` or `tune-sentences`; after `revoiced-`, resynthesised copies."""
    path = kept / f"{name}.msgpack"
    if not path.exists():
        kept.mkdir(parents=True, exist_ok=True)
        if name.startswith("revoiced-"):
            clips = _revoiced(bank(folder, kept, name.removeprefix("revoiced-")))
        elif name == "tokens":
            clips = _with_centres(_tokens(folder / "tokens"))
        else:
            clips = _with_centres(_sentences(folder, kept, name.removesuffix("-sentences")))
        path.write_bytes(pack(clips))
        return clips
    return unpack(path.read_bytes(), list[Clip])


def surroundings(folder: Path, kept: Path, part: corpora.Part) -> Surroundings:
    """With babble by every voice of this part, and not only the learners'."""
    clips = bank(folder, kept, f"{part}-sentences")
    talkers = [clip.samples / np.float32(speech_level(clip.samples)) for clip in clips]
    return replace(Surroundings.of(folder, part, 0), talkers=talkers)


def _tokens(folder: Path) -> Iterator[Clip | None]:
    def clip(row: dict[str, str]) -> Clip | None:
        syllable = (row["initial"], row["vowel"], row["tone"])
        return measured(corpora.load(folder / row["path"]), row["speaker"], row["gender"], syllable)

    with (folder / "index.csv").open(encoding="utf-8") as index:
        return in_parallel(clip, list(csv.DictReader(index)))


def _sentences(folder: Path, kept: Path, part: str) -> Iterator[Clip | None]:
    aligned = alignments(folder, kept / "alignments.json")

    def clip(each: corpora.Utterance) -> Clip | None:
        samples = corpora.load(each.path)[: _LONGEST_SECONDS * RATE]
        phones = np.zeros(len(samples) // HOP, np.float32)
        for name, start, end in aligned.get(each.record["path"], {}).get("phones", []):
            phones[round(start / STEP) : round(end / STEP)] = PHONE_CODES.get(name, 0)
        young = "child" if (each.age or 0) <= _OLDEST_CLEAR_CHILD else "teenager"
        return measured(samples, each.speaker, young if each.is_child else each.sex, None, phones)

    both = corpora.utterances(folder / "reading") + corpora.utterances(folder / "native-reading")
    return in_parallel(clip, [each for each in both if each.part == part])


def _with_centres(found: Iterator[Clip | None]) -> list[Clip]:
    clips = [clip for clip in found if clip and np.isfinite(clip.f0).sum() >= 5]
    heights = defaultdict(list)
    for clip in clips:
        heights[clip.speaker].append(np.nanmean(np.log(clip.f0)))
    centres = {speaker: float(np.exp(np.mean(own))) for speaker, own in heights.items()}
    return [replace(clip, centre=centres[clip.speaker]) for clip in clips]


def _revoiced(clips: list[Clip]) -> list[Clip]:
    def copies(place: int) -> list[Clip]:
        clip, rng = clips[place], np.random.default_rng(place)
        envelope = spectral_envelope(clip)
        count = _COPIES.get(clip.speaker, 4) if clip.syllable else 1
        return [revoice(clip, envelope, rng) for _ in range(count)]

    places = range(0, len(clips), 1 if clips[0].syllable else 3)
    return [copy for some in in_parallel(copies, places) for copy in some]
