"""A model on disk: a folder with `model.json`, `arrays.npz` and perhaps ONNX networks."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

FORMAT = 1
SHIPPED = Path(__file__).parent / "shipped"
_UNREADABLE = OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error
T = TypeVar("T")


class ModelError(ValueError):
    """A folder does not hold a model that this release can use."""


@dataclass(frozen=True)
class StoredModel:
    folder: Path
    kind: str
    """Which class reads it, such as `tokens-paper`."""
    name: str
    """The folder's name and a digest of its contents, as `stream_start` reports it."""
    config: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def save_model(
    folder: Path, kind: str, config: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write a model. Put its networks in the folder first, so that the digest covers them."""
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(folder / "arrays.npz", allow_pickle=False, **arrays)
    digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode())
    for path in [folder / "arrays.npz", *sorted(folder.glob("*.onnx"))]:
        digest.update(path.read_bytes())
    header = {"format": FORMAT, "kind": kind, "digest": digest.hexdigest()[:8], "config": config}
    (folder / "model.json").write_text(json.dumps(header, indent=1) + "\n", encoding="utf-8")


def load_model(folder: Path) -> StoredModel:
    try:
        header = json.loads((folder / "model.json").read_bytes())
        if header["format"] > FORMAT:
            raise ModelError("it was saved by a newer release, so upgrade Tonelark")
        with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
            name = f"{folder.name}@{header['digest']}"
            return StoredModel(folder, header["kind"], name, header["config"], dict(arrays))
    except _UNREADABLE as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise ModelError(
            f"Cannot load the model '{folder.name}': {cause}. "
            "Give a folder that `tonelark train` wrote."
        ) from error


def load_shared(folder: Path, build: Callable[[StoredModel], T]) -> T:
    """One object for all the streams that use a folder, until the folder is written again."""
    header = folder / "model.json"
    return cast(T, _built(folder, header.stat().st_mtime_ns if header.is_file() else 0, build))


@lru_cache(maxsize=16)
def _built(folder: Path, _modified: int, build: Callable[[StoredModel], object]) -> object:
    return build(load_model(folder))
