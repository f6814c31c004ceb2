"""Signing in, keys, and the codes by which tablets join a class."""

from datetime import datetime
from typing import Annotated, Literal

import segno
from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from tonelark.service.access import COOKIE, AccessError, Caller
from tonelark.service.access.site import is_secure
from tonelark.service.api.needs import (
    ManagedStudy,
    Paged,
    TheCaller,
    TheService,
    TheStore,
    permitted,
    scope_to,
    within,
)
from tonelark.store import keys, schema
from tonelark.store.keys import KEYS, Assignment, Key, Role
from tonelark.store.records import Fields, Page
from tonelark.store.studies import PASSAGES, SPEAKERS, STUDIES, Name, Passage, Study

router = APIRouter(tags=["Access"])


class Session(BaseModel):
    role: Role
    study: str | None
    name: str | None
    open: bool
    """Whether the service asks this caller for no key."""
    public_url: str | None


class SignIn(Fields):
    key: str


class Joining(Fields):
    code: str


class KeyFields(Fields):
    name: Name
    role: Literal["stream", "view", "admin"]
    study: Name | None = None


class NewKey(BaseModel):
    key: Key
    secret: str
    owner_secret: str | None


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


class Browser:
    """The caller's cookie."""

    def __init__(self, request: Request, response: Response, service: TheService) -> None:
        self.request, self._response, self._store = request, response, service.store
        self.public_url = next(iter(service.access.site.public_urls), None)

    def session(self, key: Key | None) -> Session:
        held = key or Key(name="", role="admin")
        return Session(
            role=held.role,
            study=held.study,
            name=held.name or None,
            open=key is None,
            public_url=self.public_url,
        )

    def sign_in(self, key: Key) -> Session:
        self._end_sign_in()
        from_https = self.request.headers.get("origin", "").startswith("https:")
        self._response.set_cookie(
            COOKIE,
            keys.sign_in(self._store, key),
            max_age=int(keys.SIGN_IN_LIFE.total_seconds()),
            secure=from_https or is_secure(self.request),
            httponly=True,
            samesite="strict",
        )
        return self.session(key)

    def sign_out(self) -> None:
        self._end_sign_in()
        self._response.delete_cookie(COOKIE)

    def stay_in(self, caller: Caller) -> str | None:
        """The first key closes the service, so its maker gets one too: that one's secret."""
        if caller.key:
            return None
        owner = Key(name="Owner", role="admin")
        secret = keys.issue(self._store, owner)
        self.sign_in(owner)
        return secret

    def _end_sign_in(self) -> None:
        if token := self.request.cookies.get(COOKIE):
            keys.sign_out(self._store, token)


TheBrowser = Annotated[Browser, Depends()]


@router.get("/session")
def read_session(caller: TheCaller, browser: TheBrowser, store: TheStore) -> Session:
    return browser.session(KEYS.get(store, caller.key) if caller.key else None)


@router.post("/session")
def sign_in(given: SignIn, browser: TheBrowser, service: TheService) -> Session:
    """Sets a cookie that stands for the key on every route and both websockets."""
    return browser.sign_in(service.access.sign_in(browser.request, given.key))


@router.delete("/session", status_code=204)
def sign_out(browser: TheBrowser) -> None:
    browser.sign_out()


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
    code, expires_at = keys.make_join_code(store, study.id, given, given.uses)
    # After the #, which a browser sends to no server.
    url = f"{browser.public_url or str(browser.request.base_url).rstrip('/')}/#/join/{code}"
    qr = segno.make_qr(url).svg_data_uri(scale=8, light="white")
    return JoinCode(code=code, url=url, qr=qr, expires_at=expires_at, owner_secret=owner_secret)


@router.post("/join")
def join(given: Joining, browser: TheBrowser, service: TheService) -> Session:
    """Signs a tablet in for the school day."""
    return browser.sign_in(service.access.join(browser.request, given.code))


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
