import io
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from support.stored import api_client, noise, put, reading_events, token_events
from tonelark.store import recorders


def found(api, **query):
    return [each["id"] for each in api.get("/v1/streams", params=query).json()["items"]]


def test_pages_give_every_stream_once_newest_first_while_more_arrive(store, api):
    days = (1, 2, 2, 2, 3)
    streams = [
        put(store, token_events(started_at=datetime(2026, 5, day, 9, 0, 0, 123457, UTC)))
        for day in days
    ]
    seen, query = [], {"limit": 2}
    while query.get("cursor", True):
        page = api.get("/v1/streams", params=query).json()
        seen += [each["id"] for each in page["items"]]
        query["cursor"] = page["next"]
        put(store, token_events())
    assert seen == [stream for _, stream in sorted(zip(days, streams, strict=True), reverse=True)]


def test_streams_are_found_by_name_title_mode_date_and_need_of_review(store, api):
    old = put(store, token_events("Émile", started_at=datetime(2026, 1, 1, tzinfo=UTC)))
    reading = put(store, reading_events("100% Ben"))
    assert found(api, q="éMI") == found(api, until="2026-01-02") == found(api, review=True) == [old]
    assert found(api, q="small dog") == found(api, mode="reading") == [reading]
    assert found(api, q="%") == found(api, since="2026-01-02T00:00:00Z") == [reading]
    assert found(api, q="\0") == []


def test_events_come_back_as_an_array(store, api):
    events = f"/v1/streams/{put(store, token_events())}/events"
    assert [event["seq"] for event in api.get(events).json()] == [1, 2, 3, 4, 5]
    assert [event["seq"] for event in api.get(f"{events}?after=2&type=token").json()] == [3, 4]


def test_audio_is_served_whole_as_a_clip_and_by_range(store, api):
    samples = noise(3, 48_000, 2)
    address = f"/v1/streams/{put(store, token_events(), samples, rate=48_000)}/audio"
    whole = api.get(address).content
    for content, expected in (
        (whole, samples),
        (api.get(f"{address}?start=1&end=1.5").content, samples[48_000:72_000]),
    ):
        read, rate = soundfile.read(io.BytesIO(content), dtype="int16")
        assert rate == 48_000
        assert np.array_equal(read, expected)
    for asked, part in (("10-99", whole[10:100]), ("1001-", whole[1001:]), ("-7", whole[-7:])):
        answer = api.get(address, headers={"Range": f"bytes={asked}"})
        assert (answer.status_code, answer.content) == (206, part)
    assert api.get(address, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


def test_a_stream_without_audio_says_how_to_keep_it(sqlite_store, sqlite_api):
    answer = sqlite_api.get(f"/v1/streams/{put(sqlite_store, token_events())}/audio")
    assert answer.status_code == 404
    assert "not kept" in answer.json()["message"]


def test_peaks_outline_the_waveform(sqlite_store, sqlite_api):
    samples = np.zeros((800_000, 1), np.int16)
    samples[[250_000, 799_999]] = [[-16_384], [8_192]]
    stream = put(sqlite_store, token_events(), samples)
    outline = sqlite_api.get(f"/v1/streams/{stream}/peaks?points=4").json()
    assert outline == {"start": 0, "end": 50, "peaks": [0, 0.5, 0, 0.25]}


def test_a_study_cannot_name_a_vowel_that_its_model_lacks(sqlite_api):
    made = sqlite_api.post("/v1/studies", json={"name": "Tones", "vowels": ["ui"]})
    changed = sqlite_api.patch("/v1/studies/default", json={"vowels": ["ui"]})
    assert all("no vowel 'ui'" in answer.json()["message"] for answer in (made, changed))
    assert sqlite_api.patch("/v1/studies/default", json={"vowels": ["uei", "ü"]}).is_success


def test_two_speakers_of_a_class_cannot_share_a_name(api):
    answers = [api.post("/v1/studies/default/speakers", json={"name": "Asha"}) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [201, 409]


def test_a_passage_is_stored_changed_in_part_and_deleted(api):
    given = {"title": "<b>Pond</b>", "text": "Go.", "pronunciations": {"Siobhan": "shiv awn"}}
    address = f"/v1/passages/{api.post('/v1/studies/default/passages', json=given).json()['id']}"
    assert api.patch(address, json={"grade": 2}).json().items() >= {**given, "grade": 2}.items()
    assert api.patch(address, json={"study": "other"}).status_code == 422
    assert api.patch(address, json={"title": None}).status_code == 422
    assert api.delete(address).status_code == 204
    assert api.get(address).status_code == 404


def test_a_preview_shows_sentences_and_the_words_that_were_guessed(sqlite_api):
    text = "Dr. Zorblat ran to the shop. It was shut!"
    preview = sqlite_api.post("/v1/passage-preview", json={"text": text}).json()
    assert [sentence["words"][-1] for sentence in preview["sentences"]] == ["shop", "shut"]
    assert list(preview["guessed"]) == ["Zorblat"]


def test_a_prompt_list_becomes_a_script_and_a_schedule(api):
    prompts = api.post("/v1/prompt-preview", content="ma1\nmǎ\n").json()["prompts"]
    script = {"title": "Tones", "prompts": prompts, "repetitions": 2}
    id = api.post("/v1/studies/default/scripts", json=script).json()["id"]
    turns = api.get(f"/v1/scripts/{id}/schedule?seed=1").json()
    assert sorted(turn["tone"] for turn in turns) == [1, 1, 3, 3]


def test_a_history_has_a_childs_readings_oldest_first_and_their_grades_norms(store, api):
    readings = [put(store, reading_events()) for _ in range(2)]
    put(store, reading_events("Ben"))
    api.patch("/v1/studies/default", json={"grade": 2})
    asha = api.get(f"/v1/streams/{readings[0]}").json()["speaker_id"]
    history = api.get(f"/v1/speakers/{asha}/history").json()
    assert [reading["id"] for reading in history["readings"]] == readings
    assert history["norms"]["winter"]["50"] == 84


def test_a_recorder_is_listed_placed_and_commanded(store):
    sent = []

    async def send_command(device, message):
        sent.append((device, message))

    api = api_client(store, send_command=send_command)
    study = api.post("/v1/studies", json={"name": "3B"}).json()["id"]
    api.put("/v1/recorders/wing/3", json={"study": study})
    assert api.post("/v1/recorders/wing/3/command", json={"type": "end"}).status_code == 409
    recorders.report(store, "wing/3", online=True)
    recorders.report(store, "wing/3", health={"spooled": 0})
    [listed] = api.get(f"/v1/recorders?study={study}").json()["items"]
    assert (listed["online"], listed["health"]) == (True, {"spooled": 0})
    assert api.post("/v1/recorders/wing/3/command", json={"type": "end"}).status_code == 202
    assert sent == [("wing/3", {"type": "end"})]


@pytest.mark.parametrize(
    "body", [b"a" * (2**20 + 1), iter([b"a" * 2**20, b"a"])], ids=["sized", "chunked"]
)
def test_a_body_over_the_limit_is_refused(sqlite_api, body):
    assert sqlite_api.post("/v1/prompt-preview", content=body).status_code == 413


def test_a_bad_body_is_explained(sqlite_api):
    assert "Content-Type" in sqlite_api.post("/v1/studies", data={"name": "3B"}).json()["message"]
    answer = sqlite_api.post("/v1/studies", json={"name": "3B", "grade": 40})
    assert answer.json()["message"].startswith("grade: ")


def test_the_openapi_description_loads_nothing_from_elsewhere(sqlite_api):
    assert "/v1/streams/{id}/audio" in sqlite_api.get("/openapi.json").json()["paths"]
    assert [sqlite_api.get(page).status_code for page in ("/docs", "/redoc")] == [404, 404]


anything = st.none() | st.booleans() | st.integers() | st.text(st.characters(), max_size=8)


@given(
    changes=st.dictionaries(
        st.sampled_from(["name", "grade", "vowels", "model", "retention_days", "id"]),
        anything | st.lists(anything, max_size=2),
        max_size=2,
    ),
    text=st.text(max_size=12),
)
def test_any_input_gets_an_answer_or_an_explanation(api, changes, text):
    answers = [
        api.patch(
            "/v1/studies/default",
            content=json.dumps(changes),
            headers={"Content-Type": "application/json"},
        ),
        api.get("/v1/streams", params={"cursor": text, "q": text}),
        api.get("/v1/studies/default/speakers", params={"q": text}),
    ]
    for answer in answers:
        assert answer.status_code == 200 or set(answer.json()) == {"code", "message"}
        assert answer.status_code < 500


def test_english_norms_are_not_shown_for_another_language(sqlite_api):
    def norms_in(**language):
        study = sqlite_api.post("/v1/studies", json={"name": str(language), "grade": 2} | language)
        child = sqlite_api.post(f"/v1/studies/{study.json()['id']}/speakers", json={"name": "Asha"})
        return sqlite_api.get(f"/v1/speakers/{child.json()['id']}/history").json()["norms"]

    assert norms_in()["winter"]["50"] == norms_in(language="en-GB")["winter"]["50"] == 84
    assert norms_in(language="hi") is None
    assert sqlite_api.get("/v1/norms?language=hi").json() == {}


def test_a_passage_file_may_be_larger_than_other_requests(sqlite_api):
    def read(name, content):
        return sqlite_api.post(
            "/v1/studies/default/passage-file", params={"name": name}, content=content
        )

    picture = b"{\\pict " + b"0" * 2**21 + b"}"
    assert (
        read("a.rtf", b"{\\rtf1 " + picture + b"The cat sat.}").json()["text"].strip()
        == "The cat sat."
    )
    cues = "WEBVTT\n\n00:00:01.000 --> 00:00:02.000\nThe cat\nsat.\n"
    assert read("a.vtt", cues).json()["text"] == "The cat sat."
    assert "a.png is a picture" in read("a.png", b"\x89PNG").json()["message"]
    assert "8 MiB" in read("a.txt", b"a" * (2**23 + 1)).json()["message"]


def test_search_ignores_case_accents_and_the_kind_of_apostrophe(store, api):
    for name in ("José O’Brien", "Søren Łukasz", "Ольга", "李伟", "A.(b)"):
        put(store, token_events(name))
    for typed, expected in {
        "jose": ["José O’Brien"],
        "O'BRÍEN": ["José O’Brien"],
        "soren  lu": ["Søren Łukasz"],
        "оЛь": ["Ольга"],
        "伟": ["李伟"],
        ".(": ["A.(b)"],
        "j.se": [],
    }.items():
        streams = api.get("/v1/streams", params={"q": typed}).json()["items"]
        speakers = api.get("/v1/studies/default/speakers", params={"q": typed}).json()["items"]
        assert (
            [each["speaker"] for each in streams] == [each["name"] for each in speakers] == expected
        )


def test_files_are_matched_only_to_the_one_speaker_that_they_name(sqlite_api):
    roster = "name,id\nAsha Rao,7\nAsha Khan,8\nJosé O'Neil,9\nAnn,10\nAnn Lee,11\n李伟,12"
    sqlite_api.post("/v1/studies/default/roster", content=roster)
    listed = sqlite_api.get("/v1/studies/default/speakers").json()["items"]
    names = {each["id"]: each["name"] for each in listed}
    expected = {
        "3B/rao_asha 2027-01-05.M4A": "Asha Rao",
        "3B/JoseONeil.wav": "José O'Neil",
        "3B/jose.wav": "José O'Neil",
        "ann lee.mp3": "Ann Lee",
        "李伟/7.flac": "李伟",
        "008.wav": "Asha Khan",
        "asha.wav": None,
        "jose garcia.wav": None,
        "joanna.wav": None,
        "Asha Rao/Asha Khan.wav": None,
    }
    paths = [*expected, "Ann.txt", "3B/._Ann.wav"]
    found = sqlite_api.post("/v1/studies/default/recording-matches", json={"paths": paths}).json()
    assert {each["path"]: names.get(each["speaker_id"]) for each in found} == expected


def test_a_recorder_is_online_only_while_it_is_heard(sqlite_store, monkeypatch):
    def online():
        return [each.online for each in recorders.RECORDERS.some(sqlite_store)]

    # What a broker retains of a recorder that was removed.
    recorders.report(sqlite_store, "desk", False)
    recorders.report(sqlite_store, "desk", health={"state": "waiting"})
    assert online() == []
    recorders.report(sqlite_store, "desk", True, {"state": "waiting"})
    assert online() == [True]
    later = recorders.now() + timedelta(seconds=71)
    monkeypatch.setattr(recorders, "now", lambda: later)
    recorders.report(sqlite_store, "desk", health={"state": "waiting"})
    assert online() == [False]
