"""From a request to a `Caller`, and from a `Caller` to what it may do."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal

from starlette.requests import HTTPConnection

from tonelark.errors import TonelarkError
from tonelark.service.access.attempts import Attempts
from tonelark.service.access.site import Site
from tonelark.store import keys, studies
from tonelark.store.database import Store
from tonelark.store.journal import Head
from tonelark.store.keys import Key, Role
from tonelark.store.schema import DEFAULT_STUDY

Action = Literal["stream", "view", "admin"]
COOKIE = "tonelark_session"

_ALLOWED: dict[Role, set[Action]] = {
    "stream": {"stream"},
    "tablet": {"stream"},
    "view": {"view"},
    "admin": {"stream", "view", "admin"},
}
_STATUS = {"unauthorized": 401, "forbidden": 403, "too_many_attempts": 429}


class AccessError(TonelarkError):
    @property
    def status(self) -> int:
        return _STATUS[self.code]


@dataclass(frozen=True)
class Caller:
    key: str | None = None
    """None for someone at the machine itself, while the service needs no key."""
    role: Role = "admin"
    study: str | None = None
    """None for every study."""
    cookie: str | None = field(default=None, repr=False)
    """Of a browser, whose connections close when it signs out."""

    @classmethod
    def holding(cls, key: Key, cookie: str | None = None) -> "Caller":
        return cls(key.id, key.role, key.study, cookie)

    def may(self, action: Action, study: str | None) -> bool:
        """With no `study`, whether it may do so for the whole service."""
        return action in _ALLOWED[self.role] and self.study in (None, study)

    def require(self, action: Action, study: str | None) -> None:
        if action not in _ALLOWED[self.role]:
            raise AccessError("forbidden", f"This needs a key with the role '{action}'.")
        if not self.may(action, study):
            raise AccessError("forbidden", "This key is good only for its own class or study.")

    def may_resume(self, stream: Head) -> bool:
        """Resuming replays events, so another recorder of the same class may not."""
        own = stream.key == self.key and self.may("stream", stream.study)
        return not stream.recorder and (own or self.may("admin", stream.study))


class Access:
    """Its methods ask the store, so they block."""

    def __init__(
        self, store: Store, host: str = "127.0.0.1", public_urls: Iterable[str] = ()
    ) -> None:
        self.site = Site(host, public_urls)
        self._store = store
        # Apart, so that a revoked recorder that keeps trying does not bar its school's sign-ins.
        self._presented, self._typed = Attempts(), Attempts()

    def identify(self, connection: HTTPConnection, key: str | None = None) -> Caller:
        """By `key`, the Authorization header or the cookie, and never by the URL."""
        scheme, _, bearer = connection.headers.get("authorization", "").partition(" ")
        if secret := key or (bearer if scheme.lower() == "bearer" else None):
            # A good key always passes: it cannot be guessed, and a school shares one address.
            if found := keys.with_secret(self._store, secret):
                return Caller.holding(found)
            raise _refusal(self._presented, connection, "This key is unknown or revoked.")
        token = connection.cookies.get(COOKIE)
        if token and (found := keys.signed_in(self._store, token)):
            return Caller.holding(found, token)
        if self.site.is_private(connection) and not keys.any_made(self._store):
            return Caller()
        raise AccessError(
            "unauthorized", "This service needs a key. Make one with `tonelark keys create`."
        )

    def sign_in(self, connection: HTTPConnection, secret: str) -> Key:
        wrong = "This key is unknown or revoked. Check it, or ask for a new one."
        return self._try(connection, lambda: keys.with_secret(self._store, secret), wrong)

    def join(self, connection: HTTPConnection, code: str) -> Key:
        wrong = "This code is wrong, used or out of date. Ask your teacher for a new one."
        return self._try(connection, lambda: keys.redeem(self._store, code), wrong)

    def study_for(self, caller: Caller, asked: str | None = None) -> str:
        """Where a new stream goes: the study asked for by id or name, else the key's own."""
        caller.require("stream", caller.study)
        if not asked:
            return caller.study or DEFAULT_STUDY
        study = studies.find(self._store, asked)
        caller.require("stream", study.id if study else None)
        if study is None:
            raise TonelarkError("not_found", "There is no such class or study. Check its name.")
        return study.id

    def lapsed(self, callers: Collection[Caller]) -> set[Caller]:
        """Those whose key or sign-in is no longer good, or who have none and would now need one."""
        if not callers:
            return set()
        good: set[str | None] = {*keys.still_valid(self._store, {c.key for c in callers if c.key})}
        if not keys.any_made(self._store):
            good.add(None)
        cookies = {
            None,
            *keys.still_signed_in(self._store, {c.cookie for c in callers if c.cookie}),
        }
        return {each for each in callers if each.key not in good or each.cookie not in cookies}

    def _try(self, connection: HTTPConnection, find: Callable[[], Key | None], wrong: str) -> Key:
        if not self._typed.exhausted(_address(connection)) and (found := find()):
            return found
        raise _refusal(self._typed, connection, wrong)


def _refusal(attempts: Attempts, connection: HTTPConnection, message: str) -> AccessError:
    if attempts.exhausted(_address(connection)):
        return AccessError("too_many_attempts", "Too many wrong keys or codes. Wait a minute.")
    attempts.failed(_address(connection))
    return AccessError("unauthorized", message)


def _address(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else ""
