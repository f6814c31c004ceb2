"""The `frames` event, and numbers as events carry them."""

from math import isnan

import numpy as np

from tonelark.events import FrameTracks
from tonelark.frames.envelope import HIGH_PITCH, formants
from tonelark.frames.table import STEP, Frames
from tonelark.state import Doubles, Floats


def seconds_at(frame: float) -> float:
    return round(frame * STEP, 3)


def reported(values: Floats | Doubles) -> list[float | None]:
    return [None if isnan(value) else round(value, 1) for value in values.tolist()]


def frame_tracks(frames: Frames) -> FrameTracks:
    f0 = frames.f0
    resonances = np.full((len(frames), 2), np.nan)
    for high, voiced in ((False, f0 <= HIGH_PITCH), (True, f0 > HIGH_PITCH)):
        if voiced.any():
            resonances[voiced] = formants(frames.mel[voiced], high=high)
    return FrameTracks(
        start=seconds_at(frames.first),
        step=STEP,
        speech=[round(value, 4) for value in frames.speech.tolist()],
        f0=reported(f0),
        f1=reported(resonances[:, 0]),
        f2=reported(resonances[:, 1]),
        intensity=reported(np.where(frames.intensity > -10, frames.intensity, np.nan)),
    )
