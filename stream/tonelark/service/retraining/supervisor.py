"""Starts a study's training process, and records it as failed if it dies or overruns."""

import subprocess
import sys
import threading
from contextlib import suppress
from datetime import timedelta

import msgspec

from tonelark.service.retraining.training_set import trusted_recordings
from tonelark.store import models, schema
from tonelark.store.database import Store, StoreError
from tonelark.store.models import Model
from tonelark.store.streams import StreamFilter
from tonelark.store.studies import SPEAKERS

LONGEST_TRAINING = timedelta(minutes=30)


def fail_overdue(store: Store) -> None:
    """Give up on trainings whose worker died."""
    columns = schema.models.c
    overdue = (columns.state == "training", columns.created_at < schema.now() - LONGEST_TRAINING)
    for model in models.MODELS.some(store, *overdue):
        models.fail(store, model.id, "Training was interrupted. Start it again.")


def start_training(store: Store, study: str) -> Model:
    """In another process, since it takes a core for a minute or two."""
    fail_overdue(store)
    found = trusted_recordings(store, StreamFilter(study))
    counts = [(each.speaker, len(each.tokens)) for each in found]
    names = {name for name, _ in counts}
    speakers = SPEAKERS.some(store, schema.speakers.c.study == study)
    model = Model(
        study=study,
        tokens=sum(count for _, count in counts),
        speaker_ids=[speaker.id for speaker in speakers if speaker.name in names],
    )
    models.begin(store, model)
    threading.Thread(
        target=_supervise, args=(store, model.id), name="training", daemon=True
    ).start()
    return model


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
        "Training stopped. Try again, or send the training export to whoever runs Tonelark."
    )
    with suppress(StoreError):  # Left to the worker's hourly check.
        models.fail(store, model, unexplained)
        models.sweep(store)
