"""The whole deployment on loopback: nginx, two workers, PostgreSQL and Mosquitto."""

import asyncio
import os
import subprocess

import pytest
from sqlalchemy import select

from support.postgres import Postgres
from support.recorder import eventually
from tonelark.events import Annotation, Summary, Token, decode_event
from tonelark.store import keys, schema
from tonelark.store.database import Store
from tonelark.synthesis import token_session
from tonelark_clients.client import Stream, Viewer

EACH = 15
"""Recorders, and streams."""
HALF = token_session(["yi1", "wu2"]).samples


class Lesson:
    """Two tokens, and two more. The test says when it goes on, and when it ends."""

    name, rate, channels, connected = "lesson", 16_000, 1, True

    def __init__(self, second_half, bell):
        self._second_half, self._bell = second_half, bell

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        pass

    async def __aiter__(self):
        yield HALF
        await self._second_half.wait()
        for at in range(0, len(HALF), 4000):
            yield HALF[at : at + 4000]
            await asyncio.sleep(0.05)
        await self._bell.wait()


@pytest.fixture
def database(site, deploy):
    password = (site.folder / "database.password").read_text().strip()
    with Postgres() as server:

        def psql(user, script):
            address = f"postgresql://{user}@127.0.0.1:{server.port}/postgres"
            environment = os.environ | {"TONELARK_DATABASE_PASSWORD": password}
            subprocess.run(["psql", "-q", address], input=script, env=environment, check=True)

        # As on a new server: a superuser of another name, and passwords for everyone else.
        psql("tonelark", b"CREATE ROLE admin SUPERUSER LOGIN")
        psql("admin", b"ALTER ROLE tonelark RENAME TO founder")
        psql("admin", (deploy / "postgresql.sql").read_bytes())
        (server.folder / "data" / "pg_hba.conf").write_text(
            "host all all 127.0.0.1/32 scram-sha-256"
        )
        psql("admin", b"SELECT pg_reload_conf()")
        yield site.service_environment()["TONELARK_DATABASE"].replace(":5432", f":{server.port}")


@pytest.fixture
def store(database, tmp_path):
    with Store(tmp_path / "data", database) as opened:
        yield opened


def stored_events(store):
    with store.reading() as db:
        return sorted(db.execute(select(schema.events.c["stream", "seq", "body"])).all())


async def test_every_event_is_stored_once_through_the_deaths_of_a_worker_and_the_broker(
    site, database, store, nginx, serve, start_recorder, tonelark, tmp_path, monkeypatch
):
    logins = [site.add_recorder(f"room-{number}") for number in range(EACH)]
    streaming, viewing = (keys.issue(store, keys.Key(name=r, role=r)) for r in ("stream", "view"))
    second_half, bell, seen, received = asyncio.Event(), asyncio.Event(), [], []

    async def stream(number):
        options = {"ca_file": site.ca_file, "device": f"tablet-{number}", "encoding": "f32le"}
        async with Stream(site.url, streaming, **options) as sending:
            sending.feed(Lesson(second_half, bell))
            async for event in sending:
                received.append(event)

    async def view():
        async with Viewer(site.url, viewing, ca_file=site.ca_file, history=600) as viewer:
            async for event in viewer:
                seen.append(event)

    def count(kind):
        return sum(isinstance(event, kind) for event in seen)

    with site.broker as broker, monkeypatch.context() as environment:
        for name, value in (site.service_environment() | {"TONELARK_DATABASE": database}).items():
            environment.setenv(name, value)
        workers = [serve(port=port) for port in site.worker_ports]
        async with asyncio.TaskGroup() as tasks:
            recorders = [
                await start_recorder(
                    Lesson(second_half, bell),
                    login["mqtt"],
                    login["device"],
                    ca_file=login["ca_file"],
                    feed_service=login["feed_service"],
                )
                for login in logins
            ]
            # Loading models holds up this loop, and a client's first handshake gets no second try.
            await eventually(lambda: len({row.stream for row in stored_events(store)}) == EACH)
            await eventually(lambda: all("Connected" in each.log.read_text() for each in workers))
            viewer = tasks.create_task(view())
            await eventually(lambda: count(Token) == EACH * 2)
            streams = [tasks.create_task(stream(number)) for number in range(EACH)]
            await eventually(lambda: count(Token) == 2 * EACH * 2)
            second_half.set()
            await eventually(lambda: count(Token) > 2 * EACH * 2)
            workers[0].kill()
            broker.stop(kill=True)
            bell.set()
            await asyncio.gather(*streams)
            await eventually(lambda: all(len(recorder.spool) for recorder in recorders))
            broker.start()
            await eventually(lambda: count(Summary) == 2 * EACH)
            await asyncio.gather(*recorders)
            viewer.cancel()

    rows = stored_events(store)
    stored = {(stream, seq): decode_event(body) for stream, seq, body in rows}
    summaries = [event for event in stored.values() if isinstance(event, Summary)]
    assert [summary.tokens for summary in summaries] == [4] * 2 * EACH
    whole = [(summary.stream, seq) for summary in summaries for seq in range(1, summary.seq + 1)]
    assert [(stream, seq) for stream, seq, _ in rows] == whole
    assert sorted(seen, key=lambda event: (event.stream, event.seq)) == list(stored.values())
    assert all(stored[e.stream, e.seq] == e for e in received if isinstance(e, Annotation))
    assert all("A stream began" in worker.log.read_text() for worker in workers)

    backup, restored = tmp_path / "night.tonelark", tmp_path / "restored"
    assert tonelark("backup", backup, "--database", database, "--data", tmp_path).status == 0
    assert tonelark("restore", backup, "--data", restored).status == 0
    with Store(restored) as copy:
        assert stored_events(copy) == rows
