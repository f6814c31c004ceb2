"""An accent's regular habits are accepted, and a slip that sounds like one of them is not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonelark.languages.english.g2p import PHONES, Pronouncer

STORY = "my father parked her car and went dancing with his sister"


@pytest.mark.parametrize(
    ("written", "said", "heard"),
    [
        ("father", "F-AA-DH-AH", "fɑðʌ"),
        ("parked", "P-AA-K-T", "pɑkt"),
        ("her", "ER", "ɝ"),
        ("and", "AH-N", "ʌn"),
        ("dancing", "D-AA-N-S-IH-N", "dɑnsɪn"),
    ],
)
def test_a_regular_habit_is_no_error(read, written, said, heard):
    reading = read(STORY, STORY.replace(f" {written} ", f" {said} "))
    assert reading.miscues == {}
    assert reading.words[STORY.split().index(written)].heard == heard


def test_an_r_before_a_vowel_is_still_needed(read):
    assert read("the green frog", "the green fog").miscues == {"frog": "S1"}


def test_a_weak_form_is_an_error_where_the_word_stands_alone(read):
    assert read("we had lunch", "we HH-AH-D lunch").miscues == {}
    assert read("we had lunch", "we 1 HH-AH-D 1 lunch").miscues == {"had": "S1"}


def test_a_merger_made_throughout_is_accepted_from_its_third_word(read):
    text = "three things were thick and thin on both paths but five fell"
    said = "F-R-IY F-IH-NG-Z were F-IH-K and F-IH-N on B-OW-F P-AE-F-S but five fell"
    reading = read(text, said)
    assert list(reading.miscues) == ["three", "things"]
    assert reading.words[3].heard == "fɪk"


def test_the_same_sound_is_a_slip_from_a_reader_who_has_no_such_habit(read):
    text = "three things were thick and thin on both paths"
    said = text.replace("thick", "F-IH-K").replace("thin ", "F-IH-N ").replace("both", "B-OW-F")
    assert list(read(text, said).miscues) == ["thick", "thin", "both"]


def test_a_guessed_word_allows_its_fair_readings_and_no_other_near_miss(read):
    assert read("a big snarp ran", "a big S-N-AA-R-P ran").miscues == {}
    wrong = read("a big snarp ran", "a big S-N-IY-R-P ran").words[2]
    assert (wrong.error, wrong.heard) == (True, "sniɹp")
    assert {("Z", "OW", "P"), ("Z", "AW", "P")} <= set(Pronouncer({})(("zowp",)).ways)


def test_a_missed_word_has_no_sounds(read):
    assert read(STORY, STORY.replace("parked ", "")).words[2].heard is None


@given(st.text("abcdefghijklmnopqrstuvwxyz", min_size=1, max_size=12))
def test_every_variant_is_new_and_has_known_sounds(word):
    said = Pronouncer({})((word,))
    assert set(said.accented).isdisjoint(said.ways)
    assert all(way and set(way) <= set(PHONES) for way in said.accented + said.weak)
