"""Watches the recording conditions, and warns when they would spoil the annotations."""

import numpy as np
from msgspec import Struct, field

from tonelark.events import AudioWarning, WarningCode
from tonelark.frames import table
from tonelark.frames.table import Frames
from tonelark.frames.tracks import seconds_at
from tonelark.state import Floats

_PERIOD = 100
_REPEAT_AFTER = 30 * _PERIOD
_DEAD_DB, _FAINT_DB, _LOUD_DB = 0, 42, 66
_LEAST_CONTRAST_DB = 12
# A file normalised to full scale touches it for a sample or two without being clipped.
_CLIPPED_SAMPLES = 5
_WATCHED = slice(table.CLIPPED + 1)

# The periods in a row that a condition must hold for, and what to do about it.
_WARNINGS: dict[WarningCode, tuple[int, str]] = {
    "clipping": (1, "The audio is clipped. Lower the gain, or move the microphone away."),
    "no_signal": (3, "There is no signal. Check that the microphone is plugged in and not muted."),
    "too_quiet": (2, "The voice is very faint. Raise the gain, or move the microphone closer."),
    "noisy": (4, "The room is nearly as loud as the voice. Move the microphone closer."),
}
_Warnings = list[tuple[int, AudioWarning]]
"""Each with the frame that decided it."""


class RoomWatch(Struct):
    """Judges each whole second of the stream."""

    pending: list[Floats] = field(default_factory=list)
    judged: int = 0
    voice_db: float | None = None
    runs: dict[WarningCode, int] = field(default_factory=dict)
    warned: dict[WarningCode, int] = field(default_factory=dict)

    def step(self, frames: Frames) -> _Warnings:
        if not len(frames):
            return []
        self.pending.append(frames.rows[:, _WATCHED].copy())
        if frames.stop < self.judged + _PERIOD:
            return []
        rows = np.concatenate(self.pending)
        whole = len(rows) // _PERIOD * _PERIOD
        self.pending = [rows[whole:].copy()]
        periods = rows[:whole].reshape(-1, _PERIOD, rows.shape[1])
        levels = np.sort(periods[..., table.INTENSITY], axis=1)
        near = np.where(periods[..., table.NEAR] > 0.5, periods[..., table.INTENSITY], 0)
        summaries = zip(
            levels[:, -1].tolist(),
            levels[:, _PERIOD // 10].tolist(),
            np.sort(near, axis=1)[:, -_PERIOD // 10].tolist(),
            periods[..., table.CLIPPED].max(axis=1).tolist(),
            strict=True,
        )
        return [due for summary in summaries for due in self._judge(*summary)]

    def finish(self) -> _Warnings:
        clipped = any(is_clipped(Frames(0, rows)) for rows in self.pending)
        return self._warn({"clipping": clipped})

    def _judge(self, loudest: float, background: float, voice: float, clipped: float) -> _Warnings:
        self.judged += _PERIOD
        conditions: dict[WarningCode, bool] = {
            "clipping": clipped >= _CLIPPED_SAMPLES,
            "no_signal": loudest < _DEAD_DB,
        }
        if voice:
            self.voice_db = voice
            conditions["too_quiet"] = loudest < _FAINT_DB
        limit = _LOUD_DB if self.voice_db is None else self.voice_db - _LEAST_CONTRAST_DB
        conditions["noisy"] = background > limit
        return self._warn(conditions)

    def _warn(self, conditions: dict[WarningCode, bool]) -> _Warnings:
        due: _Warnings = []
        for code, holds in conditions.items():
            self.runs[code] = self.runs.get(code, 0) + 1 if holds else 0
            needed, message = _WARNINGS[code]
            rested = self.judged - self.warned.get(code, -_REPEAT_AFTER) >= _REPEAT_AFTER
            if self.runs[code] >= needed and rested:
                self.warned[code] = self.judged
                warning = AudioWarning(time=seconds_at(self.judged), code=code, message=message)
                due.append((self.judged - 1, warning))
        return due


def is_clipped(frames: Frames) -> bool:
    return bool(frames.clipped.max(initial=0) >= _CLIPPED_SAMPLES)
