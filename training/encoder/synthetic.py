"""Dictionary words in synthetic voices, alone and in strings that no language would predict."""

import json
import random
import re
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download

from tonelark.audio.resample import RATE
from tonelark.languages.english.dictionary import lookup
from tonelark.languages.english.g2p import IPA
from tonelark_models.network import Network
from training.encoder.ipa import espeak

VOICES = {"ljspeech": "female", "john": "male"}
"""Piper's American voices, both built from public-domain recordings."""
_SINGLE_WORDS, _STRINGS, _STRING_LENGTH = 2200, 220, 6
_ARPABET = {sound: phone for phone, sound in IPA.items()} | dict(
    zip("əɐɜɚᵻɾ", ("AH", "AH", "ER", "ER", "IH", "T"), strict=True)
)


def synthesise(out: Path) -> None:
    """Write a corpus with an `index.jsonl`."""
    rng, records = random.Random(0), []
    by_vowel = _words_by_vowel(rng)

    def word() -> str:
        # Rare vowels, such as that of "hood", get as many words as common ones.
        return rng.choice(rng.choice(by_vowel))

    for voice, sex in VOICES.items():
        stem = f"en/en_US/{voice}/medium/en_US-{voice}-medium.onnx"
        network = Network(Path(hf_hub_download("rhasspy/piper-voices", stem)))
        config = json.loads(
            Path(hf_hub_download("rhasspy/piper-voices", f"{stem}.json")).read_text()
        )
        texts = [word() for _ in range(_SINGLE_WORDS)]
        texts += [" ".join(word() for _ in range(_STRING_LENGTH)) for _ in range(_STRINGS)]
        (out / voice).mkdir(parents=True, exist_ok=True)
        for number, (text, sounds) in enumerate(zip(texts, _lines(texts, "en"), strict=True)):
            said = f"^{sounds.replace('_', '')}{rng.choice('..!,?')}"
            codes = [code for each in said for code in (*config["phoneme_id_map"][each], 0)] + [2]
            wave = network(
                input=np.array([codes]),
                input_lengths=np.array([len(codes)]),
                scales=np.array([0.667, rng.uniform(1, 1.35), 0.6], np.float32),
            )[0].ravel()
            wave = soxr.resample(wave, config["audio"]["sample_rate"], RATE)
            wave = np.pad(0.5 * wave / np.abs(wave).max(), RATE // 10)
            path = f"{voice}/{number}.opus"
            soundfile.write(out / path, wave, RATE, "OPUS", format="OGG", compression_level=0.93)
            seconds = round(len(wave) / RATE, 2)
            records.append(
                {"path": path, "speaker": voice, "sex": sex, "text": text, "seconds": seconds}
            )
    (out / "index.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))


def _words_by_vowel(rng: random.Random) -> list[list[str]]:
    """Short words that the synthesiser's rules and the dictionary say alike."""
    from pocketsphinx import Config

    known = re.findall(r"(?m)^([a-z]{2,6}) ", Path(Config()["dict"]).read_text())
    short = [word for word in known if len(ways := lookup(word)) == 1 and len(ways[0]) <= 5]
    short = [word for word in short if len(_vowels(word)) == 1 or rng.random() < 0.15]
    found: dict[str, list[str]] = {}
    for word, sounds in zip(short, _lines(short, "en-us"), strict=True):
        said = re.findall("[aeoɔ][ɪʊ]|tʃ|dʒ|[^_ ˈˌː]", sounds.replace("oː", "ɔ"))
        by_rule = "_".join(_ARPABET.get(sound, sound) for sound in said)
        if _vowels(word) and by_rule == re.sub(r"\d", "", "_".join(lookup(word)[0])):
            found.setdefault(max(_vowels(word), key=lambda v: v[-1] == "1")[:2], []).append(word)
    return list(found.values())


def _vowels(word: str) -> list[str]:
    return [phone for phone in lookup(word)[0] if phone[-1].isdigit()]


def _lines(texts: list[str], voice: str) -> list[str]:
    return espeak("\n".join(texts), voice).splitlines()
