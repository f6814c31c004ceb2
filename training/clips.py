"""Clean speech with its truth: where it sounds, and at what pitch."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import parselmouth
import pysptk
from scipy import ndimage

from tonelark.audio.resample import RATE
from tonelark.frames import STEP
from tonelark.frames.spectrum import HOP
from tonelark.learn import augment
from tonelark.learn.tokens.sessions import true_bounds
from tonelark.state import Floats

_MARGIN = 4
_JUMP = 0.2
"""Octaves from one frame to the next."""
TRACKS = ("f0", "voiced", "active", "phones")


@dataclass(frozen=True)
class Clip:
    """The tracks have a value for each 10 ms, centred on the same samples as frames are."""

    samples: Floats
    f0: Floats
    """Hz; NaN where unvoiced or unknown."""
    voiced: Floats
    """1 or 0, and 0.5 where that is unknown."""
    active: Floats
    phones: Floats
    """The code of each English phone, and 0 where there is none or it is unknown."""
    speaker: str
    gender: str
    syllable: tuple[str, str, str] | None = None
    """Initial, final and tone, for a Mandarin token."""
    centre: float = 0
    """The middle of the speaker's pitch range in Hz."""

    def filled_f0(self) -> Floats:
        """Carried across what is unvoiced or unknown."""
        known = np.flatnonzero(np.isfinite(self.f0))
        return np.interp(np.arange(len(self.f0)), known, self.f0[known]).astype(np.float32)

    def faster(self, factor: float) -> Self:
        samples = augment.change_speed(self.samples, factor)
        count = len(samples) // HOP
        source = np.minimum(np.arange(count) * factor, len(self.f0) - 1)
        nearest = np.rint(source).astype(int)
        f0 = np.interp(source, np.arange(len(self.f0)), self.f0)
        return replace(
            self,
            samples=samples[: count * HOP],
            f0=(np.where(np.isnan(f0), self.f0[nearest], f0) * factor).astype(np.float32),
            voiced=self.voiced[nearest],
            active=self.active[nearest],
            phones=self.phones[nearest],
            centre=self.centre * factor,
        )

    def part(self, first: int, stop: int) -> Self:
        """These frames, faded at the cuts."""
        first = max(first, 0)
        samples = self.samples[first * HOP : stop * HOP].copy()
        fade = np.linspace(0, 1, HOP, dtype=np.float32)
        samples[:HOP] *= fade
        samples[-HOP:] *= fade[::-1]
        tracks = {name: getattr(self, name)[first:stop] for name in TRACKS}
        return replace(self, samples=samples, **tracks)


def measured(
    samples: Floats,
    speaker: str,
    gender: str,
    syllable: tuple[str, str, str] | None,
    phones: Floats | None = None,
) -> Clip | None:
    """Label a real recording. Pitch counts as known only where Praat and RAPT agree."""
    bounds = true_bounds(samples) if syllable else None
    samples = np.pad(samples, (8 * HOP, 8 * HOP - len(samples) % HOP))
    samples /= np.float32(augment.speech_level(samples) / 0.05)
    count = len(samples) // HOP
    floor, ceiling = (55, 400) if gender == "male" else (90, 700)
    track = parselmouth.Sound(samples, RATE).to_pitch_ac(STEP, floor, pitch_ceiling=ceiling)
    hertz = track.selected_array["frequency"]
    praat = np.interp(
        np.arange(count) * STEP, track.xs(), np.where(hertz > 0, hertz, np.nan), np.nan, np.nan
    )
    rapt = pysptk.rapt(samples * 32768, RATE, HOP, min=floor, max=ceiling)[:count]
    voiced = (np.isfinite(praat) * 0.5 + (rapt > 0) * 0.5).astype(np.float32)
    f0 = np.where(np.abs(rapt / praat - 1) < 0.1, praat, np.nan).astype(np.float32)
    if np.isfinite(f0).sum() < 5:
        return None
    if syllable:
        f0 = _without_jumps(f0)
    if syllable and syllable[2] == "4" and np.isfinite(f0).any():
        # After a fall, the room's echo of the high start is louder than the voice.
        peak = int(np.nanargmax(f0))
        fall = f0[peak:]
        fall[fall > 1.12 * np.fmin.accumulate(fall)] = np.nan
    if bounds:
        times = (np.arange(count) - 8) * STEP
        active = ((times >= bounds[0]) & (times < bounds[1])).astype(np.float32)
    else:
        active = activity(samples, voiced)
    if not active.any():
        return None
    voiced *= active
    f0[active == 0] = np.nan
    phones = np.zeros_like(active) if phones is None else np.pad(phones, 8)
    clip = Clip(samples, f0, voiced, active, phones, speaker, gender, syllable)
    sounding = np.flatnonzero(active)
    return clip.part(sounding[0] - _MARGIN, sounding[-1] + 1 + _MARGIN)


def _without_jumps(f0: Floats) -> Floats:
    """What continues the longest run. In creak, both trackers can follow a subharmonic."""
    octaves, kept = np.log2(f0), np.full_like(f0, np.nan)
    runs, _ = ndimage.label(np.abs(np.diff(octaves)) < _JUMP)
    start = int((runs == np.bincount(runs, runs > 0).argmax()).argmax())
    for frames in (range(start, len(f0)), range(start, -1, -1)):
        last = start
        for frame in frames:
            if abs(octaves[frame] - octaves[last]) < min(_JUMP + 0.03 * abs(frame - last), 0.7):
                kept[frame], last = f0[frame], frame
    return kept


def activity(samples: Floats, voiced: Floats) -> Floats:
    """Frames well above the floor that belong to a voiced stretch, so no breath and no click."""
    clean = augment.shape_spectrum(samples, [70, 130], [-60, 0])
    power = np.square(np.roll(clean, HOP // 2)).reshape(-1, HOP).mean(axis=1)
    level = 10 * np.log10(ndimage.convolve1d(power, [0.1, 0.8, 0.1]) + 1e-12)
    floor = np.percentile(level[9:-9], 10) if len(level) > 20 else -np.inf
    loud = level > np.clip(floor + 8, level.max() - 35, level.max() - 26)
    stretches, _ = ndimage.label(ndimage.binary_closing(loud, np.ones(8)))
    has_voice = np.bincount(stretches, weights=voiced == 1) >= 3
    has_voice[0] = False
    active: Floats = has_voice[stretches].astype(np.float32)
    return active


def first_to_last(flags: np.ndarray) -> np.ndarray:
    """True from the first true flag to the last."""
    return np.maximum.accumulate(flags) & np.maximum.accumulate(flags[::-1])[::-1]
