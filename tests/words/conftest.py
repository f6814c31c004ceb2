"""A recogniser that hears exactly what a test says, so that every right answer is known."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from tonelark.languages.english.g2p import PHONES, Pronouncer
from tonelark.materials.passage import read_passage
from tonelark.reading.words.follower import Follower
from tonelark.settings import Settings
from tonelark.speech.recogniser import Recogniser, Recognition
from tonelark.speech.verifier import Features
from tonelark.state import no_floats, pack, unpack
from tonelark_models.verdict import VerdictModel

SYMBOLS = ("", *PHONES)
STEP, DELAY = 0.04, 6


class Scripted(Recogniser):
    name, symbols, step = "scripted", SYMBOLS, STEP
    # Accepts a word when its weakest symbol has a probability over e to the -2.
    verdicts = VerdictModel(
        confusions=(np.eye(len(SYMBOLS)) * 3 - 1).astype(np.float32),
        hidden=-np.eye(len(Features._fields))[[Features._fields.index("weakest")]],
        hidden_bias=np.zeros(1),
        output=np.array([-2.0]),
        output_bias=np.array(4.0),
        threshold=np.array(0.5),
        nearness=np.append(np.eye(len(Features._fields))[Features._fields.index("support")], -0.45),
    )

    def begin(self):
        return Recognition(no_floats(len(SYMBOLS)), no_floats(), np.zeros(0), no_floats())

    def listen(self, recognitions, frames):
        raise AssertionError("the test supplies the scores")

    def flush(self, recognition):
        pass

    def steps_in(self, frames):
        return max(frames // 4 - DELAY, 0)


@dataclass
class Reading:
    events: list = field(default_factory=list)
    """Each with the time at which it was given."""
    spans: list = field(default_factory=list)
    """Of each thing that was said."""
    progress: object = None
    follower: Follower | None = None

    @property
    def words(self):
        return dict(sorted({word.index: word for _, word in self.events}.items()))

    @property
    def miscues(self):
        """The words that were not simply correct."""
        return {word.text: word.miscue for word in self.words.values() if word.miscue != "C"}


def speak(said, blur):
    """Words, `K-AE-T` for bare phones, `2.5` for seconds of silence, `#3` to show a sentence,
    and `#3?` to show one while the microphone is dead."""
    symbols, spans, screens = [0] * 10, [], []
    for item in said.split():
        if item.startswith("#"):
            screens.append(
                (len(symbols) * STEP, int(item.strip("#?")), "dead" * item.endswith("?"))
            )
        elif item[0].isdigit():
            symbols += [0] * round(float(item) / STEP)
        else:
            phones = item.split("-") if item.isupper() else Pronouncer({})((item,)).ways[0]
            start = len(symbols)
            symbols += [code for phone in phones for code in (SYMBOLS.index(phone), 0)]
            spans.append((start * STEP, len(symbols) * STEP))
            symbols += [0]
    symbols = np.array(symbols + [0] * 10)
    odds = np.eye(len(SYMBOLS))[symbols] + 1e-5
    for step in np.flatnonzero(symbols)[::2] if blur else ():
        odds[step] = 1e-5
        odds[step, symbols[step]] = 0.11
        odds[step, 1 + (symbols[step] + np.arange(3)) % len(PHONES)] = 0.3
    return np.log(odds / odds.sum(axis=1, keepdims=True)).astype(np.float32), spans, screens


@pytest.fixture(scope="session")
def read():
    recogniser = Scripted()

    def read(text, said, *, blur=False, restore_at=None, **options):
        """`blur` makes every other phone doubtful, as an accent does."""
        scores, spans, screens = speak(said, blur)
        settings = Settings(mode="reading", text=text, **options)
        follower = Follower(read_passage(text, "en"), settings, recogniser)
        follower.state.recognition.scores = scores
        reading, heard = Reading(spans=spans, follower=follower), None
        for stop in range(20, len(scores) * 4, 20):
            while screens and screens[0][0] < stop / 100:
                if heard is not None:
                    follower.leave(screens[0][0], heard)
                time, sentence, heard = screens.pop(0)
                follower.show(sentence, time)
            reading.events += [(stop / 100, word) for word in follower.advance(stop)]
            if stop == restore_at:
                follower.state = unpack(pack(follower.state), type(follower.state))
        seconds = len(scores) * STEP
        reading.events += [(seconds, word) for word in follower.finish(seconds)]
        reading.progress = follower.progress()
        return reading

    return read
