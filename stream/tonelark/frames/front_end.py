"""Steps many streams' front ends together: call overhead, not arithmetic, is what audio costs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field

from tonelark.frames import listener, table
from tonelark.frames.classic_pitch import classic_pitch
from tonelark.frames.listener import LOOK_AHEAD
from tonelark.frames.spectrum import HOP, WINDOW, centroids, levels, magnitudes
from tonelark.frames.table import Frames
from tonelark.state import Doubles, Floats, no_floats

BATCH_FRAMES = 400
"""More than this at once no longer fits the processor's cache."""
_FULL_SCALE = 0.98


class FrontEnd(Struct):
    classic: bool = False
    """Whether to measure the published method's pitch tracks too."""
    measured: int = 0
    tail: Floats = field(default_factory=no_floats)
    """The samples from the start of the next window."""
    waiting: Floats = field(
        default_factory=lambda: np.zeros((LOOK_AHEAD, table.COLUMNS), np.float32)
    )
    """Rows that the listener has yet to decide."""
    memory: Floats = field(default_factory=listener.blank_memory)
    extremes: Doubles = field(default_factory=listener.blank_extremes)

    def padding(self) -> Floats:
        """Silence that brings out the frames still waiting at the end of a stream."""
        if not len(self.tail):
            return no_floats()
        return np.full(WINDOW // 2 + LOOK_AHEAD * HOP - 1, self.tail[-HOP:].mean())


def measure(fronts: Sequence[FrontEnd], chunks: Sequence[Floats]) -> list[Frames]:
    """Give each front end its next 16 kHz samples, and return the frames that they complete."""
    results = []
    by_count: defaultdict[tuple[int, bool], list[int]] = defaultdict(list)
    for place, (front, chunk) in enumerate(zip(fronts, chunks, strict=True)):
        if not len(front.tail) and len(chunk):
            front.tail = np.full(WINDOW // 2, chunk[0])
        front.tail = np.concatenate((front.tail, chunk))
        if len(front.tail) >= WINDOW:
            by_count[(len(front.tail) - WINDOW) // HOP + 1, front.classic].append(place)
        results.append(Frames(max(front.measured - LOOK_AHEAD, 0), _NO_ROWS, chunk))
    for (count, _), places in by_count.items():
        together = max(1, BATCH_FRAMES // count)
        for offset in range(0, len(places), together):
            batch = places[offset : offset + together]
            measured = _measure_equal([fronts[place] for place in batch], count)
            for place, rows in zip(batch, measured, strict=True):
                results[place].rows = rows
    return results


def measure_whole(samples: Floats, *, classic: bool = False) -> Frames:
    """The frames of a whole 16 kHz recording, as a stream would have them."""
    front, size = FrontEnd(classic), BATCH_FRAMES * HOP
    parts = [measure([front], [samples[at : at + size]])[0] for at in range(0, len(samples), size)]
    parts += measure([front], [front.padding()])
    return Frames(0, np.concatenate([part.rows for part in parts]), samples)


_NO_ROWS = no_floats(table.COLUMNS)


def _measure_equal(fronts: list[FrontEnd], count: int) -> list[Floats]:
    audio = np.array([front.tail[: WINDOW + (count - 1) * HOP] for front in fronts])
    spectra = magnitudes(audio)
    flat = spectra.reshape(-1, spectra.shape[-1])
    fresh = np.zeros((len(flat), table.COLUMNS), np.float32)
    fresh[:, table.INTENSITY], fresh[:, table.MEL] = levels(flat)
    fresh[:, table.CENTROID] = centroids(flat)
    if fronts[0].classic:
        fresh[:, table.CLASSIC_PITCH] = classic_pitch(flat)
    centres = np.abs(audio[:, (WINDOW - HOP) // 2 :][:, : count * HOP])
    if centres.max() >= _FULL_SCALE:
        fresh[:, table.CLIPPED] = (centres.reshape(-1, HOP) >= _FULL_SCALE).sum(axis=1)
    new_rows = fresh.reshape(len(fronts), count, -1)

    rows = np.concatenate((np.array([front.waiting for front in fronts]), new_rows), axis=1)
    heights, extremes = listener.relative_levels(
        new_rows[..., table.INTENSITY],
        np.array([front.measured for front in fronts]),
        np.array([front.extremes for front in fronts]),
    )
    shape = new_rows[..., table.MEL] - new_rows[..., table.INTENSITY, None]
    rows[:, :count, table.HEARD], memories = listener.listen(
        spectra, shape, heights, np.array([front.memory for front in fronts])
    )
    decided = []
    for front, own, memory, own_extremes in zip(fronts, rows, memories, extremes, strict=True):
        decided.append(own[max(LOOK_AHEAD - front.measured, 0) : count])
        # Copies, or an idle stream would keep its whole batch alive.
        front.tail = front.tail[count * HOP :].copy()
        front.waiting = own[count:].copy()
        front.memory = memory.copy()
        front.extremes = own_extremes.copy()
        front.measured += count
    return decided
