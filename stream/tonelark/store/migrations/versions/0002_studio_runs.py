"""The studio's runs and cues, and the labels that each take was compared on."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_runs()
    op.add_column("takes", sa.Column("compare", sa.JSON()))
    _count_rejected_takes_as_to_check()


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
