import msgspec
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tonelark import Analyzer
from tonelark.analyzer import advance

LENGTH = 9 * 16_000
MARKS = {48_000: 1, 48_050: 2, 90_001: 3}


def run(samples, cuts, marks, restoring=False, **fields):
    analyzer, events, at = Analyzer("reading", stream="s", **fields), [], 0
    for cut in sorted({*cuts, *marks, len(samples)}):
        events += analyzer.push(samples[at : (at := cut)])
        if cut in marks:
            analyzer.mark(marks[cut])
        if restoring:
            analyzer = Analyzer.restore(analyzer.save())
    return msgspec.to_builtins((events + analyzer.finish())[1:])


@pytest.mark.parametrize(
    ("marks", "words"), [({}, False), (MARKS, False), ({}, True), (MARKS, True)]
)
@settings(max_examples=5, phases=[Phase.generate])
@given(cuts=st.lists(st.integers(0, LENGTH), max_size=30), restoring=st.booleans())
def test_events_depend_on_neither_chunks_nor_checkpoints(say, story, marks, words, cuts, restoring):
    samples = say().samples[:LENGTH]
    whole = run(samples, [], marks, text=story, words=words)
    assert run(samples, cuts, marks, restoring, text=story, words=words) == whole


def test_streams_stepped_together_are_as_they_are_alone(say, story):
    clips = [say().samples[at : at + LENGTH] for at in (0, 30_000, 70_000)]
    analyzers = [Analyzer("reading", stream="s", text=story, words=False) for _ in clips]
    events = [[] for _ in clips]
    for at in range(0, LENGTH, 640):
        for analyzer, clip in zip(analyzers, clips, strict=True):
            analyzer.feed(clip[at : at + 640])
        for own, new in zip(events, advance(analyzers), strict=True):
            own += new
    for analyzer, clip, own in zip(analyzers, clips, events, strict=True):
        alone = run(clip, [], {}, text=story, words=False)
        assert msgspec.to_builtins((own + analyzer.finish())[1:]) == alone


@pytest.mark.parametrize("repeats", [0, 1, 30])
def test_the_state_stays_small_however_long_the_reading(say, story, repeats):
    analyzer, sizes = Analyzer("reading", text=story * repeats, words=False), []
    for _ in range(12):
        analyzer.push(say().samples)
        sizes.append(len(analyzer.save()))
    assert max(sizes[6:]) < np.max(sizes[:6]) + 20_000
