from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonelark.learn import augment
from tonelark.reading.syllables.tracker import BLOCK, Block, SyllableTracker
from tonelark.synthesis import syllable

RATE = 16_000


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 3e-4, round(seconds * RATE)).astype(np.float32)


def chant(count, seconds):
    return np.concatenate([syllable("ba1", seconds=seconds).samples] * count)


@pytest.mark.parametrize("seconds", [0.2, 0.3, 0.5])
def test_a_chant_has_its_number_of_syllables_and_its_rate(hear, seconds):
    samples = chant(12, seconds)
    events = hear(np.concatenate((hiss(0.5), samples, hiss(0.5))))
    assert len(events.of("syllable")) == 12
    rate = events.final.features["articulation_rate"]
    assert rate == pytest.approx(12 * RATE / len(samples), rel=0.1)


def test_nuclei_lie_in_the_vowels(hear, say):
    speech = say()
    times = [event.time for event in hear(speech.samples).of("syllable")]
    hits = sum(any(v.start - 0.03 <= t <= v.end + 0.03 for t in times) for v in speech.vowels)
    assert 2 * hits / (len(times) + len(speech.vowels)) > 0.9


def test_silences_over_200_ms_are_pauses_and_shorter_ones_are_not(hear):
    words = chant(3, 0.3)
    parts = [hiss(0.6), words, hiss(0.5), words, hiss(0.08), words, hiss(1.1), words, hiss(0.9)]
    edges = np.cumsum([len(part) for part in parts]) / RATE
    events = hear(np.concatenate(parts))
    pauses = [(event.start, event.end) for event in events.of("pause")]
    assert np.array(pauses) == pytest.approx(edges[[[1, 2], [5, 6]]], abs=0.08)
    expected = {"pause_mean": 0.8, "pause_deviation": 0.3, "pause_min": 0.5, "pause_max": 1.1}
    assert {name: events.final.features[name] for name in expected} == pytest.approx(
        expected, abs=0.1
    )
    assert events.final.features["pause_frequency"] == pytest.approx(
        2 / (edges[-2] - edges[0]), rel=0.05
    )


def test_speech_from_the_first_sample_to_the_last_is_heard_whole(hear):
    samples = chant(6, 0.3)
    events = hear(samples)
    assert events[-1].syllables == 6
    assert events.of("speech_start")[0].time >= 0
    assert events.of("speech_end")[-1].time == pytest.approx(len(samples) / RATE, abs=0.08)
    assert events.of("speech_end")[-1].time <= events[-1].seconds


def test_a_tap_does_not_break_a_pause(hear):
    gap = hiss(2)
    gap[RATE : RATE + 300] += np.random.default_rng(1).normal(0, 0.2, 300) * np.linspace(1, 0, 300)
    events = hear(np.concatenate((chant(3, 0.3), gap, chant(3, 0.3))))
    assert (events[-1].syllables, events[-1].pauses) == (6, 1)


def test_a_classmate_neither_fills_the_pauses_nor_adds_syllables(hear, say, corpora):
    speech = say(pause=2.5)
    surroundings = augment.Surroundings([], [], corpora_talkers(corpora))
    chatter = surroundings.babble(len(speech.samples), np.random.default_rng(0), voices=1)
    chatter[: round(speech.sentences[0].start * RATE)] = 0
    chatter *= (
        augment.speech_level(speech.samples) / augment.speech_level(chatter) / 10 ** (15 / 20)
    )
    alone, together = hear(speech.samples), hear(speech.samples + chatter)
    assert together[-1].syllables == pytest.approx(alone[-1].syllables, rel=0.1)
    assert sum(pause.end - pause.start > 1.5 for pause in together.of("pause")) == 5


def test_babble_alone_has_next_to_no_syllables(hear, corpora):
    surroundings = augment.Surroundings([], [], corpora_talkers(corpora))
    assert hear(surroundings.babble(10 * RATE, np.random.default_rng(0)) / 100)[-1].syllables <= 3


def test_a_reader_who_turns_much_quieter_is_heard_again(hear, say):
    samples = say().samples
    events = hear(np.concatenate((samples, samples / 6, samples / 6)))
    last = [each for each in events.of("syllable") if each.time > 2 * say().seconds]
    assert len(last) == pytest.approx(len(say().vowels), rel=0.1)


@settings(max_examples=30)
@given(seed=st.integers(0, 10**6), hold=st.integers(1, 40))
def test_any_curves_give_syllables_in_order_that_do_not_overlap(seed, hold):
    rng, tracker = np.random.default_rng(seed), SyllableTracker()
    curves = np.repeat(rng.random((400, 4)) ** 2, rng.integers(1, hold + 1, 400), axis=0)[:400]
    for number, points in enumerate(curves.reshape(-1, 10, 4).tolist(), 1):
        tracker.follow(Block(number * BLOCK, points, rng.uniform(50, 70, BLOCK).tolist()))
    assert all(beat.start <= beat.nucleus < beat.end for beat in tracker.beats)
    assert all(earlier.end <= later.start for earlier, later in pairwise(tracker.beats))


def corpora_talkers(corpora):
    clips = augment.corpora.talkers(corpora, "test", count=8)
    return [clip[8000:-8000] / np.float32(augment.speech_level(clip)) for clip in clips]
