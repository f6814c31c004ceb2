"""Adds a roster to a study, without ever taking two children for one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Row, select

from tonelark.errors import TonelarkError
from tonelark.materials.rosters import Pupil
from tonelark.review.fields import tidy_name
from tonelark.store.database import Store, upsert
from tonelark.store.ranking import following
from tonelark.store.schema import new_id, speakers
from tonelark.store.studies import Study


class Enrolled(BaseModel):
    added: int = 0
    updated: int = 0


def enrol(store: Store, study: Study, roster: Sequence[Pupil]) -> Enrolled:
    """A speaker who is already there is known by their code, or else by their name."""
    pupils, enrolled = _of_class(study, roster), Enrolled()
    listed = Counter(_key(pupil.name) for pupil in pupils)
    with following(store, study.id), store.writing() as db:
        known = db.execute(select(speakers).where(speakers.c.study == study.id)).all()
        by_name = {_key(speaker.name): speaker for speaker in known}
        by_code = defaultdict(list)
        for speaker in known:
            by_code[speaker.code].append(speaker)
        for pupil in pupils:
            name = tidy_name(pupil.name)
            namesake = by_name.get(_key(name))
            taken = pupil.code and namesake and namesake.code not in (None, pupil.code)
            if taken or listed[_key(name)] > 1:
                # Streams name their speaker, so namesakes need names of their own.
                name = tidy_name(f"{name} ({pupil.code or pupil.group})")
            given = {"grade": pupil.grade, "code": pupil.code}
            values = {column: value for column, value in given.items() if value is not None}
            holders = by_code[pupil.code] if pupil.code else []
            if same := _holder(pupil, holders) or by_name.get(_key(name)):
                db.execute(speakers.update().filter_by(id=same.id).values(id=same.id, **values))
                enrolled.updated += 1
            else:
                new = upsert(db, speakers).values(id=new_id(), study=study.id, name=name, **values)
                db.execute(new.on_conflict_do_nothing())
                enrolled.added += 1
    return enrolled


def _holder(pupil: Pupil, holders: Sequence[Row[Any]]) -> Row[Any] | None:
    """Whoever has the pupil's code already. Roll numbers are dealt out again each year."""
    words = _words(pupil.name)
    holder = max(holders, key=lambda speaker: len(words & _words(speaker.name)), default=None)
    if holder and not words & _words(holder.name):
        raise TonelarkError(
            "bad_file",
            f"The roster gives the id '{pupil.code}' to '{pupil.name}', but here it belongs to "
            f"'{holder.name}'. Correct the name or the id, or leave the id column out.",
        )
    return holder


def _key(name: str) -> str:
    return tidy_name(name).casefold().replace("’", "'")


def _words(name: str) -> set[str]:
    return set(_key(name).replace(",", " ").split())


def _of_class(study: Study, roster: Sequence[Pupil]) -> Sequence[Pupil]:
    """From a whole school's roster, a class takes only its own children."""
    groups = {pupil.group.casefold(): pupil.group for pupil in roster if pupil.group}
    if study.kind != "class" or len(groups) < 2:
        return roster
    if study.name.casefold() not in groups:
        raise TonelarkError(
            "bad_file",
            f"The roster lists several classes ({', '.join(list(groups.values())[:10])}), and none "
            f"is '{study.name}'. Keep only this class's rows, or rename the class to match.",
        )
    return [pupil for pupil in roster if (pupil.group or "").casefold() == study.name.casefold()]
