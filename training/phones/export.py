"""Writes the network as ONNX with 8-bit products, and with its past as one vector a stream."""

from pathlib import Path
from types import SimpleNamespace

import torch
from onnxruntime import quantization
from torch import Tensor, nn

from tonelark.frames.table import MEL_BANDS
from training import fitting
from training.phones.network import KERNEL, STEM_PAST, STEPS_AHEAD, WIDTH, PhoneNetwork

_PAST_STEPS = KERNEL - 1
_PASTS = [STEM_PAST * MEL_BANDS * 2, len(STEPS_AHEAD) * _PAST_STEPS * WIDTH]
MEMORY = sum(_PASTS)


class _Streaming(nn.Module):
    """Steps are (time, streams, width), so that a shift in time is one copy."""

    def __init__(self, network: PhoneNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        streams, (stem_past, pasts) = frames.shape[0], memory.split(_PASTS, dim=1)
        frames = torch.cat((stem_past.reshape(-1, STEM_PAST, MEL_BANDS, 2), frames), dim=1)
        steps = self.network.stem(frames).view(streams, -1, WIDTH).transpose(0, 1)
        pasts = pasts.reshape(-1, _PASTS[1] // WIDTH, WIDTH).transpose(0, 1)
        shape, kept = steps.shape, []
        for block, past in zip(self.network.blocks, pasts.split(_PAST_STEPS), strict=True):
            steps = torch.cat((past, steps))
            kept.append(steps[-_PAST_STEPS:])
            # On a few steps, shifted copies are far quicker than a grouped convolution.
            shifted = [steps[tap : tap - _PAST_STEPS or None] for tap in range(KERNEL)]
            first, *rest = map(torch.mul, shifted, block.mix.weight.data[:, 0].T.contiguous())
            change = block.change(sum(rest, first).view(-1, WIDTH))
            steps = shifted[_PAST_STEPS - block.ahead] + change.view(shape)
        scores = self.network.head(steps.transpose(0, 1)).log_softmax(-1)
        parts = (frames[:, -STEM_PAST:], torch.cat(kept).transpose(0, 1))
        return scores, torch.cat([part.flatten(1) for part in parts], dim=1)


def export(network: PhoneNetwork, examples: Tensor, path: Path) -> None:
    """The scales are fixed on these frames, so a stream's scores do not depend on its batch."""
    inputs = {"frames": examples, "memory": torch.zeros(len(examples), MEMORY)}
    varying = {"frames": [0, 1], "memory": [0]}
    fitting.export(_Streaming(network), path, inputs, ["scores", "next_memory"], varying)
    feeds = iter([{name: each.numpy() for name, each in inputs.items()}])
    quantization.quantize_static(
        path,
        path,
        SimpleNamespace(get_next=lambda: next(feeds, None)),
        op_types_to_quantize=["Conv", "Gemm", "Relu"],
        per_channel=True,
        # With 8 bits in the weights too, AVX2's sums of two products would saturate.
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm"]},
    )
