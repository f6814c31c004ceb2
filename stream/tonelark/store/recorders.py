"""Classroom recorders: which class each belongs to, and how it was last heard."""

from datetime import datetime, timedelta
from typing import Any, Self

from pydantic import BaseModel, model_validator
from sqlalchemy import Connection, select

from tonelark.store.database import Store, upsert
from tonelark.store.records import Records
from tonelark.store.schema import DEFAULT_STUDY, now, recorders

_SILENCE = timedelta(seconds=70)
"""Two reports of its health missed."""


class Recorder(BaseModel):
    device: str
    study: str
    online: bool
    health: dict[str, Any] | None
    seen_at: datetime | None

    @model_validator(mode="after")
    def _is_offline_once_silent(self) -> Self:
        """No will is published for a recorder that dies with its broker."""
        if self.health and self.seen_at and now() - self.seen_at > _SILENCE:
            self.online = False
        return self


RECORDERS = Records("recorder", Recorder, recorders, ("device",))


def report(
    store: Store, device: str, online: bool | None = None, health: dict[str, Any] | None = None
) -> str | None:
    """Note news of a recorder, and return its study. Only a sign of life adds it to the list."""
    news = {"online": online, "health": health, "seen_at": now() if online else None}
    given = {name: value for name, value in news.items() if value is not None}
    if online:
        return _put(store, device, given).study
    changed = recorders.update().filter_by(device=device).values(given)
    with store.writing() as db:
        study: str | None = db.scalar(changed.returning(recorders.c.study))
    return study


def assign(store: Store, device: str, study: str) -> Recorder:
    """Send a recorder's future streams to a study, even before it is first switched on."""
    return _put(store, device, {"study": study})


def order(store: Store, device: str, title: str | None, speaker: str | None) -> None:
    """Keep a `start` command's title, which a recorder's events do not carry."""
    RECORDERS.change(store, device, {"ordered": {"title": title, "speaker": speaker}})


def take_title(db: Connection, device: str, speaker: str | None) -> str | None:
    """For a stream that has begun on the recorder, if it is the one that was ordered."""
    ordered = db.scalar(select(recorders.c.ordered).filter_by(device=device))
    if not ordered or ordered["speaker"] not in (None, speaker):
        return None
    db.execute(recorders.update().filter_by(device=device).values(ordered=None))
    title: str | None = ordered["title"]
    return title


def _put(store: Store, device: str, values: dict[str, Any]) -> Recorder:
    new = {"device": device, "study": DEFAULT_STUDY, "online": False, **values}
    with store.writing() as db:
        added = upsert(db, recorders).values(new)
        changed = added.on_conflict_do_update(index_elements=["device"], set_=values)
        return Recorder(**db.execute(changed.returning(recorders)).mappings().one())
