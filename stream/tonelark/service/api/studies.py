"""Classes and studies, and their speakers."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from tonelark import languages
from tonelark.analyzer import Analyzer
from tonelark.errors import TonelarkError
from tonelark.materials.rosters import parse_roster
from tonelark.review.fields import Name
from tonelark.service.api.dependencies import (
    TEXT_BODY,
    ManagedStudy,
    Paged,
    TheService,
    TheStore,
    UploadedText,
    ViewedStudy,
    any_person,
    permitted,
    scope_to,
    whole_service_admin,
    within,
)
from tonelark.service.api.editing import Changes, add_routes, checked_changes
from tonelark.store import erase, schema
from tonelark.store.enrolment import Enrolled, enrol
from tonelark.store.models import folder_for
from tonelark.store.records import Page
from tonelark.store.streams import STREAMS, Stream, StreamFilter
from tonelark.store.studies import (
    SPEAKERS,
    STUDIES,
    Speaker,
    SpeakerFields,
    Study,
    StudyFields,
)

router = APIRouter(tags=["Classes and studies"])

GradeNorms = dict[str, dict[int, int]]
"""Words correct per minute, by season and percentile."""


class History(BaseModel):
    speaker: Speaker
    readings: list[Stream]
    norms: GradeNorms | None


@router.get("/studies")
def list_studies(study: Annotated[str | None, scope_to("view")], page: Paged) -> Page[Study]:
    return page.of(STUDIES, *within(study, schema.studies.c.id))


@router.post("/studies", status_code=201, dependencies=[Depends(whole_service_admin)])
def create_study(given: StudyFields, store: TheStore) -> Study:
    Analyzer(vowels=given.vowels)  # Refuses now what would stop the first session.
    return STUDIES.add(store, Study(**given.model_dump(exclude={"model"})))


@router.get("/studies/{id}")
def read_study(study: ViewedStudy) -> Study:
    return study


@router.patch("/studies/{id}")
def change_study(study: ManagedStudy, changes: Changes, store: TheStore) -> Study:
    values = checked_changes(study, StudyFields, changes)
    changed = study.model_copy(update=values)
    if (changed.model, changed.vowels) != (study.model, study.vowels):
        folder = changed.model and folder_for(store, study.id, changed.model)
        if changed.model and not folder:
            raise TonelarkError("conflict", "Choose one of this study's models that is ready.")
        Analyzer(model=folder, vowels=changed.vowels)
    return STUDIES.change(store, study.id, values)


@router.delete("/studies/{id}", status_code=204)
async def delete_study(study: ManagedStudy, service: TheService) -> None:
    """Deletes all that it holds, and revokes its keys."""
    await service.erase(erase.study, study.id)


@router.get("/studies/{id}/speakers")
def list_speakers(study: ViewedStudy, page: Paged, q: str = "") -> Page[Speaker]:
    speakers = schema.speakers.c
    return page.of(
        SPEAKERS, speakers.study == study.id, speakers.name.icontains(q, autoescape=True)
    )


add_routes(router, "speakers", SPEAKERS, SpeakerFields, without=("list_speakers", "delete_speaker"))


@router.delete("/speakers/{id}", status_code=204)
async def delete_speaker(
    speaker: Annotated[Speaker, permitted(SPEAKERS, "admin")], service: TheService
) -> None:
    """Deletes every trace: streams, audio, corrections, and models trained on this voice."""
    await service.erase(erase.speaker, speaker)


@router.post("/studies/{id}/roster", openapi_extra=TEXT_BODY)
def import_roster(study: ManagedStudy, text: UploadedText, store: TheStore) -> Enrolled:
    """Adds the speakers in a table or a list of names. No one is removed."""
    return enrol(store, study, parse_roster(text))


@router.get("/speakers/{id}/history")
def read_history(
    speaker: Annotated[Speaker, permitted(SPEAKERS, "view")], store: TheStore
) -> History:
    """A child's finished readings, oldest first, and the norms for their grade."""
    wanted = StreamFilter(speaker=speaker.id, mode="reading", state="ended")
    readings = STREAMS.some(store, *wanted.conditions())[::-1]
    study = STUDIES.get(store, speaker.study)
    grade = study.grade if speaker.grade is None else speaker.grade
    norms = None if grade is None else read_norms(study.language).get(grade)
    return History(speaker=speaker, readings=readings, norms=norms)


@router.get("/norms", dependencies=[Depends(any_person)])
def read_norms(language: Name | None = None) -> dict[int, GradeNorms]:
    """A language's norms by grade. The default is the first language that has any."""
    wanted = [languages.language(language)] if language else languages.LANGUAGES.values()
    points, rates = next((each.norms for each in wanted if each.norms), languages.Norms((), {}))
    return {
        grade: {season: dict(zip(points, row, strict=True)) for season, row in rows.items()}
        for grade, rows in rates.items()
    }
