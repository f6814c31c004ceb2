import stat

import pytest

from support.stored import (
    PROMPT,
    TAKE,
    contents,
    noise,
    numbered,
    opening,
    put,
    reading_events,
    token_events,
)
from tonelark.store import audio, journal, keys, models, recorders
from tonelark.store.database import Store
from tonelark.store.studies import SPEAKERS


def place(store):
    return ["--data", store.data, *(["--database", store.url] if store.url else [])]


def fill_every_table(store, api):
    stream = put(store, token_events("李明"), noise())
    api.put(f"/v1/streams/{stream}/tokens/1/correction", json={"tone": 2})
    api.put(f"/v1/streams/{stream}/tokens/0/take", json=TAKE)
    reader = api.get(f"/v1/streams/{put(store, reading_events())}").json()["speaker_id"]
    api.delete(f"/v1/speakers/{reader}")
    api.post("/v1/studies/default/passages", json={"title": "Pond", "text": "Go."})
    script = api.post("/v1/studies/default/scripts", json={"title": "Tones", "prompts": [PROMPT]})
    plan = {"script": script.json()["id"], "speaker": "李明"}
    run = api.post("/v1/studies/default/runs", json=plan).json()["id"]
    api.put(f"/v1/streams/{stream}/cue", json={"run": run, "showing": None})
    live = numbered([opening()])
    journal.write(store, [journal.Write(live[0].stream, 0, journal.Opening(), live, [], b"state")])
    recorders.report(store, "pi", True, {"spooled": 0})
    models.MODELS.add(store, models.Model(study="default", tokens=1, speaker_ids=[]))
    return stream, api.post("/v1/studies/default/join-codes", json={}).json()["owner_secret"]


@pytest.mark.parametrize("onto_postgres", [False, True])
def test_a_restored_backup_opens_whole(store, api, onto_postgres, request, tonelark, tmp_path):
    stream, secret = fill_every_table(store, api)
    assert all(contents(store).values())
    backup = tmp_path / "backups" / "monday.tonelark"
    assert tonelark("backup", backup, *place(store)).status == 0
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    url = request.getfixturevalue("postgres").new_database() if onto_postgres else None
    with Store(tmp_path / "new", url) as restored:
        assert tonelark("restore", backup, *place(restored)).status == 0
        assert contents(restored) == contents(store)
        assert keys.with_secret(restored, secret)
        assert audio.KeptAudio(restored, stream).read().endswith(noise().tobytes())


def test_neither_backup_nor_restore_overwrites_anything(sqlite_store, tonelark, tmp_path):
    backup = tmp_path / "backup"
    tonelark("backup", backup, *place(sqlite_store))
    put(sqlite_store, token_events())
    assert "exists" in tonelark("backup", backup, *place(sqlite_store)).err
    assert "in use" in tonelark("restore", backup, *place(sqlite_store)).err
    assert len(SPEAKERS.some(sqlite_store)) == 1


@pytest.mark.parametrize("kept_bytes", [0, 10, 100_000, -5000])
def test_a_cut_off_backup_is_refused(sqlite_store, tonelark, tmp_path, kept_bytes):
    put(sqlite_store, token_events(), noise())
    tonelark("backup", backup := tmp_path / "backup", *place(sqlite_store))
    backup.write_bytes(backup.read_bytes()[:kept_bytes])
    outcome = tonelark("restore", backup, "--data", tmp_path / "new")
    assert outcome.status == 1
    assert "damaged" in outcome.err


def test_a_mistyped_data_folder_is_not_backed_up_as_an_empty_store(tonelark, tmp_path):
    outcome = tonelark("backup", tmp_path / "backup", "--data", tmp_path / "typo")
    assert outcome.status == 1
    assert list(tmp_path.iterdir()) == []


def test_a_key_is_printed_once_listed_and_revoked(store, tonelark):
    made = tonelark("keys", "create", "[b]Pi", "--can", "stream", "--class", "3B", *place(store))
    key = keys.with_secret(store, made.out)
    listing = tonelark("keys", "list", *place(store)).out
    assert all(cell in listing for cell in (key.id, "[b]Pi", "stream", "3B"))
    assert made.out.strip() not in listing
    assert tonelark("keys", "revoke", key.id, *place(store)).status == 0
    assert keys.with_secret(store, made.out) is None
    assert "no such key" in tonelark("keys", "revoke", "nothing", *place(store)).err
