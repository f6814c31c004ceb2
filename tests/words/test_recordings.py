"""The shipped model through the analyzer, on speakers that it has never heard."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from support.events import annotate, comparable, of_type
from tonelark import Analyzer
from tonelark.analyzer import advance
from tonelark.errors import TonelarkError
from tonelark.frames.front_end import measure_whole
from tonelark.languages import language
from tonelark.learn.augment import reverberate
from tonelark.learn.corpora import load
from tonelark.speech.recogniser import load_recogniser
from tonelark_models.storage import SHIPPED
from training.words import minutes, readers, trials
from training.words.swaps import Vocabulary, spoken_by


@pytest.fixture(scope="module")
def children(corpora):
    return [each for each in spoken_by(corpora, "test") if each.is_child]


@pytest.fixture(scope="module")
def vocabulary(children):
    return Vocabulary(each.text for each in children)


@pytest.fixture(scope="module")
def reading(corpora):
    """Two TIMIT sentences. Some other files of that sample are damaged."""
    texts = {
        "sa1": "she had your dark suit in greasy wash water all year",
        "sa2": "don't ask me to carry an oily rag like that",
    }
    paths = [
        path for path in sorted(corpora.glob("syllables/*/sa[12].flac")) if load(path).std() <= 0.1
    ][1:3]
    samples = np.concatenate([load(path) for path in paths])
    return samples, {"mode": "reading", "text": [texts[path.stem] for path in paths]}


def scores(readings, swappers):
    return trials.summarise(trials.try_swaps(readings, swappers, trials.through_analyzer()))


def labels(events):
    return {word.index: word.label for word in of_type(events, "word")}


def test_swapped_words_are_caught_and_well_read_ones_accepted(corpora, vocabulary):
    sample = [each for each in readers.sentences(corpora, "test") if each.group == "children"][::8]
    sample += readers.passages(corpora, "test")[::7]
    pooled = [replace(each, group="readers") for each in sample]
    (row,) = scores(pooled, trials.word_swappers(vocabulary, ["word"]))
    assert row["accepted"] > 0.9
    assert row["caught: word"] > 0.75


def test_a_wrong_vowel_is_caught(corpora):
    words = readers.vowel_words(corpora, "test")[::5]
    for row in scores(words, trials.vowel_swappers()):
        assert row["accepted"] > 0.8
        assert row["caught: any vowel"] > 0.7


def test_a_wrong_word_says_what_was_heard(reading):
    samples, options = reading
    text = [each.replace("dark", "duck") for each in options["text"]]
    words = {
        each.text: each for each in of_type(annotate(samples, mode="reading", text=text), "word")
    }
    assert (words["greasy"].error, words["greasy"].heard) == (False, "ɡɹisi")
    assert words["duck"].error
    assert words["duck"].heard.endswith("ɑɹk")


def test_a_room_that_drowns_the_words_gets_no_score(corpora):
    own = readers.passages(corpora, "test")[0]
    samples = reverberate(own.samples, np.random.default_rng(0), 1.5, -9)
    events = annotate(samples, mode="reading", text=" ".join(own.words))
    assert "model_mismatch" in [each.code for each in of_type(events, "warning")]
    assert (events[-1].wcpm, events[-1].accuracy) == (None, None)


def test_a_checkpoint_holds_the_encoders_input_and_not_its_attention(corpora):
    own = readers.passages(corpora, "test")[0]
    analyzer, whole = Analyzer("reading", text=" ".join(own.words)), len(own.samples) * 3 // 4
    early = analyzer.push(own.samples[:whole])
    saved = analyzer.save()
    assert len(saved) < 200_000
    endings = [
        each.push(own.samples[whole:]) + each.finish()
        for each in (analyzer, Analyzer.restore(saved))
    ]
    assert of_type(early, "word") and of_type(endings[0], "word")
    assert endings[0] == endings[1]


def test_minutes_with_known_miscues_get_about_their_rates(children, vocabulary):
    made = minutes.construct(children, vocabulary, np.random.default_rng(0))
    results = [minutes.follow(minute) for minute in islice(made, 3)]
    assert np.mean([abs(each.error) for each in results]) < 8
    assert np.quantile([delay for each in results for delay in each.delays], 0.9) < 1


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
    assert np.count_nonzero(recognition.scores[:, : len(recogniser.symbols)].argmax(axis=1)) > 40


def test_noise_reads_no_words(reading):
    noise = np.random.default_rng(0).normal(0, 0.02, 64_000)
    assert "correct" not in labels(annotate(noise, **reading[1])).values()


def test_a_folder_that_is_no_recogniser_is_refused():
    with pytest.raises(TonelarkError, match="not a recogniser"):
        Analyzer("reading", text="The cat sat.", recogniser=SHIPPED / "letters-en")
