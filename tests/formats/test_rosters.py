import pytest

from tonelark import TonelarkError
from tonelark.materials.rosters import Pupil, parse_roster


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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Anna,3\nWei,4\n", "line 1: .*add a header"),
        ("Class 3B\nAnna\nWei\n", "line 1: .*If that is a title"),
        ("name,grade\nAnna,30\n", "line 2: grade is '30'"),
        ("name,grade\n,3\n", "line 2: name is empty"),
        ("Anna\nWei\nanna\n", "line 3: 'anna' is also on line 1"),
        ("\n".join(f"Pupil {n}" for n in range(10_001)), "limit of 10,000"),
    ],
    ids=["no header", "title", "grade", "no name", "twice", "too long"],
)
def test_a_doubtful_roster_names_the_cause(text, message):
    with pytest.raises(TonelarkError, match=message):
        parse_roster(text)
