"""The corpora's speakers, each with sentences whose words and vowels have known times."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tonelark.audio.resample import RATE
from tonelark.learn import corpora
from tonelark.learn.corpora import Part, Utterance
from tonelark.learn.tokens.sessions import true_bounds
from training.parallel import in_parallel
from training.reading.align import LONGEST_SECONDS
from training.reading.constructions import Take

_FEWEST_TAKES = 6
WELL_READ = 5
"""The experts' mean accuracy under which a sentence cannot stand for a correct reading."""
_MANDARIN_TAKES, _MANDARIN_SYLLABLES = 20, 6


@dataclass(frozen=True)
class Speaker:
    name: str
    takes: list[Take]
    is_child: bool = False


def aligned_speakers(
    corpus: Path, alignments: dict[str, Any], part: Part, least_accuracy: float = WELL_READ
) -> list[Speaker]:
    def take(utterance: Utterance) -> Take:
        times = alignments[utterance.record["path"]]
        vowels = [span for name, *span in times["phones"] if name[0] in "AEIOU"]
        return Take(corpora.load(utterance.path), utterance.text.split(), times["words"], vowels)

    groups = defaultdict(list)
    for each in corpora.utterances(corpus):
        well_read = np.mean(each.record.get("accuracy", 10)) >= least_accuracy
        usable = each.record["path"] in alignments and each.record["seconds"] <= LONGEST_SECONDS
        if each.part == part and usable and well_read:
            groups[each.speaker].append(each)
    return list(
        in_parallel(
            lambda own: Speaker(own[0].speaker, list(map(take, own)), own[0].is_child),
            [own for own in groups.values() if len(own) >= _FEWEST_TAKES],
        )
    )


def mandarin_speakers(corpus: Path) -> list[Speaker]:
    """Strings of isolated syllables, so that what is not English is not taken for gibberish."""
    rng, paths = np.random.default_rng(0), defaultdict(list)
    with (corpus / "index.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            paths[row["speaker"]].append(corpus / row["path"])
    shape = (_MANDARIN_TAKES, _MANDARIN_SYLLABLES)
    return [
        Speaker(name, [_strung(chosen) for chosen in rng.choice(own, shape).tolist()])
        for name, own in paths.items()
    ]


def _strung(paths: list[Path]) -> Take:
    """A syllable's vowel is guessed to be its loud part."""
    clips, spans, vowels, at = [corpora.load(path) for path in paths], [], [], 0
    for clip in clips:
        loud = np.flatnonzero(np.abs(clip) > 0.4 * np.abs(clip).max())
        spans.append([at / RATE + edge for edge in true_bounds(clip)])
        vowels.append((at + loud[[0, -1]]) / RATE)
        at += len(clip)
    return Take(np.concatenate(clips), ["ma"] * len(clips), spans, vowels)
