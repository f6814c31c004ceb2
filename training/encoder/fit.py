"""Fine-tunes the teacher on the labels, and then the student on the labels and the teacher."""

import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from tonelark_models.encoder import head_columns
from training import fitting
from training.encoder.clips import IGNORED, Clips
from training.encoder.lessons import Batch, Lessons
from training.encoder.network import Student, Teacher

_ROWS = 96 if fitting.DEVICE.type == "cuda" else 4
_TUNED_GROUPS = ("children", "learners", "natives", "accents", "languages", "mandarin")
_PRETRAINED = ("stem", "merge", "layers", "norm")
_BATCHES_OF_FEATURES = 4
_SOFTENING = 1.5
_ENDLESS = 10**9

Heads = Mapping[str, slice]


class School:
    def __init__(self, clips: Clips, folder: Path, work: Path) -> None:
        self._heads, self._work = head_columns(clips.heads), work
        training, tuning = (
            Lessons([each for each in clips.clips if each.part == part], folder, work)
            for part in ("train", "tune")
        )
        self._lessons = training
        with fitting.DEVICE:
            self._checks = {group: tuning.plain(group, max(_ROWS, 12)) for group in _TUNED_GROUPS}

    def learn_labels(self, network: Teacher | Student, minutes: float, rate: float) -> None:
        batches = self._lessons.augmented(_ROWS, unlabelled=False)

        def losses() -> dict[str, Tensor]:
            batch = next(batches)
            return _label_losses(network(batch.noisy, batch.places)[0].float(), batch, self._heads)

        self._fit(
            "teacher" if isinstance(network, Teacher) else "polish", network, losses, minutes, rate
        )

    def convert(self, student: Student, base: Teacher, minutes: float, rate: float) -> None:
        """Brings each layer back to the one that it was copied from, because blocks and longer
        steps lose much of what Whisper knew."""
        batches = self._lessons.augmented(_ROWS, unlabelled=True)
        base.to(fitting.DEVICE).eval()

        def losses() -> dict[str, Tensor]:
            batch, named = next(batches), {}
            with torch.no_grad():
                wanted = [each.float().mean(2) for each in base.hidden(batch.clean, batch.places)]
            for number, (own, target) in enumerate(
                zip(student.hidden(batch.noisy, batch.places), wanted, strict=True)
            ):
                spread = (target - target.mean((0, 1))).abs().mean()
                distance = functional.smooth_l1_loss(own / spread, target / spread)
                # The first layers cannot be expected to have removed the room yet.
                named[f"layer {number}"] = distance * ((number + 1) / len(wanted)) ** 2
            return named

        self._fit("conversion", student, losses, minutes, rate)

    def learn_heads(self, student: Student, hours: float, minutes: float) -> None:
        """For a CPU: the layers are frozen, so each row is heard once and used many times."""
        batches = islice(self._lessons.augmented(_ROWS, unlabelled=False), int(hours * 360 / _ROWS))
        with torch.no_grad(), fitting.DEVICE:
            student.to(fitting.DEVICE).eval()
            heard = [
                (
                    student.features(each.noisy, each.places).half(),
                    each._replace(noisy=None, clean=None),
                )
                for each in batches
            ]
        self.fit_heads(student, heard, minutes)

    def fit_heads(
        self, student: Student, heard: Sequence[tuple[Tensor, Batch]], minutes: float
    ) -> None:
        def losses() -> dict[str, Tensor]:
            features, batches = zip(*random.sample(heard, _BATCHES_OF_FEATURES), strict=True)
            heads = [head for each in batches for head in each.heads]
            symbols = [said for each in batches for said in each.symbols]
            labels = Batch(
                None, None, None, heads, symbols, torch.cat([b.qualities for b in batches])
            )
            return _label_losses(
                student.head(student.mix(torch.cat(features).float())), labels, self._heads
            )

        heads, checkpoint = nn.ModuleList([student.mixers, student.head]), self._work / "heads.pt"
        report = partial(self._report, student)
        fitting.fit(
            heads,
            losses,
            _ENDLESS,
            checkpoint,
            minutes=minutes,
            rate=2e-3,
            decay=0.05,
            report=report,
        )

    def learn_from_teacher(
        self, student: Student, teacher: Teacher, minutes: float, rate: float
    ) -> None:
        batches = self._lessons.augmented(_ROWS, unlabelled=True)

        def losses() -> dict[str, Tensor]:
            batch = next(batches)
            with torch.no_grad():
                taught, features = (each.float() for each in teacher(batch.clean, batch.places))
                features = features - features.mean((0, 1))
                features = features / features.std((0, 1))
            logits, guessed = (each.float() for each in student(batch.noisy, batch.places))
            copying = sum(
                _divergence(logits[..., own], taught[..., own]) for own in self._heads.values()
            )
            return _label_losses(logits, batch, self._heads) | {
                "teacher": copying,
                "features": 2 * functional.smooth_l1_loss(guessed, features),
            }

        self._fit("student", student, losses, minutes, rate)

    def _fit(
        self,
        name: str,
        network: nn.Module,
        losses: Callable[[], dict[str, Tensor]],
        minutes: float,
        rate: float,
    ) -> None:
        report = partial(self._report, network)
        checkpoint = self._work / f"{name}.pt"
        # Without a teacher, the student's heads have been trained already.
        kept = ("",) if name == "polish" else _PRETRAINED
        pretrained = [own for key, own in network.named_parameters() if key.startswith(kept)]
        options = {"minutes": minutes, "rate": rate, "half": True, "pretrained": pretrained}
        fitting.fit(
            network.to(fitting.DEVICE), losses, _ENDLESS, checkpoint, report=report, **options
        )

    def _report(self, network: nn.Module) -> str:
        def score(batch: Batch) -> float:
            return _error_rate(network(batch.clean, batch.places)[0], batch, self._heads)

        return ", ".join(f"{name} {score(batch):.3f}" for name, batch in self._checks.items())


def _label_losses(logits: Tensor, batch: Batch, heads: Heads) -> dict[str, Tensor]:
    """CTC for each symbol, in whichever head a row has labels, and each English step's quality."""
    total, symbols = logits.new_zeros(()), 1
    for name, columns in heads.items():
        if rows := [row for row, head in enumerate(batch.heads) if head == name]:
            said = [batch.symbols[row] for row in rows]
            scores = logits[rows][..., columns].log_softmax(-1).transpose(0, 1)
            targets = torch.tensor(list(chain(*said)), dtype=torch.long)
            lengths = [len(scores)] * len(rows), list(map(len, said))
            total = total + functional.ctc_loss(scores, targets, *lengths, 0, "sum", True)
            symbols += len(targets)
    quality = logits[..., heads["quality"]].flatten(0, 1)
    steps = functional.cross_entropy(quality, batch.qualities.flatten(), ignore_index=IGNORED)
    return {"ctc": total / symbols, "quality": 1.5 * steps}


def _divergence(logits: Tensor, taught: Tensor) -> Tensor:
    own, wanted = ((each / _SOFTENING).log_softmax(-1) for each in (logits, taught))
    return (wanted.exp() * (wanted - own)).sum(-1).mean() * _SOFTENING**2


def _error_rate(logits: Tensor, batch: Batch, heads: Heads) -> float:
    """Edits for each symbol, between the labels and the best symbol of each step."""
    edits = 0
    for own, head, said in zip(logits, batch.heads, batch.symbols, strict=True):
        best = own[:, heads[head or "en"]].argmax(-1).unique_consecutive().tolist()
        costs = list(range(len(said) + 1))
        for heard in filter(None, best):
            earlier, costs = costs, [costs[0] + 1]
            for at, symbol in enumerate(said):
                costs.append(
                    min(costs[-1] + 1, earlier[at + 1] + 1, earlier[at] + (symbol != heard))
                )
        edits += costs[-1]
    return edits / max(sum(map(len, batch.symbols)), 1)
