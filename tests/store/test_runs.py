import pytest

from support.stored import PROMPT, numbered, put, token_events
from tonelark.store import journal

STUDY = "/v1/studies/default"


@pytest.fixture
def run(api):
    prompts = [PROMPT, PROMPT | {"text": "马", "pinyin": "mǎ", "tone": 3}]
    script = api.post(f"{STUDY}/scripts", json={"title": "Ma", "prompts": prompts}).json()["id"]
    plan = {"script": script, "speaker": "Asha", "repetitions": 2, "styles": ["clear"]}
    made = api.post(f"{STUDY}/runs", json=plan).json()
    api.delete(f"/v1/scripts/{script}")
    return api.get(f"/v1/runs/{made['id']}").json()


def turn(run, place):
    return {name: value for name, value in run["turns"][place].items() if name != "verdicts"}


def cue(api, stream, run, place, since):
    given = {"run": run["id"], "showing": turn(run, place) | {"since": since}}
    api.put(f"/v1/streams/{stream}/cue", json=given).raise_for_status()


def verdicts(api, run):
    return [each["verdicts"] for each in api.get(f"/v1/runs/{run['id']}").json()["turns"]]


def test_a_run_follows_its_takes_through_streams_and_keeps_a_lost_pages_last(store, api, run):
    numbers = [(each["item"], each["repetition"]) for each in run["turns"]]
    assert numbers == [(0, 1), (1, 1), (0, 2), (1, 2)]
    opening, first, second, third, summary = numbered(token_events())
    stream = opening.stream
    journal.write(store, [journal.Write(stream, 0, journal.Opening(), [opening, first])])
    api.put(f"/v1/streams/{stream}/tokens/0/take", json=turn(run, 0))
    cue(api, stream, run, 3, since=2)
    journal.write(store, [journal.Write(stream, events=[second, third, summary])])
    assert verdicts(api, run) == [["kept"], [], [], ["mismatch"]]
    assert api.get(f"/v1/streams/{stream}").json()["totals"]["review"] == 2
    assert len(api.get(f"{STUDY}/tokens?review=true").json()["items"]) == 2

    cue(api, put(store, token_events()), run, 3, since=1)
    assert verdicts(api, run)[3] in (["mismatch", "kept"], ["kept", "mismatch"])
    api.delete(f"/v1/runs/{run['id']}").raise_for_status()
    assert api.get(f"/v1/streams/{stream}/tokens").json()[2]["take"]["prompt"]["text"] == "马"


def test_a_run_follows_its_speakers_name_and_is_deleted_with_them(api, run):
    [speaker] = api.get(f"{STUDY}/speakers").json()["items"]
    api.patch(f"/v1/speakers/{speaker['id']}", json={"name": "S01"})
    changed = api.patch(f"/v1/runs/{run['id']}", json={"skipped": [2]}).json()
    assert (changed["speaker"], changed["skipped"]) == ("S01", [2])
    api.delete(f"/v1/speakers/{speaker['id']}")
    assert api.get(f"{STUDY}/runs").json()["items"] == []


def test_a_run_takes_nothing_from_another_study(store, api, run):
    other = api.post("/v1/studies", json={"name": "Other"}).json()["id"]
    script = api.post(f"/v1/studies/{other}/scripts", json={"title": "Ma", "prompts": [PROMPT]})
    plan = {"script": script.json()["id"], "speaker": "Asha"}
    assert api.post(f"{STUDY}/runs", json=plan).status_code == 409
    stream = put(store, token_events(), study=other)
    given = {"run": run["id"], "showing": None}
    assert api.put(f"/v1/streams/{stream}/cue", json=given).status_code == 409
