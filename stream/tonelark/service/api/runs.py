"""The studio's runs: what a speaker is to say, and where they have got to."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from tonelark.errors import TonelarkError
from tonelark.materials.fields import Fields, Name, Repetitions
from tonelark.review.runs import turns_of
from tonelark.review.takes import Compared, Showing
from tonelark.service.api.dependencies import ManagedStream, ManagedStudy, TheStore, permitted
from tonelark.service.api.editing import add_routes
from tonelark.service.api.materials import schedule_script
from tonelark.store.review import note_cue
from tonelark.store.runs import RUNS, Run, RunChanges, RunProgress, begin, with_progress
from tonelark.store.studies import PROMPT_LISTS

router = APIRouter(tags=["Studio runs"])
add_routes(router, "runs", RUNS, RunChanges, without=("create_run", "read_run"))


class RunPlan(Fields):
    script: Name
    speaker: Name
    repetitions: Repetitions | None = None
    styles: list[Name] | None = None
    seed: Annotated[int, Field(ge=0)] | None = None
    compare: list[Compared] = Field(default=["tone", "vowel"])
    keep_audio: bool = False


class Cue(Fields):
    run: Name
    showing: Showing | None


@router.post("/studies/{id}/runs", status_code=201)
def create_run(study: ManagedStudy, plan: RunPlan, store: TheStore) -> Run:
    """The run has its own copy of the prompts, so the list may be edited meanwhile."""
    script = PROMPT_LISTS.get(store, plan.script)
    if script.study != study.id:
        raise TonelarkError("conflict", "Choose one of this study's prompt lists.")
    schedule = schedule_script(script, plan.repetitions, plan.styles, plan.seed)
    chosen = plan.model_dump(include={"speaker", "compare", "keep_audio"})
    run = Run(study=study.id, title=script.title, **chosen)
    return begin(store, run, turns_of(script.prompts, schedule))


@router.get("/runs/{id}")
def read_run(run: Annotated[Run, permitted(RUNS, "view")], store: TheStore) -> RunProgress:
    return with_progress(store, run)


@router.put("/streams/{id}/cue", status_code=204)
def put_cue(stream: ManagedStream, cue: Cue, store: TheStore) -> None:
    """Joins a stream to a run, and notes what is on screen in case the page is lost."""
    if RUNS.get(store, cue.run).study != stream.study:
        raise TonelarkError("conflict", "Choose a run from the stream's own study.")
    note_cue(store, stream.id, cue.run, cue.showing)
