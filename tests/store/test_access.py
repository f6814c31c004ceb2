from datetime import timedelta

import pytest
from starlette.requests import HTTPConnection
from starlette.testclient import WebSocketDenialResponse
from starlette.websockets import WebSocket, WebSocketDisconnect

from support.stored import api_client, bearer, client_of, put, token_events
from tonelark.errors import TonelarkError
from tonelark.service.access import COOKIE, Access, AccessError, Caller
from tonelark.service.access.attempts import MAX_FAILURES, WINDOW_SECONDS, Attempts
from tonelark.store import erase, journal, keys
from tonelark.store.studies import STUDIES, Study
from tonelark_clients.dashboard import FOLDER


def another_browser(client):
    return client_of(client.app)


def test_foreign_hosts_and_origins_are_refused_even_with_a_key(sqlite_store, sqlite_api):
    key = bearer(sqlite_store)
    for header, value in [
        ("Host", "other.example"),
        ("Host", "127.0.0.1.other.example:8765"),
        ("Host", "other.example@127.0.0.1:8765"),
        ("Host", ""),
        ("Origin", "https://other.example"),
        ("Origin", "http://127.0.0.1:3000"),
        ("Origin", "null"),
    ]:
        answer = sqlite_api.get("/v1/streams", headers={header: value, **key})
        assert answer.status_code == 403, value
        assert header in answer.json()["message"]


def test_every_name_for_this_machine_is_its_own(sqlite_api):
    for name in ("127.0.0.1:8765", "localhost:8765", "[::1]:8765"):
        for headers in ({"Host": name}, {"Origin": f"http://{name}"}):
            assert sqlite_api.get("/v1/streams", headers=headers).status_code == 200


def test_a_foreign_pages_websocket_is_refused_before_it_opens(sqlite_store):
    sqlite_api = api_client(sqlite_store)

    @sqlite_api.app.websocket("/socket")
    async def greet(socket: WebSocket):
        await socket.accept()
        await socket.send_text("hello")

    address = "ws://127.0.0.1:8765/socket"
    with sqlite_api.websocket_connect(address, headers={"Origin": "http://127.0.0.1:8765"}) as own:
        assert own.receive_text() == "hello"
    foreign = sqlite_api.websocket_connect(address, headers={"Origin": "https://other.example"})
    with pytest.raises((WebSocketDisconnect, WebSocketDenialResponse)), foreign:
        pass


def test_a_public_url_is_the_services_own(sqlite_store):
    client = api_client(sqlite_store, public_urls=["https://Tonelark.school.example/"])
    proxied = {"Host": "tonelark.school.example", "Origin": "https://tonelark.school.example"}
    assert client.get("/v1/streams", headers=proxied).status_code == 401
    assert client.get("/v1/streams", headers=proxied | bearer(sqlite_store)).status_code == 200


def test_a_public_url_without_a_scheme_is_explained(sqlite_store):
    with pytest.raises(TonelarkError, match="with its scheme"):
        Access(sqlite_store, public_urls=["tonelark.school.example"])


def test_a_service_on_another_address_needs_a_key_before_any_exists(sqlite_store):
    assert api_client(sqlite_store, host="0.0.0.0").get("/v1/streams").status_code == 401


def test_a_proxy_in_front_does_not_switch_access_control_off(sqlite_api):
    for header in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via"):
        assert sqlite_api.get("/v1/streams", headers={header: "127.0.0.1"}).status_code == 401


def test_the_service_stays_closed_when_its_only_key_goes_with_its_class(sqlite_store, sqlite_api):
    study = STUDIES.add(sqlite_store, Study(name="3B"))
    key = bearer(sqlite_store, study=study.id)
    erase.study(sqlite_store, study.id)
    erase.expire(sqlite_store)
    assert sqlite_api.get("/v1/streams").status_code == 401
    assert sqlite_api.get("/v1/streams", headers=key).status_code == 401


def test_a_key_in_a_url_is_not_a_key(sqlite_store, sqlite_api):
    secret = bearer(sqlite_store)["Authorization"].split()[1]
    query = dict.fromkeys(("key", "token", "access_token"), secret)
    assert sqlite_api.get("/v1/streams", params=query).status_code == 401


def test_making_the_first_key_keeps_its_maker_in_and_everyone_else_out(api):
    assert api.get("/v1/session").json()["open"]
    made = api.post("/v1/keys", json={"name": "Recorder", "role": "stream"}).json()
    assert api.get("/v1/session").json()["role"] == "admin"
    stranger = another_browser(api)
    assert stranger.get("/v1/session").status_code == 401
    assert stranger.post("/v1/session", json={"key": made["owner_secret"]}).status_code == 200
    assert len(stranger.get("/v1/keys").json()["items"]) == 2


def test_no_secret_is_stored(sqlite_store, sqlite_api):
    made = sqlite_api.post("/v1/keys", json={"name": "Viewer", "role": "view"}).json()
    code = sqlite_api.post("/v1/studies/default/join-codes", json={}).json()["code"]
    stored = b"".join(path.read_bytes() for path in sqlite_store.data.iterdir())
    assert b"Viewer" in stored
    for secret in (made["secret"], made["owner_secret"], sqlite_api.cookies[COOKIE], code):
        assert secret.encode() not in stored


def test_the_cookie_is_hidden_from_scripts_and_dead_after_signing_out(sqlite_store, sqlite_api):
    secret = keys.issue(sqlite_store, keys.Key(name="Teacher", role="view"))
    cookie = sqlite_api.post("/v1/session", json={"key": f" {secret}\n"}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    copied = {"Cookie": cookie.split(";")[0]}
    assert another_browser(sqlite_api).get("/v1/streams", headers=copied).status_code == 200
    sqlite_api.delete("/v1/session")
    assert another_browser(sqlite_api).get("/v1/streams", headers=copied).status_code == 401


def test_revoking_a_key_signs_out_its_browsers_and_lapses_its_connections(store, api):
    access, key = Access(store), keys.Key(name="Teacher", role="view")
    assert access.lapsed([Caller()]) == set()
    api.post("/v1/session", json={"key": keys.issue(store, key)})
    connected = [Caller(), Caller.holding(key)]
    assert access.lapsed(connected) == {Caller()}
    assert api.delete(f"/v1/keys/{key.id}", headers=bearer(store)).status_code == 204
    assert access.lapsed(connected) == set(connected)
    assert api.get("/v1/streams").status_code == 401


def test_failed_sign_ins_are_slowed_down(sqlite_store, sqlite_api):
    secret = keys.issue(sqlite_store, keys.Key(name="Teacher", role="view"))
    tries = [sqlite_api.post("/v1/session", json={"key": "no"}) for _ in range(MAX_FAILURES + 1)]
    assert [answer.status_code for answer in tries] == [401] * MAX_FAILURES + [429]
    assert sqlite_api.post("/v1/session", json={"key": secret}).status_code == 429


def test_a_revoked_recorder_that_keeps_trying_bars_no_one_else(sqlite_store, sqlite_api):
    good, bad = bearer(sqlite_store), {"Authorization": "Bearer revoked"}
    tries = [sqlite_api.get("/v1/session", headers=bad) for _ in range(MAX_FAILURES + 1)]
    assert tries[-1].status_code == 429
    assert sqlite_api.get("/v1/session", headers=good).status_code == 200


def test_failures_are_counted_by_address_and_forgotten():
    time = 0
    attempts = Attempts(lambda: time)
    for _ in range(MAX_FAILURES):
        attempts.failed("one")
    assert attempts.exhausted("one")
    assert not attempts.exhausted("another")
    time = WINDOW_SECONDS
    assert not attempts.exhausted("one")


def test_a_tablet_joins_once_and_sees_only_what_it_was_given(api):
    study = api.post("/v1/studies", json={"name": "3B"}).json()["id"]
    asha, _ = (
        api.post(f"/v1/studies/{study}/speakers", json={"name": name, "code": "7"}).json()
        for name in ("Asha", "Ben")
    )
    invitation = api.post(f"/v1/studies/{study}/join-codes", json={"speaker": asha["id"]}).json()
    assert invitation["url"] == f"http://127.0.0.1:8765/#/join/{invitation['code']}"
    assert invitation["qr"].startswith("data:image/svg+xml")
    tablet, typed = another_browser(api), {"code": " ".join(invitation["code"].lower())}
    assert tablet.post("/v1/join", json=typed).json()["role"] == "tablet"
    roster = tablet.get("/v1/tablet").json()["speakers"]
    assert roster == [{"id": asha["id"], "name": "Asha", "grade": None}]
    assert another_browser(api).post("/v1/join", json=typed).status_code == 401
    assert api.get("/v1/streams").status_code == 200


def test_codes_and_tablets_expire(sqlite_store, monkeypatch):
    code, _ = keys.make_join_code(sqlite_store, "default", keys.Assignment(), uses=2)
    tablet, start = keys.redeem(sqlite_store, code), keys.now()
    monkeypatch.setattr(keys, "now", lambda: start + timedelta(minutes=11))
    assert keys.redeem(sqlite_store, code) is None
    assert keys.still_valid(sqlite_store, [tablet.id])
    monkeypatch.setattr(keys, "now", lambda: start + timedelta(hours=13))
    assert not keys.still_valid(sqlite_store, [tablet.id])


def test_a_stream_goes_to_its_keys_class_and_no_other(sqlite_store):
    study, access = STUDIES.add(sqlite_store, Study(name="3B")), Access(sqlite_store)
    secret = keys.issue(sqlite_store, keys.Key(name="Pi", role="stream", study=study.id))
    caller = access.identify(HTTPConnection({"type": "websocket", "headers": []}), secret)
    assert access.study_for(caller) == access.study_for(caller, "3b") == study.id
    for someone, asked in ((caller, "default"), (caller, "4C"), (Caller("k", "view"), None)):
        with pytest.raises(AccessError):
            access.study_for(someone, asked)


def test_only_its_own_key_or_an_admin_may_resume_a_stream(sqlite_store):
    head = journal.head(sqlite_store, put(sqlite_store, token_events(), key="own"))
    assert Caller("own", "stream", "default").may_resume(head)
    assert Caller("teacher", "admin", "default").may_resume(head)
    assert not Caller("neighbour", "stream", "default").may_resume(head)
    assert not Caller("teacher", "admin", "elsewhere").may_resume(head)


def test_the_sign_in_page_needs_no_key_and_runs_only_its_own_scripts(sqlite_store, tmp_path):
    (tmp_path / "assets").mkdir()
    for name in ("index.html", "assets/app.js", "private.py"):
        (tmp_path / name).write_text(name)
    client, key = api_client(sqlite_store, dashboard=tmp_path), bearer(sqlite_store)
    assert "script-src 'self';" in client.get("/").headers["content-security-policy"]
    assert client.get("/assets/app.js").text == "assets/app.js"
    assert client.get("/private.py", headers=key).status_code == 404
    assert client.get("/assets/%2e%2e/private.py").status_code == 404


def test_answers_are_not_cached_framed_or_sniffed(sqlite_api):
    for path in ("/v1/streams", "/v1/streams/none"):
        headers = sqlite_api.get(path).headers
        assert headers["cache-control"] == "no-store"
        assert headers["x-content-type-options"] == "nosniff"
        assert headers["content-security-policy"] == "default-src 'none'; frame-ancestors 'none'"


def signed_in_teacher(store, api):
    key, browser = keys.Key(name="Ms Rao", role="admin"), another_browser(api)
    browser.post("/v1/session", json={"key": keys.issue(store, key)})
    code = browser.post("/v1/studies/default/join-codes", json={"uses": 3}).json()["code"]
    return key, browser, {"code": code}


def test_tablets_are_numbered_and_go_with_the_key_that_let_them_in(store, api):
    key, teacher, code = signed_in_teacher(store, api)
    tablets = [another_browser(api) for _ in range(2)]
    names = [tablet.post("/v1/join", json=code).json()["name"] for tablet in tablets]
    assert names == ["Tablet 1", "Tablet 2"]
    teacher.delete(f"/v1/keys/{key.id}")
    assert tablets[0].get("/v1/tablet").status_code == 401
    assert another_browser(api).post("/v1/join", json=code).status_code == 401


def test_joining_replaces_a_teachers_sign_in_only_when_asked(sqlite_store, sqlite_api):
    _, teacher, code = signed_in_teacher(sqlite_store, sqlite_api)
    assert teacher.post("/v1/join", json=code).json()["code"] == "signed_in"
    assert teacher.get("/v1/session").json()["role"] == "admin"
    assert teacher.post("/v1/join", json=code | {"replace": True}).json()["role"] == "tablet"


def test_handing_a_device_over_ends_the_teachers_sign_in_and_its_connections(store, api):
    key, teacher, _ = signed_in_teacher(store, api)
    connected = [Caller.holding(key), Caller.holding(key, teacher.cookies[COOKIE])]
    assert Access(store).lapsed(connected) == set()
    assert teacher.post("/v1/studies/default/hand-over").json()["role"] == "tablet"
    assert teacher.get("/v1/streams").status_code == 403
    assert Access(store).lapsed(connected) == {connected[1]}


def test_scripts_are_scripts_whatever_the_system_calls_them(sqlite_store, monkeypatch):
    monkeypatch.setattr("starlette.responses.guess_type", lambda *_: ("text/plain", None))
    client = api_client(sqlite_store, dashboard=FOLDER)
    kinds = {
        path.suffix: client.get(f"/assets/{path.name}").headers["content-type"]
        for path in (FOLDER / "assets").iterdir()
    }
    assert kinds == {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    assert client.get("/").headers["content-type"].startswith("text/html")
