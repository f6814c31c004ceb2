"""Classes and studies, and their speakers."""

from typing import Annotated

from fastapi import APIRouter, Depends

from tonelark import languages
from tonelark.analyzer import Analyzer
from tonelark.errors import TonelarkError
from tonelark.materials.fields import Name
from tonelark.service.api.dependencies import (
    ManagedStudy,
    Paged,
    Searched,
    TheService,
    TheStore,
    ViewedStudy,
    any_person,
    permitted,
    scope_to,
    whole_service_admin,
    within,
)
from tonelark.service.api.editing import Changes, add_routes, checked_changes
from tonelark.store import erase, schema
from tonelark.store.models import folder_for
from tonelark.store.progress import Progress, progress_of, readings_of
from tonelark.store.ranking import following
from tonelark.store.records import Page
from tonelark.store.search import contains
from tonelark.store.streams import Stream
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


class History(Progress):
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
    with following(store, study.id):
        return STUDIES.change(store, study.id, values)


@router.delete("/studies/{id}", status_code=204)
async def delete_study(study: ManagedStudy, service: TheService) -> None:
    """Deletes all that it holds, and revokes its keys."""
    await service.erase(erase.study, study.id)


@router.get("/studies/{id}/speakers")
def list_speakers(study: ViewedStudy, page: Paged, q: Searched = "") -> Page[Speaker]:
    speakers = schema.speakers.c
    return page.of(SPEAKERS, speakers.study == study.id, contains(speakers.name, q))


_OWN_ROUTES = ("list_speakers", "change_speaker", "delete_speaker")
add_routes(router, "speakers", SPEAKERS, SpeakerFields, without=_OWN_ROUTES)


@router.patch("/speakers/{id}")
def change_speaker(
    speaker: Annotated[Speaker, permitted(SPEAKERS, "admin")], changes: Changes, store: TheStore
) -> Speaker:
    with following(store, speaker.study):
        return SPEAKERS.change(store, speaker.id, checked_changes(speaker, SpeakerFields, changes))


@router.delete("/speakers/{id}", status_code=204)
async def delete_speaker(
    speaker: Annotated[Speaker, permitted(SPEAKERS, "admin")], service: TheService
) -> None:
    """Deletes every trace: streams, audio, corrections, and models trained on this voice."""
    await service.erase(erase.speaker, speaker)


@router.get("/speakers/{id}/history")
def read_history(
    speaker: Annotated[Speaker, permitted(SPEAKERS, "view")], store: TheStore
) -> History:
    """A child's finished readings, oldest first, what to teach next, and the norms."""
    readings = readings_of(store, speaker)
    study = STUDIES.get(store, speaker.study)
    grade = study.grade if speaker.grade is None else speaker.grade
    norms = None if grade is None else read_norms(study.language).get(grade)
    return History(**dict(progress_of(store, speaker, readings)), readings=readings, norms=norms)


@router.get("/studies/{id}/progress")
def list_progress(study: ViewedStudy, page: Paged) -> Page[Progress]:
    """Each child's standing reading, their need, and what to teach them next."""
    children, store = page.of(SPEAKERS, schema.speakers.c.study == study.id), page.store
    items = [progress_of(store, child, readings_of(store, child)) for child in children.items]
    return Page(items=items, next=children.next)


@router.get("/norms", dependencies=[Depends(any_person)])
def read_norms(language: Name | None = None) -> dict[int, GradeNorms]:
    """A language's norms by grade. The default is the first language that has any."""
    wanted = [languages.language(language)] if language else languages.LANGUAGES.values()
    points, rates = next((each.norms for each in wanted if each.norms), languages.Norms((), {}))
    return {
        grade: {season: dict(zip(points, row, strict=True)) for season, row in rows.items()}
        for grade, rows in rates.items()
    }
