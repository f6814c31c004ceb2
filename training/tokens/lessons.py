"""How each of the three networks is taught: its examples, their distortions and its loss."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tonelark.tokens.neural_features import POINTS
from training.fitting import DEVICE, wavy
from training.reading.align import PHONE_CODES
from training.tokens.networks import KINDS, GenderNetwork, ToneNetwork, VowelNetwork

# Taiwan Mandarin merges these, so either answer is right for those voices.
_MERGED = [("in", "ing"), ("en", "eng")]
_UNSEEN_PAIR = -5
_GENDER_SHARES = {"english": 0.45, "revoiced english": 0.15, "real": 0.2, "revoiced": 0.2}
"""Most weight on the many real voices; the rest keeps Mandarin from meaning `adult`."""
_BATCH = 128


@dataclass
class Examples:
    columns: dict[str, np.ndarray]
    _on_device: dict[str, Tensor] = field(default_factory=dict)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def where(self, chosen: np.ndarray) -> "Examples":
        return Examples({name: column[chosen] for name, column in self.columns.items()})

    def tensors(self, rows: Tensor | slice, *names: str) -> list[Tensor]:
        for name in set(names) - set(self._on_device):
            self._on_device[name] = torch.as_tensor(self[name], device=DEVICE)
        return [self._on_device[name][rows].float() for name in names]

    def answers(self, name: str, labels: list[str]) -> np.ndarray:
        return self[name][:, None] == np.array(labels)


class Lesson:
    network: nn.Module
    labels: list[str]

    def __init__(self, examples: Examples, weights: np.ndarray) -> None:
        self.examples = examples
        self._cumulative = torch.as_tensor(np.cumsum(weights) / weights.sum())

    def draw(self) -> Tensor:
        return torch.searchsorted(self._cumulative[:-1], torch.rand(_BATCH, dtype=torch.float64))


class VowelLesson(Lesson):
    def __init__(self, examples: Examples) -> None:
        tokens = examples["kind"] == "one"
        self.labels, initials = (
            sorted(set(examples[name][tokens].tolist())) for name in ("vowel", "initial")
        )
        vowel = examples.answers("vowel", self.labels)
        initial = examples.answers("initial", initials) & tokens[:, None]
        # Rare finals come up more often, since a study may be about any of them.
        weights = np.maximum(vowel @ np.sqrt(np.median(vowel.sum(0)) / vowel.sum(0)), 0.6)
        weights[examples["speaker"] == "gcin5"] *= 0.6
        weights[examples["kind"] == "speech"] = 0.05
        weights[examples["phones"].any(1)] += 0.25
        super().__init__(examples, weights)

        self.network = VowelNetwork(len(self.labels), len(initials), len(PHONE_CODES) + 1)
        unseen = ~(initial.T @ vowel).ravel()
        self.network.pairs.data = torch.as_tensor(unseen * _UNSEEN_PAIR).float()
        for pair in _MERGED:
            merged = np.char.startswith(examples["speaker"], "gcin")
            vowel[merged & np.isin(examples["vowel"], pair)] = np.isin(self.labels, pair)
        kind = examples.answers("kind", KINDS)
        kind[examples["kind"] == "speech", :2] = True
        self._answers = [torch.as_tensor(each) for each in (vowel, initial, kind)]

    def losses(self) -> dict[str, Tensor]:
        rows = self.draw()
        bands, tracks, summary, phones = self.examples.tensors(
            rows, "bands", "tracks", "summary", "phones"
        )
        times = _bent(POINTS, 0.07, ends=0.03)
        bands = _sample(bands, times, _bent(bands.shape[2], 0.03, ends=0.03))
        _, syllable, kind, steps = self.network(
            _other_timbre(_hide_some(_coloured(bands))),
            _sample(tracks, times),
            summary + 0.2 * torch.randn(_BATCH, 1),
        )
        logits = syllable.logsumexp(1), syllable.logsumexp(2), kind
        vowel, initial, kind = (
            _surprise(own, answers[rows], 0.02)
            for own, answers in zip(logits, self._answers, strict=True)
        )
        said = phones.gather(1, _nearest(times[:, ::2])).long()
        phone = functional.cross_entropy(
            self.network.phones(steps), said, ignore_index=0, reduction="none"
        )
        return {"vowel": vowel, "initial": initial * 0.3, "kind": kind / 2, "phones": phone.mean()}

    def logits(self, examples: Examples) -> Tensor:
        inputs = examples.tensors(slice(None), "bands", "tracks", "summary")
        return self.network(*inputs)[1].logsumexp(1)


class ToneLesson(Lesson):
    def __init__(self, examples: Examples) -> None:
        real, speaker = examples["source"] == "real", examples["speaker"]
        taiwan = [real & (speaker == "gcin5"), real & (speaker == "gcin3")]
        super().__init__(examples, np.select(taiwan, [0.1, 0.5], 1) * (examples["tone"] != ""))
        self.labels = ["1", "2", "3", "4"]
        self.network = ToneNetwork(len(self.labels))
        self._tone = torch.as_tensor(examples.answers("tone", self.labels))

    def losses(self) -> dict[str, Tensor]:
        rows = self.draw()
        melody, tracks, summary, centre = self.examples.tensors(
            rows, "melody", "tracks", "summary", "centre"
        )
        melody = _sample(melody, _bent(POINTS, 0.08, ends=0.02))
        reach = (0.2 * torch.randn(_BATCH)).exp()
        melody[..., 0] *= reach[:, None]
        melody[..., 3] += wavy(_BATCH, POINTS, 0.05)
        summary[:, 0] = centre + (summary[:, 0] - centre) * reach
        summary[:, 1:] += 0.25 * torch.randn(_BATCH, 1)
        tokens = torch.randint(1, 14, (_BATCH,)).float()
        error = torch.where(torch.rand(_BATCH) < 0.04, 0.4, (0.05**2 + 0.14**2 / tokens).sqrt())
        speaker = torch.stack((centre + error * torch.randn(_BATCH), tokens), 1)
        _, alone, placed, guess = self.network(melody, tracks, summary, speaker)
        return {
            "alone": _surprise(alone, self._tone[rows], 0.01),
            "placed": _surprise(placed, self._tone[rows], 0.01),
            "centre": 2 * (guess[:, 0] - centre).abs().mean(),
        }

    def logits(self, examples: Examples) -> Tensor:
        *inputs, centre = examples.tensors(slice(None), "melody", "tracks", "summary", "centre")
        return self.network(*inputs, torch.stack((centre, torch.full_like(centre, 12)), 1))[2]


class GenderLesson(Lesson):
    def __init__(self, examples: Examples) -> None:
        self.labels = ["child", "female", "male"]
        gender, weights = examples.answers("gender", self.labels), np.zeros(len(examples["kind"]))
        for source, share in _GENDER_SHARES.items():
            for group in (gender & (examples["source"] == source)[:, None]).T:
                weights[group] = share / max(group.sum(), 1)
        super().__init__(examples, weights)
        self.network = GenderNetwork(len(self.labels))
        self._gender = torch.as_tensor(gender)

    def losses(self) -> dict[str, Tensor]:
        rows = self.draw()
        bands, tracks, summary = self.examples.tensors(rows, "bands", "tracks", "summary")
        summary[:, 0] += 0.08 * torch.randn(_BATCH)
        # A hundred voices are easy to learn by heart, so no two examples are quite one voice.
        bands = _sample(bands, None, _bent(bands.shape[2], 0.012, ends=0.012))
        bands = bands + wavy(_BATCH, bands.shape[2], 0.04, 16)[:, None] * (bands > 0)
        logits = self.network(_hide_some(_coloured(bands)), tracks, summary)
        return {"gender": _surprise(logits, self._gender[rows], 0.02)}

    def logits(self, examples: Examples) -> Tensor:
        return self.network(*examples.tensors(slice(None), "bands", "tracks", "summary"))


def _surprise(logits: Tensor, right: Tensor, smoothing: float) -> Tensor:
    """Cross-entropy where several answers may be right, over the rows that have any."""
    known, chances = right.any(1), logits.float().log_softmax(1)
    hit = chances.masked_fill(~right, -1e4).logsumexp(1)
    each = (1 - smoothing) * hit + smoothing * chances.mean(1)
    return -(each * known).sum() / known.sum()


def _nearest(times: Tensor) -> Tensor:
    return ((times.clamp(-1, 1) + 1) / 2 * (POINTS - 1)).round().long()


def _bent(size: int, spread: float, ends: float) -> Tensor:
    """An axis from -1 to 1, smoothly displaced: by `spread` inside and `ends` at its ends."""
    axis = torch.linspace(-1, 1, size)
    return axis + wavy(_BATCH, size, 1, 4) * (ends + (spread - ends) * (1 - axis**2))


def _sample(images: Tensor, rows: Tensor | None, columns: Tensor | None = None) -> Tensor:
    """Read each image along these axes, or along its own."""
    rows, columns = (
        torch.linspace(-1, 1, size)[None] if axis is None else axis
        for axis, size in zip((rows, columns), images.shape[1:], strict=True)
    )
    grid = torch.stack(torch.broadcast_tensors(columns[:, None], rows[:, :, None]), -1)
    read = functional.grid_sample(images[:, None], grid, padding_mode="border", align_corners=True)
    return read[:, 0]


def _coloured(bands: Tensor) -> Tensor:
    """Another microphone and another depth of contrast."""
    contrast = (0.12 * torch.randn(_BATCH, 1, 1)).exp()
    coloured = bands + wavy(_BATCH, bands.shape[2], 0.06, 7)[:, None] * (bands > 0)
    return (1 + (coloured - coloured.amax((1, 2), keepdim=True)) * contrast).clamp(min=0)


def _other_timbre(bands: Tensor) -> Tensor:
    """Another voice: its own resonances, formant widths, loudness contour and breathiness."""
    size = bands.shape[2]
    height = torch.linspace(0, 1, size)
    ripple = wavy(_BATCH, size, 0.06, 18) * (0.3 + height)
    contour, tilt = wavy(2 * _BATCH, POINTS, 0.05, 5).reshape(2, _BATCH, POINTS, 1)
    blurred = functional.avg_pool1d(bands, 5, 1, 2, count_include_pad=False)
    sharper = (bands - blurred) * 0.25 * torch.randn(_BATCH, 1, 1)
    changed = bands + (ripple[:, None] + contour + tilt * (2 * height - 1) + sharper) * (bands > 0)
    return (changed + 1 - changed.amax((1, 2), keepdim=True)).clamp(min=0) * (bands > 0)


def _hide_some(bands: Tensor) -> Tensor:
    count, _, size = bands.shape
    distance = (torch.arange(size) - size * torch.rand(count, 1, 1)).abs()
    hidden = distance < 4 * torch.rand(count, 1, 1) - 1
    return torch.where(hidden, bands.mean(2, keepdim=True), bands)
