import json
import socket

import httpx
import pytest

from support.broker import free_port
from tonelark.synthesis import reading, token_session
from tonelark_clients.client import connection
from tonelark_models.storage import SHIPPED


@pytest.fixture
def take(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(connection, "DEFAULT_URL", f"http://127.0.0.1:{free_port()}")
    return token_session(["yi1", "wu4"], rate=44_100).write(tmp_path / "take.wav")


def events_in(outcome):
    return [json.loads(line) | {"stream": ""} for line in outcome.out.splitlines()]


def test_with_no_service_stream_starts_one_and_keeps_the_session(tonelark, take, tmp_path):
    live = tonelark("stream", take, "--fast", "--format=jsonl")
    assert live.status == 0
    assert "Started a service" in live.err
    assert events_in(live)[1:] == events_in(tonelark("annotate", take, "--format=jsonl"))[1:]
    assert tonelark("export", "--format=csv", "--out", tmp_path / "out").status == 0
    assert len((tmp_path / "out" / "tokens.csv").read_text().splitlines()) == 3


def test_stream_uses_the_service_that_is_already_running(tonelark, take, serve, monkeypatch):
    service = serve()
    monkeypatch.setattr(connection, "DEFAULT_URL", service.url)
    outcome = tonelark("stream", take, "--fast", "--speaker", "[red]Ann")
    assert "Started a service" not in outcome.err
    assert outcome.out.splitlines()[-1].startswith("2 tokens")
    [stored] = httpx.get(f"{service.url}/v1/streams", trust_env=False).json()["items"]
    assert (stored["speaker"], stored["title"]) == ("[red]Ann", "take.wav")


def test_a_service_that_needs_a_key_says_where_to_give_it(tonelark, take):
    tonelark("keys", "create", "Owner")
    outcome = tonelark("stream", take)
    assert outcome.status == 1
    assert "TONELARK_KEY" in outcome.err


def test_a_named_service_that_is_not_there_is_an_error(tonelark, take):
    outcome = tonelark("stream", take, "--url", connection.DEFAULT_URL)
    assert (outcome.status, outcome.out) == (1, "")
    assert f"Cannot reach Tonelark at {connection.DEFAULT_URL}" in outcome.err


def test_a_model_folder_can_be_used_live(tonelark, take):
    outcome = tonelark(
        "stream", take, "--fast", "--format=jsonl", "--model", SHIPPED / "tokens-paper"
    )
    assert events_in(outcome)[0]["models"]["tokens"].startswith("tokens-paper")


def test_a_reading_is_shown_in_plain_lines_outside_a_terminal(tonelark, take):
    reading(["The cat sat down.", "It was warm."]).write(take)
    take.with_suffix(".txt").write_text("The cat sat down. It was warm.")
    outcome = tonelark("stream", take, "--fast", "--mode=reading")
    assert "2 sentences" in outcome.out
    assert "Estimate: " in outcome.out
    assert "\x1b" not in outcome.out


def test_the_demo_shows_both_modes_with_its_port_taken_and_leaves_nothing(tonelark, take, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = tonelark("demo", "--fast", "--port", taken.getsockname()[1])
    assert outcome.status == 0
    assert "synthetic" in outcome.out.splitlines()[0]
    assert "16 tokens" in outcome.out
    assert "8 sentences" in outcome.out
    assert not (tmp_path / "home").exists()


def test_the_demo_saves_its_samples_but_never_over_other_files(tonelark, take, tmp_path):
    assert tonelark("demo", "--save", tmp_path).status == 1
    assert tonelark("demo", "--save", tmp_path / "samples").status == 0
    saved = {path.name for path in (tmp_path / "samples").iterdir()}
    assert saved == {"tokens.wav", "reading.wav", "reading.txt"}
