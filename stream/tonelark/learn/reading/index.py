"""A user's labelled readings: an index file, or the layout of the MPS children's reading set."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tonelark.errors import TonelarkError
from tonelark.learn.corpora import OLDEST_CHILD
from tonelark.materials.tables import Row, read_table, read_text
from tonelark.materials.texts import text_beside, text_settings
from tonelark_models.skill_estimators import CATEGORIES, CategoryDiscovery

Shares = tuple[float, ...]
"""Of the words: C + S1, Sm + D, M and I."""

_GROUP_OF = {"c": 0, "s1": 0, "sm": 1, "d": 1, "m": 2, "i": 3}
_GROUP_OF |= {"correct": 0, "substituted": 0, "disfluent": 1, "missed": 2, "incorrect": 3}
_FEWEST_TO_CLUSTER = 4
_LEAST_LIKENESS = 0.4
# Tags in MPS transcripts: mumbling and whispering; silence, breath, noise, fillers, other talkers.
_UNINTELLIGIBLE = {"MB", "WH"}
_NOT_WORDS = {"SIL", "BR", "ON", "FP", "IR"}


@dataclass(frozen=True)
class Recording:
    path: Path
    speaker: str
    fields: dict[str, Any]
    """Its text and other settings for the analyzer."""
    category: str | None = None
    shares: Shares | None = None
    fluency: float | None = None
    is_child: bool | None = None


def read_recordings(path: Path) -> tuple[list[Recording], CategoryDiscovery | None]:
    """Recordings with word labels and no category get one from the clusters of all the labels."""
    if path.is_dir() or path.suffix.lower() == ".json":
        recordings = _read_mps(path / "data.json" if path.is_dir() else path)
    else:
        optional = ("text|passage", "category", "labels|words", "fluency", "age", "language")
        rows = read_table(path, ("path|file|filename", "speaker"), optional)
        recordings = [_recording(row) for row in rows]
    shares = [each.shares for each in recordings if each.shares]
    if len(shares) < _FEWEST_TO_CLUSTER:
        return recordings, None
    clusters = CategoryDiscovery().fit(shares)
    return [
        replace(each, category=str(clusters.predict([each.shares])[0]))
        if each.shares and not each.category
        else each
        for each in recordings
    ], clusters


def _recording(row: Row) -> Recording:
    path, fluency, age = row.path("path"), row.number("fluency"), row.number("age")
    if row["text"].lower().endswith((".txt", ".srt")):
        fields = text_settings(row.path("text"))
    elif row["text"]:
        fields = {"text": row["text"]}
    elif beside := text_beside(path):
        fields = text_settings(beside)
    else:
        raise row.error("text", "Give the passage or its file, or put one beside the recording.")
    if fluency is not None and not 0 <= fluency <= 10:
        raise row.error("fluency", "Give a score from 0 to 10.")
    labels = re.findall(r"\w+", row["labels"].casefold())
    if not set(labels) <= _GROUP_OF.keys():
        raise row.error("labels", "Give one of C, M, S1, Sm, D and I for each word.")
    category = row.choice("category", CATEGORIES)
    if not (category or labels) and fluency is None:
        raise row.error("category", "Give a category, word labels or a fluency score.")
    return Recording(
        path,
        row["speaker"].casefold(),
        fields | {"language": row["language"] or None},
        category,
        _shares([_GROUP_OF[label] for label in labels]),
        fluency,
        None if age is None else age <= OLDEST_CHILD,
    )


def _shares(groups: list[int]) -> Shares | None:
    return tuple((np.bincount(groups, minlength=4) / len(groups)).tolist()) if groups else None


class _MpsWord(msgspec.Struct, rename="camel"):
    prompt_text_word: str
    manual_transcript_word: str
    miscue_label: str


class _MpsEntry(msgspec.Struct, rename="camel"):
    audio_path: str
    meta_data: dict[str, Any]
    prompt_text: str
    text_alignment: list[_MpsWord]


def _read_mps(path: Path) -> list[Recording]:
    try:
        entries = msgspec.json.decode(read_text(path), type=list[_MpsEntry])
        return [
            Recording(
                path.parent / entry.audio_path.replace("\\", "/"),
                str(entry.meta_data["speakerID"]),
                {"text": entry.prompt_text},
                shares=_shares(_mps_groups(entry.text_alignment)),
                is_child=True,
            )
            for entry in entries
        ]
    except (msgspec.DecodeError, KeyError) as error:
        raise TonelarkError("bad_file", f"{path} is not in the MPS layout: {error}.") from None


def _mps_groups(alignment: list[_MpsWord]) -> list[int]:
    """An insertion makes the next word disfluent. A wrong word unlike its target is incorrect."""
    groups, inserted = [], False
    for word in alignment:
        said, label = word.manual_transcript_word, word.miscue_label.lower()
        if label == "i":
            inserted = inserted or said not in _NOT_WORDS
            continue
        if label == "d":
            groups.append(_GROUP_OF["m"])
        elif label == "s" and _is_unlike(said, word.prompt_text_word):
            groups.append(_GROUP_OF["i"])
        else:
            groups.append(_GROUP_OF["d" if inserted else "c"])
        inserted = False
    return groups


def _is_unlike(said: str, target: str) -> bool:
    """By spelling. MPS writes a mispronounced word in Devanagari, and that is a near miss."""
    likeness = SequenceMatcher(None, said.lower(), target.lower()).ratio()
    return said in _UNINTELLIGIBLE or (said.isascii() and likeness < _LEAST_LIKENESS)
