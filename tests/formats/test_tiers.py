"""TextGrids are checked by Praat itself."""

import subprocess

import pytest
from pympi.Elan import Eaf

from support.broker import program
from tonelark import TonelarkError
from tonelark.materials.textgrids import read_intervals
from tonelark.store.exports import Recording, export, save

LIST_LABELS = """
Read from file: "{path}"
tiers = Get number of tiers
for tier to tiers
    name$ = Get tier name: tier
    appendInfoLine: name$
    intervals = Is interval tier: tier
    if intervals
        count = Get number of intervals: tier
        for n to count
            label$ = Get label of interval: tier, n
            began = Get start time of interval: tier, n
            ended = Get end time of interval: tier, n
            if label$ <> ""
                appendInfoLine: tab$, began, " ", ended, " ", label$
            endif
        endfor
    else
        count = Get number of points: tier
        for n to count
            time = Get time of point: tier, n
            appendInfoLine: tab$, time
        endfor
    endif
endfor
"""
MAKE_GRID = """
Create TextGrid: 0, 3, "bells tone", "bells"
Insert point: 1, 0.2, "ding"
Insert boundary: 2, 1
Insert boundary: 2, 1.5
Set interval text: 2, 1, "sil"
Set interval text: 2, 2, "mǎ ""马""\"
{command}: "{path}"
"""


@pytest.fixture
def praat(tmp_path):
    def run(script):
        (path := tmp_path / "script.praat").write_text(script, "utf-8")
        command = [program("praat"), "--no-pref-files", "--utf8", "--run", path]
        return subprocess.run(command, capture_output=True, check=True).stdout.decode()

    return run


@pytest.fixture
def seen_by_praat(praat, tmp_path):
    def open_export(recording):
        (path,) = save(export([recording], "textgrid"), tmp_path / "out", overwrite=True)
        listing = praat(LIST_LABELS.format(path=path)).replace("\n\t", "\t")
        return {name: labels for name, *labels in (t.split("\t") for t in listing.splitlines())}

    return open_export


@pytest.fixture(params=["Save as text file", "Save as short text file"])
def users_grid(request, praat, tmp_path):
    praat(MAKE_GRID.format(command=request.param, path=(path := tmp_path / "own.TextGrid")))
    return path


def test_praat_shows_each_tokens_labels(seen_by_praat, spoken):
    tiers = seen_by_praat(Recording("a", spoken, takes={0: {"prompt": {"text": "衣"}}}))
    assert tiers["token"] == ["0 0.5 i1", "1 1.5 u3", "1.625 2.125 e4"]
    assert tiers["review"] == ["1 1.5 review"]
    assert tiers["prompt"] == ["0 0.5 衣"]


def test_praat_shows_rejected_takes_apart(seen_by_praat, spoken):
    turn = {"prompt": {"text": "衣"}, "style": "clear", "repetition": 2}
    takes = {0: turn | {"verdict": "kept"}, 1: turn | {"verdict": "mismatch"}}
    tiers = seen_by_praat(Recording("a", spoken, takes=takes))
    assert (tiers["tone"], tiers["rejected"]) == (["0 0.5 1", "1.625 2.125 4"], ["1 1.5 u3"])
    assert tiers["verdict"] == ["0 0.5 kept", "1 1.5 mismatch"]
    assert (tiers["style"][0], tiers["repetition"][0]) == ("0 0.5 clear", "0 0.5 2")


def test_praat_shows_a_reading_with_each_words_last_label(seen_by_praat, read_aloud):
    assert seen_by_praat(Recording("a", read_aloud)) == {
        "sentence": ['0.5 1.5 "Run, <Sam>!"'],
        "word": ["0.5 0.75 Run"],
        "label": ["0.5 0.75 correct"],
        "said": [],
        "pause": ["0.75 1.5 pause"],
        "syllable": ["0.6"],
        "incomplete": [],
    }


def test_praat_and_elan_show_why_a_reading_is_incomplete(seen_by_praat, read_aloud, tmp_path):
    recording = Recording("a", read_aloud, stored={"incomplete": "abandoned"})
    assert seen_by_praat(recording)["incomplete"] == [f"0 {recording.summary.seconds:g} abandoned"]
    (path,) = save(export([recording], "eaf"), tmp_path)
    assert Eaf(str(path)).get_annotation_data_for_tier("incomplete")[0][2] == "abandoned"


def test_a_silent_recording_has_the_same_tiers(seen_by_praat, spoken):
    silent, full = seen_by_praat(Recording("a", spoken[:1])), seen_by_praat(Recording("a", spoken))
    assert list(silent) == list(full)


def test_corrections_show_even_when_dragged_over_a_neighbour(seen_by_praat, spoken):
    corrections = {("token", 0): {"discarded": True}, ("token", 1): {"tone": 2, "end": 1.9}}
    tiers = seen_by_praat(Recording("a", spoken, corrections))
    assert tiers["tone"] == ["1 1.625 2", "1.625 2.125 4"]
    assert tiers["review"] == []


def test_the_speech_intervals_of_praats_own_utf16_files_are_read(users_grid):
    assert users_grid.read_bytes().startswith(b"\xfe\xff")
    assert read_intervals(users_grid) == read_intervals(users_grid, "Tone") == [(1, 1.5)]


def test_a_users_tiers_are_kept_beside_ours(seen_by_praat, users_grid, spoken):
    tiers = seen_by_praat(Recording("a", spoken, textgrid=users_grid))
    assert (tiers["bells"], tiers["tone"]) == (["0.2"], ["0 1 sil", '1 1.5 mǎ "马"'])
    assert tiers["tone_2"][1] == "1 1.5 3"


def test_an_unknown_tier_is_refused_with_the_names_of_the_others(users_grid):
    with pytest.raises(TonelarkError, match=r"'words'. Its interval tiers: tone"):
        read_intervals(users_grid, "words")


def test_a_textgrid_that_was_cut_short_is_refused(users_grid):
    lines = users_grid.read_text("utf-16").splitlines()
    users_grid.write_text("\n".join(lines[:-4]), "utf-8")
    with pytest.raises(TonelarkError, match="not a whole TextGrid"):
        read_intervals(users_grid)


def test_an_elan_file_holds_the_tiers_and_links_its_audio(read_aloud, tmp_path):
    recording = Recording("a", read_aloud, audio=tmp_path / "a 马.wav", speaker="<Wei\x01>")
    (path,) = save(export([recording], "eaf"), tmp_path)
    document = Eaf(str(path))
    assert document.get_annotation_data_for_tier("sentence") == [(500, 1500, '"Run, <Sam>!"')]
    assert document.get_parameters_for_tier("word")["PARTICIPANT"] == "<Wei >"
    assert document.media_descriptors[0]["MEDIA_URL"] == (tmp_path / "a 马.wav").as_uri()
