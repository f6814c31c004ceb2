"""The examiner's rules, with a recogniser that hears exactly what is said."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

LINES = [
    "my brother found a small green frog under the bridge",
    "it jumped across some wet stones and hid behind tall grass",
    "we waited quietly until evening came",
    "then father called us home for dinner",
]
FIRST, SECOND, THIRD, FOURTH = LINES
STORY, ALL = "\n".join(f"{line.capitalize()}." for line in LINES), " ".join(LINES)
ITEMS = "cat dog sun red fish milk jump ship green hand bed frog"
NORMS = {"grade": 2, "season": "spring"}


def test_a_reader_who_gives_up_is_timed_for_the_whole_minute(read):
    progress = read(STORY, f"3 {FIRST} 80", **NORMS).progress
    assert (progress.reading_seconds, progress.wcpm, progress.ending) == (60, 10, "timed_out")
    assert progress.percentile < 10


def test_audio_that_ends_before_the_minute_is_cut_off_and_unranked(read):
    reading = read(STORY, f"{FIRST} {SECOND} 20", **NORMS)
    progress, seconds = reading.progress, reading.spans[-1][1] + 20 - reading.spans[0][0]
    assert progress.reading_seconds == pytest.approx(seconds, abs=0.6)
    assert (progress.ending, progress.percentile) == ("cut_off", None)


def test_the_clock_runs_past_the_minute_only_while_the_reader_goes_on(read):
    reading = read(STORY, f"{FIRST} 55 {SECOND} 30")
    assert reading.progress.clock.stop == pytest.approx(reading.spans[-1][1], abs=0.1)
    assert reading.progress.ending == "timed_out"


@pytest.mark.parametrize("after", [f"0.3 {ALL}", "2 it was a very good story 3", "70"])
def test_nothing_after_the_last_word_counts(read, after):
    plain, more = (read(STORY, f"{ALL} {rest}", **NORMS).progress for rest in ("1", after))
    assert (more.wcpm, more.errors, more.percentile) == (plain.wcpm, 0, plain.percentile)
    assert more.ending == "finished"


@pytest.mark.parametrize("dropped", [1, 2])
def test_dropped_last_words_are_missed_and_do_not_cost_the_minute(read, dropped):
    reading = read(STORY, " ".join(ALL.split()[:-dropped]) + " 60")
    assert reading.miscues == dict.fromkeys(ALL.split()[-dropped:], "M")
    assert reading.progress.clock.stop == pytest.approx(reading.spans[-1][1], abs=0.1)
    assert reading.progress.ending == "finished"
    assert reading.events[-1][0] < reading.spans[-1][1] + 3 * dropped + 2


def test_the_last_word_may_still_be_corrected(read):
    assert read(STORY, ALL.replace("dinner", "diner 1.5 dinner 3")).progress.errors == 0


@pytest.mark.parametrize("rest", [f"{SECOND} {THIRD} {FOURTH}", "30"])
def test_a_limit_scores_that_long_from_the_first_word(read, rest):
    reading = read(STORY, f"7 {FIRST} {rest}", limit=5)
    progress, start = reading.progress, reading.spans[0][0]
    in_time = sum(end <= start + 5 for _, end in reading.spans)
    assert (progress.reading_seconds, progress.ending) == (5, "timed_out")
    assert (len(reading.words), progress.errors, progress.wcpm) == (in_time, 0, 12 * in_time)


@pytest.mark.parametrize(
    ("text", "options", "ranked"),
    [
        (STORY, NORMS, True),
        (STORY, {"grade": 2}, False),
        (STORY, NORMS | {"task": "words"}, False),
        (STORY, NORMS | {"limit": 5}, False),
        (STORY, NORMS | {"pace": "karaoke"}, False),
        (f"{FIRST} {THIRD}", NORMS, False),
    ],
)
def test_only_a_whole_reading_of_a_passage_in_a_known_season_is_ranked(read, text, options, ranked):
    progress = read(text, text.lower().replace(".", ""), **options).progress
    assert progress.wcpm > 100
    assert (progress.percentile is not None) == ranked


@pytest.mark.parametrize("limit", [None, 20])
def test_the_wait_for_a_late_screen_is_not_the_readers(read, limit):
    def run(wait):
        said = f"#0 {FIRST} {wait} #1 {SECOND} 0.5 #2 {THIRD} 0.5 #3 {FOURTH} 2"
        return read(STORY, said, pace="self", limit=limit).progress

    prompt, late = run(0.5), run(70)
    assert (late.errors, late.ending) == (0, "finished")
    assert late.wcpm == pytest.approx(prompt.wcpm, rel=0.01)


def test_a_reader_who_is_ahead_of_late_marks_loses_nothing(read):
    late = read(STORY, f"#0 {FIRST} {SECOND} {THIRD} #1 #2 #3 {FOURTH} 2", pace="self").progress
    assert (late.errors, late.wcpm) == (0, read(STORY, f"{ALL} 2").progress.wcpm)


def test_hesitating_after_a_screen_has_come_is_the_readers(read):
    reading = read(STORY, f"#0 {FIRST} 8 #1 4 {SECOND} 1", pace="self")
    assert (reading.miscues, reading.progress.errors) == ({"It": "D"}, 1)


@pytest.mark.parametrize("title", ["", "green frog 5", "the green frog 0.5"])
def test_a_title_is_neither_an_error_nor_timed(read, title):
    plain = read(STORY, f"{ALL} 1").progress
    titled = read(f"The Green Frog\n\n{STORY}", f"{title} {ALL} 1").progress
    assert (titled.labels, titled.errors) == (plain.labels, 0)
    assert titled.wcpm == pytest.approx(plain.wcpm, rel=0.01)


@pytest.mark.parametrize("aloud", [False, True])
def test_speakers_labels_are_neither_errors_nor_timed(read, aloud):
    names = ["mother", "peter"] * 2
    play = "\n".join(f"{name.upper()}: {line}." for name, line in zip(names, LINES, strict=True))
    said = " ".join(f"{name * aloud} {line}" for name, line in zip(names, LINES, strict=True))
    plain, acted = read(STORY, f"{ALL} 1").progress, read(play, f"{said} 1").progress
    assert (acted.labels, acted.errors) == (plain.labels, 0)
    assert acted.wcpm == pytest.approx(plain.wcpm, rel=0.02)


@pytest.mark.parametrize(
    ("said", "miscues", "errors"),
    [
        ("milk", {}, 0),
        ("1.5 milk", {"milk": "D"}, 1),
        ("1.5", {"milk": "M"}, 1),
        ("M 0.5 IH 0.5 L 0.5 K 0.6 milk", None, 0),
        ("melt", {"milk": "S1"}, 1),
    ],
)
def test_a_slow_list_reader_has_three_seconds_for_each_item(read, said, miscues, errors):
    slowly = " 2.5 ".join(ITEMS.split()).replace("milk", said)
    reading = read(ITEMS, f"{slowly} 5", task="words")
    assert miscues in (None, reading.miscues)
    assert (reading.progress.errors, reading.progress.ending) == (errors, "finished")
    assert list(reading.words) == list(range(12))


@given(
    st.lists(
        st.sampled_from([*LINES, "frog", "dinner", "um", "1", "9", "#0", "#2", "#3"]), max_size=9
    ),
    st.sampled_from([None, 2, 10]),
    st.sampled_from([None, "self"]),
    st.sampled_from([STORY, f"The Frog\n\n{STORY}"]),
)
def test_the_clock_stays_within_the_audio_and_the_limit(read, said, limit, pace, text):
    reading = read(text, " ".join(said), limit=limit, pace=pace)
    progress, scored = reading.progress, [word for word in reading.words.values() if word.scored]
    assert progress.errors == sum(word.error for word in scored)
    assert sum(progress.labels.values()) == len(scored)
    assert (progress.clock is None) == (progress.ending is None)
    assert 0 <= (progress.reading_seconds or 0) <= (limit or 200) + 0.01
