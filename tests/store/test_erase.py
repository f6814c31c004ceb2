import random
from datetime import timedelta

import pytest

from support.stored import (
    api_client,
    contents,
    noise,
    numbered,
    opening,
    put,
    reading_events,
    token_events,
)
from tonelark.store import erase, journal, keys, models, schema, scrub
from tonelark.store.database import Store
from tonelark.store.models import MODELS, Model
from tonelark.store.streams import STREAMS
from tonelark.store.studies import SPEAKERS, STUDIES, Speaker, Study

NAME = "Wilhelmina"


def on_disk(store):
    return b"".join(path.read_bytes() for path in store.data.rglob("*") if path.is_file())


def test_deleting_a_speaker_leaves_no_row_or_file_of_theirs(store, tmp_path):
    forgotten = []

    async def forget(streams):
        forgotten.extend(streams)

    api = api_client(store, forget=forget)
    theirs = [put(store, token_events(NAME), noise()), put(store, reading_events(NAME))]
    others = put(store, token_events("Ben"), noise())
    speaker = STREAMS.get(store, theirs[0]).speaker_id
    api.put(f"/v1/streams/{theirs[1]}/words/0/correction", json={"said": NAME})
    keys.make_join_code(store, "default", keys.Assignment(speaker=speaker))
    model = MODELS.add(store, Model(study="default", tokens=1, speaker_ids=[speaker]))
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "weights").write_text(NAME)
    models.keep(store, model.id, tmp_path / "model", {}, "")
    STUDIES.change(store, "default", {"model": model.id})
    models.folder_for(store, "default", None)
    assert NAME.encode() in on_disk(store)

    assert api.delete(f"/v1/speakers/{speaker}").status_code == 204

    left = str(contents(store))
    assert not any(trace in left for trace in (NAME, speaker, model.id))
    assert NAME.encode() not in on_disk(store)
    assert sorted(forgotten) == sorted(theirs)
    assert [stream.id for stream in STREAMS.some(store)] == [others]


def test_nothing_of_a_speaker_is_left_in_sqlites_free_space_or_log(sqlite_store):
    chance, voice = random.Random(0), noise(0.1)
    for number in range(120):
        # Rows that keep being moved between pages, as they are in a store in daily use.
        name = f"{NAME}{number % 4}" if number % 3 == 0 else f"{chance.choice('VWX')}{number}"
        events = token_events(name)
        put(sqlite_store, events, voice if name.startswith(NAME) else None)
    assert voice[:50].tobytes() in on_disk(sqlite_store)
    for speaker in SPEAKERS.some(sqlite_store, schema.speakers.c.name.startswith(NAME)):
        erase.speaker(sqlite_store, speaker)
    assert NAME.encode() not in on_disk(sqlite_store)
    assert voice[:50].tobytes() not in on_disk(sqlite_store)


def leave_a_stray_copy(store):
    """Of a speaker's name, as SQLite now and then does when it rearranges a page."""
    put(store, token_events(NAME))
    with store.writing() as db:
        db.exec_driver_sql("PRAGMA secure_delete = OFF")
        db.execute(schema.recorders.insert().values(device=NAME, study="default", online=False))
        db.execute(schema.recorders.delete())
        db.exec_driver_sql("PRAGMA secure_delete = ON")
    return SPEAKERS.some(store)[0]


@pytest.mark.parametrize(("busy", "hours"), [(False, 1), (True, 24)], ids=["quiet", "never quiet"])
def test_a_large_store_is_rewritten_once_it_is_quiet_or_after_a_day(
    sqlite_store, monkeypatch, busy, hours
):
    monkeypatch.setattr(scrub, "QUICK_BYTES", 0)
    erase.speaker(sqlite_store, leave_a_stray_copy(sqlite_store))
    put(sqlite_store, token_events("Ben"))
    erase.expire(sqlite_store)
    assert NAME.encode() in on_disk(sqlite_store)

    later = schema.now() + timedelta(hours=hours)
    monkeypatch.setattr(scrub, "now", lambda: later)
    with Store(sqlite_store.data) as restarted:
        if busy:
            with restarted.writing() as db:
                db.execute(schema.streams.update().values(updated_at=later))
        erase.expire(restarted)
        assert NAME.encode() not in on_disk(restarted)
        with restarted.reading() as db:
            assert db.exec_driver_sql("PRAGMA user_version").scalar() == 0


def test_a_small_store_is_rewritten_at_once(sqlite_store):
    erase.speaker(sqlite_store, leave_a_stray_copy(sqlite_store))
    assert NAME.encode() not in on_disk(sqlite_store)


def test_a_deleted_streams_audio_is_overwritten_even_without_a_rewrite(sqlite_store):
    voice = noise()
    stream = put(sqlite_store, token_events(), voice)
    assert voice[:50].tobytes() in on_disk(sqlite_store)
    erase.stream(sqlite_store, stream)
    assert voice[:50].tobytes() not in on_disk(sqlite_store)


def test_a_deleted_speakers_live_streams_cannot_write_themselves_back(store):
    live, recorded = numbered([opening(speaker=NAME)]), numbered(token_events(NAME))
    batch = [journal.Write(live[0].stream, 0, journal.Opening(), live, checkpoint=b"state")]
    journal.write(store, batch)
    journal.ingest(store, [("pi", recorded[0])])
    erase.speaker(store, SPEAKERS.some(store)[0])
    assert journal.write(store, batch) == {live[0].stream: "deleted"}
    journal.ingest(store, [("pi", event) for event in recorded])
    assert STREAMS.some(store) == SPEAKERS.some(store) == []


def test_a_stream_given_to_the_right_child_forgets_the_wrong_one(store, api):
    stream = put(store, token_events(NAME))
    [wrong], right = SPEAKERS.some(store), SPEAKERS.add(store, Speaker(study="default", name="Ben"))
    assert (
        api.patch(f"/v1/streams/{stream}", json={"speaker_id": right.id}).json()["speaker"] == "Ben"
    )
    erase.speaker(store, wrong)
    assert NAME not in str(contents(store))
    assert len(journal.events(store, stream)) == 5


def test_retention_takes_the_shorter_of_the_services_period_and_the_studys(store, monkeypatch):
    brief = STUDIES.add(store, Study(name="Brief", retention_days=7)).id
    early, late = put(store, token_events(), study=brief), put(store, token_events())
    today = schema.now()
    for days, period, gone in ((6, 30, []), (8, 30, [early]), (31, None, []), (31, 30, [late])):
        monkeypatch.setattr(erase, "now", lambda days=days: today + timedelta(days=days))
        assert erase.expire(store, period) == gone


def test_a_recorders_wrong_clock_neither_misdates_nor_expires_its_stream(store):
    today = schema.now()
    put(store, token_events(started_at=today - timedelta(days=20_000)), recorder=True)
    assert erase.expire(store, 30) == []
    assert STREAMS.some(store)[0].started_at >= today


def test_a_long_recording_is_deleted_to_its_last_piece(store):
    stream, piece = put(store, [opening()], noise(0.01)), noise(0.01)
    pieces = [(at * len(piece), piece) for at in range(250)]
    journal.write(store, [journal.Write(stream, audio=pieces)])
    assert erase.stream(store, stream) == [stream]
    assert str(contents(store)).count(stream) == 1  # Among the deleted ids.


def test_deleting_a_class_takes_all_that_it_holds(store, api):
    study = STUDIES.add(store, Study(name=NAME)).id
    put(store, token_events(NAME), noise(), study=study)
    api.post(f"/v1/studies/{study}/passages", json={"title": NAME, "text": NAME})
    api.post("/v1/keys", json={"name": NAME, "role": "view", "study": study})
    assert api.delete(f"/v1/studies/{study}").status_code == 204
    assert NAME not in str(contents(store))
    assert api.delete("/v1/studies/default").status_code == 409
