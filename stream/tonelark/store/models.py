"""Models retrained from a study's corrections. They live in the database, for every worker."""

import io
import shutil
import tempfile
import zipfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, computed_field
from sqlalchemy import select

from tonelark.errors import TonelarkError
from tonelark.events import Mode
from tonelark.store.database import Store
from tonelark.store.records import Records
from tonelark.store.schema import DEFAULT_STUDY, models, new_id, now, studies

MAX_TRAININGS = 2


class Model(BaseModel):
    id: str = Field(default_factory=new_id)
    study: str
    state: Literal["training", "ready", "failed"] = "training"
    message: str | None = None
    """How the scores were measured, or why training failed."""
    tokens: int
    speaker_ids: list[str]
    """Whose voices it learned from. It is deleted with any of them."""
    scores: dict[str, dict[str, float | None] | None] | None = None
    """Macro F1 for each label, `before` (the model in use) and `after` (this one)."""
    created_at: datetime = Field(default_factory=now)

    @computed_field
    def speakers(self) -> int:
        return len(self.speaker_ids)


MODELS = Records("model", Model, models, ("created_at", "id"), newest_first=True)


def workspace(store: Store, model: str) -> Path:
    """This machine's files for a model: its copy, or its clips while it trains."""
    return store.data / "models" / model


def begin(store: Store, model: Model) -> None:
    """Adds a model in training, unless its study has one or the service is busy with others."""
    with store.writing() as db:
        # A row that is always there, so that requests to any worker take turns.
        db.execute(select(studies.c.id).filter_by(id=DEFAULT_STUDY).with_for_update(key_share=True))
        busy = db.scalars(select(models.c.study).filter_by(state="training")).all()
        if len(busy) >= MAX_TRAININGS or model.study in busy:
            raise TonelarkError("conflict", "A model is being trained. Try again when it is done.")
        db.execute(models.insert().values(model.model_dump(exclude_computed_fields=True)))


def keep(store: Store, model: str, folder: Path, scores: dict[str, Any], message: str) -> None:
    archive = Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
    done = {"state": "ready", "archive": archive, "scores": scores, "message": message}
    MODELS.change(store, model, done)


def fail(store: Store, model: str, message: str) -> None:
    unfinished = models.update().where(models.c.id == model, models.c.state == "training")
    with store.writing() as db:
        db.execute(unfinished.values(state="failed", message=message))


def folder_for(store: Store, study: str, name: str | None, mode: Mode = "tokens") -> Path | None:
    """The study's model with this id or, with none, the one that the study has switched to."""
    if mode != "tokens":
        return None
    chosen = name or select(studies.c.model).where(studies.c.id == study).scalar_subquery()
    ready = (models.c.id == chosen, models.c.study == study, models.c.state == "ready")
    with store.reading() as db:
        if (model := db.scalar(select(models.c.id).where(*ready))) is None:
            return None
        folder = workspace(store, model) / "retrained"
        if not folder.exists():
            _unpack(db.execute(select(models.c.archive).where(*ready)).scalar_one(), folder)
    return folder


def sweep(store: Store) -> None:
    """Remove the files of models that are gone."""
    folders = list((store.data / "models").glob("[0-9a-f]" * 32))
    wanted = {model.id for model in MODELS.some(store, models.c.state != "failed")}
    for folder in folders:
        if folder.name not in wanted:
            shutil.rmtree(folder, ignore_errors=True)


def _unpack(archive: bytes, folder: Path) -> None:
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as waiting:
        zipfile.ZipFile(io.BytesIO(archive)).extractall(Path(waiting, "model"))
        with suppress(OSError):  # Another worker was quicker.
            Path(waiting, "model").rename(folder)
