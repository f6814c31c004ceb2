"""Release 0.1.0's own rows, upgraded in place and from a backup, on both databases."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import MetaData

from support.stored import api_client, bearer, contents
from tonelark.store import migrations, schema
from tonelark.store.backup import back_up, restore
from tonelark.store.database import FILE_NAME, Store
from tonelark.store.engines import postgres_engine, sqlite_engine

DUMP = Path(__file__).parents[1] / "releases" / "0.1.0" / "tonelark.sql"


@pytest.fixture
def released(tmp_path):
    """With what 0.1.0 did not note: an unchecked rejected take, and an abandoned reading."""
    with closing(sqlite3.connect(path := tmp_path / FILE_NAME)) as db:
        db.executescript(DUMP.read_text("utf-8"))
        db.executescript(
            "UPDATE takes SET verdict = 'mismatch'; DELETE FROM corrections WHERE type = 'token';"
            "UPDATE streams SET connected = 0 WHERE mode = 'reading'"
        )
    return path


def rows_in(file):
    engine, tables = sqlite_engine(file), MetaData()
    with engine.connect() as db:
        tables.reflect(db)
        rows = {
            table: [dict(row) for row in db.execute(table.select()).mappings()]
            for table in tables.sorted_tables
            if table.name != "alembic_version"
        }
    engine.dispose()
    return rows


def copy_at_first_revision(rows, url):
    engine, tables = postgres_engine(url), MetaData()
    with engine.begin() as db:
        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "0001")
        tables.reflect(db)
        db.execute(tables.tables["studies"].delete())
        for table, some in rows.items():
            if some:
                db.execute(tables.tables[table.name].insert(), some)
    engine.dispose()


@pytest.mark.parametrize("way", ["in place", "from a backup"])
def test_the_first_releases_store_is_upgraded_whole(released, database_url, tmp_path, way):
    rows = rows_in(released)
    if way == "in place" and database_url:
        copy_at_first_revision(rows, database_url)
    with Store(tmp_path if way == "in place" else tmp_path / "new", database_url) as store:
        if way == "from a backup":
            restore(released, store)
        with store.reading() as db:
            assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []
        upgraded = contents(store)
        assert all(len(upgraded[table.name]) == len(some) for table, some in rows.items())

        api = api_client(store)
        api.headers.update(bearer(store))
        [reading] = api.get("/v1/streams?mode=reading").json()["items"]
        [stored] = [row for some in rows.values() for row in some if row.get("mode") == "reading"]
        assert (reading["totals"], reading["reason"]) == (stored["totals"], stored["reason"])
        assert (reading["task"], reading["incomplete"]) == ("passage", "abandoned")
        [stream] = api.get("/v1/streams?mode=tokens").json()["items"]
        assert stream["totals"]["review"] == 1
        checked = api.put(f"/v1/streams/{stream['id']}/tokens/0/correction", json={}).json()
        assert (checked["token"]["take"]["verdict"], checked["totals"]["review"]) == ("kept", 0)

        study = f"/v1/studies/{stream['study']}"
        [script] = api.get(f"{study}/scripts").json()["items"]
        run = api.post(f"{study}/runs", json={"script": script["id"], "speaker": "S01"}).json()
        cue = {"run": run["id"], "showing": None}
        api.put(f"/v1/streams/{stream['id']}/cue", json=cue).raise_for_status()
        back_up(store, tmp_path / "backup")
        with Store(tmp_path / "restored") as again:
            restore(tmp_path / "backup", again)
            for table in ("runs", "cues", "takes"):
                assert contents(again)[table] == contents(store)[table] != []
