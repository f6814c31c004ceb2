"""A private PostgreSQL server from Debian's package, and stores on both databases."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

# PostgreSQL refuses to run as root.
ACCOUNT = "postgres" if os.geteuid() == 0 else None
MEMORY = Path("/dev/shm")


class Postgres:
    """Runs inside `with`. After `stop`, `start` brings it back on the same port and data."""

    def __enter__(self):
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not installed:
            pytest.skip("Debian's postgresql package is not installed")
        self.programs = installed[-1].parent
        # Not under pytest's own folder, which the server's account cannot enter.
        # In memory where there is room, since a cluster is a thousand small files.
        roomy = MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 2**31
        self.folder = Path(tempfile.mkdtemp("", "tonelark-postgres-", MEMORY if roomy else None))
        if ACCOUNT:
            shutil.chown(self.folder, ACCOUNT)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "-U", "tonelark", "--auth=trust", "--no-sync", "--locale=C.UTF-8")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        # Without fsync a commit still survives the server's death, though not the machine's.
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "-l", self.folder / "log", "-o", options)

    def stop(self, immediate=True):
        """An immediate stop is a crash: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", "-m", "immediate" if immediate else "fast")

    def new_database(self):
        name = f"t{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, database="postgres"):
        return f"postgresql://tonelark@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        import psycopg

        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self.programs / program, "-D", self.folder / "data", *arguments],
            user=ACCOUNT,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """An empty schema, which is much quicker to make than a database."""
    name = f"t{uuid.uuid4().hex}"
    postgres.execute(f"CREATE SCHEMA {name}")
    yield f"{postgres.url()}?options=-csearch_path%3D{name}"
    postgres.execute(f"DROP SCHEMA {name} CASCADE")


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.fixture
def store(tmp_path, database_url):
    from tonelark.store.database import Store

    with Store(tmp_path / "data", database_url) as opened:
        yield opened
