"""Writes the model folders."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from tonelark.frames.table import MEL_BANDS
from tonelark.languages.english.g2p import PHONES
from tonelark.learn import corpora
from tonelark.speech import large
from tonelark.speech.recogniser import PhoneRecogniser
from tonelark_models.phones import normalise
from tonelark_models.storage import save_model
from training.phones import augment, letters, tuning
from training.phones.export import MEMORY, export
from training.phones.network import DELAY, PhoneNetwork
from training.phones.verdicts import Heard, fit_verdicts, untrained
from training.words.swaps import Vocabulary, spoken_by

_SYMBOLS = ["", *PHONES]
_CONFIG = {"language": "en", "symbols": _SYMBOLS, "delay": DELAY, "memory": MEMORY}


def ship_letters(out: Path) -> None:
    sounds, arrays = letters.train()
    save_model(out, "letters", {"sounds": sounds}, arrays)


def ship_phones(network: PhoneNetwork, folder: Path, out: Path) -> None:
    takes = list(tuning.takes(spoken_by(folder, "tune"), augment.read_noises(folder), voices=3))
    recogniser = without_verdicts(network, takes, out)
    heard = [Heard(take.source, tuning.scores_of(recogniser, take.mel)) for take in takes]
    arrays = fit_verdicts(recogniser, heard, Vocabulary.of_corpora(folder), prompts=4, units=32)
    save_model(out, "phones", _CONFIG, arrays)


def without_verdicts(
    network: PhoneNetwork, takes: Sequence[tuning.Take], out: Path
) -> PhoneRecogniser:
    mel = np.array([np.resize(take.mel, (400, MEL_BANDS)) for take in takes[::40]])
    frames, _ = normalise(mel, np.zeros((len(mel), MEL_BANDS + 1)))
    export(network, torch.from_numpy(frames), out / "network.onnx")
    save_model(out, "phones", _CONFIG, untrained(len(_SYMBOLS)))
    return PhoneRecogniser(out, "arpabet")


def ship_large_verdicts(folder: Path, out: Path) -> None:
    recogniser = large.load_large(large.HUB_MODEL)
    heard = [
        Heard(each, recogniser.scores_of(corpora.load(each.path)))
        for place, each in enumerate(spoken_by(folder, "tune"))
        if place % (3 if each.age else 16) == 0
    ]
    arrays = fit_verdicts(recogniser, heard, Vocabulary.of_corpora(folder), prompts=10, units=8)
    save_model(out, "verdicts", {"fitted_to": large.HUB_MODEL}, arrays)
