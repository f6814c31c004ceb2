"""Writes the model folders."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tonelark.frames import table
from tonelark.learn import corpora
from tonelark.learn.words.swaps import Vocabulary
from tonelark.reading.words import large
from tonelark.reading.words.pronounce import PHONES
from tonelark.reading.words.recogniser import PhoneRecogniser, Recogniser
from tonelark.state import Floats
from tonelark_models.storage import SHIPPED, save_model
from training.phones import augment, batches, letters
from training.phones.export import MEMORY, export
from training.phones.network import DELAY, PhoneNetwork
from training.phones.verdicts import Heard, fit_verdicts, untrained

_SYMBOLS = ["", *PHONES]
_CONFIG = {"language": "en", "symbols": _SYMBOLS, "delay": DELAY, "memory": MEMORY}


def ship_letters() -> None:
    sounds, arrays = letters.train()
    save_model(SHIPPED / "letters-en", "letters", {"sounds": sounds}, arrays)


def ship_phones(network: PhoneNetwork, folder: Path, work: Path) -> None:
    out = SHIPPED / "phones-en"
    recogniser = draft(network, work / "draft")
    heard = list(tuning_scores(recogniser, folder, work))
    arrays = fit_verdicts(recogniser, heard, Vocabulary.of_corpora(folder), prompts=2, units=32)
    export(network, out / "network.onnx")
    save_model(out, "phones", _CONFIG, arrays)


def draft(network: PhoneNetwork, out: Path) -> PhoneRecogniser:
    export(network, out / "network.onnx")
    save_model(out, "phones", _CONFIG, untrained(len(_SYMBOLS)))
    return PhoneRecogniser(out, "en")


def tuning_scores(recogniser: Recogniser, folder: Path, work: Path) -> Iterator[Heard]:
    """The tuning speakers as recorded, and then in other voices and rooms."""
    rng = np.random.default_rng(0)
    sentences = batches.read_sentences(folder, "tune", work)
    rooms = batches.read_rooms(folder, sentences, work)
    learners = [each for each in sentences if each.source.age]
    for sentence in sentences:
        yield Heard(sentence.source, _scores(recogniser, sentence.padded()))
    for sentence in sentences + learners:
        mel = augment.change_voice(sentence.padded(), rng, rng.uniform(0.85, 1.2))
        mel, _ = augment.change_tempo(mel, rng, int(len(mel) * rng.uniform(0.85, 1.2)))
        yield Heard(sentence.source, _scores(recogniser, rooms.degrade(mel, rng)))


def ship_large_verdicts(folder: Path) -> None:
    out, config = SHIPPED / "verdicts-large", {"fitted_to": large.HUB_MODEL}
    save_model(out, "verdicts", config, untrained(len(large.LargeRecogniser.symbols)))
    recogniser = large.load_large(large.HUB_MODEL)
    learners, natives = (
        [each for each in corpora.utterances(folder / corpus) if each.part == "tune"]
        for corpus in ("reading", "native-reading")
    )
    heard = [
        Heard(each, recogniser.scores_of(corpora.load(each.path)))
        for each in learners[::3] + natives[::16]
    ]
    arrays = fit_verdicts(recogniser, heard, Vocabulary.of_corpora(folder), prompts=10, units=8)
    save_model(out, "verdicts", config, arrays)


def _scores(recogniser: Recogniser, mel: Floats) -> Floats:
    rows = np.ones((len(mel), table.COLUMNS), np.float32)
    rows[:, table.MEL] = mel
    ear = recogniser.new_ear()
    recogniser.listen([ear], [table.Frames(0, rows)])
    recogniser.flush(ear)
    return ear.scores
