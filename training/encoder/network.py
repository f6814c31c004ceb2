"""Whisper's encoder on our own mel bands: whole as the teacher, and streaming as the student."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tonelark.frames.spectrum import MEL_BANK, MEL_CENTRES
from tonelark.frames.table import MEL_BANDS
from tonelark_models.encoder import BLOCK, CODES_A_DB, STRIDE

PAST = 8 * BLOCK
"""Steps before its own block that a step attends to, in each layer."""
STEPS_AHEAD, KERNEL = (3, 2), 7
DELAY = sum(STEPS_AHEAD)
PLACES = 375
"""A stream has no end, so its positions start again after this many steps."""
_HEAD_WIDTH = 64
_TAUGHT_LAYER = 8
"""The teacher's layer whose output the student learns to predict."""

Weights = Mapping[str, Tensor]
"""A Whisper encoder's, by their names in the published checkpoint."""


class Stem(nn.Module):
    """Whisper's two convolutions, as products that look only backwards. One vector every 20 ms."""

    def __init__(self, whisper: Weights) -> None:
        super().__init__()
        width = len(whisper["conv1.bias"])
        self.first, self.second = nn.Linear(3 * MEL_BANDS, width), nn.Linear(3 * width, width)
        self.voice = nn.Linear(MEL_BANDS, width)
        # Whisper has 80 bands of unit area on Slaney's scale, in units of 40 dB.
        mels = np.linspace(0, 45.245, 82)[1:-1]
        hertz = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
        spread = np.stack([np.interp(hertz, MEL_CENTRES, band) for band in np.eye(MEL_BANDS)], 1)
        areas = MEL_BANK.sum(axis=1)
        offsets = torch.tensor(-0.85 - np.log10(areas / areas[8]) / 4, dtype=torch.float32)
        self.register_buffer("offsets", offsets)
        first = whisper["conv1.weight"].mT @ torch.tensor(spread, dtype=torch.float32)
        _fill(self.first, first.flatten(1), whisper["conv1.bias"])
        _fill(self.second, whisper["conv2.weight"].mT.flatten(1), whisper["conv2.bias"])
        _fill(self.voice, 0, 0)

    def forward(self, steps: Tensor) -> Tensor:
        """The first of the steps is only context."""
        scaled = steps / (40 * CODES_A_DB) + self.offsets
        frames = scaled[:, :, :STRIDE].flatten(1, 2)
        x = functional.gelu(
            self.first(torch.cat((frames[:, 1:-2], frames[:, 2:-1], frames[:, 3:]), -1))
        )
        x = functional.gelu(self.second(torch.cat((x[:, :-2:2], x[:, 1:-1:2], x[:, 2::2]), -1)))
        pairs = x.reshape(x.shape[0], -1, 2, self.second.out_features)
        return pairs + self.voice(scaled[:, 1:, STRIDE:])


class Layer(nn.Module):
    def __init__(self, whisper: Weights, number: int) -> None:
        super().__init__()
        prefix = f"layers.{number}."
        own = {k.removeprefix(prefix): each for k, each in whisper.items() if k.startswith(prefix)}
        self.width = width = len(own["fc2.bias"])
        self.heads = width // _HEAD_WIDTH
        self.norm, self.project = nn.LayerNorm(width), nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.change = _feed_forward(width, 4 * width)
        own["self_attn.k_proj.bias"] = torch.zeros(width)
        joined = (
            torch.cat([own[f"self_attn.{x}_proj.{part}"] for x in "qkv"])
            for part in ("weight", "bias")
        )
        _fill(self.project, *joined)
        for module, name in (
            (self.norm, "self_attn_layer_norm"),
            (self.out, "self_attn.out_proj"),
            (self.change[0], "final_layer_norm"),
            (self.change[1], "fc1"),
            (self.change[3], "fc2"),
        ):
            _fill(module, own[f"{name}.weight"], own[f"{name}.bias"])

    def forward(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        """With a `bias` (heads, steps, PAST + steps), the steps follow a blank memory."""
        query, key, value = (
            self.project(self.norm(x)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        if bias is None:
            heard = functional.scaled_dot_product_attention(query, key, value)
        else:
            key, value = (functional.pad(each, (0, 0, PAST, 0)) for each in (key, value))
            heard = (query * _HEAD_WIDTH**-0.5 @ key.mT + bias).softmax(-1) @ value
        return self.finish(x, heard.transpose(1, 2).flatten(2))

    def finish(self, x: Tensor, heard: Tensor) -> Tensor:
        x = x + self.out(heard)
        return x + functional.dropout(self.change(x), 0.1, self.training and x.is_cuda)


class Mixer(nn.Module):
    """Mixes neighbouring steps, which gives the last step of a block its look-ahead."""

    def __init__(self, width: int, ahead: int) -> None:
        super().__init__()
        self.ahead, self.change = ahead, _feed_forward(width, 2 * width)
        self.taps = nn.Parameter(0.3 * torch.randn(KERNEL, width))

    def forward(self, x: Tensor) -> Tensor:
        """The first KERNEL - 1 steps are only context, and the output runs `ahead` steps late."""
        shifted = [x[:, tap : tap - KERNEL + 1 or None] for tap in range(KERNEL)]
        first, *rest = map(torch.mul, shifted, self.taps.unbind())
        return shifted[-1 - self.ahead] + self.change(sum(rest, first))


class Teacher(nn.Module):
    """Hears a whole row at once, every 20 ms."""

    def __init__(self, whisper: Weights, symbols: int) -> None:
        super().__init__()
        self.stem, self.layers = Stem(whisper), _layers(whisper)
        self.width = self.layers[0].width
        self.register_buffer("places", _places(whisper))
        self.norm, self.head = nn.LayerNorm(self.width), nn.Linear(2 * self.width, symbols)
        _fill(self.norm, whisper["layer_norm.weight"], whisper["layer_norm.bias"])

    def forward(self, steps: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and features for all but the last DELAY steps."""
        hidden = self.hidden(steps, places)
        logits, features = self.head(self.norm(hidden[-1]).flatten(2)), hidden[:_TAUGHT_LAYER][-1]
        return logits[:, :-DELAY], features[:, :-DELAY].mean(2)

    def hidden(self, steps: Tensor, places: Tensor) -> list[Tensor]:
        """Each layer's output, as (rows, steps, 2, width)."""
        x, outputs = (self.stem(_after_silence(steps)) + self.places[places]).flatten(1, 2), []
        for layer in self.layers:
            outputs.append((x := layer(x)).unflatten(1, (-1, 2)))
        return outputs


class Student(nn.Module):
    """Hears a block at a time, every 40 ms."""

    def __init__(self, whisper: Weights, symbols: int, teacher_width: int) -> None:
        super().__init__()
        self.stem, self.layers = Stem(whisper), _layers(whisper)
        self.width = width = self.layers[0].width
        self.merge = nn.Linear(2 * width, width)
        _fill(self.merge, 0, 0)
        self.register_buffer("places", _places(whisper).mean(1).half())
        distances = torch.arange(1 - BLOCK - PAST, BLOCK).abs()
        slopes = 2.0 ** -torch.arange(self.layers[0].heads)
        self.nearness = nn.Parameter(
            (-slopes[:, None] * distances / 100).repeat(len(self.layers), 1, 1)
        )
        self.norm = nn.LayerNorm(width)
        _fill(self.norm, whisper["layer_norm.weight"], whisper["layer_norm.bias"])
        self.mixers = nn.ModuleList(Mixer(width, ahead) for ahead in STEPS_AHEAD)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, symbols))
        self.imitate = nn.Linear(width, teacher_width)

    def forward(self, steps: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and features for all but the last DELAY steps."""
        x = self.mix(self.features(steps, places))
        return self.head(x), self.imitate(x)

    def features(self, steps: Tensor, places: Tensor) -> Tensor:
        return self.norm(self.hidden(steps, places)[-1])

    def mix(self, x: Tensor) -> Tensor:
        for mixer in self.mixers:
            x = mixer(functional.pad(x, (0, 0, KERNEL - 1, 0)))
        return x[:, DELAY:]

    def hidden(self, steps: Tensor, places: Tensor) -> list[Tensor]:
        """Each layer's output."""
        x, outputs = self.embed(_after_silence(steps), places), []
        for layer, bias in zip(self.layers, self.biases(x.shape[1]), strict=True):
            outputs.append(x := layer(x, bias))
        return outputs

    def embed(self, steps: Tensor, places: Tensor) -> Tensor:
        pairs = self.stem(steps)
        # The mean is kept out of the product, where 8 bits would round the rest away beside it.
        return pairs.mean(2) + self.merge(pairs.flatten(2)) + self.places[places].float()

    def biases(self, steps: int) -> Tensor:
        """(layers, heads, steps, PAST + steps), and minus infinity where a step cannot attend."""
        own = torch.arange(steps, device=self.nearness.device)[:, None]
        others = torch.arange(-PAST, steps, device=own.device)
        first = own // BLOCK * BLOCK
        # A product, because the gradient of indexing is slow on a GPU.
        which = (
            others - own + PAST + BLOCK - 1
            == torch.arange(self.nearness.shape[-1], device=own.device)[:, None, None]
        )
        # Scaled up, so that these few weights learn faster than the rest.
        learnt = torch.einsum("lhd,dqk->lhqk", 10 * self.nearness, which.float())
        return learnt.masked_fill((others < first - PAST) | (others >= first + BLOCK), -torch.inf)


def _after_silence(steps: Tensor) -> Tensor:
    return functional.pad(steps, (0, 0, 0, 0, 1, 0))


def _places(whisper: Weights) -> Tensor:
    return whisper["embed_positions.weight"][: 2 * PLACES].unflatten(0, (PLACES, 2)).clone()


def _layers(whisper: Weights) -> nn.ModuleList:
    count = sum(name.endswith("fc1.bias") for name in whisper)
    return nn.ModuleList(Layer(whisper, number) for number in range(count))


def _feed_forward(width: int, inner: int) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, inner), nn.GELU(), nn.Linear(inner, width)
    )


@torch.no_grad()
def _fill(module: nn.Module, weight: Tensor | float, bias: Tensor | float) -> None:
    module.weight[:], module.bias[:] = weight, bias
