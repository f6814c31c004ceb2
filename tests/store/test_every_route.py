"""Calls every route that the app declares, so that a new one cannot go unchecked."""

from pathlib import Path

import pytest

from support.stored import api_client, bearer, contents, noise, put, reading_events, token_events
from tonelark.store import keys, recorders
from tonelark.store.database import Store
from tonelark.store.models import MODELS, Model
from tonelark.store.runs import Run, begin
from tonelark.store.streams import STREAMS
from tonelark.store.studies import PASSAGES, PROMPT_LISTS, STUDIES, Passage, PromptList, Study

PRIVATE = "Private"
PROMPT = {"text": PRIVATE, "pinyin": "mā", "vowel": "a"}
SIGNING_IN = {"POST /v1/session", "POST /v1/join"}
OWN_SESSION = {"GET /v1/session", "DELETE /v1/session"}
OF_NO_STUDY = {
    "GET /v1/norms",
    "GET /v1/built-in-passages",
    "POST /v1/passage-preview",
    "POST /v1/prompt-preview",
}
NARROWED_LISTS = {"GET /v1/studies", "GET /v1/streams", "GET /v1/keys", "GET /v1/recorders"}


class School:
    """A class with one of everything, each with a name that no outsider may see."""

    def __init__(self, store):
        self.store, self.client = store, api_client(store)
        self.study = study = STUDIES.add(store, Study(name=PRIVATE)).id
        stream = put(store, token_events(PRIVATE), noise(), study=study)
        put(store, reading_events(PRIVATE), study=study)
        keys.issue(store, key := keys.Key(name=PRIVATE, role="view", study=study))
        recorders.assign(store, PRIVATE, study)
        run = Run(study=study, speaker=PRIVATE, title=PRIVATE, compare=[], keep_audio=False)
        self.ids = {
            "runs": begin(store, run, []).id,
            "studies": study,
            "streams": stream,
            "speakers": STREAMS.get(store, stream).speaker_id,
            "passages": PASSAGES.add(store, Passage(study=study, title=PRIVATE, text="Go.")).id,
            "scripts": PROMPT_LISTS.add(
                store, PromptList(study=study, title=PRIVATE, prompts=[PROMPT])
            ).id,
            "models": MODELS.add(store, Model(study=study, tokens=0, speaker_ids=[])).id,
            "keys": key.id,
        }
        paths = self.client.app.openapi()["paths"]
        self.routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}

    def call(self, route, headers, **query):
        method, path = route.split()
        path = path.format(id=self.ids.get(path.split("/")[2]), index=0, device=PRIVATE)
        body = {"name": "New", "role": "admin", "study": self.study} if "keys" in path else {}
        query = {"format": "csv", **query}
        return self.client.request(method, path, headers=headers, params=query, json=body)

    def admitted(self, headers, **query):
        """The routes that do not refuse this key, after checking that none leaks or changes."""
        before = contents(self.store)
        answers = {route: self.call(route, headers, **query) for route in self.routes - SIGNING_IN}
        assert contents(self.store) == before
        return {route: answer for route, answer in answers.items() if answer.status_code != 403}


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("school")) as store:
        yield School(store)


def test_every_route_needs_a_key(school):
    assert len(school.routes) > 50
    for route in (school.routes - SIGNING_IN) | {"GET /x/y", "GET /v1/no-such-route"}:
        assert school.call(route, {}).status_code == 401, route
    assert school.client.get("/openapi.json").status_code == 401


def test_another_classs_admin_reaches_nothing_of_this_one(school):
    outsider = bearer(school.store, "admin", STUDIES.add(school.store, Study(name="Other")).id)
    admitted = school.admitted(outsider)
    assert set(admitted) == OWN_SESSION | OF_NO_STUDY | NARROWED_LISTS
    assert not any(PRIVATE in answer.text for answer in admitted.values())
    assert set(school.admitted(outsider, study=school.study)) == OWN_SESSION | OF_NO_STUDY


def test_a_recorders_key_reads_nothing_even_in_its_own_class(school):
    assert set(school.admitted(bearer(school.store, "stream", school.study))) == OWN_SESSION | {
        "POST /v1/studies/{id}/recordings"
    }


def test_a_tablet_reads_only_its_own_page(school):
    admitted = school.admitted(bearer(school.store, "tablet", school.study))
    assert set(admitted) == OWN_SESSION | OF_NO_STUDY | {"GET /v1/tablet"}


def test_a_viewer_reads_its_class_and_changes_nothing(school):
    admitted = school.admitted(bearer(school.store, "view", school.study))
    reads = {route for route in school.routes if route.startswith("GET")}
    reads -= {"GET /v1/keys", "GET /v1/tablet"}
    assert set(admitted) == reads | OWN_SESSION | OF_NO_STUDY
    assert {admitted[route].status_code for route in reads} == {200}


def test_a_classs_admin_cannot_make_a_key_for_the_whole_service(school):
    admin = bearer(school.store, "admin", school.study)
    answer = school.client.post("/v1/keys", json={"name": "All", "role": "view"}, headers=admin)
    assert answer.status_code == 403


def test_every_route_is_in_the_manual(school):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    paths = {route.split()[1].removeprefix("/v1") for route in school.routes}
    assert {path for path in paths if f" {path}`" not in manual} == set()
