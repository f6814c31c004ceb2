"""Listing, making and revoking keys."""

from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BaseModel

from tonelark.materials.fields import Fields, Name
from tonelark.service.api.dependencies import (
    Paged,
    TheCaller,
    TheStore,
    permitted,
    scope_to,
    within,
)
from tonelark.service.api.sign_in import TheBrowser
from tonelark.store import keys, schema
from tonelark.store.keys import KEYS, Key
from tonelark.store.records import Page
from tonelark.store.studies import STUDIES

router = APIRouter(tags=["Access"])


class KeyFields(Fields):
    name: Name
    role: Literal["stream", "view", "admin"]
    study: Name | None = None


class NewKey(BaseModel):
    key: Key
    secret: str
    owner_secret: str | None


@router.get("/keys")
def list_keys(study: Annotated[str | None, scope_to("admin")], page: Paged) -> Page[Key]:
    return page.of(KEYS, *within(study, schema.keys.c.study))


@router.post("/keys", status_code=201)
def create_key(given: KeyFields, caller: TheCaller, browser: TheBrowser, store: TheStore) -> NewKey:
    """The secret is shown only now. A keyless caller is signed in, and given `owner_secret`."""
    caller.require("admin", given.study)
    if given.study:
        STUDIES.get(store, given.study)
    owner_secret, key = browser.stay_in(caller), Key(**given.model_dump())
    return NewKey(key=key, secret=keys.issue(store, key), owner_secret=owner_secret)


@router.delete("/keys/{id}", status_code=204)
def revoke_key(key: Annotated[Key, permitted(KEYS, "admin")], store: TheStore) -> None:
    """Also signs out its browsers, and closes its open connections."""
    keys.revoke(store, key.id)
