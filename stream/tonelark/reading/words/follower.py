"""Follows one reader through a passage: frames and screens in, `word` events and totals out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from math import inf

import numpy as np
from msgspec import Struct, field
from msgspec.structs import asdict

from tonelark.events import Word
from tonelark.frames.table import Frames
from tonelark.languages import language
from tonelark.materials.passage import Passage
from tonelark.reading.conditions import Trouble
from tonelark.reading.sentences.screens import Screen
from tonelark.reading.words.marking import RunningRecord, WordMark
from tonelark.reading.words.scoring import LABEL_OF, Totals
from tonelark.settings import Settings
from tonelark.speech.aligner import Aligner, Alignment
from tonelark.speech.attempts import WAIT_SECONDS
from tonelark.speech.phone_text import PhoneText
from tonelark.speech.recogniser import Recogniser, Recognition, load_recogniser

_LAG_SECONDS = 0.8
"""A reader may still be finishing one screen this long after the next appears."""
_SETTLING_SECONDS = 0.6
_SECONDS_TO_RANK, _WORDS_TO_RANK = 20, 15
"""A percentile needs either, or the whole of a shorter text."""


class RunningTotals(Totals, kw_only=True):
    percentile: float | None
    fit: float
    fits: bool
    """False where the recogniser does not suit this voice. There are then no rates."""
    evidence: dict[str, float]
    """Running figures that tell a reader of this text from other speech."""


class _State(Struct):
    recognition: Recognition
    alignment: Alignment
    record: RunningRecord
    seen: tuple[int, int]
    """The words that can be read now."""
    screens: list[Screen] = field(default_factory=list)
    """Those that are coming or showing, and those whose last words may still be heard."""
    has_screens: bool = False
    unread: tuple[float, float] | None = None
    """From the first to the last screen that passed with words unread."""


class Follower:
    def __init__(
        self, passage: Passage, settings: Settings, recogniser: Recogniser | None = None
    ) -> None:
        self._passage, self._settings = passage, settings
        self._language = language(passage.language)
        self._recogniser = recogniser or load_recogniser(self._language, settings.recogniser)
        overrides = tuple((settings.pronunciations or {}).items())
        self._phones = _phones(passage, self._recogniser, overrides)
        self._aligner = Aligner(self._phones, self._recogniser)
        self.models = {"words": self._recogniser.name}
        record = RunningRecord({word for word, ways in enumerate(self._phones.ways) if not ways})
        recognition, whole_text = self._recogniser.begin(), (0, len(self._phones))
        self.state = _State(recognition, self._aligner.begin(), record, whole_text)

    @staticmethod
    def listen_all(followers: Sequence["Follower"], frames: Sequence[Frames]) -> None:
        """Run the recognisers over these streams' next frames, in shared batches."""
        streams = defaultdict(list)
        for follower, own in zip(followers, frames, strict=True):
            streams[follower._recogniser].append((follower.state.recognition, own))
        for recogniser, pairs in streams.items():
            recogniser.listen(*zip(*pairs, strict=True))

    def show(self, sentence: int, time: float) -> None:
        self.state.screens.append(Screen(sentence, time))
        self.state.has_screens = True

    def leave(self, time: float, trouble: Trouble) -> None:
        """The last screen has passed. Its unread words are missed, unless there was `trouble`."""
        self.state.screens[-1].end, self.state.screens[-1].trouble = time, trouble

    def advance(self, stop: int) -> list[Word]:
        """Align what the frames before `stop` reveal, though more may have been listened to."""
        self._align(self._recogniser.steps_in(stop) - self.state.alignment.search.step)
        return self._mark(final=False)

    def finish(self, seconds: float) -> list[Word]:
        self._recogniser.flush(self.state.recognition)
        self._align(round(seconds / self._recogniser.step) - self.state.alignment.search.step)
        return self._mark(final=True)

    @property
    def fits(self) -> bool:
        """Whether the recogniser suits this voice."""
        return self.state.alignment.last.profile.fit >= 0.5

    @property
    def settled(self) -> float:
        """The time up to which words have been marked."""
        return self._now - _SETTLING_SECONDS

    def progress(self) -> RunningTotals:
        state, settings = self.state, self._settings
        last, totals = state.alignment.last, state.record.tally.totals(self._reading_seconds())
        if not self.fits:
            totals.wcpm = totals.accuracy = None
        self_paced = settings.pace == "self" if settings.pace else not state.has_screens
        enough = sum(totals.labels.values()) >= min(_WORDS_TO_RANK, len(self._phones))
        enough |= (totals.reading_seconds or 0) >= _SECONDS_TO_RANK
        rank = self._language.percentile(totals.wcpm, settings.grade, settings.season)
        return RunningTotals(
            **asdict(totals),
            percentile=rank if self_paced and enough else None,
            fit=last.profile.fit,
            fits=self.fits,
            evidence=last.profile.evidence(),
        )

    def sentence_features(self, sentence: int) -> dict[str, float]:
        """How well and how smoothly its words were read so far. NaN where that is unknown."""
        marks = filter(None, map(self.state.record.get, self._words_of(sentence)))
        return _describe(list(marks))

    @property
    def _now(self) -> float:
        return self.state.alignment.search.step * self._recogniser.step

    @property
    def _seen(self) -> range:
        return range(*self.state.seen)

    def _words_of(self, sentence: int) -> range:
        return range(*self._passage.bounds[sentence : sentence + 2])

    def _align(self, steps: int) -> None:
        recognition, steps = self.state.recognition, max(steps, 0)
        scores, recognition.scores = recognition.scores[:steps], recognition.scores[steps:]
        together = round(WAIT_SECONDS / self._recogniser.step)
        for at in range(0, len(scores), together):
            self._watch_screens()
            self._aligner.hear(self.state.alignment, scores[at : at + together], self._seen)

    def _watch_screens(self) -> None:
        state, now = self.state, self._now
        shown = [screen for screen in state.screens if screen.start <= now + WAIT_SECONDS]
        if not shown or not (words := self._words_of(shown[-1].index)):
            return
        is_new = now < shown[-1].start + _LAG_SECONDS or not state.record.is_showing(words.start)
        lagging = is_new and len(shown) > 1 and shown[-2].index == shown[-1].index - 1
        first = self._words_of(shown[-2].index).start if lagging else words.start
        state.seen = (first, words.stop)
        if is_new:
            state.record.show(words.start)
            state.alignment.search.enter(self._phones, words.start, self._seen)

    def _mark(self, *, final: bool) -> list[Word]:
        state = self.state
        changed = self._aligner.judge(state.alignment, self._seen, final=final)
        marks = state.record.mark(state.alignment.open, final=final) if changed or final else []
        while state.screens and (left := (screen := state.screens[0]).end) < inf:
            if not final and self._now < left + _LAG_SECONDS + _SETTLING_SECONDS:
                break
            del state.screens[0]
            unread = self._words_of(screen.index) if not screen.trouble else ()
            if missed := state.record.miss(unread, state.alignment.open):
                state.unread = (state.unread[0] if state.unread else screen.start, left)
                marks += missed
        if settled := self._aligner.settle(state.alignment):
            state.record.ink(settled)
        return [self._event(mark) for mark in marks]

    def _reading_seconds(self) -> float | None:
        times = [*self.state.record.times(), *(self.state.unread or ())]
        return round(max(times) - min(times), 2) if times else None

    def _event(self, mark: WordMark) -> Word:
        return Word(
            index=mark.index,
            text=self._passage.words[mark.index].text,
            label=LABEL_OF[mark.miscue],
            miscue=mark.miscue,
            error=mark.error,
            start=mark.start,
            end=mark.end,
            confidence=mark.confidence,
            heard=mark.heard,
        )


@lru_cache(maxsize=16)
def _phones(
    passage: Passage, recogniser: Recogniser, overrides: tuple[tuple[str, str], ...]
) -> PhoneText:
    pronounce = language(passage.language).pronouncer(dict(overrides))
    assert pronounce
    return PhoneText(passage, recogniser.symbols, recogniser.lexicon(pronounce, dict(overrides)))


def _describe(marks: list[WordMark]) -> dict[str, float]:
    said = [mark for mark in marks if mark.start is not None]
    times = [(mark.start or 0, mark.end or 0) for mark in said]
    gaps = [max(start - end, 0) for (_, end), (start, _) in pairwise(times)]
    paces = [(end - start) / mark.symbols for mark, (start, end) in zip(said, times, strict=True)]
    measures: Mapping[str, Sequence[float]] = {
        "word_probability": [mark.probability for mark in marks],
        "word_correct": [mark.miscue == "C" for mark in marks],
        "word_likeness": [mark.likeness for mark in said],
        "word_support": [mark.support for mark in said],
        "word_gap": gaps,
        "word_pauses": [gap > 0.25 for gap in gaps],
        "phone_seconds": paces,
        "extra_phones": [mark.lead for mark in said],
        "word_repeats": [mark.repeats + (mark.miscue == "D") for mark in said],
    }
    features = {name: float(np.mean(own or np.nan)) for name, own in measures.items()}
    features["least_word_support"] = min(measures["word_support"], default=np.nan)
    features["longest_word_gap"] = max(gaps, default=np.nan)
    features["phone_seconds_deviation"] = float(np.std(paces or np.nan))
    return features
