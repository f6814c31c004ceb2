from datetime import UTC, datetime

import numpy as np

from tonelark.events import Pause, Sentence, Skill, StreamStart, Summary, Word
from tonelark_clients.terminal.tokens import pitch_shape
from tonelark_clients.terminal.view import StreamView


def reading_view(passage, words):
    view = StreamView("a")
    fields = {"device": "d", "speaker": None, "started_at": datetime.now(UTC), "models": {}}
    view.take(StreamStart(mode="reading", passage=passage, words=words, **fields))
    return view


def word(index, label, start=None):
    end = start and start + 0.2
    return Word(
        index=index,
        text="",
        label=label,
        miscue="C",
        error=False,
        start=start,
        end=end,
        confidence=1,
    )


def sentence(index):
    return Sentence(index=index, start=0.5, end=3, syllables=2, expected_syllables=3, features={})


def test_a_pitch_shape_follows_the_contour_and_a_level_tone_stays_flat():
    assert pitch_shape(np.geomspace(100, 200, 8).tolist()) == "▁▂▃▄▅▆▇█"
    assert pitch_shape([400, 100]) == "█▁"
    assert pitch_shape([200, 202, None, 199]) == "▅▅ ▅"
    assert pitch_shape([None] * 3) == "   "


def test_a_sentence_is_printed_once_its_words_are_labelled_with_its_miscues_and_pauses():
    view = reading_view(["Run, big dog!"], [["Run", "big", "dog"]])
    early = word(0, "correct", 0.5), Pause(start=0.7, end=2.2), sentence(0), word(1, "missed")
    assert not any(view.take(event) for event in early)
    (line,) = view.take(word(2, "substituted", 2.2))
    assert "Run, big(missed) ‹1.5 s› dog!(substituted)" in line.plain
    assert "2/3 syllables, 1 pause" in line.plain
    styles = {line.plain[span.start : span.end]: span.style for span in line.spans}
    assert (styles["Run,"], styles["dog!"]) == ("green", "yellow")


def test_the_estimate_comes_with_its_reason_while_reading_and_at_the_end():
    view = reading_view(["Run."], [["Run"]])
    estimate = {"category": "missed", "probabilities": {"missed": 0.8}, "fluency": 4.0}
    view.take(Skill(time=1, reason="Half was heard.", features={}, final=False, **estimate))
    for lines in (view.status(), view.take(Summary(seconds=1, speech_seconds=1))):
        assert "Estimate: mostly missed (80% sure). Half was heard." in [n.plain for n in lines]


def test_a_passage_is_neither_markup_nor_terminal_commands():
    view = reading_view(["x"], [["[/bold]", "\x1b[2J"]])
    assert "[/bold]  [2J" in view.status()[0].plain


async def test_the_meter_shows_the_peak_level_and_the_audios_clock():
    async def source():
        yield np.full((16_000 * 61, 1), 3277, np.int16)

    view = StreamView("a")
    async for _ in view.metered(source(), 16_000):
        meter = view.status()[-1].plain
    assert meter == f"1:01  {'█' * 20}{'·' * 10} -20 dB"
