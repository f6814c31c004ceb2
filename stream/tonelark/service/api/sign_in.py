"""Signing a browser in and out."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from tonelark.materials.fields import Fields
from tonelark.service.access import COOKIE, Caller
from tonelark.service.access.site import is_secure
from tonelark.service.api.dependencies import TheCaller, TheService, TheStore
from tonelark.store import keys
from tonelark.store.keys import KEYS, Key, Role

router = APIRouter(tags=["Access"])


class Identity(BaseModel):
    role: Role
    study: str | None
    name: str | None
    open: bool
    """Whether the service asks this caller for no key."""
    public_url: str | None


class SignIn(Fields):
    key: str


class Browser:
    """The caller's cookie."""

    def __init__(self, request: Request, response: Response, service: TheService) -> None:
        self.request, self._response, self._store = request, response, service.store
        self.new_key: str | None = None
        """The id of the key that this request has signed it in with."""
        self.public_url = next(iter(service.access.site.public_urls), None)

    def identity(self, key: Key | None) -> Identity:
        held = key or Key(name="", role="admin")
        return Identity(
            role=held.role,
            study=held.study,
            name=held.name or None,
            open=key is None,
            public_url=self.public_url,
        )

    def sign_in(self, key: Key) -> Identity:
        self._end_sign_in()
        self.new_key = key.id
        from_https = self.request.headers.get("origin", "").startswith("https:")
        self._response.set_cookie(
            COOKIE,
            keys.sign_in(self._store, key),
            max_age=int(keys.SIGN_IN_LIFE.total_seconds()),
            secure=from_https or is_secure(self.request),
            httponly=True,
            samesite="strict",
        )
        return self.identity(key)

    def held_key(self) -> Key | None:
        token = self.request.cookies.get(COOKIE)
        return keys.signed_in(self._store, token) if token else None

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
def read_session(caller: TheCaller, browser: TheBrowser, store: TheStore) -> Identity:
    return browser.identity(KEYS.get(store, caller.key) if caller.key else None)


@router.post("/session")
def sign_in(given: SignIn, browser: TheBrowser, service: TheService) -> Identity:
    """Sets a cookie that stands for the key on every route and both websockets."""
    return browser.sign_in(service.access.sign_in(browser.request, given.key))


@router.delete("/session", status_code=204)
def sign_out(browser: TheBrowser) -> None:
    browser.sign_out()
