"""A labeller and an annotator of one's own, served with no change to the product."""

import numpy as np
import pytest
from msgspec import Struct

from support.events import annotate, of_type
from tonelark import Analyzer, TonelarkError
from tonelark.analyzer import ANNOTATORS
from tonelark.annotator import Annotator
from tonelark.events import Summary, Syllable
from tonelark.synthesis import token_session
from tonelark.tokens.labeller import LABELLERS
from tonelark.tokens.scores import Scores
from tonelark.tokens.totals import token_totals
from tonelark_models.storage import save_model


class Slope:
    """Labels a token by its pitch's direction, and counts the tokens in its memory."""

    vowels, needs_classic_pitch, review_below = ("a",), False, 0.5

    def __init__(self, stored):
        self.name, (self._down, self._up) = stored.name, stored.config["tones"]

    def score(self, token, memory, vowels):
        f0 = token.f0[np.isfinite(token.f0)]
        memory.values = np.append(memory.values, np.float32(1))
        tone = self._up if f0[-5] > f0[5] else self._down
        return Scores({tone: 1.0}, {"a": 1.0}, {f"number {len(memory.values)}": 1.0})


def test_a_model_folder_is_served_by_the_labeller_registered_for_its_kind(tmp_path, monkeypatch):
    save_model(tmp_path, "slope", {"tones": ["down", "up"]}, {})
    with pytest.raises(TonelarkError, match="is a slope model"):
        Analyzer(model=tmp_path)
    monkeypatch.setitem(LABELLERS, "slope", Slope)
    events = annotate(token_session(["ma2", "ma4", "ma2"]).samples, model=tmp_path)
    tokens = of_type(events, "token")
    assert [token.tone for token in tokens] == ["up", "down", "up"]
    assert tokens[-1].gender == "number 3"
    assert events[-1].tones == token_totals(tokens)["tones"] == {"up": 2, "down": 1}


class Beats(Struct):
    count: int = 0


class Metronome(Annotator):
    def __init__(self, settings):
        self.state, self.models = Beats(), {"metronome": "1"}

    def step(self, frames):
        due = [at for at in range(frames.first, frames.stop) if at % 100 == 50]
        self.state.count += len(due)
        return [(at, Syllable(time=at / 100)) for at in due]

    def mark(self, sentence, time):
        raise NotImplementedError

    def finish(self, seconds):
        return [Summary(seconds=seconds, speech_seconds=0, syllables=self.state.count)]


def test_a_mode_is_served_and_restored_by_the_annotator_registered_for_it(monkeypatch):
    monkeypatch.setitem(ANNOTATORS, "reading", Metronome)
    analyzer = Analyzer("reading")
    events = analyzer.push(np.zeros(16_000))
    analyzer = Analyzer.restore(analyzer.save())
    events += analyzer.push(np.zeros(32_000)) + analyzer.finish()
    assert [event.time for event in of_type(events, "syllable")] == [0.5, 1.5, 2.5]
    assert events[-1].syllables == 3
