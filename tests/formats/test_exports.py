import csv
import io
import os
from datetime import UTC, datetime
from pathlib import PurePath
from zoneinfo import ZoneInfo

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from pathvalidate import validate_filename

from support import stored
from tonelark import TonelarkError
from tonelark.materials.tables import read_table
from tonelark.store.exports import File, Recording, export, save


def sheets(format, *recordings):
    return {
        file.name: list(csv.DictReader(io.StringIO(file.content.decode("utf-8-sig"))))
        for file in export(recordings, format)
    }


def cells(row, columns):
    return [row[column] for column in columns.split()]


def test_a_token_is_one_row_with_its_contour_and_its_take(spoken):
    takes = {1: {"prompt": {"text": "五", "tone": 1}, "repetition": 2, "style": "clear"}}
    row = sheets("csv", Recording("a", spoken, takes=takes))["tokens.csv"][1]
    assert cells(row, "duration tone review f0_1 f0_10") == ["0.5", "3", "TRUE", "200.0", "209.0"]
    assert cells(row, "prompt repetition style f2") == ["五", "2", "clear", ""]


def test_a_correction_stands_beside_the_models_answer(spoken):
    row = sheets("csv", Recording("a", spoken, {("token", 1): {"tone": 2}}))["tokens.csv"][1]
    assert cells(row, "tone model_tone checked review") == ["2", "3", "TRUE", "FALSE"]


def test_a_name_that_starts_like_a_formula_stays_text(spoken):
    row = sheets("csv", Recording("@a", spoken))["tokens.csv"][0]
    assert cells(row, "speaker recording") == ["'=Zoë", "'@a"]


def test_contours_have_a_row_for_each_even_point_of_the_voiced_part(spoken):
    rows = sheets("contours", Recording("a", spoken))["contours.csv"]
    assert len(rows) == 30
    assert [float(row["time"]) for row in rows[:10]] == pytest.approx(np.linspace(0.05, 0.5, 10))


def test_a_reading_gives_words_and_sentences(read_aloud):
    said = {("word", 1): {"label": "substituted", "said": "Pam"}}
    words, sentences = sheets("csv", Recording("a", read_aloud, said)).values()
    assert [cells(row, "label model_label said") for row in words] == [
        ["correct", "correct", ""],
        ["substituted", "missed", "Pam"],
    ]
    assert cells(sentences[0], "text rate") == ['"Run, <Sam>!"', "0.5"]


def test_the_class_table_has_totals_and_marks_a_reading_cut_short(read_aloud, spoken):
    cut_short = Recording("b", read_aloud[:-1], speaker="Anna")
    rows = sheets("class", Recording("a", read_aloud), cut_short, Recording("c", spoken))
    assert [cells(row, "speaker wcpm probability complete") for row in rows["class.csv"]] == [
        ["Anna", "20.0", "0.6", "FALSE"],
        ["Wei", "40.0", "0.6", "TRUE"],
    ]


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_clips_are_the_original_samples_with_margins_that_spare_a_neighbour(
    spoken, tmp_path, subtype
):
    audio = tmp_path / "session.flac"
    soundfile.write(audio, np.random.default_rng(0).uniform(-1, 1, (72_000, 2)), 24_000, subtype)
    samples = soundfile.read(audio)[0]
    save(export([Recording("a", spoken, audio=audio)], "wav"), tmp_path)
    rows = read_table(tmp_path / "index.csv", ["path", "speaker", "gender", "vowel", "tone"])
    for row, (start, end) in zip(rows, [(0, 0.75), (0.75, 1.625), (1.5, 2.375)], strict=True):
        clip, rate = soundfile.read(row.path("path"))
        assert np.array_equal(clip, samples[int(start * rate) : int(end * rate)])


def test_clips_are_cut_from_a_wav_whose_length_was_never_filled_in(spoken, tmp_path):
    soundfile.write(audio := tmp_path / "a.wav", stored.noise(), 16_000)
    content = bytearray(audio.read_bytes())
    content[4:8] = content[40:44] = bytes(4)
    audio.write_bytes(content)
    first, *_ = export([Recording("a", spoken, audio=audio)], "wav")
    assert soundfile.info(io.BytesIO(first.content)).duration == 0.75


def test_a_label_that_starts_like_a_formula_comes_back_from_the_index(spoken, tmp_path):
    soundfile.write(audio := tmp_path / "a.wav", stored.noise(), 16_000)
    recording = Recording("a", spoken, {("token", 0): {"vowel": "-i"}}, audio=audio)
    save(export([recording], "wav"), tmp_path)
    assert read_table(tmp_path / "index.csv", ["vowel"])[0]["vowel"] == "-i"


@pytest.mark.parametrize(
    ("mode", "name", "speaker"),
    [("tokens", "S02/take 1", "S02"), ("tokens", "Lan", "Lan"), ("reading", "3B/Asha", "Asha")],
)
def test_a_file_with_no_speaker_goes_by_its_folder_or_its_name(mode, name, speaker):
    assert Recording(PurePath(name), [stored.opening(mode, None)]).who == speaker


def test_clips_without_kept_audio_say_why_there_are_none(spoken):
    with pytest.raises(TonelarkError, match="chosen before recording"):
        list(export([Recording("a", spoken)], "wav"))


awkward = st.sampled_from(["../x", "..", "", "CON", "a", "A", "a_2", "C:\\a", "-f", "马" * 200])


@given(st.lists(awkward | st.text(), max_size=8))
def test_any_names_give_distinct_files_that_every_system_accepts(names):
    files = [file.name for file in export([Recording(name, []) for name in names], "jsonl")]
    assert len({name.casefold() for name in files}) == len(names)
    for name in files:
        validate_filename(name, "universal")


def test_a_path_keeps_its_folders_but_cannot_leave_the_export():
    names = [PurePath("day 1/a"), PurePath("/etc/../a")]
    files = export([Recording(name, []) for name in names], "jsonl")
    assert [file.name for file in files] == ["day 1/a.jsonl", "etc/unnamed/a.jsonl"]


def test_nothing_is_written_when_a_users_file_is_in_the_way(tmp_path):
    (own := tmp_path / "b.csv").write_bytes(b"mine")
    files = [File("a.csv", b"new"), File("b.csv", b"new")]
    with pytest.raises(TonelarkError, match="--overwrite"):
        save(files, tmp_path)
    assert (list(tmp_path.iterdir()), own.read_bytes()) == ([own], b"mine")
    save(files, tmp_path, overwrite=True)
    assert own.read_bytes() == b"new"


@pytest.mark.parametrize(("noted", "day"), [(None, "03-09"), ("2026", "03-03"), ("1980", "03-09")])
def test_a_files_date_is_when_it_was_recorded(read_aloud, tmp_path, noted, day):
    with av.open(audio := tmp_path / "a.m4a", "w") as container:
        if noted:
            container.metadata["creation_time"] = f"{noted}-03-02T21:00:00Z"
        track = container.add_stream("aac", 16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(stored.noise(0.2).T, "s16", "mono")
        frame.rate = 16_000
        container.mux([*track.encode(frame), *track.encode()])
    os.utime(audio, (datetime(2026, 3, 9, tzinfo=UTC).timestamp(),) * 2)
    recording = Recording("a", read_aloud, audio=audio, zone=ZoneInfo("Pacific/Auckland"))
    assert sheets("class", recording)["class.csv"][0]["date"].startswith(f"2026-{day}")
