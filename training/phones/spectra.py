"""Mel spectra of the corpora, measured once and kept."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from tonelark.frames import spectrum
from tonelark.state import Floats


def measure(path: Path) -> Floats:
    padded = np.pad(soundfile.read(path, dtype="float32")[0], spectrum.WINDOW // 2)
    return spectrum.levels(spectrum.magnitudes(padded[None])[0])[1]


def cached(paths: Sequence[Path], cache: Path) -> list[Floats]:
    if not cache.exists():
        mels = [measure(path).astype(np.float16) for path in paths]
        np.savez(cache, mel=np.concatenate(mels), ends=np.cumsum([len(mel) for mel in mels]))
    with np.load(cache) as kept:
        return np.split(kept["mel"].astype(np.float32), kept["ends"][:-1])
