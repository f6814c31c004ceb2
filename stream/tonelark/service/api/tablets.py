"""The codes by which tablets join a class, and what a tablet may then read."""

from datetime import datetime
from typing import Annotated

import segno
from fastapi import APIRouter
from pydantic import BaseModel, Field

from tonelark.errors import TonelarkError
from tonelark.materials.fields import Fields
from tonelark.service.access import AccessError
from tonelark.service.api.dependencies import ManagedStudy, TheCaller, TheService, TheStore, within
from tonelark.service.api.sign_in import Identity, TheBrowser
from tonelark.store import keys, schema
from tonelark.store.keys import KEYS, Assignment
from tonelark.store.studies import PASSAGES, SPEAKERS, STUDIES, Passage, Study

router = APIRouter(tags=["Access"])


class Joining(Fields):
    code: str
    replace: bool = False
    """Whether to sign out whoever is signed in with a key of their own."""


class Invitation(Assignment):
    uses: Annotated[int, Field(ge=1, le=60)] = 1


class JoinCode(BaseModel):
    code: str
    url: str
    qr: str
    """The URL as an SVG image, in a data: address."""
    expires_at: datetime
    owner_secret: str | None


class Reader(BaseModel):
    id: str
    name: str
    grade: int | None


class Tablet(Assignment):
    study: Study
    speakers: list[Reader]
    passages: list[Passage]


@router.post("/studies/{id}/join-codes", status_code=201)
def create_join_code(
    study: ManagedStudy, given: Invitation, caller: TheCaller, browser: TheBrowser, store: TheStore
) -> JoinCode:
    """A code that signs in `uses` tablets within ten minutes."""
    speaker = SPEAKERS.get(store, given.speaker) if given.speaker else None
    passage = PASSAGES.get(store, given.passage) if given.passage else None
    if any(each and each.study != study.id for each in (speaker, passage)):
        raise AccessError("forbidden", "Choose a speaker and a passage from this class.")
    owner_secret = browser.stay_in(caller)
    code, expires_at = keys.make_join_code(
        store, study.id, given, given.uses, caller.key or browser.new_key
    )
    # After the #, which a browser sends to no server.
    url = f"{browser.public_url or str(browser.request.base_url).rstrip('/')}/#/join/{code}"
    qr = segno.make_qr(url).svg_data_uri(scale=8, light="white")
    return JoinCode(code=code, url=url, qr=qr, expires_at=expires_at, owner_secret=owner_secret)


@router.post("/join")
def join(given: Joining, browser: TheBrowser, service: TheService) -> Identity:
    """Signs a tablet in for the school day."""
    if (held := browser.held_key()) and held.role != "tablet" and not given.replace:
        raise TonelarkError("signed_in", f"This browser is signed in as {held.name}.")
    return browser.sign_in(service.access.join(browser.request, given.code))


@router.post("/studies/{id}/hand-over")
def hand_over(
    study: ManagedStudy, caller: TheCaller, browser: TheBrowser, store: TheStore
) -> Identity:
    """Signs this browser out, and in again as one of the class's tablets."""
    if not caller.key:
        raise TonelarkError("conflict", "This service has no keys, so no one is signed in.")
    return browser.sign_in(keys.hand_over(store, study.id, caller.key))


@router.get("/tablet")
def read_tablet(caller: TheCaller, store: TheStore) -> Tablet:
    """All that a tablet may read: who can be chosen, and what they can read."""
    if caller.role != "tablet" or not caller.key or not caller.study:
        raise AccessError("forbidden", "This is for a tablet that has joined with a code.")
    key, speakers, passages = KEYS.get(store, caller.key), schema.speakers.c, schema.passages.c
    roster = SPEAKERS.some(store, speakers.study == key.study, *within(key.speaker, speakers.id))
    texts = PASSAGES.some(store, passages.study == key.study, *within(key.passage, passages.id))
    return Tablet(
        study=STUDIES.get(store, caller.study),
        speakers=[Reader(**speaker.model_dump()) for speaker in roster],
        passages=texts,
        **key.model_dump(include=set(Assignment.model_fields)),
    )
