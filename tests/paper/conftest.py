import csv

import pytest
import soundfile

from tonelark.learn.augment import change_speed
from tonelark.synthesis import syllable

VOICES = {
    "Ana": ("female", 1.0),
    "Bo": ("male", 1.0),
    "Cai": ("female", 1.05),
    "Dan": ("male", 0.96),
}
VOWELS = {"e": "ə", "yi": "ɪ", "wu": "ʊ"}
TONES = {"1": "high", "2": "rising", "3": "low", "4": "falling"}


@pytest.fixture(scope="session")
def lab_rows(tmp_path_factory):
    """Four synthetic speakers, who say three vowels in four tones, in a lab's own labels."""
    folder, rows = tmp_path_factory.mktemp("lab"), []
    for seed, (speaker, (voice, speed)) in enumerate(VOICES.items()):
        for pinyin, vowel in VOWELS.items():
            for digit, tone in TONES.items():
                path = folder / f"{speaker} {pinyin}{digit}.wav"
                samples = syllable(pinyin + digit, voice, seed=seed).samples
                soundfile.write(path, change_speed(samples, speed), 16_000)
                labels = {"gender": voice[0].upper(), "vowel": vowel, "tone": tone}
                rows.append({"path": path, "speaker": speaker, **labels})
    return rows


@pytest.fixture
def write_index(tmp_path):
    def write(rows):
        path = tmp_path / "index.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return path

    return write
