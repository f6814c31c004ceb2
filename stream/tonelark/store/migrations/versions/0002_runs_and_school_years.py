"""Studio runs, compared labels, school years, tasks, incomplete readings, uploads and issuers."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_runs()
    op.add_column("takes", sa.Column("compare", sa.JSON()))
    _count_rejected_takes_as_to_check()
    _add_school_years_and_tasks()
    _mark_incomplete_readings()
    op.add_column("streams", sa.Column("metadata", sa.JSON()))
    op.add_column("streams", sa.Column("expected", sa.BigInteger()))
    op.add_column("recorders", sa.Column("ordered", sa.JSON()))
    op.create_table("deleted_speakers", sa.Column("digest", sa.Text(), primary_key=True))
    for table in ("keys", "join_codes"):
        op.add_column(table, sa.Column("issuer", sa.Text()))


def _add_school_years_and_tasks() -> None:
    op.add_column("studies", sa.Column("time_zone", sa.Text()))
    for month in ("first_month", "last_month"):
        op.add_column("studies", sa.Column(month, sa.Integer()))
    for table in ("passages", "streams"):
        op.add_column(table, sa.Column("task", sa.Text(), nullable=False, server_default="passage"))


def _mark_incomplete_readings() -> None:
    """Their scores stay as they were stored."""
    op.add_column("streams", sa.Column("incomplete", sa.Text()))
    mark = "UPDATE streams SET incomplete = '{}' WHERE mode = 'reading' AND {}".format
    op.execute(mark("cut_off", "state = 'failed'"))
    db = op.get_bind()
    warnings = db.execute(sa.text("SELECT stream, body FROM events WHERE type = 'warning'"))
    for id in {id for id, body in warnings if json.loads(bytes(body))["code"] == "gap"}:
        db.execute(sa.text(mark("cut_off", "state = 'ended' AND id = :id")), {"id": id})
    op.execute(mark("abandoned", "state = 'ended' AND NOT connected"))


def _add_runs() -> None:
    op.create_table(
        "runs",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("study", sa.Text(), _owner("studies"), nullable=False),
        sa.Column("speaker_id", sa.Text(), _owner("speakers"), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("turns", sa.JSON(), nullable=False),
        sa.Column("compare", sa.JSON(), nullable=False),
        sa.Column("keep_audio", sa.Boolean(), nullable=False),
        sa.Column("skipped", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "cues",
        sa.Column("stream", sa.Text(), _owner("streams"), primary_key=True),
        sa.Column("run", sa.Text(), sa.ForeignKey("runs.id", ondelete="SET NULL"), index=True),
        sa.Column("showing", sa.JSON()),
    )


def _owner(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")


def _count_rejected_takes_as_to_check() -> None:
    db = op.get_bind()
    streams = sa.table("streams", sa.column("id"), sa.column("totals", sa.JSON()))
    prompted = sa.text("id IN (SELECT stream FROM takes) AND totals IS NOT NULL")
    sent = sa.text("SELECT body FROM events WHERE stream = :id AND type = 'token'")
    kept = sa.text("SELECT \"index\" FROM takes WHERE stream = :id AND verdict = 'kept'")
    checked = sa.text('SELECT "index" FROM corrections WHERE stream = :id')
    for id, totals in db.execute(sa.select(streams).where(prompted)).all():
        bodies, good, heard = (set(db.scalars(each, {"id": id})) for each in (sent, kept, checked))
        review = sum(
            token["index"] not in heard and (token["review"] or token["index"] not in good)
            for token in map(json.loads, bodies)
        )
        db.execute(streams.update().filter_by(id=id).values(totals=totals | {"review": review}))
