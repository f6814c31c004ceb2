"""Rebuilds the speech encoder: `python -m training.encoder CORPORA WORK`.

Each stage resumes from its checkpoint in WORK. Afterwards, fit the verdicts with `training.words`.
"""

from pathlib import Path
from typing import Annotated

import typer

from tonelark_models.storage import SHIPPED
from training.encoder import export
from training.encoder.clips import Clips
from training.encoder.fit import School
from training.encoder.labels import label
from training.encoder.network import Student, Teacher, Weights
from training.encoder.synthetic import synthesise

BASE, TEACHER = "openai/whisper-tiny", "openai/whisper-small"
_TEACHER_WIDTH = 768


def main(
    corpora: Path,
    work: Annotated[Path, typer.Argument(help="A folder for labels and checkpoints.")],
    minutes: Annotated[float, typer.Option(help="How long the encoder trains.")] = 15,
    rate: float = 3e-4,
    teacher_minutes: Annotated[float, typer.Option(help="0 for no teacher, as on a CPU.")] = 2.5,
    start: Annotated[Path | None, typer.Option(help="An encoder's folder to go on from.")] = None,
    out: Path = SHIPPED / "encoder",
) -> None:
    if not (work / "synthetic" / "index.jsonl").exists():
        synthesise(work / "synthetic")
    if not (work / "clips.json").exists():
        label(corpora, work).save(work / "clips.json")
    clips = Clips.load(work / "clips.json")
    school, symbols = School(clips, corpora, work), sum(map(len, clips.heads.values()))
    student = Student(base := whisper_weights(BASE), symbols, _TEACHER_WIDTH)
    if start:
        export.read_back(student, start)
    else:
        school.convert(
            student, Teacher(base, symbols), minutes / (20 if teacher_minutes else 2), rate
        )
    if teacher_minutes:
        teacher = Teacher(whisper_weights(TEACHER), symbols)
        school.learn_labels(teacher, teacher_minutes, rate / 3)
        school.learn_from_teacher(student, teacher, minutes, rate)
    else:
        if not start:
            school.learn_heads(student, hours=minutes, minutes=minutes)
        # On a CPU's small batches, the full rate erases what Whisper knew.
        school.learn_labels(student, minutes, rate / 6)
    export.ship(student.cpu(), clips.heads, out)


def whisper_weights(name: str) -> Weights:
    from transformers import WhisperModel

    return WhisperModel.from_pretrained(name, use_safetensors=True).encoder.float().state_dict()


if __name__ == "__main__":
    typer.run(main)
