"""The tables, the same on SQLite and PostgreSQL. Every change needs a file in migrations/."""

import hashlib
import uuid
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

from tonelark.materials.fields import without_nul

DEFAULT_STUDY = "default"


def new_id() -> str:
    return uuid.uuid4().hex


def digest(secret: str) -> str:
    # Keys and ids are random, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def now() -> datetime:
    return datetime.now(UTC)


class Moment(TypeDecorator[datetime]):
    """Seconds since 1970, since SQLite has no time zones."""

    impl = Double
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> float | None:
        return None if value is None else value.replace(tzinfo=value.tzinfo or UTC).timestamp()

    def process_result_value(self, value: Any, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


class Words(TypeDecorator[str]):
    """Users' text. PostgreSQL refuses NUL, and one stream's name must not fail a whole batch."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and without_nul(value)


Json = JSON(none_as_null=True)
metadata = MetaData()


def _id(name: str = "id") -> Column[str]:
    return Column(name, Words, primary_key=True)


def _owner(name: str, table: str, **options: Any) -> Column[str]:
    """A reference to the row that this one is deleted with."""
    return Column(name, Words, ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


studies = Table(
    "studies",
    metadata,
    _id(),
    Column("name", Words, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("grade", Integer),
    Column("language", Words),
    Column("vowels", Json),
    Column("keep_audio", Boolean, nullable=False),
    Column("retention_days", Integer),
    Column("model", Words),
    Column("created_at", Moment, nullable=False),
    Column("time_zone", Text),
    Column("first_month", Integer),
    Column("last_month", Integer),
)

speakers = Table(
    "speakers",
    metadata,
    _id(),
    _owner("study", "studies", nullable=False),
    Column("name", Words, nullable=False),
    Column("grade", Integer),
    Column("code", Words),
    UniqueConstraint("study", "name"),
)

passages = Table(
    "passages",
    metadata,
    _id(),
    _owner("study", "studies", nullable=False, index=True),
    Column("title", Words, nullable=False),
    Column("text", Words, nullable=False),
    Column("language", Words),
    Column("grade", Integer),
    Column("syllables", Json),
    Column("pronunciations", Json),
    Column("task", Text, nullable=False, server_default="passage"),
)

scripts = Table(
    "scripts",
    metadata,
    _id(),
    _owner("study", "studies", nullable=False, index=True),
    Column("title", Words, nullable=False),
    Column("prompts", Json, nullable=False),
    Column("repetitions", Integer, nullable=False),
    Column("shuffle", Boolean, nullable=False),
    Column("styles", Json, nullable=False),
)

streams = Table(
    "streams",
    metadata,
    _id(),
    _owner("study", "studies", nullable=False),
    _owner("speaker_id", "speakers"),
    Column("key", Text),
    Column("recorder", Boolean, nullable=False),
    Column("device", Words, nullable=False),
    Column("mode", Text, nullable=False),
    Column("title", Words),
    Column("grade", Integer),
    Column("season", Text),
    Column("state", Text, nullable=False),
    Column("connected", Boolean, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("ended_at", Moment, index=True),
    # Rises with each resume. Only a worker that knows the current one may write.
    Column("epoch", Integer, nullable=False),
    Column("seq", BigInteger, nullable=False),
    Column("received", BigInteger, nullable=False),
    Column("keep_audio", Boolean, nullable=False),
    Column("rate", Integer, nullable=False),
    Column("channels", Integer, nullable=False),
    Column("sample_type", Text),
    Column("samples", BigInteger, nullable=False),
    Column("totals", Json),
    Column("reason", Words),
    Column("task", Text, nullable=False, server_default="passage"),
    Column("incomplete", Text),
    # For an upload: its sender's own fields, and the bytes that `received` should reach.
    Column("metadata", Json),
    Column("expected", BigInteger),
    Index("ix_streams_by_time", "started_at", "id"),
    Index("ix_streams_by_study", "study", "started_at", "id"),
    Index("ix_streams_by_speaker", "speaker_id", "started_at", "id"),
)

events = Table(
    "events",
    metadata,
    _owner("stream", "streams", primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("type", Text, nullable=False),
    # The JSON exactly as it was sent.
    Column("body", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

audio = Table(
    "audio",
    metadata,
    _owner("stream", "streams", primary_key=True),
    Column("first", BigInteger, primary_key=True),
    Column("pcm", LargeBinary, nullable=False),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    _owner("stream", "streams", primary_key=True),
    Column("state", LargeBinary, nullable=False),
)

corrections = Table(
    "corrections",
    metadata,
    _owner("stream", "streams", primary_key=True),
    Column("type", Text, primary_key=True),
    Column("index", Integer, primary_key=True),
    Column("fields", Json, nullable=False),
    Column("key", Text),
    Column("made_at", Moment, nullable=False),
)

takes = Table(
    "takes",
    metadata,
    _owner("stream", "streams", primary_key=True),
    Column("index", Integer, primary_key=True),
    Column("prompt", Json, nullable=False),
    Column("item", Integer, nullable=False),
    Column("repetition", Integer, nullable=False),
    Column("style", Words),
    Column("verdict", Text, nullable=False),
    # Null where it was not recorded.
    Column("compare", Json),
)

runs = Table(
    "runs",
    metadata,
    _id(),
    _owner("study", "studies", nullable=False),
    _owner("speaker_id", "speakers", nullable=False),
    Column("title", Words, nullable=False),
    Column("turns", Json, nullable=False),
    Column("compare", Json, nullable=False),
    Column("keep_audio", Boolean, nullable=False),
    Column("skipped", Json, nullable=False),
    Column("created_at", Moment, nullable=False),
)

# A stream's run, and the last prompt that its speaker was shown.
cues = Table(
    "cues",
    metadata,
    _owner("stream", "streams", primary_key=True),
    Column("run", Words, ForeignKey("runs.id", ondelete="SET NULL"), index=True),
    Column("showing", Json),
)

# Only random ids, so that a recorder's late events cannot bring a deleted stream back.
deleted_streams = Table("deleted_streams", metadata, _id())
# Digests of ids, so that a page which still holds one cannot enrol it as a new name.
deleted_speakers = Table("deleted_speakers", metadata, _id("digest"))

recorders = Table(
    "recorders",
    metadata,
    _id("device"),
    _owner("study", "studies", nullable=False),
    Column("online", Boolean, nullable=False),
    Column("health", Json),
    Column("seen_at", Moment),
    # The title and speaker's id of the last `start` command, until its stream begins.
    Column("ordered", Json),
)

models = Table(
    "models",
    metadata,
    _id(),
    _owner("study", "studies", nullable=False),
    Column("state", Text, nullable=False),
    Column("message", Words),
    Column("tokens", Integer, nullable=False),
    Column("speaker_ids", Json, nullable=False),
    Column("scores", Json),
    Column("archive", LargeBinary),
    Column("created_at", Moment, nullable=False),
)

keys = Table(
    "keys",
    metadata,
    _id(),
    Column("digest", Text, nullable=False, unique=True),
    Column("name", Words, nullable=False),
    Column("role", Text, nullable=False),
    # No foreign key: a key outlives its study, so that deleting one never opens the service.
    Column("study", Words),
    _owner("speaker", "speakers"),
    _owner("passage", "passages"),
    Column("activity", Words),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment),
    Column("revoked_at", Moment),
    # For a tablet, and for a join code: the key that it is revoked with.
    Column("issuer", Text),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    _id("digest"),
    _owner("key", "keys", nullable=False),
    Column("expires_at", Moment, nullable=False),
)

join_codes = Table(
    "join_codes",
    metadata,
    _id("digest"),
    _owner("study", "studies", nullable=False),
    _owner("speaker", "speakers"),
    _owner("passage", "passages"),
    Column("activity", Words),
    Column("uses", Integer, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Column("issuer", Text),
)
