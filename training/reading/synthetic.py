"""Synthetic readers, so that an even, unfamiliar voice is not mistaken for mumbling."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tonelark.audio.files import read_mono
from tonelark.audio.resample import RATE
from tonelark.learn.reading.constructions import Take
from tonelark.reading.passage import read_passage
from tonelark.reading.texts import built_in_passages
from tonelark.synthesis import reading

_OWN_VOICES = (("child", 1.0), ("female", 1.15), ("male", 1.0), ("child", 0.85), ("female", 0.9))
_ESPEAK_VOICES = ("en-us", "en-gb+f3", "en-029+m3", "en-us+f5")


def synthetic_speakers() -> dict[str, list[Take]]:
    easy = " ".join(each.text for each in built_in_passages()[:2])
    sentences = [" ".join(word.text for word in own) for own in read_passage(easy).by_sentence()]
    rng, speakers = np.random.default_rng(0), {}
    for voice, pace in _OWN_VOICES:
        chosen = rng.choice(sentences, 10, replace=False).tolist()
        said = [reading([text], voice=voice, pace=pace) for text in chosen]
        speakers[f"{voice} at {pace}"] = [
            Take(each.samples, text.split(), [(word.start, word.end) for word in each.words])
            for each, text in zip(said, chosen, strict=True)
        ]
    for voice in _ESPEAK_VOICES:
        speed = int(rng.integers(120, 180))
        chosen = rng.choice(sentences, 10, replace=False).tolist()
        speakers[voice] = [_espeak(text, voice, speed) for text in chosen]
    return speakers


def _espeak(text: str, voice: str, speed: int) -> Take:
    """Its words' times are guessed from their lengths."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "take.wav"
        subprocess.run(["espeak-ng", "-v", voice, "-s", str(speed), "-w", path, text], check=True)
        samples = read_mono(path)
    letters = np.cumsum([0] + [len(word) + 1 for word in text.split()])
    edges = letters / letters[-1] * np.flatnonzero(np.abs(samples) > 0.005)[-1] / RATE
    return Take(samples, text.split(), np.column_stack((edges[:-1], edges[1:])).tolist())
