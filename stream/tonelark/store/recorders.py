"""Classroom recorders: which class each belongs to, and how it was last heard."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from tonelark.store.database import Store, upsert
from tonelark.store.records import Records
from tonelark.store.schema import DEFAULT_STUDY, now, recorders


class Recorder(BaseModel):
    device: str
    study: str
    online: bool
    health: dict[str, Any] | None
    seen_at: datetime | None


RECORDERS = Records("recorder", Recorder, recorders, ("device",))


def report(
    store: Store, device: str, online: bool | None = None, health: dict[str, Any] | None = None
) -> str:
    """Note what a recorder said about itself. Returns its study."""
    news = {"online": online, "health": health, "seen_at": now()}
    given = {name: value for name, value in news.items() if value is not None}
    return _update(store, device, given).study


def assign(store: Store, device: str, study: str) -> Recorder:
    """Send a recorder's future streams to a study, even before it is first switched on."""
    return _update(store, device, {"study": study})


def _update(store: Store, device: str, values: dict[str, Any]) -> Recorder:
    new = {"device": device, "study": DEFAULT_STUDY, "online": False, **values}
    with store.writing() as db:
        added = upsert(db, recorders).values(new)
        changed = added.on_conflict_do_update(index_elements=["device"], set_=values)
        return Recorder(**db.execute(changed.returning(recorders)).mappings().one())
