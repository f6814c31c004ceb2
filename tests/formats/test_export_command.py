from datetime import datetime

import pytest
import soundfile

from support.stored import TAKE, noise, put, reading_events, token_events
from tonelark.materials.tables import read_table
from tonelark.review.takes import TakeFields
from tonelark.store.review import note_take


@pytest.fixture
def export(tonelark, sqlite_store, tmp_path):
    put(
        sqlite_store,
        token_events("Asha", started_at=datetime(2026, 3, 2, 23).astimezone()),
        noise(),
    )
    redone = TakeFields(**TAKE | {"verdict": "redone"})
    note_take(sqlite_store, put(sqlite_store, token_events("Wei")), 0, redone)
    put(sqlite_store, reading_events("Wei"))
    places = ("--data", tmp_path / "data", "--out", tmp_path / "out")
    return lambda *arguments: tonelark("export", *places, *arguments)


def speakers(table):
    return {row["speaker"] for row in read_table(table, ["speaker"])}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((), {"Asha", "Wei"}),
        (("--speaker", "Wei"), {"Wei"}),
        (("--until", "2026-03-02"), {"Asha"}),
        (("--since", "2026-03-03"), {"Wei"}),
    ],
)
def test_it_writes_the_sessions_that_match(export, tmp_path, arguments, expected):
    assert export(*arguments).status == 0
    assert speakers(tmp_path / "out" / "tokens.csv") == expected


@pytest.mark.parametrize(("more", "tokens"), [((), 2), (("--rejected",), 3)])
def test_rejected_takes_are_left_out_unless_asked_for(export, tmp_path, more, tokens):
    export("--speaker", "Wei", *more)
    assert len(list(read_table(tmp_path / "out" / "tokens.csv", ["speaker"]))) == tokens


def test_it_cuts_tokens_from_kept_audio(export, tmp_path):
    export("--format", "wav")
    rows = read_table(tmp_path / "out" / "index.csv", ["path"])
    assert [soundfile.info(row.path("path")).duration for row in rows] == [1.0] * 3


def test_it_overwrites_only_when_asked(export):
    statuses = [export("--format", "TextGrid", *more).status for more in ([], [], ["--overwrite"])]
    assert statuses == [0, 1, 0]


@pytest.mark.parametrize("arguments", [("--speaker", "Nobody"), ("--study", "None"), ("no-id",)])
def test_finding_nothing_is_an_error_and_not_an_empty_table(export, tmp_path, arguments):
    assert export(*arguments).status == 1
    assert not (tmp_path / "out").exists()
