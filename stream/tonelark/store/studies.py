"""Classes and studies, and what each holds: speakers, passages and prompt lists."""

from datetime import datetime
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, computed_field, model_validator
from sqlalchemy import Connection, func, select

from tonelark.errors import TonelarkError
from tonelark.events import Task
from tonelark.languages import LANGUAGES, Language, language
from tonelark.materials.fields import Fields, Name, Repetitions, tidy_name
from tonelark.review.school_year import Calendar, Month, ZoneName
from tonelark.settings import MAX_TEXT_CHARACTERS
from tonelark.store import schema
from tonelark.store.database import Store, upsert
from tonelark.store.records import Records
from tonelark.store.schema import new_id, now
from tonelark.tokens.prompts import Prompt

Grade = Annotated[int, Field(ge=0, le=12)]
NOT_ON_THE_ROSTER = "This name is no longer on the roster, so nothing was recorded."


class StudyFields(Fields):
    name: Name
    kind: Literal["class", "study"] = "class"
    grade: Grade | None = None
    language: Name | None = None
    vowels: list[Name] | None = None
    keep_audio: bool = False
    """What the dashboard offers. Only a stream's own `keep_audio` keeps anything."""
    retention_days: Annotated[int, Field(ge=1, le=36_500)] | None = None
    model: Name | None = None
    """The retrained model that labels this study's tokens."""
    time_zone: ZoneName | None = None
    first_month: Month | None = None
    """Of the school year, as is `last_month`."""
    last_month: Month | None = None

    @model_validator(mode="after")
    def _has_both_months(self) -> Self:
        if (self.first_month is None) != (self.last_month is None):
            raise ValueError("give both the first and the last month of the school year")
        return self

    @property
    def calendar(self) -> Calendar:
        zone = ZoneInfo(self.time_zone) if self.time_zone else None
        return Calendar(zone, self.first_month, self.last_month)


class Study(StudyFields):
    id: str = Field(default_factory=new_id)
    created_at: datetime = Field(default_factory=now)

    @computed_field
    def prompt_language(self) -> str:
        return tone_language(self.language).code

    @computed_field
    def prompt_hint(self) -> str:
        return tone_language(self.language).prompt_hint


def tone_language(code: str | None) -> Language:
    """The language of prompts and tone labels: this one if it has tones, else the first to."""
    return next(each for each in (language(code or ""), *LANGUAGES.values()) if each.tones)


class InStudy(BaseModel):
    id: str = Field(default_factory=new_id)
    study: str


class SpeakerFields(Fields):
    name: Name
    grade: Grade | None = None
    code: Name | None = None
    """The school's or the lab's own identifier."""


class Speaker(SpeakerFields, InStudy):
    # Streams and rosters add speakers too, and whatever they stored must be readable.
    name: str
    code: str | None = None


class PassageText(Fields):
    text: Annotated[str, Field(min_length=1, max_length=MAX_TEXT_CHARACTERS)]
    language: Name | None = None
    syllables: list[Annotated[int, Field(ge=0, le=MAX_TEXT_CHARACTERS)]] | None = None
    pronunciations: dict[Name, Name] | None = None
    task: Task = "passage"


class PassageFields(PassageText):
    title: Name
    grade: Grade | None = None


class Passage(PassageFields, InStudy):
    pass


class PromptListFields(Fields):
    title: Name
    prompts: Annotated[list[Prompt], Field(min_length=1)]
    repetitions: Repetitions = 1
    shuffle: bool = True
    styles: list[Name] = Field(default_factory=list)


class PromptList(PromptListFields, InStudy):
    pass


STUDIES = Records("class or study", Study, schema.studies, ("name",))
SPEAKERS = Records("speaker", Speaker, schema.speakers, ("name", "id"))
PASSAGES = Records("passage", Passage, schema.passages, ("title", "id"))
PROMPT_LISTS = Records("prompt list", PromptList, schema.scripts, ("title", "id"))


def checked_name(name: str) -> str:
    try:
        return TypeAdapter[str](Name).validate_python(name)
    except ValidationError:
        raise TonelarkError("bad_settings", "A name has 1 to 200 characters.") from None


def find(store: Store, name_or_id: str) -> Study | None:
    columns, name = schema.studies.c, tidy_name(name_or_id)
    named = STUDIES.some(store, (columns.id == name) | (func.lower(columns.name) == name.lower()))
    return max(named, key=lambda study: name in (study.id, study.name), default=None)


def resolve(store: Store, name_or_id: str) -> Study:
    if study := find(store, name_or_id):
        return study
    known = ", ".join(f"'{study.name}'" for study in STUDIES.some(store, limit=20))
    raise TonelarkError("not_found", f"No class or study is called '{name_or_id}'. Try {known}.")


def speaker_named(db: Connection, study: str, name: str) -> str:
    """The speaker's id. A name that is not on the roster is added to it."""
    speakers, name = schema.speakers, tidy_name(name)
    added = upsert(db, speakers).values(id=new_id(), study=study, name=name)
    db.execute(added.on_conflict_do_nothing())
    named = select(speakers.c.id).where(speakers.c.study == study, speakers.c.name == name)
    return str(db.execute(named).scalar_one())


def speaker_meant(store: Store, study: str, id_or_name: str) -> Speaker | None:
    """None for a name that is not on the roster. An id that is not there is never taken for one."""
    speakers, name = schema.speakers.c, tidy_name(id_or_name)
    found = SPEAKERS.some(
        store, (speakers.id == name) | (speakers.study == study) & (speakers.name == name)
    )
    with store.reading() as db:
        deleted = db.scalar(select(schema.deleted_speakers).filter_by(digest=schema.digest(name)))
    if deleted or any(each.study != study for each in found):
        raise TonelarkError("not_found", NOT_ON_THE_ROSTER)
    return next(iter(found), None)
