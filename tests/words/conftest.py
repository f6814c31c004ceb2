"""A recogniser that hears exactly what a test says, so that every right answer is known."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from tonelark.languages.english.g2p import PHONES, Pronouncer
from tonelark.materials.passage import read_passage
from tonelark.reading.words.follower import Follower
from tonelark.settings import Settings
from tonelark.speech.recogniser import Recogniser
from tonelark.state import pack, unpack
from tonelark_models.storage import SHIPPED, load_model

SYMBOLS = ("", *PHONES)
STEP, DELAY = 0.04, 6


class ScriptedVerdicts:
    confusions = (np.eye(len(SYMBOLS)) * 3 - 1).astype(np.float32)
    threshold = 0.5

    def probability(self, sounds, features):
        """Accepts a word when its weakest symbol has a probability over e to the -2."""
        return 1 / (1 + np.exp(-4 - 2 * features.weakest))

    def is_near_miss(self, features):
        return features.support > 0.45

    def suits(self, strain):
        return float(strain < 0.28)


class Scripted(Recogniser):
    name, symbols, qualities, step = "scripted", SYMBOLS, (*SYMBOLS, "AX"), STEP

    def __init__(self):
        self.use(load_model(SHIPPED / "verdicts-arpabet"))
        self.verdicts, self.margins = ScriptedVerdicts(), (0.08, 0.08)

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
    peaks = odds / odds.sum(axis=1, keepdims=True)
    # Each sound lasts for its peak's step and the next.
    qualities = np.where(symbols[:, None] > 0, peaks, np.roll(peaks, 1, axis=0))
    scores = np.log(np.hstack((peaks, qualities, np.full((len(peaks), 1), 1e-5))))
    return scores.astype(np.float16), spans, screens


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
