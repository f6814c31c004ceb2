"""Other voices, rooms and microphones, a batch at a time. Speech comes in at a level of 1."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tonelark.audio.resample import RATE
from tonelark.frames.spectrum import FFT_SIZE, FREQUENCIES, MEL_BANK, MEL_CENTRES, TAPER, WINDOW
from tonelark.learn import augment, corpora
from tonelark_models import phones
from training.fitting import DEVICE, wavy

SAMPLES = 120_000
"""In each row of a batch."""
_WITH_ECHO = 1 << 17
_LEVEL = 0.03
"""Of a usual recording."""
_TAPER, _BANK, _CENTRES, _HERTZ = (
    torch.tensor(each, dtype=torch.float32, device=DEVICE)
    for each in (TAPER, MEL_BANK.T, MEL_CENTRES, FREQUENCIES)
)
_ENVELOPE = (-0.5 * ((_HERTZ[:, None] - _HERTZ) / 130) ** 2).softmax(0)
"""Smooths the harmonics away."""
_BAND_MASKS, _TIME_MASKS = (1, 7), (2, 5)
"""How many, and the widest. Long gaps in time would teach the network to guess at words."""


def read_noises(folder: Path) -> Tensor:
    rng = np.random.default_rng(0)
    clips = [corpora.load(path) for path in corpora.noise_files(folder, "train")]
    noises = [augment.looped(clip, SAMPLES, rng) for clip in clips]
    noises += [augment.coloured_noise(SAMPLES, rng) for _ in clips]
    levelled = [noise / augment.speech_level(noise) for noise in noises]
    return torch.tensor(np.array(levelled), dtype=torch.float32, device=DEVICE)


def in_rooms(speech: Tensor, noises: Tensor) -> Tensor:
    """With echoes, noises, and the other sentences as babble or as one classmate's chatter."""
    rows = len(speech)
    time = torch.arange(_WITH_ECHO - SAMPLES) / RATE
    echoes = torch.randn(rows, len(time)) * 1000 ** (-time / _between(rows, 0.1, 0.8))
    echoes *= _sometimes(rows, 0.3, 1, 20) / echoes.norm(dim=1, keepdim=True)
    echoes[:, 0] = 1
    spectrum = torch.fft.rfft(speech, _WITH_ECHO) * torch.fft.rfft(echoes, _WITH_ECHO)
    speech = torch.fft.irfft(spectrum)[:, :SAMPLES]
    others = speech.roll(int(torch.randint(RATE, SAMPLES - RATE, (), device="cpu")), 1)
    crowd = (torch.rand(rows, rows) < 6 / rows) * _sometimes(rows, 0.2, 6, 26) / math.sqrt(3)
    talk = crowd @ others + others.roll(1, 0) * _sometimes(rows, 0.07, 14, 28)
    noise = noises[torch.randint(len(noises), (rows,))] * _sometimes(rows, 0.45, 7, 45)
    return speech + talk + noise


def spectra(sound: Tensor, centres: Tensor) -> Tensor:
    """Power spectra (sentences, frames, bins) around these samples, which set the tempo."""
    windows = torch.nn.functional.pad(sound, (WINDOW // 2, WINDOW // 2)).unfold(1, WINDOW, 1)
    chosen = windows[torch.arange(len(sound))[:, None], centres]
    return torch.fft.rfft(chosen * (_TAPER * _LEVEL), FFT_SIZE).abs().square()


def mel(power: Tensor) -> Tensor:
    return _decibels(power @ _BANK)


def mel_in_other_voices(power: Tensor, formants: Tensor, pitch: Tensor) -> Tensor:
    """Scale each sentence's formants and pitch by these factors, and change its microphone."""
    rows = len(power)
    bank = _warped_bank(formants[:, None] * wavy(rows, len(_HERTZ), 0.03, 12).exp())
    pitch_bank = _warped_bank(pitch[:, None])
    harmonics = power / (power @ _ENVELOPE + 1e-6) + 1e-3
    before, after = (
        harmonics @ each / (each.sum(1, keepdim=True) + 1e-6) + 1e-3 for each in (bank, pitch_bank)
    )
    return _decibels(power @ bank * after / before * _microphones(rows)[:, None])


def normalise(mel: Tensor, heard_before: Tensor | int = 0) -> Tensor:
    """As the model's own does, after this many steps (sentences, 1, 1) of the same voice."""
    latest = mel[:, phones.STRIDE - 1 :: phones.STRIDE]
    weights = 10 ** (latest.amax(-1, keepdim=True) / 20)
    weighted = torch.cat((latest * weights, weights), -1)
    recency = float(phones.KEPT) ** -torch.arange(latest.shape[1], dtype=mel.dtype)[:, None]
    running = (weighted * recency).cumsum(1) + weighted.mean(1, keepdim=True) * heard_before
    usual = running[..., :-1] / running[..., -1:]
    level = usual.sort().values[..., phones.LEVEL_RANK, None]
    steps = mel.unflatten(1, (-1, phones.STRIDE))
    both = torch.stack((steps, usual[:, :, None].expand_as(steps)), -1) - level[..., None, None]
    return (both.flatten(1, 2).clamp(min=phones.FLOOR_DB) + phones.CENTRE_DB) / phones.SPREAD_DB


def masked(frames: Tensor) -> Tensor:
    rows, length, bands, _ = frames.shape
    times, hidden_bands = _spans(rows, length, *_TIME_MASKS), _spans(rows, bands, *_BAND_MASKS)
    hidden = times[..., None] | hidden_bands[:, None]
    own, usual = frames.unbind(-1)
    return torch.stack((torch.where(hidden, usual - 0.5, own), usual), -1)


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
