"""Synthetic readers, so that an even, unfamiliar voice is not mistaken for mumbling."""

import subprocess
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from tonelark.audio.files import read_mono
from tonelark.audio.resample import RATE
from tonelark.materials.passage import read_passage
from tonelark.materials.texts import built_in_passages
from tonelark.synthesis import Speech, reading
from training.reading.constructions import Take
from training.reading.speakers import Speaker

_ENGLISH = ("en-us", "en-gb+f3", "en-029+m3", "en-us+f5", "en-gb", "en-us+f2")
_FOREIGN = ("es", "es+f3", "it+f2", "de+m3", "fr+f4", "id", "sw+f1", "tr+m1", "hi", "hi+f3")
_SENTENCES = 10


def synthetic_speakers(foreign: bool = False) -> list[Speaker]:
    """`foreign` voices say the English spelling by their own rules, so its counts do not hold."""
    easy = " ".join(each.text for each in built_in_passages()[:3])
    sentences = [" ".join(word.text for word in own) for own in read_passage(easy).by_sentence()]
    rng, speakers = np.random.default_rng(0), []
    for voice, pace in product(("child", "female", "male"), (0.85, 1.1)):
        chosen = rng.choice(sentences, _SENTENCES, replace=False).tolist()
        takes = [_take(reading([text], voice=voice, pace=pace), text) for text in chosen]
        speakers.append(Speaker(f"{voice} at {pace}", takes))
    for voice in _ENGLISH + _FOREIGN * foreign:
        speed = int(rng.integers(120, 180))
        chosen = rng.choice(sentences, _SENTENCES, replace=False).tolist()
        speakers.append(Speaker(voice, [_espeak(text, voice, speed) for text in chosen]))
    return speakers


def _take(speech: Speech, text: str) -> Take:
    words, vowels = ([(s.start, s.end) for s in own] for own in (speech.words, speech.vowels))
    return Take(speech.samples, text.split(), words, vowels)


def _espeak(text: str, voice: str, speed: int) -> Take:
    """Its words' times are guessed from their lengths."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "take.wav"
        subprocess.run(["espeak-ng", "-v", voice, "-s", str(speed), "-w", path, text], check=True)
        samples = read_mono(path)
    letters = np.cumsum([0] + [len(word) + 1 for word in text.split()])
    edges = letters / letters[-1] * np.flatnonzero(np.abs(samples) > 0.005)[-1] / RATE
    return Take(samples, text.split(), np.column_stack((edges[:-1], edges[1:])).tolist())
