"""Retraining the token model from a study's corrections."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter

from tonelark.service.api.dependencies import ManagedStudy, Paged, TheStore, ViewedStudy, permitted
from tonelark.service.retraining.supervisor import start_training
from tonelark.store import erase, schema
from tonelark.store.models import MODELS, Model, folder_for
from tonelark.store.records import Page
from tonelark.store.streams import STREAMS, StreamFilter
from tonelark.store.studies import tone_language
from tonelark.tokens.annotator import tone_label
from tonelark.tokens.labeller import load_labeller

router = APIRouter(tags=["Models"])


@router.get("/studies/{id}/labels")
def read_labels(study: ViewedStudy, store: TheStore) -> dict[str, Sequence[int | str]]:
    """What to offer when correcting: the usual labels, and any others in recent streams."""
    folder = folder_for(store, study.id, None)
    labels = {
        "tone": [*map(str, tone_language(study.language).tones)],
        "vowel": [*(study.vowels or load_labeller(str(folder) if folder else None).vowels)],
        "gender": ["female", "male", "child"],
    }
    for stream in STREAMS.some(store, *StreamFilter(study.id).conditions(), limit=200):
        for target, known in labels.items():
            known += [
                new for new in (stream.totals or {}).get(f"{target}s", ()) if new not in known
            ]
    return {**labels, "tone": [tone_label(tone) for tone in labels["tone"]]}


@router.get("/studies/{id}/models")
def list_models(study: ViewedStudy, page: Paged) -> Page[Model]:
    return page.of(MODELS, schema.models.c.study == study.id)


@router.post("/studies/{id}/models", status_code=202)
def retrain(study: ManagedStudy, store: TheStore) -> Model:
    """Starts training. The study keeps its model until it is changed to name the new one."""
    return start_training(store, study.id)


@router.get("/models/{id}")
def read_model(model: Annotated[Model, permitted(MODELS, "view")]) -> Model:
    return model


@router.delete("/models/{id}", status_code=204)
def delete_model(model: Annotated[Model, permitted(MODELS, "admin")], store: TheStore) -> None:
    """A study that was using it goes back to the shipped model."""
    erase.model(store, model.id)
