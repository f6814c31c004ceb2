"""Rebuilds the shipped token model: `python -m training.tokens CORPORA CACHE`.

With `--leave-out VOICE` it only reports on that voice, which is how the settings are tuned.
"""

import math
from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor
from torch.nn import functional

from tonelark.tokens.labeller import SHIPPED_MODELS
from tonelark.tokens.neural import KIND, NETWORK_FILE
from tonelark.tokens.neural_features import NeuralFeatures
from tonelark_models.hierarchy import TARGETS
from tonelark_models.storage import SHIPPED, save_model
from training.fitting import DEVICE, export, fit
from training.tokens.examples import examples
from training.tokens.lessons import Examples, GenderLesson, Lesson, ToneLesson, VowelLesson
from training.tokens.networks import Served

_LESSONS = {"tone": ToneLesson, "vowel": VowelLesson, "gender": GenderLesson}
_STEPS = {"tone": 6000, "vowel": 30_000, "gender": 5000}
_TEMPERATURES = {"tone": 0.8, "vowel": 1.0, "gender": 1.0}
"""From the `--leave-out` reports."""
_CHILD_BIAS, _CHILD_PRIOR = -0.1, -0.8
"""Log odds for each token and each speaker: elicitation has fewer children than training does."""
_REVIEW_BELOW = 0.6
_MOST_UNSEEN = 12_000


def teach(
    target: str, known: Examples, unseen: Examples, steps: int, checkpoint: Path, minutes: float
) -> Lesson:
    torch.manual_seed(0)
    with DEVICE:
        lesson = _LESSONS[target](known)
    unseen = unseen.where(np.isin(unseen[target], lesson.labels))

    def report() -> str:
        if not len(unseen[target]):
            return ""
        answers = torch.as_tensor(unseen.answers(target, lesson.labels))
        return _scores(lesson.logits(unseen), answers, unseen["speaker"])

    options = {"minutes": minutes, "decay": 0.05, "half": target == "vowel", "report": report}
    fit(lesson.network, lesson.losses, steps, checkpoint, **options)
    return lesson


def _scores(logits: Tensor, answers: Tensor, speakers: np.ndarray) -> str:
    right = answers.gather(1, logits.argmax(1, True)).numpy(force=True)
    worst = min(right[speakers == speaker].mean() for speaker in set(speakers))
    surprise, heat = min(
        (float(functional.cross_entropy(logits / heat, answers.float())), heat)
        for heat in np.arange(0.5, 3, 0.05).tolist()
    )
    scores = f"{right.mean():.3f}, worst voice {worst:.3f}, surprise {surprise:.3f}"
    return f"| left out: {scores} at temperature {heat:.2f}"


def split(
    corpora: Path, cache: Path, count: int, leave_out: list[str]
) -> tuple[Examples, Examples]:
    """What to train on, and what to report on: the voices left out, and the tuning speakers."""
    train = Examples(examples(corpora, cache, "train", count))
    tune = examples(corpora, cache, "tune", count // 50)
    left_out = np.isin(train["speaker"], leave_out)
    voices = train.where(left_out & (train["source"] == "real"))
    unseen = {name: np.concatenate((voices[name][:_MOST_UNSEEN], tune[name])) for name in tune}
    return train.where(~left_out), Examples(unseen)


def main(
    corpora: Path,
    cache: Path,
    leave_out: list[str] | None = None,
    only: list[str] | None = None,
    count: int = 100_000,
    effort: float = 1,
    minutes: float = math.inf,
) -> None:
    known, unseen = split(corpora, cache, count, leave_out or [])
    lessons = {}
    for target in only or TARGETS:
        steps = round(_STEPS[target] * effort)
        checkpoint = cache / f"{'-'.join([target, str(steps), *(leave_out or [])])}.pt"
        lessons[target] = teach(target, known, unseen, steps, checkpoint, minutes)
    if not leave_out and not only:
        ship(lessons, known)


def ship(lessons: dict[str, Lesson], known: Examples) -> None:
    folder, genders = SHIPPED / SHIPPED_MODELS["default"], lessons["gender"].labels
    network = Served(**{target: lesson.network for target, lesson in lessons.items()})
    inputs = {name: torch.from_numpy(known[name][0]).float() for name in NeuralFeatures._fields}
    outputs = ["alone", "placed", "vowel", "gender", "kind", "centre", "melodic", "spectral"]
    export(network, folder / NETWORK_FILE, {**inputs, "speaker": torch.ones(2)}, outputs, {})
    config = {
        "labels": {target: lesson.labels for target, lesson in lessons.items()},
        "gender_bias": [_CHILD_BIAS * (gender == "child") for gender in genders],
        "gender_prior": [_CHILD_PRIOR * (gender == "child") for gender in genders],
        "temperatures": _TEMPERATURES,
        "review_below": _REVIEW_BELOW,
    }
    save_model(folder, KIND, config, {})


if __name__ == "__main__":
    typer.run(main)
