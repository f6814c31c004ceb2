"""The public corpora behind the shipped models, and the one split that all of them obey."""

import json
import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import soundfile

from tonelark.state import Floats

Part = Literal["train", "tune", "test"]
OLDEST_CHILD = 15

# Whole kinds of noise are left out, so that a test noise is new and not just another take.
_TEST_NOISES = {"coffee-shop", "helicopter", "rooster", "clock-tick"}


@dataclass(frozen=True, eq=False)
class Utterance:
    path: Path
    speaker: str
    sex: str
    age: int | None
    text: str
    part: Part
    record: dict[str, Any]
    """Its whole line of the index, with the experts' scores where there are any."""

    @property
    def is_child(self) -> bool:
        return self.age is not None and self.age <= OLDEST_CHILD


@cache
def load(path: Path) -> Floats:
    """A corpus file's 16 kHz samples, read-only because they are shared."""
    samples: Floats = soundfile.read(path, dtype="float32")[0]
    samples.flags.writeable = False
    return samples


def records(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (folder / "index.jsonl").read_bytes().splitlines()]


@cache
def utterances(folder: Path) -> list[Utterance]:
    """`reading/` or `native-reading/`. Of every ten speakers, two are for test and one for tuning.

    Speakers are dealt out in order of age, so that each part has its share of children.
    """
    lines = records(folder)
    speakers = sorted({(r.get("age", 0), r["sex"], r["speaker"]) for r in lines})
    deal: dict[int, Part] = {2: "test", 4: "tune", 7: "test"}
    parts = {who: deal.get(rank % 10, "train") for rank, (_, _, who) in enumerate(speakers)}
    return [
        Utterance(
            folder / r["path"],
            r["speaker"],
            r["sex"],
            r.get("age"),
            r["text"],
            parts[r["speaker"]],
            r,
        )
        for r in lines
    ]


def noise_files(corpora: Path, part: Part) -> list[Path]:
    """Kinds of noise left out for `test`; the others for training and tuning."""
    return [
        path
        for path in sorted((corpora / "noise").glob("*/*.opus"))
        if bool({path.stem, path.parent.name} & _TEST_NOISES) == (part == "test")
    ]


def talkers(corpora: Path, part: Part, count: int = 150) -> list[Floats]:
    """Sentences by one part's speakers, to make babble and chatter from."""
    pool = [each for each in utterances(corpora / "reading") if each.part == part]
    return [load(each.path) for each in random.Random(0).sample(pool, min(count, len(pool)))]
