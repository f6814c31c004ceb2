import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonelark.errors import TonelarkError
from tonelark.languages.english.g2p import PHONES, Pronouncer
from tonelark.materials.passage import read_passage


def ways(text, overrides=None):
    (word,) = read_passage(text, "en").words
    return [" ".join(way) for way in Pronouncer(overrides or {})(word.spoken).ways]


def test_a_dictionary_word_has_all_its_pronunciations():
    assert sorted(ways("Read")) == ["R EH D", "R IY D"]


def test_a_number_is_pronounced_as_it_is_said():
    assert "T W EH N T IY F AY V" in ways("25")


@pytest.mark.parametrize(
    ("name", "said"), [("Blick", "B L IH K"), ("Snarp's", "S N AA R P S"), ("Meenu", "M IY N UW")]
)
def test_an_unknown_word_gets_a_guess(name, said):
    assert said in ways(name)


def test_only_a_guess_is_called_one():
    assert [Pronouncer({})((word,)).guessed for word in ("frog", "snarp")] == [False, True]


@pytest.mark.parametrize("said", ["SH IH V AO N", "SH IH0 V AO1 N", " she/SH IH V AO N"])
def test_a_teacher_can_give_phones(said):
    assert "SH IH V AO N" in ways("Siobhán", {"siobhan ": said})


def test_a_teacher_can_spell_a_name_as_it_sounds_and_its_possessive_follows():
    assert ways("Niamh’s", {"NIAMH": "knee-vee"}) == ["N IY V IY Z"]


@pytest.mark.parametrize(("said", "named"), [("SH IH VV AO N", "'VV'"), ("???", "as it sounds")])
def test_an_unreadable_pronunciation_says_what_to_change(said, named):
    with pytest.raises(TonelarkError, match=named):
        Pronouncer({"Siobhan": said})


@given(st.text(max_size=200))
def test_any_word_gets_only_known_phones(word):
    assert all(way and set(way) <= set(PHONES) for way in Pronouncer({})((word,)).ways)
