"""The store: the cost of live writes, and of listing and exporting with 10,000 streams."""

import os
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from starlette.testclient import TestClient

from benchmarks.bench import Bench, cpu_seconds
from tonelark import Analyzer
from tonelark.events import Annotation, Mode, StreamStart, Token
from tonelark.service.access import Access
from tonelark.service.api import create_app
from tonelark.store import journal
from tonelark.store.database import Store
from tonelark.store.journal import Opening, Write
from tonelark.store.schema import new_id, now
from tonelark.store.studies import STUDIES, Study
from tonelark.synthesis import reading, token_session

LIVE_STREAMS = 500
BATCHES_A_SECOND = 10
STREAMS_A_STUDY = 250
SENTENCES = ["The small dog ran down the hill.", "It came to a pond.", "The water was cold."]


def run(bench: Bench) -> None:
    """On SQLite, or on the empty PostgreSQL database that BENCHMARK_DATABASE names."""
    url = os.environ.get("BENCHMARK_DATABASE")
    database, count = "PostgreSQL" if url else "SQLite", 10_000 if bench.full else 1_000
    tokens, checkpoint = _session("tokens")
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder), url) as store:
        study = _fill(store, count, [tokens, _session("reading")[0]])
        bench.table(f"{count:,} streams in {database}, through HTTP", _reads(store, study))
        rows = [_live_writes(store, tokens, checkpoint, keep) for keep in (False, True)]
        bench.table(f"Writing {LIVE_STREAMS} live token streams to {database}", rows)


def _session(mode: Mode) -> tuple[list[Annotation], bytes]:
    """Real events and a real checkpoint, from about ten seconds of synthetic speech."""
    if mode == "tokens":
        analyzer, speech = Analyzer(), token_session(["ma1", "yi2", "wu3", "e4", "ba2"] * 2)
    else:
        analyzer, speech = Analyzer("reading", text=SENTENCES, words=False), reading(SENTENCES)
    events, checkpoint = analyzer.push(speech.samples), analyzer.save()
    return [e for e in events + analyzer.finish() if isinstance(e, Annotation)], checkpoint


def _fill(store: Store, count: int, sessions: list[list[Annotation]]) -> str:
    """The id of one of the studies."""
    for first in range(0, count, STREAMS_A_STUDY):
        study, writes = STUDIES.add(store, Study(name=f"Class {first}")).id, []
        for number in range(first, first + STREAMS_A_STUDY):
            stream = new_id()
            events = [msgspec.structs.replace(e, stream=stream) for e in sessions[number % 2]]
            opening = next(event for event in events if isinstance(event, StreamStart))
            opening.speaker = f"Speaker {first} {number % 25}"
            opening.started_at = now() - timedelta(minutes=number)
            writes.append(Write(stream, opening=Opening(study), events=events))
        journal.write(store, writes)
    return study


def _reads(store: Store, study: str) -> list[dict[str, object]]:
    with TestClient(create_app(store, Access(store)), base_url="http://localhost") as client:
        page = client.get("/v1/streams?limit=900").json()
        stream = page["items"][0]["id"]
        export = f"/v1/studies/{study}/export?format="
        requests = {
            "first 100 streams": "/v1/streams",
            "100 streams from the 900th": f"/v1/streams?cursor={page['next']}",
            "a study's first 100": f"/v1/streams?study={study}",
            "a search that reads every row": "/v1/streams?q=nobody",
            "a stream's events": f"/v1/streams/{stream}/events",
            "a stream's TextGrid": f"/v1/streams/{stream}/export?format=textgrid",
            f"class table of {STREAMS_A_STUDY} streams": export + "class",
            f"CSV of {STREAMS_A_STUDY} streams": export + "csv",
            f"TextGrids of {STREAMS_A_STUDY} streams": export + "textgrid",
        }

        def get(address: str) -> None:
            client.get(address).raise_for_status()

        return [{"request": name, **_best(partial(get, url))} for name, url in requests.items()]


def _best(work: Callable[[], object]) -> dict[str, int]:
    """Of three runs."""
    runs = []
    for _ in range(3):
        start, cpu = time.perf_counter(), cpu_seconds(work)
        runs.append((cpu, time.perf_counter() - start))
    cpu, elapsed = np.min(runs, axis=0)
    return {"CPU ms": round(1000 * cpu), "elapsed ms": round(1000 * elapsed)}


def _live_writes(
    store: Store, events: list[Annotation], checkpoint: bytes, keep_audio: bool
) -> dict[str, object]:
    """Each second, each stream writes three events, a checkpoint and perhaps its audio."""
    streams = [new_id() for _ in range(LIVE_STREAMS)]
    journal.write(store, [Write(each, opening=Opening(keep_audio=keep_audio)) for each in streams])
    token = next(event for event in events if isinstance(event, Token))
    audio = np.random.default_rng(0).integers(-999, 999, (16_000, 1), np.int16)
    seconds = iter(range(1_000))

    def one_second() -> None:
        second = next(seconds)
        said: list[Annotation] = [
            msgspec.structs.replace(token, seq=3 * second + place) for place in (1, 2, 3)
        ]
        # Shifted, since SQLite skips the pages of a row that have not changed.
        state = checkpoint[second + 1 :] + checkpoint[: second + 1]
        piece = [(second * len(audio), audio)]
        for batch in range(BATCHES_A_SECOND):
            due = streams[batch::BATCHES_A_SECOND]
            journal.write(store, [Write(each, 0, None, said, piece, state) for each in due])

    cost = {f"{name} a second": value for name, value in _best(one_second).items()}
    return {"keep_audio": keep_audio, "checkpoint bytes": len(checkpoint), **cost}
