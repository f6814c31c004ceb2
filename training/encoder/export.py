"""Writes the student as streaming ONNX with 8-bit products, and reads it back to train further."""

import math
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from tonelark.frames.table import MEL_BANDS
from tonelark_models.encoder import BLOCK, STRIDE
from tonelark_models.storage import load_model, save_model
from training import fitting
from training.encoder.network import DELAY, KERNEL, PAST, PLACES, Student

_WEIGHT_LEVELS = 63
"""With 8 bits in the weights too, AVX2's sums of two products would saturate."""


class _Streaming(nn.Module):
    """Every product has one shape however many blocks and streams there are, so that its
    rounding does not depend on them."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student
        self.register_buffer("biases", student.biases(BLOCK).detach())

    def forward(self, steps: Tensor, places: Tensor, *memories: Tensor) -> tuple[Tensor, ...]:
        student, kept = self.student, []
        x = student.embed(steps.float(), places)
        streams, length = x.shape[:2]
        windows = torch.arange(0, length, BLOCK)[:, None] + torch.arange(PAST + BLOCK)
        pasts = iter(memories)
        for layer, bias in zip(student.layers, self.biases.unbind(), strict=True):
            size = layer.width // layer.heads
            parts = layer.project(layer.norm(x)).reshape(streams, -1, 3 * layer.heads, size)
            query, *fresh = parts.transpose(1, 2).split(layer.heads, 1)
            key, value = (torch.cat((next(pasts), each), 2) for each in fresh)
            kept += [key[:, :, -PAST:], value[:, :, -PAST:]]
            query = query.reshape(streams, layer.heads, -1, BLOCK, size)
            scores = query @ key[:, :, windows].transpose(3, 4) * size**-0.5 + bias[:, None]
            heard = (scores.softmax(-1) @ value[:, :, windows]).permute(0, 2, 3, 1, 4)
            x = layer.finish(x, heard.reshape(streams, -1, layer.width))
        x = student.norm(x)
        for mixer in student.mixers:
            x = torch.cat((next(pasts), x), 1)
            kept.append(x[:, 1 - KERNEL :])
            x = mixer(x)
        return student.head(x), *kept


def _memory_shapes(student: Student) -> list[list[int]]:
    heads = student.layers[0].heads
    attention = [[heads, PAST, student.width // heads]] * 2 * len(student.layers)
    return attention + [[KERNEL - 1, student.width]] * len(student.mixers)


def ship(student: Student, heads: dict[str, list[str]], out: Path) -> None:
    """`arrays.npz` has the few weights that the graph does not keep under their own names."""
    _export(student.eval(), out / "network.onnx")
    products = {f"{name}.weight" for name, _ in _linears(student)}
    rest = {
        name: each.detach().numpy()
        for name, each in student.named_parameters()
        if name not in products and not name.startswith("imitate")
    }
    mixed_blocks = math.ceil(len(student.mixers) * (KERNEL - 1) / BLOCK)
    config = {
        "heads": heads,
        "delay": DELAY,
        "places": PLACES,
        "reach": len(student.layers) * PAST + mixed_blocks * BLOCK,
        "memory": _memory_shapes(student),
    }
    save_model(out, "encoder", config, rest)


def read_back(student: Student, folder: Path) -> None:
    stored = {
        each.name: numpy_helper.to_array(each)
        for each in onnx.load(folder / "network.onnx").graph.initializer
    }
    weights = load_model(folder).arrays | {
        f"{name}.weight": (stored[f"{name}.codes"] * stored[f"{name}.scales"]).T
        for name, _ in _linears(student)
        if name != "imitate"
    }
    student.load_state_dict(
        {name: torch.tensor(each) for name, each in weights.items()}, strict=False
    )


def _export(student: Student, path: Path) -> None:
    memories = {
        f"memory{n}": torch.zeros(2, *shape) for n, shape in enumerate(_memory_shapes(student))
    }
    steps = torch.zeros(2, 1 + 2 * BLOCK, STRIDE + 1, MEL_BANDS, dtype=torch.uint8)
    varying = {"steps": [0, 1], "places": [0, 1]} | {name: [0] for name in memories}
    outputs = ["logits", *(f"next_{name}" for name in memories)]
    fitting.export(
        _Streaming(student),
        path,
        {"steps": steps, "places": torch.zeros(2, 2 * BLOCK, dtype=torch.long), **memories},
        outputs,
        varying,
    )
    model = onnx.load(path)
    _quantise(
        model.graph,
        {each.weight.detach().numpy().T.tobytes(): name for name, each in _linears(student)},
    )
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path)


def _linears(student: Student) -> list[tuple[str, nn.Linear]]:
    return [(name, each) for name, each in student.named_modules() if isinstance(each, nn.Linear)]


def _quantise(graph: onnx.GraphProto, names: dict[bytes, str]) -> None:
    """Each row of an input has its own scale, so it does not depend on its batch."""
    weights = {each.name: each for each in graph.initializer}
    constants = {"last_axis": np.array([-1]), "tiny": np.float32(1e-6), "zero": np.uint8(128)}
    constants |= {"step": np.float32(1 / 127)}
    nodes = []
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights:
            nodes.append(node)
            continue
        graph.initializer.remove(stored := weights[node.input[1]])
        matrix = numpy_helper.to_array(stored)
        name, x = names[matrix.tobytes()], node.input[0]
        scales = np.abs(matrix).max(axis=0).clip(1e-9) / _WEIGHT_LEVELS
        constants |= {
            f"{name}.codes": np.rint(matrix / scales).astype(np.int8),
            f"{name}.scales": scales,
        }
        size, top, safe, unit, codes, product = (f"{name}.{n}" for n in range(6))
        nodes += [
            helper.make_node("Abs", [x], [size]),
            helper.make_node("ReduceMax", [size, "last_axis"], [top]),
            helper.make_node("Add", [top, "tiny"], [safe]),
            helper.make_node("Div", [x, safe], [unit]),
            helper.make_node("QuantizeLinear", [unit, "step", "zero"], [codes]),
            helper.make_node(
                "MatMulIntegerToFloat",
                [codes, f"{name}.codes", "step", f"{name}.scales", "zero"],
                [product],
                domain="com.microsoft",
            ),
            helper.make_node("Mul", [product, safe], node.output),
        ]
    del graph.node[:]
    graph.node.extend(nodes)
    graph.initializer.extend(
        numpy_helper.from_array(np.asarray(v), k) for k, v in constants.items()
    )
