import json
import shutil
import typing
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.events import annotate, comparable, of_type
from tonelark import Analyzer, TonelarkError, events, synthesis
from tonelark.analyzer import advance
from tonelark_models.storage import SHIPPED

SYLLABLES = ["ma1", "yi2", "wu3", "e4"]
SPEECH = {rate: synthesis.token_session(SYLLABLES, rate=rate) for rate in (8000, 16_000, 44_100)}
fractions = st.lists(st.floats(0, 1), max_size=12).map(sorted)


def cut(samples, places):
    return np.split(samples, [int(place * len(samples)) for place in places])


def test_a_stream_opens_numbers_its_annotations_and_ends_with_a_summary():
    found = annotate(SPEECH[16_000].samples, stream="one", speaker="S1")
    assert [event.type for event in found] == [
        "stream_start",
        *["speech_start", "speech_end", "token"] * 4,
        "summary",
    ]
    assert [event.seq for event in found] == list(range(1, 15))
    assert {event.stream for event in found} == {"one"}
    assert found[-1].tokens == 4
    assert found[-1].seconds == pytest.approx(SPEECH[16_000].seconds, abs=0.001)


@given(fractions, st.sampled_from(sorted(SPEECH)), st.sampled_from(["default", "paper"]))
def test_annotations_do_not_depend_on_how_the_audio_was_cut(places, rate, model):
    samples = SPEECH[rate].samples
    analyzer = Analyzer(rate=rate, model=model)
    found = [event for chunk in cut(samples, places) for event in analyzer.push(chunk)]
    whole = annotate(samples, rate=rate, model=model)
    assert comparable(found + analyzer.finish()) == comparable(whole)


def test_annotations_do_not_depend_on_what_else_is_in_the_batch():
    sessions = [synthesis.token_session(SYLLABLES, voice=voice) for voice in ("male", "child")]
    sounds = [each.samples for each in sessions] + [np.zeros(30_000), SPEECH[16_000].samples]
    analyzers = [Analyzer() for _ in sounds]
    found = [[] for _ in sounds]
    for at in range(0, max(map(len, sounds)), 640):
        for analyzer, samples in zip(analyzers, sounds, strict=True):
            analyzer.feed(samples[at : at + 640])
        for own, new in zip(found, advance(analyzers), strict=True):
            own += new
    for own, analyzer, samples in zip(found, analyzers, sounds, strict=True):
        assert comparable(own + analyzer.finish()) == comparable(annotate(samples))


@pytest.mark.parametrize("rate", sorted(SPEECH))
@pytest.mark.parametrize("seconds", [0.01, 0.04])
def test_letting_audio_gather_delays_no_token_and_a_speech_start_only_briefly(rate, seconds):
    def arrivals(step):
        analyzer, size = Analyzer(rate=rate), round(seconds * rate)
        chunks = np.split(SPEECH[rate].samples, range(size, len(SPEECH[rate].samples), size))
        return [(each.type, analyzer.seconds) for chunk in chunks for each in step(analyzer, chunk)]

    def at_once(analyzer, chunk):
        analyzer.feed(chunk)
        return advance([analyzer])[0]

    delays = defaultdict(list)
    for (kind, time), (_, soonest) in zip(arrivals(Analyzer.push), arrivals(at_once), strict=True):
        delays[kind].append(time - soonest)
    assert delays["token"] == delays["speech_end"] == [0] * len(SYLLABLES)
    assert max(delays["speech_start"]) < 0.2


@given(fractions)
def test_a_restored_analyzer_goes_on_to_the_same_annotations(places):
    mono = SPEECH[44_100].samples
    samples, options = np.column_stack((mono, -mono / 2)), {"rate": 44_100, "channels": 2}
    analyzer, found = Analyzer(**options), []
    for chunk in cut(samples, places):
        analyzer.feed(chunk)
        analyzer = Analyzer.restore(analyzer.save())
        found += advance([analyzer])[0]
    assert comparable(found + analyzer.finish()) == comparable(annotate(samples, **options))


def test_a_damaged_checkpoint_is_refused():
    with pytest.raises(TonelarkError, match="new stream"):
        Analyzer.restore(Analyzer().save()[:-20])


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e30])
def test_samples_that_are_not_finite_are_refused_and_the_stream_goes_on(value):
    analyzer = Analyzer()
    with pytest.raises(TonelarkError, match="NaN, infinite"):
        analyzer.push(np.array([0, value]))
    samples = SPEECH[16_000].samples
    assert comparable(analyzer.push(samples) + analyzer.finish()) == comparable(annotate(samples))


def test_a_failed_stream_gives_the_events_already_due_before_its_error():
    analyzer = Analyzer()
    analyzer.feed(SPEECH[16_000].samples)
    found = analyzer.fail(TonelarkError("bad_message", "Send JSON."))
    assert len(of_type(found, "token")) == 4
    assert (found[-1].type, found[-1].code) == ("error", "bad_message")
    with pytest.raises(TonelarkError, match="has ended"):
        analyzer.push(np.zeros(1))


def test_the_caller_may_reuse_its_buffer():
    samples, analyzer = SPEECH[16_000].samples, Analyzer()
    buffer = samples.copy()
    analyzer.feed(buffer)
    buffer[:] = 0
    assert comparable(analyzer.finish()) == comparable(annotate(samples))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"vowel": ["a"]}, "Did you mean 'vowels'"),
        ({"vowels": ["a", "xx"]}, "no vowel 'xx'"),
        ({"rate": 4000}, "8000 to 192000"),
        ({"channels": 9}, "1 to 8 channels"),
        ({"mode": "song"}, "mode"),
        ({"model": "nowhere"}, "Cannot load the model"),
        ({"mode": "reading", "text": "a" * 100_001}, "100,000"),
    ],
)
def test_bad_settings_are_refused_by_name(options, said):
    with pytest.raises(TonelarkError, match=said):
        Analyzer(**options)


def test_more_than_eight_hours_is_refused_before_any_work():
    with pytest.raises(TonelarkError, match="8 hours"):
        Analyzer().push(np.broadcast_to(np.int16(0), 8 * 3600 * 16_000 + 1))


@pytest.mark.parametrize("length", [0, 1, 159, 641])
def test_a_stream_with_almost_no_audio_still_has_a_summary(length):
    found = annotate(np.full(length, 0.1), rate=48_000, frames=True)
    assert (found[0].type, found[-1].type, found[-1].tokens) == ("stream_start", "summary", 0)


def test_every_event_survives_json_without_nan():
    samples = np.concatenate((np.zeros(64_000), 30 * SPEECH[16_000].samples))
    for event in annotate(samples, frames=True):
        encoded = events.encode_event(event)
        assert events.decode_event(encoded) == event
        assert json.loads(encoded)["type"] == event.type


def test_every_event_type_can_be_decoded():
    defined = {*events.Message.__subclasses__(), *events.Annotation.__subclasses__()}
    own = {kind for kind in defined if kind.__module__ == events.__name__}
    assert own - {events.Annotation} == set(typing.get_args(events.Event))


def test_a_model_whose_network_is_cut_short_is_refused_by_name(tmp_path):
    folder = shutil.copytree(SHIPPED / "tokens", tmp_path / "lab")
    network = folder / "network.onnx"
    network.write_bytes(network.read_bytes()[:1000])
    with pytest.raises(TonelarkError, match=r"'lab': network\.onnx is missing or damaged"):
        Analyzer(model=folder)
