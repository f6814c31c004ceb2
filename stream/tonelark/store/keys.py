"""Keys, browsers' sign-ins and tablets' join codes. Only digests of their secrets are kept."""

import secrets
from collections.abc import Collection
from datetime import datetime, timedelta
from itertools import count
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, select

from tonelark.materials.fields import Fields, Name
from tonelark.store.database import Store
from tonelark.store.records import Records
from tonelark.store.schema import digest, join_codes, keys, new_id, now, sign_ins

Role = Literal["stream", "view", "admin", "tablet"]

SIGN_IN_LIFE = timedelta(days=30)
CODE_LIFE = timedelta(minutes=10)
TABLET_LIFE = timedelta(hours=12)
# No 0, O, 1, I or L, which children confuse.
_CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_CODE_LENGTH = 8


class Assignment(Fields):
    """What a tablet is to do. Whatever is left out is chosen on the tablet."""

    speaker: Name | None = None
    passage: Name | None = None
    activity: Name | None = None


class Key(BaseModel):
    id: str = Field(default_factory=lambda: new_id()[:12])
    name: str
    role: Role
    study: str | None = None
    """None for the whole service."""
    speaker: str | None = None
    passage: str | None = None
    activity: str | None = None
    created_at: datetime = Field(default_factory=now)
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    issuer: str | None = None
    """For a tablet, the key that let it in."""


KEYS = Records("key", Key, keys, ("created_at", "id"), newest_first=True)


def issue(store: Store, key: Key) -> str:
    """Store a key. Its secret is returned, and cannot be found again."""
    with store.writing() as db:
        return _issue(db, key)


def revoke(store: Store, id: str) -> Key:
    """With it go its join codes, and the tablets that it let in."""
    working = keys.c.revoked_at.is_(None) & ((keys.c.id == id) | (keys.c.issuer == id))
    with store.writing() as db:
        db.execute(join_codes.delete().filter_by(issuer=id))
        db.execute(keys.update().where(working).values(revoked_at=now()))
    return KEYS.get(store, id)


def any_made(store: Store) -> bool:
    """Revoked keys count: revoking the last one must not open the service to everyone."""
    with store.reading() as db:
        return db.scalar(select(keys.c.id).limit(1)) is not None


def with_secret(store: Store, secret: str) -> Key | None:
    return next(iter(KEYS.some(store, _valid(), keys.c.digest == digest(secret.strip()))), None)


def still_valid(store: Store, ids: Collection[str]) -> set[str]:
    with store.reading() as db:
        return set(db.scalars(select(keys.c.id).where(_valid(), keys.c.id.in_(ids))))


def sign_in(store: Store, key: Key) -> str:
    """A token for a browser's cookie, so that the browser need not keep the key itself."""
    token = secrets.token_urlsafe(32)
    row = {"digest": digest(token), "key": key.id, "expires_at": now() + SIGN_IN_LIFE}
    with store.writing() as db:
        db.execute(sign_ins.insert().values(row))
    return token


def signed_in(store: Store, token: str) -> Key | None:
    current = (sign_ins.c.digest == digest(token)) & (sign_ins.c.expires_at > now())
    found = KEYS.some(store, _valid(), keys.c.id.in_(select(sign_ins.c.key).where(current)))
    return next(iter(found), None)


def still_signed_in(store: Store, tokens: Collection[str]) -> set[str]:
    digests = {digest(token): token for token in tokens}
    current = sign_ins.c.digest.in_(digests) & (sign_ins.c.expires_at > now())
    with store.reading() as db:
        return {digests[each] for each in db.scalars(select(sign_ins.c.digest).where(current))}


def sign_out(store: Store, token: str) -> None:
    with store.writing() as db:
        db.execute(sign_ins.delete().where(sign_ins.c.digest == digest(token)))


def make_join_code(
    store: Store, study: str, assignment: Assignment, uses: int = 1, issuer: str | None = None
) -> tuple[str, datetime]:
    """The code, and when it expires."""
    code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
    expires_at = now() + CODE_LIFE
    row = {"digest": digest(code), "study": study, "uses": uses, "expires_at": expires_at}
    row |= assignment.model_dump(exclude={"uses"})
    with store.writing() as db:
        db.execute(join_codes.insert().values(issuer=issuer, **row))
    return code, expires_at


def redeem(store: Store, code: str) -> Key | None:
    """Spend one use of a code on a tablet's key, which lasts a school day."""
    codes, typed = join_codes.c, "".join(filter(str.isalnum, code)).upper()
    spent = (
        join_codes.update()
        .where(codes.digest == digest(typed), codes.uses > 0, codes.expires_at > now())
        .values(uses=codes.uses - 1)
        .returning(codes.study, codes.speaker, codes.passage, codes.activity, codes.issuer)
    )
    with store.writing() as db:
        row = db.execute(spent).mappings().first()
        return None if row is None else _issue_tablet(db, **row)


def hand_over(store: Store, study: str, issuer: str) -> Key:
    """A tablet's key for a teacher's own device."""
    with store.writing() as db:
        return _issue_tablet(db, study, issuer=issuer)


def _issue_tablet(db: Connection, study: str, **fields: Any) -> Key:
    taken = set(db.scalars(select(keys.c.name).where(keys.c.study == study, _valid())))
    name = next(name for number in count(1) if (name := f"Tablet {number}") not in taken)
    key = Key(name=name, role="tablet", study=study, expires_at=now() + TABLET_LIFE, **fields)
    _issue(db, key)
    return key


def _issue(db: Connection, key: Key) -> str:
    secret = f"tlk_{secrets.token_urlsafe(32)}"
    db.execute(keys.insert().values(digest=digest(secret), **key.model_dump()))
    return secret


def _valid() -> ColumnElement[bool]:
    unexpired = keys.c.expires_at.is_(None) | (keys.c.expires_at > now())
    return keys.c.revoked_at.is_(None) & unexpired
