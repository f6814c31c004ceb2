"""What each release stored, in the folder of its name, opens whole. Never edit those folders."""

import hashlib
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
import pytest
import soundfile

from support.events import annotate, of_type
from support.stored import api_client
from tonelark.events import decode_event
from tonelark.frames.front_end import measure_whole
from tonelark.store import keys, models
from tonelark.store.backup import restore
from tonelark.store.database import Store
from tonelark.tokens.neural_features import neural_features
from tonelark.tokens.paper_features import paper_features
from tonelark_clients.recorder.spool import Spool

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_bytes())


def database_from(dump, folder):
    with closing(sqlite3.connect(path := folder / f"{dump.stem}.sqlite")) as db:
        db.executescript(dump.read_text("utf-8"))
    return path


@pytest.fixture(params=["opened in place", "restored onto PostgreSQL"])
def old_store(request, release, tmp_path):
    file = database_from(release / "tonelark.sql", tmp_path)
    url = request.getfixturevalue("postgres_url") if "PostgreSQL" in request.param else None
    with Store(tmp_path, url) as store:
        if url:
            restore(file, store)
        yield store


def known_part(now, then):
    """`now` without the fields that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: known_part(now[name], then[name]) for name in now if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_part, now, then))
    return now


def assert_hears_as_it_did(model, method, release, expected):
    samples, _ = soundfile.read(release / "tokens.flac")
    events = annotate(samples, model=model, intervals=expected["models"]["intervals"])
    tokens = msgspec.to_builtins(of_type(events, "token"))
    # A neural model sees the listener's pitch and voicing, which a release may improve.
    leeway = 0.1 if method == "neural" else 0.02
    for now, then in zip(tokens, expected["models"]["tokens"][method], strict=True):
        confidence = pytest.approx(then["confidence"], abs=leeway)
        assert known_part(now, then) == then | {"confidence": confidence}


def test_the_store_answers_as_it_did(old_store, expected):
    api, stored = api_client(old_store), expected["store"]
    api.headers["Authorization"] = f"Bearer {stored['keys']['admin']}"
    for path, then in stored["answers"].items():
        assert known_part(api.get(f"/v1{path}").json(), then) == then, path
    for path, digest in stored["audio"].items():
        samples, _ = soundfile.read(io.BytesIO(api.get(f"/v1{path}").content), dtype="int16")
        assert hashlib.sha256(samples.tobytes()).hexdigest() == digest
    for study in stored["answers"]["/studies"]["items"]:
        assert api.get(f"/v1/studies/{study['id']}/export?format=csv").is_success


def test_its_keys_keep_their_roles(old_store, expected):
    secrets = expected["store"]["keys"]
    assert [keys.with_secret(old_store, secret).role for secret in secrets.values()] == [*secrets]


def test_a_studys_retrained_model_is_still_in_use(old_store, release, expected):
    [(study, method)] = expected["store"]["models"].items()
    assert_hears_as_it_did(models.folder_for(old_store, study, None), method, release, expected)


@pytest.mark.parametrize("method", ["paper", "neural"])
def test_a_trained_token_model_hears_as_it_did(release, expected, method):
    assert_hears_as_it_did(release / method, method, release, expected)


def test_the_features_that_trained_models_read_keep_their_meaning(release, expected):
    samples, _ = soundfile.read(release / "tokens.flac", dtype="float32")
    token = measure_whole(samples, classic=True).between(20, 67)
    then = expected["models"]["features"]
    now, before = paper_features(token), np.array(then["paper"])
    # Those that rest on F1 and F2, whose estimates a release may improve by a few per cent.
    formants = np.isin(np.arange(len(now)), [14, 46, 47])
    assert now[formants] == pytest.approx(before[formants], abs=0.05)
    assert now[~formants] == pytest.approx(before[~formants], abs=0.001, rel=0.001)
    assert neural_features(token).bands.mean(axis=0) == pytest.approx(then["bands"], abs=0.001)


def test_a_spool_gives_up_every_event_and_ends_the_stream_that_was_cut(release, expected, tmp_path):
    database_from(release / "spool.sql", tmp_path)
    with closing(Spool(tmp_path, 10**6)) as spool:
        *events, last = (decode_event(entry.payload) for entry in spool.oldest(100))
    assert known_part(msgspec.to_builtins(events), expected["spool"]) == expected["spool"]
    assert (last.code, last.stream) == ("interrupted", events[-1].stream)
