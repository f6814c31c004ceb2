"""A whole language, added in this one file."""

import pytest

from tonelark import Analyzer
from tonelark.languages import LANGUAGES, Language, Norms, SentenceCues, language, register
from tonelark.languages.base import Pronunciation
from tonelark.languages.english.g2p import PHONES
from tonelark.materials.passage import read_passage

SOUNDS = {"a": "AA", "i": "IY", "u": "UW", "k": "K", "m": "M", "n": "N", "s": "S", "t": "T"}
TEXT = "Sn. Kaia tiki 2 mua. Nami suu."


class Toy(Language):
    code, names, symbols, nuclei = "toy", ("toyish",), "arpabet", "[aiu]"
    cues = SentenceCues(titles={"sn"})
    norms = Norms((25, 50, 75), {2: {"spring": (20, 30, 40)}})

    def spoken(self, word):
        return {"Sn.": ("sani",), "2": ("tu", "ma")}.get(word, (word.lower(),))

    def pronouncer(self, overrides):
        def pronounce(spoken):
            letters = "".join(overrides.get(word, word) for word in spoken)
            return Pronunciation((tuple(SOUNDS[letter] for letter in letters),))

        return pronounce


@pytest.fixture(autouse=True)
def _registered():
    register(Toy())
    yield
    del LANGUAGES["toy"], LANGUAGES["toyish"]


def test_its_texts_are_split_said_and_counted_by_its_own_rules():
    passage = read_passage(TEXT, "Toyish")
    assert (passage.language, passage.syllables) == ("toy", [11, 4])
    assert passage.words[3].spoken == ("tu", "ma")
    assert len(read_passage(TEXT, "en").sentences) == 3


def test_its_readers_are_ranked_by_its_own_norms():
    assert language("toy").percentile(30, 2, "spring") == 50
    assert language("toy").percentile(30, 3, "spring") is None


def test_its_words_are_pronounced_in_a_shipped_models_symbols():
    assert language("toy").symbols == language("en").symbols
    assert set(SOUNDS.values()) <= set(PHONES)
    assert language("toy").pronouncer({"mua": "mu"})(("mua",)).ways == (("M", "UW"),)
    assert language("es").pronouncer({}) is None


def test_the_analyzer_expects_its_sentences():
    start = Analyzer("reading", text=TEXT, language="toy").finish()[0]
    assert start.passage == ["Sn. Kaia tiki 2 mua.", "Nami suu."]
