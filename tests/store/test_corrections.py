import csv
import io
import zipfile
from itertools import compress

import pytest
from msgspec.structs import replace

from support.stored import TAKE, bearer, noise, numbered, put, reading_events, token_events
from tonelark.events import Confidence
from tonelark.learn.tokens.index import read_index
from tonelark.store import journal, keys, schema
from tonelark.store.streams import STREAMS


def rows(answer):
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def test_a_correction_keeps_the_models_answer_and_updates_the_totals(store, api):
    stream = f"/v1/streams/{put(store, token_events())}"
    sent = api.get(f"{stream}/events").json()
    api.put(f"{stream}/tokens/1/correction", json={"tone": "2"})
    api.put(f"{stream}/tokens/1/correction", json={"start": 1.2})
    token = api.get(f"{stream}/tokens").json()[1]
    assert (token["tone"], token["start"], token["review"]) == (2, 1.2, False)
    assert (token["model"]["tone"], token["model"]["start"]) == (3, 1.25)
    totals = api.get(stream).json()["totals"]
    assert (totals["tones"], totals["review"]) == ({"1": 2, "2": 1}, 0)
    assert api.get(f"{stream}/events").json() == sent


def test_undoing_a_correction_brings_back_the_first_totals(store, api):
    stream = f"/v1/streams/{put(store, token_events())}"
    before = api.get(stream).json()["totals"]
    answer = api.put(f"{stream}/tokens/0/correction", json={"discarded": True}).json()
    assert (answer["token"]["discarded"], answer["totals"]["tokens"]) == (True, 2)
    assert api.delete(f"{stream}/tokens/0/correction").json()["totals"] == before


def test_a_correction_made_while_live_counts_in_the_final_totals(store, api):
    *early, summary = numbered(token_events())
    journal.write(store, [journal.Write(summary.stream, 0, journal.Opening(), early)])
    assert (
        api.put(f"/v1/streams/{summary.stream}/tokens/1/correction", json={}).json()["totals"]
        is None
    )
    journal.write(store, [journal.Write(summary.stream, events=[summary])])
    assert api.get(f"/v1/streams/{summary.stream}").json()["totals"]["review"] == 0


def test_impossible_corrections_are_refused(sqlite_store, sqlite_api):
    tokens = f"/v1/streams/{put(sqlite_store, token_events())}/tokens"
    for index, given, status in [
        (1, {"start": 2}, 400),
        (1, {"end": 9}, 400),
        (1, {"end": 2.3}, 400),
        (1, {"start": 0.25}, 400),
        (1, {"tones": 2}, 422),
        (7, {}, 404),
    ]:
        assert sqlite_api.put(f"{tokens}/{index}/correction", json=given).status_code == status
    assert not any(token["checked"] for token in sqlite_api.get(tokens).json())


def test_overruling_a_word_changes_wcpm_the_percentile_and_the_class_table(store, api):
    stream = f"/v1/streams/{put(store, reading_events(), grade=2, season='winter', title='Pond')}"
    answer = api.put(f"{stream}/words/8/correction", json={"label": "correct"}).json()
    assert (answer["word"]["error"], answer["word"]["model"]["label"]) == (False, "missed")
    totals = answer["totals"]
    assert (totals["wcpm"], totals["accuracy"], totals["percentile"]) == (54, 0.9, 22)
    [row] = rows(api.get(f"{stream}/export?format=class"))
    assert (row["wcpm"], row["passage"]) == ("54.0", "Pond")


def test_a_recorders_reading_keeps_its_percentile_through_a_correction(store, api):
    events = numbered(reading_events())
    events[0].grade, events[0].season = 2, "winter"
    journal.ingest(store, [("pi", event) for event in events])
    word = f"/v1/streams/{events[0].stream}/words/8/correction"
    assert api.put(word, json={"label": "correct"}).json()["totals"]["percentile"] == 22


def test_a_typed_substitution_is_an_error_until_the_teacher_says_otherwise(
    sqlite_store, sqlite_api
):
    word = f"/v1/streams/{put(sqlite_store, reading_events())}/words/2/correction"

    def correct(**fields):
        answer = sqlite_api.put(word, json=fields).json()
        return answer["word"]["miscue"], answer["word"]["said"], answer["totals"]["errors"]

    assert correct(label="substituted", said="dig") == ("S1", "dig", 3)
    assert correct(error=False) == ("S1", "dig", 2)
    assert correct(miscue="Sm") == ("Sm", "dig", 3)
    assert correct(label="correct") == ("C", None, 2)


def test_a_voice_that_the_model_would_not_score_gets_wcpm_only_when_all_is_checked(
    sqlite_store, sqlite_api
):
    unscored = reading_events(wcpm=None, accuracy=None, percentile=None)
    words = f"/v1/streams/{put(sqlite_store, unscored)}/words"
    answers = [sqlite_api.put(f"{words}/{at}/correction", json={}).json() for at in range(10)]
    assert [answer["totals"]["wcpm"] for answer in answers] == [None] * 9 + [48]


def test_a_retake_is_numbered_and_overwrites_nothing(store, api):
    stream = f"/v1/streams/{put(store, token_events())}"
    for index, changes in enumerate([{"verdict": "clipped"}, {"item": 1}, {}]):
        api.put(f"{stream}/tokens/{index}/take", json=TAKE | changes)
    takes = [token["take"] for token in api.get(f"{stream}/tokens").json()]
    assert [take["take"] for take in takes] == [1, 1, 2]
    assert [take["verdict"] for take in takes] == ["clipped", "kept", "kept"]
    exported = rows(api.get(f"{stream}/export?format=csv&rejected=true"))
    assert [row["prompt"] + row["take"] for row in exported] == ["妈1", "妈1", "妈2"]
    assert [row["index"] for row in rows(api.get(f"{stream}/export?format=csv"))] == ["1", "2"]


@pytest.mark.parametrize(
    ("heard", "prompt", "given", "verdict"),
    [
        ({}, {}, {}, "kept"),
        ({"clipped": True, "review": True}, {"tone": 2}, {}, "clipped"),
        ({"review": True, "confidence": Confidence(0.4, 0.9, 0.9)}, {"tone": 2}, {}, "unsure"),
        ({"review": True, "confidence": Confidence(0.9, 0.9, 0.4)}, {}, {}, "kept"),
        ({"review": True, "confidence": Confidence(0.7, 0.7, 0.7)}, {}, {}, "kept"),
        (
            {"review": True, "confidence": Confidence(0.9, 0.4, 0.9)},
            {},
            {"compare": ["tone"]},
            "kept",
        ),
        ({"review": True, "confidence": Confidence(0.4, 0.9, 0.9)}, {"tone": None}, {}, "kept"),
        ({}, {}, {"breaks": [0.5]}, "cut"),
        ({}, {}, {"breaks": [0.76]}, "cut"),
        ({}, {}, {"breaks": [0.1, 0.9]}, "kept"),
        ({}, {"tone": 2}, {}, "mismatch"),
        ({"tone": "1"}, {}, {}, "kept"),
        ({"tone": 4}, {"tone": None}, {}, "kept"),
        ({}, {"vowel": "i"}, {}, "mismatch"),
        ({}, {"vowel": "i"}, {"compare": ["tone"]}, "kept"),
        ({}, {}, {"verdict": "unsure"}, "unsure"),
    ],
)
def test_the_service_judges_a_take(sqlite_store, sqlite_api, heard, prompt, given, verdict):
    events = token_events()
    events[1] = replace(events[1], **heard)
    tokens = f"/v1/streams/{put(sqlite_store, events)}/tokens"
    turn = {"prompt": TAKE["prompt"] | prompt, "item": 0, "repetition": 1} | given
    take = sqlite_api.put(f"{tokens}/0/take", json=turn).json()
    assert (take["verdict"], take["take"]) == (verdict, 1)
    assert sqlite_api.get(tokens).json()[0]["take"] == take


@pytest.mark.parametrize(
    ("prompt", "given", "correction", "verdict"),
    [
        ({"tone": 2}, {}, {"tone": 2}, "kept"),
        ({"tone": 2}, {}, {}, "mismatch"),
        ({"tone": 2, "vowel": "i"}, {"compare": ["tone"]}, {"tone": 2}, "kept"),
        ({}, {}, {"tone": 2}, "mismatch"),
        ({}, {"verdict": "redone"}, {}, "redone"),
        ({}, {"verdict": "unsure"}, {}, "unsure"),
    ],
)
def test_a_verdict_follows_a_correction(
    sqlite_store, sqlite_api, prompt, given, correction, verdict
):
    token = f"/v1/streams/{put(sqlite_store, token_events())}/tokens/0"
    turn = TAKE | {"prompt": TAKE["prompt"] | prompt, "verdict": None} | given
    first = sqlite_api.put(f"{token}/take", json=turn).json()
    corrected = sqlite_api.put(f"{token}/correction", json=correction).json()
    assert corrected["token"]["take"]["verdict"] == verdict
    assert sqlite_api.delete(f"{token}/correction").json()["token"]["take"] == first


def test_a_token_cannot_be_restored_under_one_that_took_its_place(sqlite_store, sqlite_api):
    tokens = f"/v1/streams/{put(sqlite_store, token_events())}/tokens"
    sqlite_api.put(f"{tokens}/1/correction", json={"discarded": True})
    sqlite_api.put(f"{tokens}/0/correction", json={"end": 1.75}).raise_for_status()
    assert "overlap token 1" in sqlite_api.delete(f"{tokens}/1/correction").json()["message"]


def test_a_take_of_no_token_cannot_be_judged(sqlite_store, sqlite_api):
    take = f"/v1/streams/{put(sqlite_store, token_events())}/tokens/7/take"
    assert sqlite_api.put(take, json=TAKE | {"verdict": None}).status_code == 404


def test_a_streaming_key_adds_takes_to_its_own_stream(sqlite_store, sqlite_api):
    own = bearer(sqlite_store, "stream")
    stream = put(sqlite_store, token_events(), key=keys.KEYS.some(sqlite_store)[0].id)
    answer = sqlite_api.put(f"/v1/streams/{stream}/tokens/0/take", json=TAKE, headers=own)
    assert answer.status_code == 200


def test_a_studys_tokens_come_in_pages_of_whole_streams(store, api):
    for speaker in ("Asha", "Ben"):
        put(store, token_events(speaker))
    first = api.get("/v1/studies/default/tokens?limit=2").json()
    second = api.get("/v1/studies/default/tokens", params={"cursor": first["next"]}).json()
    speakers = [[token["speaker"] for token in page["items"]] for page in (first, second)]
    assert speakers == [["Ben"] * 3, ["Asha"] * 3]
    assert second["next"] is None


def test_the_training_export_holds_only_trusted_tokens_and_train_reads_it(store, api, tmp_path):
    stream = f"/v1/streams/{put(store, token_events(), noise())}"
    assert api.get(f"{stream}/export?format=training").json()["code"] == "nothing_to_train"
    api.put(f"{stream}/tokens/1/correction", json={"tone": "high"})
    api.put(f"{stream}/tokens/2/take", json=TAKE)
    download = api.get("/v1/studies/default/export?format=training").content
    zipfile.ZipFile(io.BytesIO(download)).extractall(tmp_path / "set")
    takes = read_index(tmp_path / "set" / "index.csv")
    assert [(take.speaker, take.tone) for take in takes] == [("Asha", "high"), ("Asha", "1")]
    assert "high" in api.get("/v1/studies/default/labels").json()["tone"]


def test_several_files_download_as_one_zip(sqlite_store, sqlite_api):
    for events in (token_events(), reading_events()):
        put(sqlite_store, events)
    download = sqlite_api.get("/v1/studies/default/export?format=csv").content
    assert zipfile.ZipFile(io.BytesIO(download)).namelist() == ["tokens.csv", "words.csv"]


def test_kept_audio_is_exported_whole_under_the_name_of_its_textgrid(sqlite_store, sqlite_api):
    moment, voice = schema.now(), noise()
    for audio in (voice, None, voice):
        put(sqlite_store, token_events(started_at=moment), audio)
    grids, sounds = (
        zipfile.ZipFile(
            io.BytesIO(sqlite_api.get(f"/v1/studies/default/export?format={f}").content)
        )
        for f in ("textgrid", "audio")
    )
    with_audio = [stream.audio_seconds for stream in STREAMS.some(sqlite_store)]
    names = [name.replace(".TextGrid", ".wav") for name in compress(grids.namelist(), with_audio)]
    assert sounds.namelist() == names
    assert all(sounds.read(name).endswith(voice.tobytes()) for name in names)


def test_a_name_stays_text_in_a_downloads_header(sqlite_store, sqlite_api):
    stream = put(sqlite_store, token_events('../"李"; x=\r\n'))
    header = sqlite_api.get(f"/v1/streams/{stream}/export?format=textgrid").headers
    name = header["content-disposition"].removeprefix("attachment; filename*=UTF-8''")
    assert name.endswith(".TextGrid")
    assert not set(name) & set('/";\r\n')
