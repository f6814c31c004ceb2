"""Steps many streams' front ends together: call overhead, not arithmetic, is what audio costs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field

from tonelark.frames import listener, table
from tonelark.frames.classic_pitch import classic_pitch
from tonelark.frames.listener import LOOK_AHEAD, STRIDE
from tonelark.frames.spectrum import HOP, WINDOW, centroids, levels, magnitudes
from tonelark.frames.table import Frames
from tonelark.state import Doubles, Floats, no_floats

BATCH_FRAMES = 400
"""More than this at once no longer fits the processor's cache."""
_FULL_SCALE = 0.98
_NO_ROWS = no_floats(table.COLUMNS)

# glibc hands large blocks back to the system, and faulting them in again for every batch adds a
# quarter to the analyzer's cost. Freeing one block of this size makes it keep the smaller ones.
np.empty(2**23, np.uint8)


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

    def finish(self) -> Frames:
        """The frames still waiting at the end of a stream, which some silence brings out."""
        if not len(self.tail):
            return Frames(0, _NO_ROWS)
        stop = self.measured + len(range(WINDOW // 2, len(self.tail), HOP))
        silence = np.full(samples_for(STRIDE), self.tail[-HOP:].mean())
        [frames] = measure([self], [silence])
        frames.rows = frames.rows[: stop - frames.first]
        return frames


def samples_for(frame: int) -> int:
    """How much of a stream must have arrived before this frame can be decided."""
    return (frame + LOOK_AHEAD) * HOP + WINDOW // 2


def measure(fronts: Sequence[FrontEnd], chunks: Sequence[Floats]) -> list[Frames]:
    """Give each front end its next 16 kHz samples, and return the frames that they complete."""
    results = []
    alike: defaultdict[tuple[int, bool], list[tuple[FrontEnd, Frames]]] = defaultdict(list)
    for front, chunk in zip(fronts, chunks, strict=True):
        if not len(front.tail) and len(chunk):
            front.tail = np.full(WINDOW // 2, chunk[0])
        front.tail = np.concatenate((front.tail, chunk))
        results.append(frames := Frames(max(front.measured - LOOK_AHEAD, 0), _NO_ROWS, chunk))
        if (count := ((len(front.tail) - WINDOW) // HOP + 1) // STRIDE * STRIDE) > 0:
            alike[count, front.classic].append((front, frames))
    for (count, _), group in alike.items():
        together = max(1, BATCH_FRAMES // count)
        for first in range(0, len(group), together):
            batch, outputs = zip(*group[first : first + together], strict=True)
            for frames, rows in zip(outputs, _measure_equal(batch, count), strict=True):
                frames.rows = rows
    return results


def measure_whole(samples: Floats, *, classic: bool = False) -> Frames:
    """The frames of a whole 16 kHz recording, as a stream would have them."""
    front, size = FrontEnd(classic), BATCH_FRAMES * HOP
    parts = [measure([front], [samples[at : at + size]])[0] for at in range(0, len(samples), size)]
    return Frames(0, np.concatenate([part.rows for part in (*parts, front.finish())]), samples)


def _measure_equal(fronts: Sequence[FrontEnd], count: int) -> list[Floats]:
    """Measure `count` more frames of each stream, and give the rows that are then decided."""
    audio = np.array([front.tail[: WINDOW + (count - 1) * HOP] for front in fronts])
    spectra = magnitudes(audio)
    fresh = _acoustics(audio, spectra, fronts[0].classic)
    heights, extremes = listener.relative_levels(
        fresh[..., table.INTENSITY],
        np.array([front.measured for front in fronts]),
        np.array([front.extremes for front in fronts]),
    )
    shape = fresh[..., table.MEL] - fresh[..., table.INTENSITY, None]
    rows = np.concatenate(([front.waiting for front in fronts], fresh), axis=1)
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


def _acoustics(audio: Floats, spectra: Floats, classic: bool) -> Floats:
    """Rows (streams, frames, columns) with all but the listener's columns filled in."""
    streams, count, bins = spectra.shape
    flat = spectra.reshape(-1, bins)
    rows = np.zeros((len(flat), table.COLUMNS), np.float32)
    rows[:, table.INTENSITY], rows[:, table.MEL] = levels(flat)
    rows[:, table.CENTROID] = centroids(flat)
    if classic:
        rows[:, table.CLASSIC_PITCH] = classic_pitch(flat)
    centres = np.abs(audio[:, (WINDOW - HOP) // 2 :][:, : count * HOP])
    if centres.max() >= _FULL_SCALE:
        rows[:, table.CLIPPED] = (centres.reshape(-1, HOP) >= _FULL_SCALE).sum(axis=1)
    return rows.reshape(streams, count, -1)
