import csv
import json
import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from praatio import textgrid

from tonelark import Analyzer
from tonelark.events import encode_event
from tonelark.materials.texts import built_in_passages
from tonelark.synthesis import reading, token_session

SESSION = token_session(["yi1", "e2", "wu4"])
SENTENCES = ["The cat sat down.", "It was warm."]
READING = reading(SENTENCES)


@pytest.fixture
def take(tmp_path):
    return SESSION.write(tmp_path / "take.wav")


def events_in(outcome, kind=None):
    events = [json.loads(line) for line in outcome.out.splitlines()]
    return [event for event in events if kind in (None, event["type"])]


def names_under(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


def write_grid(path, intervals):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("notes", [(0, 0.2, "cough")], 0, SESSION.seconds))
    grid.addTier(textgrid.IntervalTier("syllables", intervals, 0, SESSION.seconds))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def test_jsonl_is_the_analyzers_own_events_with_the_path_as_stream(tonelark, take):
    outcome = tonelark("annotate", take, "--format", "jsonl")
    analyzer = Analyzer(stream=str(take))
    expected = analyzer.push(np.frombuffer(SESSION.pcm, "<i2")) + analyzer.finish()
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.out.encode().splitlines()[1:] == [encode_event(each) for each in expected[1:]]
    assert len(events_in(outcome, "token")) == 3


def test_the_table_has_a_row_for_each_token(tonelark, take):
    lines = tonelark("annotate", take).out.splitlines()
    assert lines[0] == str(take)
    assert [line.split()[0] for line in lines[2:5]] == ["0", "1", "2"]
    assert lines[5].startswith("3 tokens")


def test_vowels_restricts_the_labels_and_frames_adds_tracks(tonelark, take):
    outcome = tonelark("annotate", take, "--format=jsonl", "--vowels", "a, O", "--frames")
    assert {token["vowel"] for token in events_in(outcome, "token")} <= {"a", "o"}
    frames = sum(len(event["f0"]) for event in events_in(outcome, "frames"))
    assert frames == pytest.approx(SESSION.seconds * 100, abs=2)


def test_bad_files_give_errors_and_the_rest_are_done(tonelark, take, tmp_path):
    (tmp_path / "a.wav").write_text("not audio")
    soundfile.write(tmp_path / "nan.wav", np.full(800, np.nan), 16_000, "FLOAT")
    soundfile.write(tmp_path / "slow.wav", np.zeros(800), 4_000)
    (tmp_path / "empty").mkdir()
    outcome = tonelark(
        "annotate",
        tmp_path / "absent.wav",
        tmp_path / "empty",
        tmp_path,
        "--format=jsonl",
        "--jobs=1",
    )
    failed = [os.path.relpath(error["stream"], tmp_path) for error in events_in(outcome, "error")]
    assert failed == ["absent.wav", "empty", "a.wav", "nan.wav", "slow.wav"]
    assert [summary["stream"] for summary in events_in(outcome, "summary")] == [str(take)]
    assert outcome.status == 1
    assert "5 of 6 files failed" in outcome.err


def test_tokens_before_a_file_breaks_off_are_kept(tonelark, take):
    take.write_bytes(take.read_bytes()[: round(SESSION.tokens[2].start * 32_000)])
    outcome = tonelark("annotate", take, "--format=csv")
    assert len(list(csv.DictReader(outcome.out.splitlines()))) == 2
    assert outcome.status == 1
    assert "cut short" in outcome.err


def test_several_processes_give_the_same_events_in_the_same_order(tonelark, tmp_path):
    token_session(["yi1"] * 12).write(tmp_path / "1.wav")
    for name in ("2.wav", "10.wav"):
        SESSION.write(tmp_path / name)
    command = ["annotate", str(tmp_path), "--format=jsonl"]
    parallel = subprocess.check_output(
        [sys.executable, "-m", "tonelark_clients", *command, "--jobs=2"]
    )

    def timeless(lines):
        return [json.loads(line) | {"started_at": None} for line in lines.splitlines()]

    assert timeless(parallel) == timeless(tonelark(*command, "--jobs=1").out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--vowels", "q"], "no vowel 'q'"),
        (["--model", "nowhere"], "Cannot load the model"),
        (["--grade", "2"], "--grade needs --mode reading"),
        (["--mode=reading", "--vowels=a"], "--vowels needs --mode tokens"),
        (["--mode=reading", "--text=absent.txt"], "absent.txt"),
        (["--mode=reading", "--passage=moby"], "red-hat"),
        (["--mode=reading", "--pronounce=Siobhan"], "WORD=SOUNDS"),
        (["--format=wav"], "--out"),
    ],
)
def test_a_wrong_option_is_one_line_that_says_what_to_change(tonelark, take, options, message):
    outcome = tonelark("annotate", take, take.parent / "other.wav", *options)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err
    assert len(outcome.err.splitlines()) == 1


def test_recordings_with_the_same_stem_get_their_own_files(tonelark, tmp_path):
    for name in ("in/ann/take.wav", "in/bo/take.wav", "in/bo/take.flac", "in/bo/v1.2.wav"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        SESSION.write(tmp_path / name)
    out = tmp_path / "out"
    tonelark("annotate", *tmp_path.glob("in/*/*"), "--format=TextGrid", "--out", out, "--jobs=1")
    assert names_under(out) == [
        "ann/take.TextGrid",
        "bo/take.flac.TextGrid",
        "bo/take.wav.TextGrid",
        "bo/v1.2.TextGrid",
    ]


@pytest.mark.parametrize(
    ("format", "name"),
    [("csv", "tokens.csv"), ("table", "tokens.csv"), ("eaf", "take.eaf"), ("jsonl", "take.jsonl")],
)
def test_out_takes_the_results_off_the_screen(tonelark, take, tmp_path, format, name):
    outcome = tonelark("annotate", take, "--format", format, "--out", tmp_path / "new" / "out")
    assert (outcome.status, outcome.out) == (0, "")
    assert names_under(tmp_path / "new" / "out") == [name]


def test_a_users_file_is_replaced_only_when_asked(tonelark, take):
    grid = take.with_suffix(".TextGrid")
    grid.write_text("a week of work")
    refused = tonelark("annotate", take, "--format=textgrid")
    assert (refused.status, grid.read_text()) == (1, "a week of work")
    assert "--overwrite" in refused.err
    assert tonelark("annotate", take, "--format=textgrid", "--overwrite").status == 0
    assert "IntervalTier" in grid.read_text()


def test_a_textgrids_own_intervals_are_labelled_and_its_tiers_kept(tonelark, take, tmp_path):
    write_grid(take.with_suffix(".TextGrid"), [(0.55, 1.1, "yi"), (1.6, 2.2, "e")])
    tonelark("annotate", take, "--tier=syllables", "--format=textgrid", "--out", tmp_path / "out")
    grid = textgrid.openTextgrid(tmp_path / "out" / "take.TextGrid", includeEmptyIntervals=False)
    assert grid.tierNames[:2] == ("notes", "syllables")
    assert [entry[:2] for entry in grid.getTier("tone").entries] == [(0.55, 1.1), (1.6, 2.2)]


def test_textgrids_may_be_in_another_folder_and_a_missing_one_is_an_error(tonelark, take, tmp_path):
    SESSION.write(tmp_path / "without.wav")
    (tmp_path / "grids").mkdir()
    write_grid(tmp_path / "grids" / "take.TextGrid", [(0.55, 1.1, "yi")])
    options = "--tier=syllables", "--format=jsonl", "--jobs=1"
    outcome = tonelark("annotate", tmp_path, "--textgrid", tmp_path / "grids", *options)
    assert [token["start"] for token in events_in(outcome, "token")] == [0.55]
    assert "without.TextGrid" in events_in(outcome, "error")[0]["message"]


def test_the_passage_comes_from_beside_the_recording_unless_text_is_given(tonelark, tmp_path):
    command = "annotate", READING.write(tmp_path / "a.wav"), "--mode=reading", "--format=jsonl"
    (tmp_path / "a.txt").write_text("The cat sat down\r\nIt was warm\r\n", encoding="utf-8-sig")
    (tmp_path / "other.txt").write_text("Another story.")
    assert events_in(tonelark(*command))[0]["passage"] == ["The cat sat down", "It was warm"]
    named = tonelark(*command, "--text", tmp_path / "other.txt")
    assert events_in(named)[0]["passage"] == ["Another story."]


def test_an_srt_gives_each_sentences_interval(tonelark, tmp_path):
    (tmp_path / "a.srt").write_text(
        "1\n00:00:00,300 --> 00:00:02,400\nThe cat sat down.\n\n"
        "2\n00:00:02,400 --> 00:00:03,900\nIt was warm.\n"
    )
    outcome = tonelark(
        "annotate", READING.write(tmp_path / "a.wav"), "--mode=reading", "--format=jsonl"
    )
    spans = [(each["start"], each["end"]) for each in events_in(outcome, "sentence")]
    assert spans == [(0.3, 2.4), (2.4, 3.9)]


def test_a_reading_with_no_text_is_still_marked_and_says_so(tonelark, tmp_path):
    outcome = tonelark("annotate", READING.write(tmp_path / "a.wav"), "--mode=reading")
    assert outcome.status == 0
    assert "syllables" in outcome.out
    assert "no .txt or .srt" in outcome.err


def test_a_file_name_that_is_not_utf8_is_still_annotated(tonelark, tmp_path, take):
    take.rename(tmp_path / os.fsdecode(b"\xb5\xda1.wav"))
    outcome = tonelark("annotate", tmp_path, "--format=jsonl")
    assert (outcome.status, len(events_in(outcome, "token"))) == (0, 3)


def test_the_progress_bar_stays_on_the_terminal_and_out_of_the_results(tonelark, take, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    outcome = tonelark("annotate", take, "--format=jsonl")
    assert "Annotating 1 file" in outcome.err
    assert events_in(outcome)[-1]["type"] == "summary"


def test_a_recording_that_breaks_the_analyzer_costs_no_other_its_table(
    tonelark, tmp_path, monkeypatch
):
    finish = Analyzer.finish
    monkeypatch.setattr(
        Analyzer, "finish", lambda self: [][0] if "b.wav" in self.stream else finish(self)
    )
    for name in "abc":
        READING.write(tmp_path / f"{name}.wav")
        (tmp_path / f"{name}.txt").write_text(" ".join(SENTENCES))
    outcome = tonelark("annotate", tmp_path, "--mode", "reading", "--format", "jsonl", "--jobs", 1)
    assert (outcome.status, len(events_in(outcome, "summary"))) == (1, 2)
    assert [error["code"] for error in events_in(outcome, "error")] == ["internal"]
    table = tonelark("annotate", tmp_path, "--mode", "reading", "--format", "class", "--jobs", 1)
    assert len(list(csv.DictReader(table.out.splitlines()))) >= 2
    assert "b.wav" in table.err


def test_the_date_is_the_recordings_own(tonelark, take):
    import av

    phone = take.with_suffix(".m4a")
    with av.open(take) as source, av.open(phone, "w") as copy:
        copy.metadata["creation_time"] = "2024-03-05T09:30:00Z"
        track = copy.add_stream("aac", rate=16_000)
        for frame in [*source.decode(), None]:
            copy.mux(track.encode(frame))
    os.utime(take, (0, 1_700_000_000.5 + SESSION.seconds))
    starts = events_in(tonelark("annotate", take, phone, "--format", "jsonl"), "stream_start")
    assert [each["started_at"][:19] for each in starts] == [
        "2023-11-14T22:13:20",
        "2024-03-05T09:30:00",
    ]


def test_a_built_in_list_sets_the_task(tonelark, take):
    name = next(each.name for each in built_in_passages() if each.task == "letters")
    outcome = tonelark(
        "annotate", take, "--mode", "reading", "--passage", name, "--format", "jsonl"
    )
    assert events_in(outcome, "stream_start")[0]["task"] == "letters"
