"""Studio runs, which outlive the page that records them."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import select

from tonelark.materials.fields import Count, Fields
from tonelark.review.runs import TurnProgress, progress
from tonelark.review.takes import Compared, Turn
from tonelark.store.database import Store
from tonelark.store.recordings import load
from tonelark.store.records import Records
from tonelark.store.schema import cues, now, runs, speakers
from tonelark.store.studies import InStudy, speaker_named


class RunChanges(Fields):
    skipped: list[Count]
    """Places in `turns`."""


class Run(InStudy):
    speaker: str
    title: str
    compare: list[Compared]
    keep_audio: bool
    skipped: list[int] = Field(default_factory=list)
    created_at: datetime = Field(default_factory=now)


class RunProgress(Run):
    turns: list[TurnProgress]


RUNS = Records(
    "run",
    Run,
    runs,
    ("created_at", "id"),
    newest_first=True,
    query=select(
        *(column for column in runs.c if column.name in Run.model_fields),
        speakers.c.name.label("speaker"),
    ).join(speakers),
)


def begin(store: Store, run: Run, turns: list[Turn]) -> Run:
    row = run.model_dump(exclude={"speaker"}) | {"turns": [turn.model_dump() for turn in turns]}
    with store.writing() as db:
        db.execute(
            runs.insert().values(speaker_id=speaker_named(db, run.study, run.speaker), **row)
        )
    return run


def with_progress(store: Store, run: Run) -> RunProgress:
    """Worked out from the takes, so that it cannot disagree with them."""
    with store.reading() as db:
        turns = db.scalar(select(runs.c.turns).filter_by(id=run.id)) or ()
        streams = db.scalars(select(cues.c.stream).filter_by(run=run.id)).all()
        recorded = load(db, streams, ("token", "summary"))
    return RunProgress(**dict(run), turns=progress(map(Turn.model_validate, turns), recorded))
