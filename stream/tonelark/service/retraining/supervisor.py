"""From what people have checked to a training set, and from that to a study's own model."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from tonelark.errors import TonelarkError
from tonelark.store import models, schema
from tonelark.store.database import Store, StoreError
from tonelark.store.exports import File, Recording, export, save
from tonelark.store.models import LONGEST_TRAINING, MODELS, Model
from tonelark.store.recordings import recordings
from tonelark.store.streams import StreamFilter
from tonelark.store.studies import SPEAKERS

MAX_TRAININGS = 2

_NOTHING_CHECKED = TonelarkError(
    "nothing_to_train",
    "No token here can be trained on yet. Record with keep_audio, then correct or confirm some.",
)


def training_files(store: Store, wanted: StreamFilter) -> Iterator[File]:
    """A WAV file for each trusted token, and the index that `tonelark train tokens` reads."""
    try:
        yield from export(_trusted(store, wanted), "wav")
    except TonelarkError as error:
        raise _NOTHING_CHECKED if error.code == "no_audio" else error from None


def write_training_set(store: Store, wanted: StreamFilter, folder: Path) -> Path:
    """The index's path."""
    save(training_files(store, wanted), folder)
    return folder / "index.csv"


def start_training(store: Store, study: str) -> Model:
    """In another process, since it takes a core for a minute or two."""
    models.sweep(store)
    running = MODELS.some(store, schema.models.c.state == "training")
    if len(running) >= MAX_TRAININGS or any(each.study == study for each in running):
        raise TonelarkError("conflict", "A model is being trained. Try again when it is done.")
    counts = [(each.speaker, len(each.tokens)) for each in _trusted(store, StreamFilter(study))]
    if not counts:
        raise _NOTHING_CHECKED
    names = {name for name, _ in counts}
    speakers = SPEAKERS.some(store, schema.speakers.c.study == study)
    model = Model(
        study=study,
        tokens=sum(count for _, count in counts),
        speaker_ids=[speaker.id for speaker in speakers if speaker.name in names],
    )
    MODELS.add(store, model)
    threading.Thread(
        target=_supervise, args=(store, model.id), name="training", daemon=True
    ).start()
    return model


def _trusted(store: Store, wanted: StreamFilter) -> Iterator[Recording]:
    """Only tokens that a person checked, or whose labels agree with the prompt on screen."""
    for recording in recordings(store, replace(wanted, mode="tokens"), "wav"):
        kept = {index for index, take in recording.takes.items() if take["verdict"] == "kept"}
        doubtful = [
            token.now.index
            for token in recording.tokens
            if not token.checked and token.now.index not in kept
        ]
        if recording.audio and len(doubtful) < len(recording.tokens):
            corrections = dict(recording.corrections)
            for index in doubtful:
                corrections["token", index] = {"discarded": True}
            yield replace(recording, corrections=corrections)


def _supervise(store: Store, model: str) -> None:
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(
            [sys.executable, "-P", "-m", "tonelark.service.retraining.job"],
            # Not as arguments, where every user of the machine could read the password.
            input=msgspec.json.encode([str(store.data), store.url, model]),
            # A traceback could quote speakers' names, which logs must not hold.
            capture_output=True,
            timeout=LONGEST_TRAINING.total_seconds(),
        )
    unexplained = (
        "Training stopped. To see why, run `tonelark train tokens` on the training export."
    )
    with suppress(StoreError):  # Left to the next sweep.
        models.fail(store, model, unexplained)
        models.sweep(store)
