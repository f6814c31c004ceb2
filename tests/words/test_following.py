import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonelark.reading.words.scoring import total
from tonelark.state import pack

LINES = [
    "my brother found a small green frog under the bridge",
    "it jumped across some wet stones and hid behind tall grass",
    "we waited quietly until evening came",
    "then father called us home for dinner",
]
STORY = "\n".join(LINES)
FIRST, SECOND, THIRD, FOURTH = LINES
ALL = " ".join(LINES)
UNRELATED = (
    "please bring your yellow umbrella tomorrow because heavy rain will fall over most northern "
    "villages during lunch time although nobody really knows why people keep asking such questions"
)


def long_passage(count):
    rng = random.Random(0)
    return rng.choices(f"{ALL} {UNRELATED}".split(), k=count)


def test_a_perfect_reading_has_every_word_correct_once(read):
    reading = read(STORY, ALL)
    assert [(word.text, word.label) for _, word in reading.events] == [
        (word, "correct") for word in ALL.split()
    ]


def test_each_word_comes_within_a_second_and_has_its_own_times(read):
    reading = read(STORY, f"{FIRST} 2 {SECOND} 2")
    for (time, word), (start, end) in zip(reading.events, reading.spans, strict=True):
        assert time - end < 1
        assert (word.start, word.end) == pytest.approx((start, end), abs=0.1)


@pytest.mark.parametrize(
    ("written", "said", "miscues", "errors"),
    [
        ("green", "", {"green": "M"}, 1),
        ("my", "", {"my": "M"}, 1),
        (" a ", " ", {"a": "M"}, 1),
        ("small green frog", "", {"small": "M", "green": "M", "frog": "M"}, 3),
        ("green", "grain", {"green": "S1"}, 1),
        ("green", "white", {"green": "I"}, 1),
        ("quietly", "off", {"quietly": "I"}, 1),
        ("dinner", "lunch", {"dinner": "I"}, 1),
        ("frog", "yellow umbrella with music", {"frog": "Sm"}, 1),
        ("green frog", "frog green", {"green": "M"}, 1),
        ("frog", "frog frog", {}, 0),
        ("green frog", "green frog 0.5 small green frog", {}, 0),
        ("frog", "little frog", {}, 0),
        ("frog", "0.6 SH-UW-ZH-OY-TH-UW-CH-OY 0.6 frog", {}, 0),
        ("stones", "S-T 0.3 stones", {"stones": "D"}, 0),
        ("stones", "stains 0.6 stones", {"stones": "D"}, 0),
        ("stones", "2.5 stones", {}, 0),
        ("stones", "3.5 stones", {"stones": "D"}, 1),
        ("stones", "20 stones", {"stones": "D"}, 1),
        ("my", "9 my", {}, 0),
    ],
)
def test_miscues_are_marked_by_the_teachers_rules(read, written, said, miscues, errors):
    reading = read(STORY, ALL.replace(written, f" {said} ", 1))
    assert reading.miscues == miscues
    assert reading.progress.errors == errors
    assert len(reading.words) == len(ALL.split())


def test_a_wrong_word_before_a_pause_is_marked_without_waiting_for_the_next(read):
    reading = read(STORY, "my brother found a small green frog under the shoe 3")
    time, word = reading.events[-1]
    assert (word.text, word.error) == ("bridge", True)
    assert time - reading.spans[-1][1] < 1


def test_a_skipped_line_is_missed(read):
    reading = read(STORY, f"{FIRST} 0.5 {THIRD} {FOURTH}")
    assert reading.miscues == dict.fromkeys(SECOND.split(), "M")


def test_a_skipped_line_is_surer_than_two_skipped_words(read):
    words = read(STORY, f"{FIRST.replace('small green', '')} 0.5 {THIRD}").words
    assert words[4].label == words[12].label == "missed"
    assert words[4].confidence < words[12].confidence


def test_going_back_for_a_skipped_line_clears_its_errors(read):
    reading = read(STORY, f"{FIRST} {THIRD} 1 {SECOND} {THIRD} {FOURTH}")
    assert "missed" in {word.label for _, word in reading.events}
    assert reading.miscues == {}


def test_text_beyond_the_last_attempt_does_not_count(read):
    reading = read(STORY, f"{FIRST} 10")
    assert list(reading.words) == list(range(10))
    assert reading.progress.accuracy == 1


def test_silence_passes_no_words(read):
    reading = read(STORY, "10")
    assert reading.events == []
    assert reading.progress.wcpm is None


def test_fluent_unrelated_speech_is_incorrect_and_is_not_excused(read):
    progress = read(STORY, UNRELATED).progress
    assert progress.shares[3] > 0.6
    assert progress.labels["correct"] <= 1
    assert progress.fits


def test_talk_before_the_reading_costs_neither_words_nor_time(read):
    plain, chatty = read(STORY, ALL), read(STORY, f"{UNRELATED} 1 {ALL}")
    assert chatty.progress.errors == 0
    assert chatty.progress.wcpm == pytest.approx(plain.progress.wcpm, rel=0.03)


def test_the_place_is_found_again_after_an_interruption(read):
    reading = read(STORY, f"{FIRST} 1 {UNRELATED} 1 {SECOND} {THIRD} {FOURTH}")
    assert reading.progress.errors <= 1
    assert len(reading.words) == len(ALL.split())


def test_a_refrain_further_on_does_not_take_the_readers_place(read):
    refrain = "said the little cat"
    text = f"{FIRST} she asked {refrain} {SECOND} {THIRD} then again {refrain} {UNRELATED}"
    assert set(read(text, text.replace("she asked", "then again")).miscues) == {"she", "asked"}


def test_a_reader_who_turns_two_pages_is_found(read):
    words = long_passage(600)
    reading = read(" ".join(words), " ".join([*words[:20], "1", *words[400:440]]))
    labels = [word.label for word in reading.words.values()]
    assert labels[:20] + labels[403:] == ["correct"] * 57
    assert labels[20:400].count("missed") > 370


def test_the_search_holds_no_more_for_a_longer_passage(read):
    words = long_passage(12_000)
    sizes = [
        len(pack(read(" ".join(words[:count]), " ".join(words[:60])).follower.state))
        for count in (300, 12_000)
    ]
    assert sizes[0] == sizes[1]


def test_the_rate_runs_from_the_first_word_to_the_last(read):
    reading = read(STORY, "5 " + ALL.replace("green", "white") + " 5", grade=3, season="spring")
    seconds = reading.spans[-1][1] - reading.spans[0][0]
    assert reading.progress.wcpm == pytest.approx(60 * 33 / seconds, rel=0.01)
    assert reading.progress.percentile > 75


def test_reading_a_line_again_takes_time(read):
    reading = read(STORY, f"{FIRST} {SECOND} 1 {SECOND} {THIRD} {FOURTH}")
    seconds = reading.spans[-1][1] - reading.spans[0][0]
    assert reading.progress.reading_seconds == pytest.approx(seconds, abs=0.2)


def test_unread_words_of_a_passed_screen_are_missed(read):
    reading = read(STORY, f"#0 my brother found 2 #1 3 #2 {THIRD} 1 #3 then father 2", grade=3)
    assert reading.miscues == dict.fromkeys(FIRST.split()[3:] + SECOND.split(), "M")
    assert reading.words[max(reading.words)].text == "father"
    assert reading.progress.percentile is None


def test_screens_that_were_not_shown_or_not_heard_get_no_labels(read):
    reading = read(STORY, f"#0 {FIRST} 1 #1? 4 #3 {FOURTH}")
    assert [word.text for word in reading.words.values()] == f"{FIRST} {FOURTH}".split()
    assert reading.miscues == {}


def test_a_reader_may_finish_a_word_after_its_screen_has_gone(read):
    reading = read(STORY, f"#0 {FIRST.replace('bridge', '#1 bridge')} {SECOND}")
    assert reading.miscues == {}
    assert len(reading.words) == 21


def test_the_wait_for_a_screen_is_no_hesitation(read):
    assert read(STORY, f"#0 {FIRST} 5 #1 0.5 {SECOND}").miscues == {}


def test_a_screen_may_be_shown_again(read):
    reading = read(STORY, f"#0 my brother 2 #1 {SECOND} 2 #0 0.5 {FIRST} 1")
    assert reading.miscues == {}
    assert len(reading.words) == 21


def test_the_teachers_pronunciation_replaces_the_dictionarys(read):
    text, said = "then Jesus called us home", "then HH-EY-S-UW-S called us home"
    assert read(text, said).progress.errors == 1
    assert read(text, said, pronunciations={"jesus": "HH EY S UW S"}).miscues == {}


def test_a_word_in_another_script_gets_no_label(read):
    reading = read("we waited 雨 quietly until evening", "we waited Y-UW quietly until evening")
    assert list(reading.words) == [0, 1, 3, 4, 5]
    assert reading.miscues == {}


def test_a_voice_that_the_model_does_not_fit_gets_no_rate(read):
    progress = read(STORY, ALL, blur=True, grade=3).progress
    assert not progress.fits
    assert (progress.wcpm, progress.accuracy, progress.percentile) == (None, None, None)


def test_a_poor_reader_with_a_clear_voice_is_scored(read):
    wrong = UNRELATED.split()
    said = [wrong.pop() if place % 2 else word for place, word in enumerate(ALL.split())]
    progress = read(STORY, " ".join(said)).progress
    assert progress.fits
    assert progress.accuracy == pytest.approx(0.5, abs=0.1)


ANYTHING = st.lists(
    st.sampled_from([*LINES, *ALL.split()[::3], "um", "0.5", "5", "#0", "#1", "#2?", "#3"]),
    max_size=12,
).map(" ".join)


@given(ANYTHING)
def test_the_totals_are_those_of_the_events(read, said):
    reading = read(STORY, said)
    totals = total(reading.words.values(), reading.progress.reading_seconds)
    assert (totals.labels, totals.errors) == (reading.progress.labels, reading.progress.errors)
    assert all(word.start is None or 0 <= word.start < word.end for _, word in reading.events)


@given(ANYTHING, st.integers(1, 30))
def test_saving_and_restoring_changes_nothing(read, said, block):
    assert read(STORY, said, restore_at=20 * block).events == read(STORY, said).events
