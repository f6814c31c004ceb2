from functools import cache

import numpy as np
import pytest

from tonelark import Analyzer
from tonelark.learn import corpora as public
from tonelark.synthesis import reading

STORY = (
    "The little dog ran down the road.",
    "He saw a big yellow ball.",
    "A girl was sitting under a tree.",
    "She gave the dog some water.",
    "Then they played in the garden.",
    "It was a very happy day.",
)


class Events(list):
    def of(self, kind):
        return [event for event in self if event.type == kind]

    @property
    def final(self):
        return self.of("skill")[-1]


@pytest.fixture(scope="session")
def story():
    return list(STORY)


@pytest.fixture(scope="session")
def say():
    return cache(lambda *sentences, **manner: reading(list(sentences or STORY), "female", **manner))


@pytest.fixture(scope="session")
def hear():
    def run(samples, marks=(), **settings):
        analyzer, events, at = Analyzer("reading", **{"words": False} | settings), Events(), 0
        for sentence, time in marks:
            events += analyzer.push(samples[at : (at := round(time * 16_000))])
            analyzer.mark(sentence)
        return Events(events + analyzer.push(samples[at:]) + analyzer.finish())

    return run


@pytest.fixture(scope="session")
def children(corpora):
    """Four left-out children, each with six sentences that the experts scored well."""
    groups = {}
    for each in public.utterances(corpora / "reading"):
        if each.part == "test" and each.is_child and np.mean(each.record["accuracy"]) >= 7:
            groups.setdefault(each.speaker, []).append(each)
    return [own[:6] for own in groups.values() if len(own) >= 6][::3][:4]
