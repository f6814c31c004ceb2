"""The shipped model through the analyzer, on speakers that it has never heard."""

import numpy as np
import pytest

from support.events import annotate, comparable, of_type
from tonelark import Analyzer
from tonelark.analyzer import advance
from tonelark.errors import TonelarkError
from tonelark.frames.front_end import measure_whole
from tonelark.languages import language
from tonelark.learn.corpora import load
from tonelark.speech.recogniser import load_recogniser
from tonelark_models.storage import SHIPPED
from training.words import minutes, sentences
from training.words.swaps import Vocabulary


@pytest.fixture(scope="module")
def groups(corpora):
    return sentences.left_out(corpora)


@pytest.fixture(scope="module")
def vocabulary(groups):
    return Vocabulary(each.text for each in groups["children"])


@pytest.fixture(scope="module")
def reading(groups):
    own = groups["TIMIT"][1:3]
    samples = np.concatenate([load(each.path) for each in own])
    return samples, {"mode": "reading", "text": [each.text for each in own]}


def labels(events):
    return {word.index: word.label for word in of_type(events, "word")}


def test_swapped_words_are_caught_and_well_read_ones_accepted(groups, vocabulary):
    sample = {"speakers": groups["children"][::8] + groups["TIMIT"]}
    outcomes = sentences.try_swaps(sample, vocabulary, sentences.through_analyzer(), "word")
    (row,) = sentences.summarise(list(outcomes), [])
    assert row["accepted"] > 0.9
    assert row["caught"] > 0.75


def test_a_minute_with_known_miscues_gets_about_its_rate(groups, vocabulary):
    minute = next(minutes.construct(groups["children"], vocabulary, np.random.default_rng(0)))
    result = minutes.follow(minute)
    assert abs(result.error) < 8
    assert np.quantile(result.delays, 0.9) < 1


def test_words_do_not_depend_on_chunks_batch_or_restoring(reading):
    samples, options = reading
    own, neighbour, events = Analyzer(**options), Analyzer(**options), []
    for place, chunk in enumerate(np.array_split(samples, 47)):
        own.feed(chunk)
        neighbour.feed(chunk[::-1])
        events += advance([neighbour, own])[1]
        if place == 20:
            own = Analyzer.restore(own.save())
    assert len(labels(events)) > 12
    assert comparable(events + own.finish()) == comparable(annotate(samples, **options))


def test_a_quiet_recording_gets_the_same_labels(reading):
    samples, options = reading
    loud = samples * np.float32(0.9 / np.abs(samples).max())
    assert labels(annotate(loud / 30, **options)) == labels(annotate(loud, **options))


def test_another_text_is_not_passed(reading):
    text = "My brother found a small green frog under the bridge. It jumped across some wet stones."
    summary = annotate(reading[0], mode="reading", text=text)[-1]
    assert summary.words["correct"] <= 2
    assert summary.words["incorrect"] >= 6


def test_a_lone_voice_is_heard_even_if_it_sounds_distant(reading):
    frames, recogniser = measure_whole(reading[0]), load_recogniser(language("en"))
    frames.near[:] = 0
    recognition = recogniser.begin()
    recogniser.listen([recognition], [frames])
    assert np.count_nonzero(recognition.scores.argmax(axis=1)) > 40


def test_noise_reads_no_words(reading):
    noise = np.random.default_rng(0).normal(0, 0.02, 64_000)
    assert "correct" not in labels(annotate(noise, **reading[1])).values()


def test_a_folder_that_is_no_phone_model_is_refused():
    with pytest.raises(TonelarkError, match="not a phone model"):
        Analyzer("reading", text="The cat sat.", recogniser=SHIPPED / "letters-en")
