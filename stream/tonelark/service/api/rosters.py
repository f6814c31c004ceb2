"""Importing a roster: first what would happen, and then the import."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import StringConstraints

from tonelark.materials.fields import Name
from tonelark.materials.rosters import Column, Roster, Separator, read_roster
from tonelark.service.api.dependencies import TEXT_BODY, ManagedStudy, TheStore, Uploaded
from tonelark.service.api.guard import MAX_FILE_BYTES
from tonelark.store.enrolment import Answers, Enrolled, RosterPlan, enrol, preview

router = APIRouter(tags=["Classes and studies"])

Answer = Annotated[str, StringConstraints(pattern=r"^\d{1,6}:\w+$")]


@dataclass(frozen=True)
class Given:
    """The file, and what the sender says about it."""

    body: Uploaded
    column: Annotated[list[Column] | None, Query(description="One for each column.")] = None
    separator: Separator | None = None
    encoding: Name | None = None
    group: Annotated[Name | None, Query(description="The class to take.")] = None
    row: Annotated[
        list[Answer] | None, Query(description="LINE:new, LINE:skip or LINE:SPEAKER_ID.")
    ] = None

    def read(self) -> tuple[Roster, str | None, Answers]:
        answers = {
            int(line): answer for line, answer in (each.split(":") for each in self.row or ())
        }
        return (
            read_roster(self.body, self.column, self.separator, self.encoding),
            self.group,
            answers,
        )


@router.post("/studies/{id}/roster-preview", openapi_extra=TEXT_BODY, max_body_size=MAX_FILE_BYTES)
def preview_roster(
    study: ManagedStudy, given: Annotated[Given, Depends()], store: TheStore
) -> RosterPlan:
    """Which column is which, and who would be added, changed or left. Nothing is stored."""
    return preview(store, study, *given.read())


@router.post("/studies/{id}/roster", openapi_extra=TEXT_BODY, max_body_size=MAX_FILE_BYTES)
def import_roster(
    study: ManagedStudy, given: Annotated[Given, Depends()], store: TheStore
) -> Enrolled:
    """Refuses a roster whose preview holds a question. No one is removed."""
    return enrol(store, study, *given.read())
