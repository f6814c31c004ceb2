"""Brings a database to the current schema. versions/ has one Alembic revision for each change."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from tonelark.errors import TonelarkError

CURRENT = "0002"
"""Revisions are numbered, so that a newer release's database can be told from an older one's."""

_LOCK = int.from_bytes(b"tonelark")


def migrate(db: Connection) -> None:
    """Call inside a writing transaction: workers that start together then take turns."""
    if db.dialect.name == "postgresql":
        db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")
    found = revision(db)
    if found > CURRENT:
        raise TonelarkError(
            "newer_store", "This database was written by a newer release. Upgrade Tonelark."
        )
    if found < CURRENT:
        # Late, since importing Alembic takes longer than all the rest of opening a store.
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
        command.upgrade(config, "head")


def revision(db: Connection) -> str:
    """Empty for a database that holds no store yet."""
    if not inspect(db).has_table("alembic_version"):
        return ""
    return str(db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one())
