"""How each of the three networks is taught: its examples, their distortions and its loss."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tonelark.tokens.portrait import POINTS
from training.fitting import wavy
from training.tokens.networks import KINDS, GenderNetwork, ToneNetwork, VowelNetwork

TONES = ["1", "2", "3", "4"]
GENDERS = ["child", "female", "male"]
# Taiwan Mandarin merges these, so either answer is right for those voices.
_MERGED = [("in", "ing"), ("en", "eng")]


@dataclass
class Examples:
    columns: dict[str, np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def where(self, chosen: np.ndarray) -> "Examples":
        return Examples({name: column[chosen] for name, column in self.columns.items()})

    def tensors(self, rows: np.ndarray | slice, *names: str) -> list[Tensor]:
        return [torch.from_numpy(self.columns[name][rows]) for name in names]

    def answers(self, name: str, labels: list[str]) -> Tensor:
        return torch.from_numpy(self[name][:, None] == np.array(labels))


class Lesson:
    batch = 128

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        self._rng = np.random.default_rng(3)

    def weights(self) -> np.ndarray:
        raise NotImplementedError

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return np.cumsum(self.weights(), dtype=float)

    def draw(self) -> np.ndarray:
        return np.searchsorted(
            self._cumulative, self._rng.random(self.batch) * self._cumulative[-1]
        )


class VowelLesson(Lesson):
    batch = 64

    def __init__(self, examples: Examples) -> None:
        super().__init__(examples)
        tokens = examples["kind"] == "one"
        self.vowels, initials = (
            sorted(set(examples[n][tokens].tolist())) for n in ("vowel", "initial")
        )
        self.network = VowelNetwork(len(self.vowels), len(initials))
        self._vowel = examples.answers("vowel", self.vowels)
        self._counts = self._vowel.sum(0)
        for pair in _MERGED:
            merged = np.char.startswith(examples["speaker"], "gcin") & np.isin(
                examples["vowel"], pair
            )
            self._vowel[merged] = torch.from_numpy(np.isin(self.vowels, pair))
        self._initial = examples.answers("initial", initials) & torch.from_numpy(tokens)[:, None]
        self._kind = examples.answers("kind", KINDS)
        self._kind[examples["kind"] == "speech", :2] = True

    def weights(self) -> np.ndarray:
        # Rare finals come up more often, since a study may be about any of them.
        typical = (self._counts.float().median() / self._counts).sqrt().numpy()
        weights = np.maximum(self.examples.answers("vowel", self.vowels).numpy() @ typical, 0.6)
        weights[self.examples["speaker"] == "gcin5"] *= 0.6
        weights[self.examples["kind"] == "speech"] = 0.1
        return weights

    def losses(self) -> dict[str, Tensor]:
        rows = self.draw()
        bands, tracks, summary = self.examples.tensors(rows, "bands", "tracks", "summary")
        times = _bent(len(rows), POINTS, 0.07, ends=0.03)
        bands = _sample(bands, times, _bent(len(rows), bands.shape[2], 0.03, ends=0.03))
        tracks = _sample(tracks, times, torch.linspace(-1, 1, 4).expand(len(rows), -1))
        bands = _hide_some(_coloured(bands, 0.06))
        summary = summary + 0.2 * torch.randn(len(rows), 1)
        _, vowel, initial, kind = self.network(bands, tracks, summary)
        return {
            "vowel": _surprise(vowel, self._vowel[rows], smoothing=0.03),
            "initial": 0.3 * _surprise(initial, self._initial[rows]),
            "kind": 0.5 * _surprise(kind, self._kind[rows]),
        }

    def logits(self, examples: Examples) -> Tensor:
        return self.network(*examples.tensors(slice(None), "bands", "tracks", "summary"))[1]


class ToneLesson(Lesson):
    def __init__(self, examples: Examples) -> None:
        super().__init__(examples.where(examples["tone"] != ""))
        self.network = ToneNetwork(len(TONES))
        self._tone = self.examples.answers("tone", TONES)

    def weights(self) -> np.ndarray:
        real, speaker = self.examples["source"] == "real", self.examples["speaker"]
        return np.select([real & (speaker == "gcin5"), real & (speaker == "gcin3")], [0.1, 0.5], 1)

    def losses(self) -> dict[str, Tensor]:
        rows = self.draw()
        count = len(rows)
        melody, tracks, summary, centre = self.examples.tensors(
            rows, "melody", "tracks", "summary", "centre"
        )
        columns = torch.linspace(-1, 1, 4).expand(count, -1)
        melody = _sample(melody, _bent(count, POINTS, 0.08, ends=0.02), columns)
        reach = (0.2 * torch.randn(count)).exp()
        melody[..., 0] *= reach[:, None]
        melody[..., 3] += wavy(count, POINTS, 0.05)
        summary[:, 0] = centre + (summary[:, 0] - centre) * reach
        summary[:, 1:] += 0.25 * torch.randn(count, 1)
        tokens = torch.randint(1, 14, (count,)).float()
        error = torch.where(torch.rand(count) < 0.04, 0.4, (0.05**2 + 0.14**2 / tokens).sqrt())
        speaker = torch.stack((centre + error * torch.randn(count), tokens), 1)
        _, alone, placed, guess = self.network(melody, tracks, summary, speaker)
        return {
            "alone": _surprise(alone, self._tone[rows], smoothing=0.01),
            "placed": _surprise(placed, self._tone[rows], smoothing=0.01),
            "centre": 2 * (guess[:, 0] - centre).abs().mean(),
        }

    def logits(self, examples: Examples) -> Tensor:
        *inputs, centre = examples.tensors(slice(None), "melody", "tracks", "summary", "centre")
        return self.network(*inputs, torch.stack((centre, torch.full_like(centre, 12)), 1))[2]


class GenderLesson(Lesson):
    def __init__(self, examples: Examples) -> None:
        super().__init__(examples.where(examples["gender"] != ""))
        self.network = GenderNetwork(len(GENDERS))
        self._gender = self.examples.answers("gender", GENDERS)

    def weights(self) -> np.ndarray:
        """Most weight on the many real voices; the rest keeps Mandarin from meaning `adult`."""
        weights = np.zeros(len(self._gender))
        shares = {"english": 0.55, "real": 0.2, "revoiced": 0.25}
        for source, share in shares.items():
            for gender in GENDERS:
                group = (self.examples["source"] == source) & (self.examples["gender"] == gender)
                weights[group] = share / max(group.sum(), 1)
        return weights

    def losses(self) -> dict[str, Tensor]:
        rows = self.draw()
        bands, tracks, summary = self.examples.tensors(rows, "bands", "tracks", "summary")
        summary[:, 0] += 0.08 * torch.randn(len(rows))
        # A hundred voices are easy to learn by heart, so no two examples are quite one voice.
        times = torch.linspace(-1, 1, POINTS).expand(len(rows), -1)
        bands = _sample(bands, times, _bent(len(rows), bands.shape[2], 0.012, ends=0.012))
        bands = bands + wavy(len(rows), bands.shape[2], 0.04, 16)[:, None] * (bands > 0)
        logits = self.network(_hide_some(_coloured(bands, 0.06)), tracks, summary)
        return {"gender": _surprise(logits, self._gender[rows], smoothing=0.02)}

    def logits(self, examples: Examples) -> Tensor:
        return self.network(*examples.tensors(slice(None), "bands", "tracks", "summary"))


def _surprise(logits: Tensor, right: Tensor, smoothing: float = 0) -> Tensor:
    """Cross-entropy where several answers may be right, over the rows that have any."""
    known = right.any(1)
    chances = logits[known].log_softmax(1)
    hit = chances.masked_fill(~right[known], -torch.inf).logsumexp(1)
    return -((1 - smoothing) * hit + smoothing * chances.mean(1)).mean()


def _bent(count: int, size: int, spread: float, ends: float) -> Tensor:
    """An axis from -1 to 1, smoothly displaced: by `spread` inside and `ends` at its ends."""
    axis = torch.linspace(-1, 1, size)
    return axis + wavy(count, size, 1, 4) * (ends + (spread - ends) * (1 - axis**2))


def _sample(images: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    grid = torch.stack(torch.broadcast_tensors(columns[:, None], rows[:, :, None]), -1)
    return functional.grid_sample(images[:, None], grid, padding_mode="border", align_corners=True)[
        :, 0
    ]


def _coloured(bands: Tensor, spread: float) -> Tensor:
    """Another microphone and another depth of contrast."""
    count, _, size = bands.shape
    contrast = (0.12 * torch.randn(count, 1, 1)).exp()
    coloured = bands + wavy(count, size, spread, 7)[:, None] * (bands > 0)
    return (1 + (coloured - coloured.amax((1, 2), keepdim=True)) * contrast).clamp(min=0)


def _hide_some(bands: Tensor) -> Tensor:
    count, _, size = bands.shape
    distance = (torch.arange(size) - size * torch.rand(count, 1, 1)).abs()
    hidden = distance < 4 * torch.rand(count, 1, 1) - 1
    return torch.where(hidden, bands.mean(2, keepdim=True), bands)
