"""Recorded rooms."""

from pathlib import Path

import numpy as np

from tonelark.learn import corpora
from tonelark.state import Floats


def room_responses(folder: Path, part: corpora.Part) -> list[Floats]:
    """From the direct sound on, at unit energy. Every fourth room is for `test`."""
    paths = enumerate(sorted(folder.glob("rooms/*.flac")))
    rooms = [corpora.load(path) for place, path in paths if (place % 4 == 3) == (part == "test")]
    direct = [room[np.argmax(np.abs(room) > 0.5 * np.abs(room).max()) :] for room in rooms]
    return [room / np.linalg.norm(room) for room in direct]
