"""Writes the network as ONNX, with its past as one vector a stream."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from tonelark.frames.table import MEL_BANDS
from training.phones.network import KERNEL, STEM_PAST, STEPS_AHEAD, WIDTH, PhoneNetwork

_PASTS = [STEM_PAST * MEL_BANDS * 2, *[(KERNEL - 1) * WIDTH] * len(STEPS_AHEAD)]
MEMORY = sum(_PASTS)


class _Streaming(nn.Module):
    def __init__(self, network: PhoneNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        stem_past, *pasts = memory.split(_PASTS, dim=1)
        frames = torch.cat((stem_past.reshape(-1, STEM_PAST, MEL_BANDS, 2), frames), dim=1)
        kept, steps = [frames[:, -STEM_PAST:].flatten(1)], self.network.stem(frames)
        for block, past in zip(self.network.blocks, pasts, strict=True):
            steps = torch.cat((past.reshape(-1, KERNEL - 1, WIDTH), steps), dim=1)
            kept.append(steps[:, 1 - KERNEL :].flatten(1))
            # On a few steps, shifted copies are far quicker than a grouped convolution.
            shifted = [steps[:, tap : tap + 1 - KERNEL or None] for tap in range(KERNEL)]
            first, *rest = (copy * tap for copy, tap in zip(shifted, block.taps.data, strict=True))
            steps = shifted[KERNEL - 1 - block.ahead] + block.change(sum(rest, first))
        return self.network.head(steps).log_softmax(-1), torch.cat(kept, dim=1)


def export(network: PhoneNetwork, path: Path) -> None:
    written = io.BytesIO()
    torch.onnx.export(
        _Streaming(network).eval(),
        (torch.zeros(2, 20, MEL_BANDS, 2), torch.zeros(2, MEMORY)),
        written,
        input_names=["frames", "memory"],
        output_names=["scores", "next_memory"],
        dynamic_axes={"frames": {0: "streams", 1: "time"}, "memory": {0: "streams"}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(written.getvalue())
    # Stored as float16, and widened once when the model is loaded.
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT:
            name, half = weights.name, numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            cast = helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
