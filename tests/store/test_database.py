import stat
import subprocess
import sys
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from support.postgres import Postgres
from support.stored import noise, numbered, put, token_events
from tonelark.errors import TonelarkError
from tonelark.store import journal, migrations, schema
from tonelark.store.database import Store, StoreError
from tonelark.store.studies import STUDIES


def test_migrations_build_exactly_the_schema(store):
    with store.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


def test_the_current_revision_is_the_newest_migration():
    scripts = ScriptDirectory(str(Path(migrations.__file__).parent))
    assert scripts.get_current_head() == migrations.CURRENT


def test_workers_that_start_together_migrate_once(tmp_path, database_url):
    program = (
        "import sys, pathlib, alembic.command; from tonelark.store.database import Store;"
        f"print(flush=True); sys.stdin.read(); Store(pathlib.Path(sys.argv[1]), {database_url!r})"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    workers = [subprocess.Popen([sys.executable, "-c", program, tmp_path], **pipes) for _ in "abc"]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.close()
    assert [worker.wait() for worker in workers] == [0, 0, 0]
    with Store(tmp_path, database_url) as store:
        assert [study.id for study in STUDIES.some(store)] == ["default"]


def test_a_newer_releases_database_is_refused(store):
    with store.writing() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(TonelarkError, match="Upgrade Tonelark"):
        Store(store.data, store.url)


def test_only_the_owner_can_read_the_files(sqlite_store):
    put(sqlite_store, token_events())
    files = list(sqlite_store.data.iterdir())
    assert len(files) == 3
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert stat.S_IMODE(sqlite_store.data.stat().st_mode) == 0o700


def test_a_full_disk_is_named_and_stores_nothing_of_the_batch(sqlite_store):
    with sqlite_store.reading() as db:
        db.exec_driver_sql("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError) as failure:
        put(sqlite_store, token_events(), noise())
    assert failure.value.code == "disk_full"
    assert journal.active(sqlite_store, schema.now().replace(year=2000)) == []


def test_a_write_that_failed_while_postgres_was_down_succeeds_after(tmp_path):
    events = numbered(token_events())
    batch = [journal.Write(events[0].stream, opening=journal.Opening(), events=events)]
    with Postgres() as server, Store(tmp_path, server.new_database()) as store:
        server.stop()
        with pytest.raises(StoreError, match="Check that it is running"):
            journal.write(store, batch)
        server.start()
        assert journal.write(store, batch) == {}
        assert len(journal.events(store, events[0].stream)) == len(events)


@pytest.mark.parametrize("url", ["mysql://user:hunter2@localhost/db", "hunter2"])
def test_a_bad_database_address_is_explained_without_its_password(tmp_path, url):
    with pytest.raises(TonelarkError, match="postgresql://") as failure:
        Store(tmp_path, url)
    assert "hunter2" not in str(failure.value)
