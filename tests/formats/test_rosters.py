import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from tonelark import TonelarkError
from tonelark.materials.rosters import Pupil, read_roster


def parse_roster(text):
    return list(read_roster(text.encode()).pupils())


@pytest.mark.parametrize(
    "text",
    [
        "name,grade,id\nJosé Núñez,3,007\nWei Li,K,12\n",
        "Room 4\n\nSurname;First_Name;Grade Level;Student ID\nNúñez;José;3rd;007\nLi;Wei;0;12\n",
        "ID\tName\tSurname\tGrade\n007\tJosé\tNúñez\t3.0\n12\tWei\tLi\tkg\n",
        "first name,name,id,grade\nJosé,José  Núñez,007,Grade 3\nWei,Wei Li,12,K\n",
    ],
)
def test_rosters_from_different_systems_give_the_same_pupils(text):
    assert parse_roster(text) == [Pupil("José Núñez", 3, "007"), Pupil("Wei Li", 0, "12")]


@pytest.mark.parametrize("header", ["", "Name\n"])
def test_a_list_of_names_is_a_roster(header):
    assert parse_roster(f"{header}Berg, Anna\n\n李伟\n") == [Pupil("Berg, Anna"), Pupil("李伟")]


def test_the_numbers_of_a_numbered_list_are_not_part_of_the_names():
    assert parse_roster("1. Anna\n2) Wei\n") == [Pupil("Anna"), Pupil("Wei")]


def test_namesakes_are_told_apart_by_their_ids():
    assert [pupil.code for pupil in parse_roster("name,id\nAnna,1\nAnna,2\n")] == ["1", "2"]


def test_a_workbook_gives_the_same_pupils():
    book, saved = Workbook(), io.BytesIO()
    for row in (["Room 4"], [], [None, "Name", "Grade", "Id"], [None, "Wei Li", 3.0, 12]):
        book.active.append(row)
    book.save(saved)
    assert list(read_roster(saved.getvalue()).pupils()) == [Pupil("Wei Li", 3, "12")]
    with pytest.raises(TonelarkError, match="not a whole workbook"):
        read_roster(saved.getvalue()[:-100])


def test_another_code_page_is_read_once_it_is_named():
    saved = "姓名\n李伟\n王芳\n".encode("gbk")
    for encoding in (None, "no such thing"):
        with pytest.raises(TonelarkError, match="which encoding"):
            read_roster(saved, encoding=encoding)
    assert list(read_roster(saved, encoding="gb18030").pupils()) == [Pupil("李伟"), Pupil("王芳")]


NAMES = ["Zoë O’Neil", "李伟", "Иван", "आशा", "محمد", "Nguyễn Thị Ánh", "Þórður", "김민준", "É"]


@given(
    st.lists(st.sampled_from(NAMES), min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_unicode_is_never_taken_for_a_code_page(names, encoding):
    roster = read_roster("\r\n".join(names).encode(encoding))
    assert [pupil.name for pupil in roster.pupils()] == names


@given(st.binary() | st.text('name,;\t|" \n3').map(str.encode))
def test_any_bytes_give_pupils_or_a_message(data):
    with suppress(TonelarkError):
        roster = read_roster(data)
        assert all(len(cells) == len(roster.columns) for _, cells in roster.rows)
        assert all(pupil.name or pupil.doubt for pupil in roster.pupils())


def test_a_roster_over_the_limit_is_refused():
    with pytest.raises(TonelarkError, match="limit of 10,000"):
        parse_roster("\n".join(f"Pupil {n}" for n in range(10_001)))
