"""The front end's output: one row of measurements every 10 ms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tonelark.state import Floats

STEP = 0.01
MEL_BANDS = 48

SPEECH, NEAR, VOICING, PITCH, INTENSITY, CENTROID, CLIPPED = range(7)
HEARD = slice(SPEECH, PITCH + 1)
CLASSIC_PITCH = slice(7, 10)
MEL = slice(10, 10 + MEL_BANDS)
COLUMNS = MEL.stop


@dataclass(slots=True)
class Frames:
    """Consecutive frames of one stream. Frame i is centred on `i * STEP` seconds."""

    first: int
    rows: Floats
    samples: Floats | None = None
    """The 16 kHz audio that arrived with these frames. It runs ahead of them."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        samples = np.concatenate([part.samples for part in parts if part.samples is not None])
        return cls(parts[0].first, np.concatenate([part.rows for part in parts]), samples)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def stop(self) -> int:
        return self.first + len(self.rows)

    def between(self, first: int, stop: int) -> Self:
        """The frames with these indexes in the stream, as far as they are here."""
        first = max(first, self.first)
        return type(self)(first, self.rows[first - self.first : max(stop - self.first, 0)])

    @property
    def speech(self) -> Floats:
        """The probability that someone has the floor. It stays high between words."""
        return self.rows[:, SPEECH]

    @property
    def near(self) -> Floats:
        """The probability that the nearest voice is sounding. It falls in every pause."""
        return self.rows[:, NEAR]

    @property
    def voicing(self) -> Floats:
        """The probability that the nearest voice is voiced."""
        return self.rows[:, VOICING]

    @property
    def pitch(self) -> Floats:
        """The likeliest F0 in Hz, voiced or not."""
        return self.rows[:, PITCH]

    @property
    def f0(self) -> Floats:
        """F0 in Hz, NaN where unvoiced."""
        return np.where(self.voicing > 0.5, self.pitch, np.float32(np.nan))

    @property
    def intensity(self) -> Floats:
        """dB on Praat's scale, without rumble and hum. Digital silence is below 0."""
        return self.rows[:, INTENSITY]

    @property
    def centroid(self) -> Floats:
        """The centre of gravity of the magnitude spectrum in Hz."""
        return self.rows[:, CENTROID]

    @property
    def clipped(self) -> Floats:
        """How many of the frame's central 10 ms of samples are at full scale."""
        return self.rows[:, CLIPPED]

    @property
    def classic_pitch(self) -> Floats:
        """The published method's raw pitch tracks, for models that ask for them."""
        return self.rows[:, CLASSIC_PITCH]

    @property
    def mel(self) -> Floats:
        """Band energies in dB, on the scale of `intensity`."""
        return self.rows[:, MEL]
