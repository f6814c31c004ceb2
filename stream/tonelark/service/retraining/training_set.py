"""The stored tokens that a model may learn from, as files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tonelark.errors import TonelarkError
from tonelark.review.recording import Recording
from tonelark.review.takes import trusted
from tonelark.store.database import Store
from tonelark.store.exports import File, export, save
from tonelark.store.recordings import recordings
from tonelark.store.streams import StreamFilter


def trusted_recordings(store: Store, wanted: StreamFilter) -> Iterator[Recording]:
    found = False
    for recording in map(trusted, recordings(store, replace(wanted, mode="tokens"), "wav")):
        if recording.audio and recording.tokens:
            found = True
            yield recording
    if not found:
        raise TonelarkError(
            "nothing_to_train",
            "No token here can be trained on yet. "
            "Keep the audio when you record, then correct or confirm some.",
        )


def training_files(store: Store, wanted: StreamFilter) -> Iterator[File]:
    """A WAV file for each trusted token, and the index that `tonelark train tokens` reads."""
    return export(trusted_recordings(store, wanted), "wav")


def write_training_set(store: Store, wanted: StreamFilter, folder: Path) -> Path:
    """The index's path."""
    save(training_files(store, wanted), folder)
    return folder / "index.csv"
