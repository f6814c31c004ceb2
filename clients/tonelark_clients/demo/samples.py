"""What the synthetic voices say."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tonelark.materials.passage import read_passage
from tonelark.materials.texts import built_in_passages
from tonelark.synthesis import reading, token_session
from tonelark.synthesis.vocal_tract import VoiceName

_SYLLABLES = "e2 wu3 yi1 yu4 ma1 ma2 ma3 ma4 shu1 cha2 hao3 xie4 tian1 lai2 wo3 si4"
_SENTENCES = 8
# For each round: the two voices, and the reader's slips, as what the text has and what is said.
_ROUNDS: list[tuple[VoiceName, VoiceName, dict[str, str]]] = [
    ("female", "child", {"ran down": "ran", "pond": "grass", "duck sat": "duck... sat"}),
    ("male", "child", {}),
]
ROUNDS = len(_ROUNDS)


@dataclass(frozen=True)
class Sample:
    path: Path
    description: str
    start: dict[str, Any]
    """Its fields of the `start` message."""


def write_samples(folder: Path, round_number: int = 0) -> list[Sample]:
    """A recording for each mode, and the passage beside the reading."""
    speaker, reader, slips = _ROUNDS[round_number]
    passage = built_in_passages()[0]
    sentences = read_passage(passage.text).sentences[:_SENTENCES]
    said = text = "\n".join(sentences)
    for written, spoken in slips.items():
        said = said.replace(written, spoken)
    (folder / "reading.txt").write_text(text + "\n", encoding="utf-8")
    mistakes = ", ".join(f"'{spoken}' for '{written}'" for written, spoken in slips.items())
    return [
        Sample(
            token_session(_SYLLABLES.split(), speaker, gap=0.9).write(folder / "tokens.wav"),
            f"A synthetic {speaker} voice says: {_SYLLABLES}.",
            {
                "mode": "tokens",
                "device": "demo-booth",
                "speaker": f"Synthetic speaker {round_number + 1}",
            },
        ),
        Sample(
            reading(said.splitlines(), reader, pause=0.9).write(folder / "reading.wav"),
            f"A synthetic {reader} voice reads {passage.title}"
            + (f", and says {mistakes}." if slips else "."),
            {
                "mode": "reading",
                "device": "demo-classroom",
                "speaker": f"Synthetic reader {round_number + 1}",
                "title": passage.title,
                "text": text,
                "grade": passage.grade,
            },
        ),
    ]
