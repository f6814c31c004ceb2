"""Tidy CSV tables: one row an observation, and an empty cell for what was not measured."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import UNSET
from msgspec.structs import asdict

from tonelark.events import AudioWarning, Error, Sentence, Skill, StreamStart, Token
from tonelark.materials.tables import FORMULA_STARTS
from tonelark.review.items import heard_as
from tonelark.review.recording import Recording, Reviewed
from tonelark.review.takes import take_of
from tonelark.store.exports.files import File

_FIRST_BELIEVABLE_YEAR = 2005
_SOURCE = "recording speaker"
_F0 = [f"f0_{point}" for point in range(1, 11)]
_TOKEN_COLUMNS = (
    f"{_SOURCE} index start end duration voiced_start voiced_end tone vowel gender "
    f"tone_confidence vowel_confidence gender_confidence review clipped f1 f2 {' '.join(_F0)} "
    "checked model_tone model_vowel model_gender prompt repetition style take verdict"
)
_CONTOUR_COLUMNS = f"{_SOURCE} index tone vowel gender review prompt style verdict point time f0"
_WORD_COLUMNS = (
    f"{_SOURCE} index text label miscue error start end confidence said checked model_label "
    "heard heard_as scored task complete"
)
_SENTENCE_COLUMNS = f"{_SOURCE} index text start end syllables expected_syllables complete"
_CLASS_COLUMNS = (
    "speaker date passage wcpm accuracy percentile errors fluency category probability reason "
    "seconds complete warnings device recording task measure grade season reading_seconds "
    "incomplete"
)


class Table:
    def __init__(self, name: str, columns: str) -> None:
        self.name = name
        self.columns = dict.fromkeys(columns.split())
        self._body = io.StringIO()
        self._writer = csv.writer(self._body)

    def __bool__(self) -> bool:
        return self._body.tell() > 0

    def add(self, row: Mapping[str, object]) -> None:
        self._writer.writerow([_cell(row.get(column)) for column in self.columns])

    def file(self) -> File:
        csv.writer(header := io.StringIO()).writerow(map(_cell, self.columns))
        # Without the byte-order mark, Excel garbles pinyin and names.
        return File(self.name, (header.getvalue() + self._body.getvalue()).encode("utf-8-sig"))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return None if value is UNSET else value


def annotation_tables(recordings: Iterable[Recording]) -> Iterator[File]:
    """Whichever of tokens, words and sentences there are, in that order."""
    tokens = Table("tokens.csv", _TOKEN_COLUMNS)
    words = Table("words.csv", _WORD_COLUMNS)
    sentences = Table("sentences.csv", _SENTENCE_COLUMNS)
    empty = tokens
    for recording in recordings:
        task = recording.opening.task if recording.opening else None
        source = _source(recording) | {"task": task, "complete": not recording.incomplete}
        empty = tokens if recording.mode == "tokens" else sentences
        for token in recording.tokens:
            tokens.add(token_row(recording, token))
        for word in recording.words:
            review = {"said": word.said, "checked": word.checked, "model_label": word.model.label}
            words.add(source | asdict(word.now) | review | {"heard_as": heard_as(word)})
        for sentence in recording.of(Sentence):
            sentences.columns |= dict.fromkeys(sentence.features)
            text = {"text": recording.sentence_text(sentence.index)}
            sentences.add(sentence.features | source | asdict(sentence) | text)
    for table in [table for table in (tokens, words, sentences) if table] or [empty]:
        yield table.file()


def contour_table(recordings: Iterable[Recording]) -> Iterator[File]:
    """Time-normalised F0 in long form, ready for a plot or a mixed model."""
    table = Table("contours.csv", _CONTOUR_COLUMNS)
    for recording in recordings:
        for each in recording.tokens:
            token, row = each.now, token_row(recording, each)
            if token.voiced_start is not None and token.voiced_end is not None:
                step = (token.voiced_end - token.voiced_start) / (len(token.contour) - 1)
                for point, f0 in enumerate(token.contour):
                    time = round(token.voiced_start + point * step, 4)
                    table.add(row | {"point": point + 1, "time": time, "f0": f0})
    yield table.file()


def class_table(recordings: Iterable[Recording]) -> Iterator[File]:
    """One row a reading, by child and then by date."""
    table = Table("class.csv", _CLASS_COLUMNS)
    rows = [_reading_row(recording) for recording in recordings if recording.mode == "reading"]
    for row in sorted(rows, key=lambda row: ((row["speaker"] or "").casefold(), row["began"])):
        table.add(row)
    yield table.file()


def token_row(recording: Recording, token: Reviewed[Token]) -> dict[str, Any]:
    now, model, take = token.now, token.model, take_of(recording, token)
    return {
        **take,
        **_source(recording),
        **asdict(now),
        **dict(zip(_F0, now.contour, strict=False)),
        **{f"{target}_confidence": value for target, value in asdict(now.confidence).items()},
        "prompt": recording.prompt_text(now.index),
        "duration": round(now.end - now.start, 4),
        "checked": token.checked,
        "model_tone": model.tone,
        "model_vowel": model.vowel,
        "model_gender": model.gender,
    }


def _reading_row(recording: Recording) -> dict[str, Any]:
    """The summary's totals; for a reading that was cut short, its last estimate."""
    assert recording.opening is not None
    opening, began = recording.opening, _began(recording.opening, recording.audio)
    row = _source(recording) | {"grade": opening.grade, "season": opening.season}
    for skill in recording.of(Skill)[-1:]:
        row |= asdict(skill) | {"seconds": skill.time, "percentile": None}
    if recording.summary:
        row |= {
            key: total for key, total in asdict(recording.summary).items() if total is not UNSET
        }
    troubles = [event.code for event in recording.events if isinstance(event, AudioWarning | Error)]
    chances: Any = {} if recording.corrections else row.get("probabilities") or {}
    return (
        row
        | dict(recording.stored)
        | {
            "began": began,
            "date": began.astimezone(recording.zone).isoformat(" ", "seconds"),
            "device": opening.device,
            "task": opening.task,
            "measure": f"{'words' if opening.task == 'passage' else 'items'} correct per minute",
            "passage": recording.title or recording.sentence_text(0),
            "probability": chances.get(row.get("category")),
            "complete": not recording.incomplete,
            "incomplete": recording.incomplete,
            "warnings": " ".join(dict.fromkeys(troubles)),
        }
    )


def _began(opening: StreamStart, audio: object) -> datetime:
    """A file's stream starts when it is annotated, which may be weeks after it was recorded."""
    if not isinstance(audio, Path) or not audio.is_file():
        return opening.started_at
    import av

    saved = datetime.fromtimestamp(audio.stat().st_mtime, UTC)
    with suppress(av.FFmpegError, KeyError, ValueError), av.open(audio) as container:
        noted = datetime.fromisoformat(container.metadata["creation_time"]).astimezone(UTC)
        # Unlike the file's own time, this outlasts a copy. A device with no clock writes 1970.
        if noted.year >= _FIRST_BELIEVABLE_YEAR:
            return min(noted, saved)
    return saved


def _source(recording: Recording) -> dict[str, Any]:
    return {"recording": str(recording.name), "speaker": recording.who}
