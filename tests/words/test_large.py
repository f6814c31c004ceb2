"""The seam for a large model, with a speller whose answer is known in place of wav2vec2."""

import sys

import numpy as np
import pytest

from support.events import annotate, of_type
from tonelark import Analyzer
from tonelark.errors import TonelarkError
from tonelark.reading.words import follower
from tonelark.speech.large import LargeRecogniser

TOKENS = ["<pad>", "|", *"ETAONIHSRDLUMWCFGYPBVK'XJQZ"]


def spell(samples):
    """Each 20 ms of the test's audio holds the number of its token."""
    return 24 * np.eye(len(TOKENS), dtype=np.float32)[np.rint(samples[160::320] * 100).astype(int)]


def spelt(text):
    codes = [
        code for letter in text.upper().replace(" ", "|") for code in (TOKENS.index(letter), 0, 0)
    ]
    return np.repeat(np.array([0] * 25 + codes + [0] * 25, np.float32) / 100, 320)


def test_a_large_model_feeds_the_same_aligner(monkeypatch):
    recogniser = LargeRecogniser("speller", TOKENS, spell)
    monkeypatch.setattr(follower, "load_recogniser", lambda language, name: recogniser)
    events = annotate(
        spelt("my brother found a small  white frog under bridges today"),
        mode="reading",
        text="My brother found a small green frog hiding under bridges today.",
        recogniser="speller",
    )
    words = {word.index: word for word in of_type(events, "word")}
    assert events[0].models["words"] == "speller"
    assert len(words) == 11
    assert [word.text for word in words.values() if word.error] == ["green", "hiding"]
    assert words[1].start == pytest.approx(0.5 + 3 * 0.06, abs=0.1)


def test_a_model_that_does_not_spell_is_refused():
    with pytest.raises(TonelarkError, match="letters a to z"):
        LargeRecogniser("hanzi", ["<pad>", "一", "二"], spell)


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(TonelarkError, match=r"tonelark\[large\]"):
        Analyzer("reading", text="The cat sat.", recogniser="someone/some-model")
