import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonelark import TonelarkError
from tonelark.materials import tables
from tonelark.materials.tables import decode, parse_table, read_table, read_text

CLEAN = "path,speaker\na.wav,Zoë\nb.wav,Li\n"


def cells(text):
    return [(row["path"], row["speaker"]) for row in parse_table(text, ["path|file", "speaker"])]


def value(written):
    return parse_table(f"id;score\n1;{written}\n", ["id"], ["score"], "scores.csv")[0]


@pytest.mark.parametrize(
    "text",
    [
        "path;speaker\r\na.wav;Zoë\r\nb.wav;Li",
        "Speaker\t File \nZoe\u0308\ta.wav\n\n\t\nLi\tb.wav\n",
        "sep=;\npath;speaker;\na.wav;Zoë;\n;;\nb.wav;Li;\n",
        'Recordings, spring\n\n"PATH", "Speaker"\n"a.wav", "Zoë"\n b.wav ,\xa0Li\n',
        "path,speaker (name),notes\n,(text),\na.wav,Zoë\npath,speaker (name),notes\nb.wav,Li,ok\n",
        "path,speaker\na.wav,Zoë\nb.wav,Li\nTotal,2\n",
        "```\n| path | speaker |\n|---|---|\n| a.wav | Zoë |\n| b.wav | Li |\n```\n",
    ],
)
def test_a_table_as_people_save_it_equals_the_clean_one(text):
    assert cells(text) == cells(CLEAN) == [("a.wav", "Zoë"), ("b.wav", "Li")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_unicode_is_read_in_each_of_its_forms(encoding):
    assert decode("mǎ 马\r\n".encode(encoding), "list") == "mǎ 马\n"


def test_an_older_encoding_is_refused_rather_than_guessed():
    with pytest.raises(TonelarkError, match=r"class.csv, line 2: .*CSV UTF-8"):
        decode("name\nJosé\n".encode("cp1252"), "class.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column for: path, speaker"),
        ("path,name\na.wav,Li\n", "no column for: speaker"),
        ("path,speaker\n", "no rows"),
        ("path,speaker,Speaker\na.wav,Li,Wu\n", "line 1: two columns are speaker"),
        ("Title\npath,speaker\na.wav,Li\n\nb.wav,\n", "line 5: speaker is empty"),
        ("path,speaker\na.wav,Li, Wei\n", "line 2: it has more cells"),
        ('path,speaker\na.wav,"Li\nb.wav,Wu\n', "line 2: .*quote"),
    ],
)
def test_a_broken_table_says_where_and_what(text, message):
    with pytest.raises(TonelarkError, match=message):
        cells(text)


@pytest.mark.parametrize(
    ("written", "number"),
    [("7,5", 7.5), ("1,200.5", 1200.5), ("７", 7), ("1e1", 10), ("", None), ("n/a", None)],
)
def test_numbers_are_read_in_any_plain_spelling(written, number):
    assert value(written).number("score") == number


@pytest.mark.parametrize("written", ["1,234", "about 7", "inf", "#DIV/0!"])
def test_a_doubtful_number_is_not_guessed(written):
    with pytest.raises(TonelarkError, match=f"scores.csv, line 2: score is '{written}'"):
        value(written).number("score")


def test_a_choice_ignores_case_and_lists_the_options():
    assert value("Missed ").choice("score", ["correct", "missed"]) == "missed"
    with pytest.raises(TonelarkError, match="correct, missed"):
        value("skipped").choice("score", ["correct", "missed"])


def test_paths_start_from_the_table_whichever_system_wrote_them(tmp_path):
    (tmp_path / "takes").mkdir()
    (take := tmp_path / "takes" / "ma\u030c.wav").touch()
    (index := tmp_path / "index.csv").write_text("path\ntakes\\mǎ.wav\ngone.wav\n", "utf-8")
    found, gone = read_table(index, ["path"])
    assert found.path("path").samefile(take)
    with pytest.raises(TonelarkError, match=r"line 3: path is 'gone.wav'"):
        gone.path("path")


def test_a_missing_or_huge_file_is_refused_by_name(tmp_path, monkeypatch):
    with pytest.raises(TonelarkError, match=r"Cannot read .*absent\.csv"):
        read_text(tmp_path / "absent.csv")
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 10)
    (tmp_path / "big.csv").write_text(CLEAN, "utf-8")
    with pytest.raises(TonelarkError, match=r"big\.csv is over the limit"):
        read_text(tmp_path / "big.csv")


cell = st.text('ab马,;\t|"\n ', max_size=6).map("x{}x".format)


@given(st.lists(st.tuples(cell, cell), min_size=1), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_writes_comes_back(rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("path", "speaker"), *rows])
    assert cells(text.getvalue()) == rows
