"""Runs ONNX networks."""

from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from tonelark_models.arrays import Floats
from tonelark_models.storage import ModelError

onnxruntime.disable_telemetry_events()


class Network:
    """One thread only: workers and jobs use the other cores, and idle pool threads spin."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Patterns are cached for each input shape, and live batches come in every shape.
        options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(
                f"Cannot load the model '{path.parent.name}': {path.name} is missing or damaged. "
                "Copy the whole folder again."
            ) from error

    def __call__(self, **inputs: NDArray[Any]) -> list[Floats]:
        outputs: list[Floats] = self._session.run(None, inputs)
        return outputs
