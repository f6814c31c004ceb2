"""Rebuilds the shipped token model: `python -m training.tokens CORPORA CACHE`.

With `--leave-out VOICE` it only reports on that voice, which is how the settings are tuned.
"""

from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor
from torch.nn import functional

from tonelark.tokens.labeller import SHIPPED_MODELS
from tonelark.tokens.neural import KIND, NETWORK_FILE
from tonelark.tokens.portrait import Portrait
from tonelark_models.hierarchy import TARGETS
from tonelark_models.storage import SHIPPED, save_model
from training.fitting import export, fit
from training.tokens.examples import examples
from training.tokens.lessons import GENDERS, TONES, Examples, GenderLesson, ToneLesson, VowelLesson
from training.tokens.networks import Served

_LESSONS = {"tone": ToneLesson, "vowel": VowelLesson, "gender": GenderLesson}
_STEPS = {"tone": 7000, "vowel": 28_000, "gender": 8000}
# From the `--leave-out` reports.
_TEMPERATURES = {"tone": 0.8, "vowel": 1.0, "gender": 1.0}
_CHILD_BIAS, _CHILD_PRIOR = -0.25, -0.8
"""Log odds for each token and each speaker: elicitation has fewer children than training does."""
_REVIEW_BELOW = 0.5


def teach(target: str, known: Examples, unseen: Examples, steps: int, checkpoint: Path):
    torch.manual_seed(0)
    lesson = _LESSONS[target](known)
    labels = {"tone": TONES, "gender": GENDERS}.get(target) or lesson.vowels
    unseen = unseen.where(np.isin(unseen[target], labels))

    def report() -> str:
        if not len(unseen[target]):
            return ""
        return _scores(lesson.logits(unseen), unseen.answers(target, labels), unseen["speaker"])

    fit(lesson.network, lesson.losses, steps, checkpoint, decay=0.05, report=report)
    return lesson.network, labels


def _scores(logits: Tensor, answers: Tensor, speakers: np.ndarray) -> str:
    right = answers[torch.arange(len(logits)), logits.argmax(1)].numpy()
    worst = min(right[speakers == speaker].mean() for speaker in set(speakers))
    heat = min(
        np.arange(0.5, 3, 0.05), key=lambda t: functional.cross_entropy(logits / t, answers.float())
    )
    return f"| left out: {right.mean():.3f}, worst voice {worst:.3f}, temperature {heat:.2f}"


def main(
    corpora: Path,
    cache: Path,
    leave_out: list[str] | None = None,
    only: list[str] | None = None,
    effort: float = 1,
) -> None:
    torch.set_num_threads(1)
    everything, tune = (Examples(examples(corpora, cache, part)) for part in ("train", "tune"))
    left_out = np.isin(everything["speaker"], leave_out or [])
    known = everything.where(~left_out)
    unseen = everything.where(left_out & (everything["source"] == "real")) if leave_out else tune
    networks, labels = {}, {}
    for target in only or TARGETS:
        steps = round(_STEPS[target] * effort)
        checkpoint = cache / f"{'-'.join([target, str(steps), *(leave_out or [])])}.pt"
        networks[target], labels[target] = teach(target, known, unseen, steps, checkpoint)
    if not leave_out and not only:
        ship(Served(**networks), labels, known)


def ship(network: Served, labels: dict[str, list[str]], known: Examples) -> None:
    folder = SHIPPED / SHIPPED_MODELS["default"]
    inputs = {name: torch.from_numpy(known[name][0]) for name in Portrait._fields}
    outputs = ["alone", "placed", "vowel", "gender", "kind", "centre", "melodic", "spectral"]
    export(network, folder / NETWORK_FILE, {**inputs, "speaker": torch.ones(2)}, outputs, {})
    config = {
        "labels": labels,
        "gender_bias": [_CHILD_BIAS * (gender == "child") for gender in GENDERS],
        "gender_prior": [_CHILD_PRIOR * (gender == "child") for gender in GENDERS],
        "temperatures": _TEMPERATURES,
        "review_below": _REVIEW_BELOW,
    }
    save_model(folder, KIND, config, {})


if __name__ == "__main__":
    typer.run(main)
