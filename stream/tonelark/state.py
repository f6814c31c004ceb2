"""Arrays inside saved state.

Each stateful part of the analyzer keeps its state in a `msgspec.Struct`, so saving a stream is
one typed encoding of a tree of structs, and nothing is ever unpickled.
"""

from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from tonelark_models.arrays import Doubles as Doubles
from tonelark_models.arrays import Floats as Floats

T = TypeVar("T")


class Unsaved:
    """Arrays that are too large to save, and can be worked out again. They come back as None."""

    arrays: list[Floats] | None = None


def _encode_array(value: Any) -> Any:
    if isinstance(value, Unsaved):
        return None
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, value.tobytes()


def _decode_array(kind: type, value: Any) -> NDArray[Any] | Unsaved:
    if kind is Unsaved:
        return Unsaved()
    dtype, shape, content = value
    return np.frombuffer(content, dtype).reshape(shape).copy()


def pack(state: object) -> bytes:
    return msgspec.msgpack.encode(state, enc_hook=_encode_array)


def unpack(packed: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(packed, type=kind, dec_hook=_decode_array)


def no_floats(*row_shape: int) -> Floats:
    return np.zeros((0, *row_shape), np.float32)
