"""Other voices, rooms and microphones, a batch at a time. Speech comes in at a level of 1."""

import math
import random
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tonelark.audio.resample import RATE
from tonelark.frames.spectrum import FFT_SIZE, FREQUENCIES, MEL_BANK, MEL_CENTRES, TAPER, WINDOW
from tonelark.learn import augment, corpora
from tonelark_models import encoder
from training.fitting import DEVICE, wavy
from training.rooms import room_responses

_LEVEL = 0.03
"""Of a usual recording."""
_MOST_VOICES = 10
_ECHO_SAMPLES = 3 * RATE // 2
_TAPER, _BANK, _CENTRES, _HERTZ = (
    torch.tensor(each, dtype=torch.float32, device=DEVICE)
    for each in (TAPER, MEL_BANK.T, MEL_CENTRES, FREQUENCIES)
)
_ENVELOPE = (-0.5 * ((_HERTZ[:, None] - _HERTZ) / 130) ** 2).softmax(0)
"""Smooths the harmonics away."""
_BAND_MASKS, _TIME_MASKS = (1, 6), (3, 5)
"""How many, and the widest. Long gaps in time would teach the network to guess at words."""


class Rooms:
    def __init__(self, folder: Path, tape: Tensor, samples: int) -> None:
        """`tape` is speech at a level of 1, from which babble is made."""
        rng = np.random.default_rng(0)
        clips = [corpora.load(path) for path in corpora.noise_files(folder, "train")]
        noises = [augment.looped(clip, samples, rng) for clip in clips]
        noises += [augment.coloured_noise(samples, rng) for _ in clips]
        echoes = [
            np.pad(room, (0, _ECHO_SAMPLES))[:_ECHO_SAMPLES]
            for room in room_responses(folder, "train")
        ]
        self._noises, self._echoes = (
            torch.tensor(np.array(each), dtype=torch.float32, device=DEVICE)
            for each in ([noise / augment.speech_level(noise) for noise in noises], echoes)
        )

        self._talkers = tape.unfold(0, samples, RATE // 10)

    def __call__(self, speech: Tensor) -> Tensor:
        """With echoes, noises, and babble or one classmate's chatter."""
        rows, samples = speech.shape
        time = torch.arange(_ECHO_SAMPLES) / RATE
        simulated = torch.randn(rows, len(time)) * 1000 ** (-time / _between(rows, 0.1, 0.9))
        simulated *= _sometimes(rows, 0.17, -2, 18) / simulated.norm(dim=1, keepdim=True)
        simulated[:, 0] = 1
        # A shorter decay and more direct sound make many rooms of each recorded one.
        real = self._echoes[torch.randint(len(self._echoes), (rows,))]
        real = real * (-time * _between(rows, -4, 8).relu()).exp()
        real[:, 0] += _between(rows, -1, 1.5).relu()[:, 0] * real[:, 0].sign()
        echoes = torch.where(torch.rand(rows, 1) < 0.25, real, simulated)
        size = 1 << (samples + _ECHO_SAMPLES).bit_length()
        echoes = torch.fft.rfft(echoes / echoes.norm(dim=1, keepdim=True), size)
        speech = torch.fft.irfft(torch.fft.rfft(speech, size) * echoes)[:, :samples]
        voices = torch.arange(_MOST_VOICES) < _between(rows, 4, _MOST_VOICES)
        levels = voices * _sometimes(rows, 0.3, 6, 22) / (0.65 * voices.sum(1, keepdim=True)).sqrt()
        levels[:, :1] += _sometimes(rows, 0.06, 14, 28)
        talkers = self._talkers[:, :samples][torch.randint(len(self._talkers), levels.shape)]
        talk = (levels[:, None] @ talkers.float())[:, 0]
        noise = self._noises[torch.randint(len(self._noises), (rows,))].roll(
            random.randrange(samples), 1
        )
        sound = speech + talk + noise[:, :samples] * _sometimes(rows, 0.45, 7, 50)
        ceiling = torch.where(torch.rand(rows, 1) < 0.05, _between(rows, 1, 4), math.inf)
        return sound.clamp(-ceiling, ceiling)


def spectra(sound: Tensor, centres: Tensor) -> Tensor:
    """Power spectra (rows, frames, bins) around these samples, which set the tempo."""
    windows = torch.nn.functional.pad(sound, (WINDOW // 2, WINDOW // 2)).unfold(1, WINDOW, 1)
    chosen = windows[torch.arange(len(sound))[:, None], centres]
    return torch.fft.rfft(chosen * (_TAPER * _LEVEL), FFT_SIZE).abs().square()


def mel(power: Tensor) -> Tensor:
    return _decibels(power @ _BANK)


def other_voice(voice: str) -> tuple[float, float]:
    """Factors for the formants and the pitch. Many adults become children."""
    if random.random() < 0.15:
        return 1, 1
    formants, pitch = random.uniform(0.86, 1.14), random.uniform(0.8, 1.25)
    if voice != "child" and random.random() < 0.45:
        male = {"male": 1, "female": 0}.get(voice, 0.5)
        formants = random.uniform(1.05, 1.27) + 0.15 * male
        pitch = random.uniform(0.9, 1.25) * (1 + 0.5 * male)
    return formants, formants * pitch


class Voices:
    """Scales each row's formants and pitch by these factors."""

    def __init__(self, formants: Tensor, pitch: Tensor) -> None:
        self._bank = _warped_bank(
            formants[:, None] * wavy(len(pitch), len(_HERTZ), 0.025, 12).exp()
        )
        self._pitch_bank = _warped_bank(pitch[:, None])

    def mel(self, power: Tensor, *, microphones: bool) -> Tensor:
        harmonics = power / (power @ _ENVELOPE + 1e-6) + 1e-3
        before, after = (
            harmonics @ each / (each.sum(1, keepdim=True) + 1e-6) + 1e-3
            for each in (self._bank, self._pitch_bank)
        )
        bands = power @ self._bank * after / before
        return _decibels(bands * _microphones(len(power))[:, None] if microphones else bands)


def normalise(mel: Tensor) -> Tensor:
    """As the encoder's own does, from the start of a stream, but for the rounding."""
    steps = mel.unflatten(1, (-1, encoder.STRIDE))
    weights = 10 ** (steps[:, :, -1].amax(-1, keepdim=True) / 20)
    recency = float(encoder.KEPT) ** -torch.arange(steps.shape[1], dtype=mel.dtype)[:, None]
    running = (torch.cat((steps[:, :, -1] * weights, weights), -1) * recency).cumsum(1)
    usual = (running[..., :-1] / running[..., -1:])[:, :, None]
    both = torch.cat((steps, usual), 2) - usual.sort().values[..., encoder.LEVEL_RANK, None]
    return ((both - encoder.FLOOR_DB) * encoder.CODES_A_DB).clamp(0, 255)


def masked(steps: Tensor) -> Tensor:
    """With some bands and moments hidden, and with the ripple that a lossy codec leaves."""
    own, usual = steps.split(encoder.STRIDE, 2)
    rows, length, frames, bands = own.shape
    times = _spans(rows, length * frames, *_TIME_MASKS).view(rows, length, frames, 1)
    hidden = times | _spans(rows, bands, *_BAND_MASKS)[:, None, None]
    ripple = torch.randn_like(own) * _between(rows, -4, 4).relu()[..., None, None] * (own > 0)
    return torch.cat((torch.where(hidden, usual - 22, own + ripple).clamp(0, 255), usual), 2)


def _spans(rows: int, length: int, count: int, widest: int) -> Tensor:
    distances = torch.arange(length) - torch.rand(rows, count, 1) * length
    return (distances.abs() < torch.rand(rows, count, 1) * widest / 2).any(1)


def _warped_bank(factors: Tensor) -> Tensor:
    """Mel filters (sentences, bins, bands) that hear each frequency as this many times itself."""
    last = len(_HERTZ) - 1
    bins = torch.arange(last + 1)
    # The highest bands must still hear something when a voice is lowered.
    places = torch.maximum(bins * factors, 2.0 * bins - last).clamp(max=last - 1)
    return _BANK[places.long()].lerp(_BANK[places.long() + 1], places.frac()[..., None])


def _microphones(rows: int) -> Tensor:
    gains = 10 ** ((wavy(rows, len(_CENTRES), 3, 9) + wavy(rows, len(_CENTRES), 4, 2)) / 10)
    thin = 1 + (torch.rand(rows, 1) < 0.2) * (_between(rows, 100, 400) / _CENTRES) ** 6
    narrow = (torch.rand(rows, 1) < 0.12) & (_between(rows, 3300, 6000) < _CENTRES)
    return (gains / thin).masked_fill(narrow, 1e-7)


def _decibels(power: Tensor) -> Tensor:
    return 10 * (power + 0.01).log10()


def _between(rows: int, low: float, high: float) -> Tensor:
    return low + (high - low) * torch.rand(rows, 1)


def _sometimes(rows: int, share: float, least_db: float, most_db: float) -> Tensor:
    """A gain that is this far down for a share of the sentences, and 0 for the rest."""
    return (torch.rand(rows, 1) < share) * 10 ** (-_between(rows, least_db, most_db) / 20)
