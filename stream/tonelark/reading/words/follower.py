"""Follows one reader through a passage: frames and screens in, `word` events and totals out."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import inf

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from tonelark.events import Clock, Ending, Word
from tonelark.frames.table import Frames
from tonelark.languages import language
from tonelark.materials.passage import Passage
from tonelark.reading.clock import stopped, time_up, timed_seconds
from tonelark.reading.conditions import Trouble
from tonelark.reading.examiner import can_rank
from tonelark.reading.sentences.screens import Screen
from tonelark.reading.voices.identity import RECENT_ATTEMPTS, reading_in
from tonelark.reading.voices.prints import voices_model
from tonelark.reading.words.features import describe
from tonelark.reading.words.hearing import Heard, Hearing
from tonelark.reading.words.marking import RunningRecord, WordMark
from tonelark.reading.words.scoring import LABEL_OF, Totals
from tonelark.reading.words.timing import LastWords, Timing, most_dropped
from tonelark.settings import Settings
from tonelark.speech.aligner import Aligner
from tonelark.speech.attempts import WAIT_SECONDS, Attempt
from tonelark.speech.phone_text import PhoneText
from tonelark.speech.recogniser import Recogniser, Recognition, load_recogniser

_LAG_SECONDS = 0.8
"""A reader may still be finishing one screen this long after the next appears."""
_SETTLING_SECONDS = 0.6
_CUT_SECONDS = 0.2
"""Audio that ends this soon after a word may have cut off the next."""
_GIVEN_UP_SECONDS = 10.0
_HELD_SECONDS = 10.0
"""How long speech may wait for someone to read the text, before it is taken for the reader's."""
_SECONDS_TO_KNOW_OF_NO_READER = 30.0


class RunningTotals(Totals, kw_only=True):
    clock: Clock | None
    ending: Ending | None
    percentile: float | None
    fit: float
    fits: bool
    """False where the recogniser does not suit this voice. There are then no rates."""
    evidence: dict[str, float]
    """Running figures that tell a reader of this text from other speech."""


class _State(Struct):
    heard: Heard
    record: RunningRecord
    seen: tuple[int, int]
    """The words that can be read now."""
    timing: Timing = field(default_factory=Timing)
    screens: list[Screen] = field(default_factory=list)
    """Those that are coming or showing, and those whose last words may still be heard."""
    has_screens: bool = False
    gaps: list[float] = field(default_factory=list)
    first_attempts: list[Attempt] = field(default_factory=list)
    """Until the reader is known: the last that were settled, and the marks held back and given."""
    held: dict[int, WordMark] = field(default_factory=dict)
    given: dict[int, WordMark] = field(default_factory=dict)
    over: float | None = None
    """The time after which nothing more is heard."""

    @property
    def recognition(self) -> Recognition:
        return self.heard.recognition


class Follower:
    def __init__(
        self, passage: Passage, settings: Settings, recogniser: Recogniser | None = None
    ) -> None:
        self._passage, self._settings = passage, settings
        self._language = language(passage.language)
        self._recogniser = recogniser or load_recogniser(self._language, settings.recogniser)
        overrides = tuple((settings.pronunciations or {}).items())
        self._phones = _phones(passage, self._recogniser, overrides)
        self._scored = _scored(passage, self._phones)
        self._aligner = Aligner(self._phones, self._recogniser)
        self._hearing = Hearing(self._aligner, self._recogniser, self._scored)
        self.models = {"words": self._recogniser.name, "voices": voices_model().name}
        self.leads_screens = settings.pace == "self" and settings.intervals is None
        """Whether marks follow the reader, and so may come late."""
        self.state = _State(self._hearing.begin(), self._blank_record(), (0, len(self._phones)))

    @staticmethod
    def listen_all(followers: Sequence["Follower"], frames: Sequence[Frames]) -> None:
        """Run the recognisers over these streams' next frames, in shared batches."""
        streams = defaultdict(list)
        for follower, own in zip(followers, frames, strict=True):
            if follower.state.over is None:
                streams[follower._recogniser].append((follower.state.recognition, own))
                follower.state.heard.turns.listen(own)
        for recogniser, pairs in streams.items():
            recogniser.listen(*zip(*pairs, strict=True))

    def show(self, sentence: int, time: float) -> None:
        if self.leads_screens:
            words = self._words_of(sentence)
            self.state.timing.turns.append((time, words.start, words.stop))
        elif self.state.over is None:
            self.state.screens.append(Screen(sentence, time))
            self.state.has_screens = True

    def leave(self, time: float, trouble: Trouble) -> None:
        """The last screen has passed. Its unread words are missed, unless there was `trouble`."""
        if self.state.screens:
            self.state.screens[-1].end, self.state.screens[-1].trouble = time, trouble

    def lose(self, time: float) -> None:
        """Audio is missing at this time."""
        self.state.gaps.append(round(time, 2))

    def advance(self, stop: int) -> list[Word]:
        """Align what the frames before `stop` reveal, though more may have been listened to."""
        state = self.state
        if state.over is not None:
            return []
        state.heard.turns.advance(stop)
        marks = self._follow(self._recogniser.steps_in(stop))
        if self._is_over():
            marks += self._close(self._now)
        return [self._event(mark) for mark in marks]

    def finish(self, seconds: float) -> list[Word]:
        state = self.state
        if state.over is not None:
            return []
        self._recogniser.flush(state.recognition)
        state.heard.turns.advance(inf)
        marks = self._follow(round(seconds / self._recogniser.step), final=True)
        return [self._event(mark) for mark in marks + self._close(seconds)]

    @property
    def fits(self) -> bool:
        """Whether the recogniser suits this voice."""
        return self.state.heard.alignment.last.profile.fit >= 0.5

    @property
    def settled(self) -> float:
        """The time up to which words have been marked."""
        return self._now - _SETTLING_SECONDS if self.state.over is None else inf

    @property
    def doubtful_from(self) -> float:
        """The time from which it is not yet known whose the speech is."""
        time = self._hearing.doubtful_from(self.state.heard)
        return time if self.state.over is None and self._now < time + _HELD_SECONDS else inf

    def not_reading(self, since: float) -> list[tuple[float, float]]:
        """The times of other voices, and of all that follows the reading."""
        spans = self.state.heard.turns.others(since)
        if self.state.over is not None and (clock := self._clock()[0]):
            spans.append((clock.stop, inf))
        return spans

    @property
    def ending(self) -> Ending | None:
        """None while the reading goes on. A reader who has given up may yet read on."""
        if self.state.over is None:
            quiet = self._now - self.state.record.end > _GIVEN_UP_SECONDS
            if not (quiet and self._knows_reader and (read := self._read()) and read.self_paced):
                return None
            if self._now < time_up(read, self._settings.limit):
                return None
        return self._clock()[1]

    def progress(self) -> RunningTotals:
        state, settings, clock = self.state, self._settings, self._clock()[0]
        profile, ending = state.heard.alignment.last.profile, self.ending
        totals = state.record.tally.totals(timed_seconds(clock) if clock else None)
        if not self.fits:
            totals.wcpm = totals.accuracy = None
        ranked = can_rank(settings.task, len(self._phones), clock, ending)
        rank = self._language.percentile(totals.wcpm, settings.grade, settings.season)
        return RunningTotals(
            **asdict(totals),
            clock=clock,
            ending=ending,
            percentile=rank if ranked else None,
            fit=profile.fit,
            fits=self.fits,
            evidence=profile.evidence(),
        )

    def sentence_features(self, sentence: int) -> dict[str, float]:
        """How well and how smoothly its words were read so far. NaN where that is unknown."""
        marks = map(self.state.record.get, self._words_of(sentence))
        return describe([mark for mark in marks if mark and mark.scored])

    @property
    def _now(self) -> float:
        return self.state.heard.alignment.search.step * self._recogniser.step

    @property
    def _knows_reader(self) -> bool:
        return self.state.heard.tape is None

    def _words_of(self, sentence: int) -> range:
        return range(*self._passage.bounds[sentence : sentence + 2])

    def _blank_record(self) -> RunningRecord:
        unsayable = {word for word, ways in enumerate(self._phones.ways) if not ways}
        unscored = {index for index, word in enumerate(self._passage.words) if not word.scored}
        return RunningRecord(unsayable, unscored)

    def _follow(self, stop: int, *, final: bool = False) -> list[WordMark]:
        known = self._knows_reader
        marks = self._step(stop, final=final)
        return marks if known else self._await_reader(marks, stop, final)

    def _step(self, stop: int, *, final: bool = False) -> list[WordMark]:
        state, known = self.state, self._knows_reader
        if state.heard.words_read < inf:
            right = sum(state.record.tally.miscues.values()) - state.record.tally.errors
            state.heard.words_read = inf if state.has_screens else right
        told = self._hearing.advance(state.heard, stop, self._look, final=final)
        if known and not self._knows_reader:
            example = (state.record.inked | state.record.pencilled).values()
            state.record, state.first_attempts, state.given = self._blank_record(), [], {}
            return [mark.withdrawn() for mark in example] + self._step(stop, final=final)
        marks = self._mark(final=final)
        for attempt in told:
            state.record.tell(attempt.word, state.heard.alignment.last.word)
        return marks

    def _await_reader(self, marks: list[WordMark], stop: int, final: bool) -> list[WordMark]:
        """Hold errors back until someone reads the text, since they may be an examiner's talk."""
        state = self.state
        state.held |= {mark.index: mark for mark in marks}
        attempts = state.first_attempts + state.heard.alignment.open
        read = reading_in([each for each in attempts if each.word not in state.record.unscored])
        if read and self._hearing.meet_reader(state.heard, read, not state.timing.unread):
            return self._start_over(stop, final)
        oldest = inf if read or final or state.has_screens else self._now - _HELD_SECONDS
        heard = min((mark.end or inf for mark in state.held.values()), default=inf)
        due = [mark for mark in state.held.values() if not mark.error or heard <= oldest]
        state.given |= {mark.index: state.held.pop(mark.index) for mark in due}
        return sorted(due, key=lambda mark: mark.index)

    def _start_over(self, stop: int, final: bool) -> list[WordMark]:
        """Mark the opening again, without the other voices in it."""
        state, screens = self.state, self.state.record.screens
        state.record, state.held = self._blank_record(), {}
        state.record.screens = screens[:-1]
        first, block = (
            state.heard.alignment.search.step,
            round(WAIT_SECONDS / self._recogniser.step),
        )
        marks = [mark for step in range(first + block, stop, block) for mark in self._step(step)]
        fresh = {mark.index: mark for mark in marks + self._step(stop, final=final)}
        given = state.given
        withdrawn = [each.withdrawn() for each in given.values() if each.index not in fresh]
        return withdrawn + [mark for _, mark in sorted(fresh.items())]

    def _look(self) -> range:
        """The words that can be read now. The search may enter them wherever a reader would."""
        state, now, search = self.state, self._now, self.state.heard.alignment.search
        entry = state.timing.turn(state.record, self._scored, now)
        if entry is not None and entry <= search.place(self._phones):
            entry = None
        shown = [screen for screen in state.screens if screen.start <= now + WAIT_SECONDS]
        if shown and (words := self._words_of(shown[-1].index)):
            is_new = now < shown[-1].start + _LAG_SECONDS or not state.record.is_showing(
                words.start
            )
            lagging = is_new and len(shown) > 1 and shown[-2].index == shown[-1].index - 1
            first = self._words_of(shown[-2].index).start if lagging else words.start
            state.seen = (first, words.stop)
            if is_new:
                state.record.show(entry := words.start)
        seen = range(*state.seen)
        if entry is not None and entry in seen:
            search.enter(self._phones, entry, seen)
        if state.record.unscored and (place := search.place(self._phones)) in state.record.unscored:
            at = bisect_left(self._scored, place)
            if at < len(self._scored) and self._scored[at] in seen:
                search.enter(self._phones, self._scored[at], seen)
        return seen

    def _mark(self, *, final: bool) -> list[WordMark]:
        state, alignment = self.state, self.state.heard.alignment
        changed = self._aligner.judge(alignment, range(*state.seen), final=final)
        attempts = list(filter(self._in_time, alignment.open))
        marks = state.record.mark(attempts, final=final) if changed or final else []
        while state.screens and (left := (screen := state.screens[0]).end) < inf:
            if not final and self._now < left + _LAG_SECONDS + _SETTLING_SECONDS:
                break
            del state.screens[0]
            unread = self._words_of(screen.index) if not screen.trouble else ()
            if left <= self._time_up() and (missed := state.record.miss(unread, attempts)):
                first = state.timing.unread[0] if state.timing.unread else screen.start
                state.timing.unread = (first, left)
                marks += missed
        settled = self._aligner.settle(alignment)
        if not self._knows_reader:
            state.first_attempts = (state.first_attempts + settled)[-RECENT_ATTEMPTS:]
        if settled := list(filter(self._in_time, settled)):
            state.record.ink(settled)
        return marks

    def _in_time(self, attempt: Attempt) -> bool:
        limit, times = self._settings.limit, self.state.record.times()
        return (
            not (limit and times)
            or attempt.end <= times[0] + limit
            or (attempt.end <= self._time_up())
        )

    def _time_up(self) -> float:
        read = self._read() if self._settings.limit else None
        return time_up(read, self._settings.limit) if read else inf

    def _last_words(self) -> LastWords:
        return LastWords(self.state.record, self._scored, most_dropped(self._settings.task))

    def _is_over(self) -> bool:
        state, now = self.state, self._now
        if now > self._time_up() + _SETTLING_SECONDS:
            began = min(state.record.times(), default=0)
            return self._knows_reader or now > began + _SECONDS_TO_KNOW_OF_NO_READER
        last = self._last_words()
        # On a karaoke screen, a reader may go back until it has passed.
        sure = last.is_sure(self._knows_reader) and not state.has_screens
        return sure and now > last.time + last.patience

    def _close(self, time: float) -> list[WordMark]:
        state = self.state
        marks = [*state.held.values(), *self._mark(final=True)]
        last = self._last_words()
        if last.reached and last.time + _CUT_SECONDS < min(time, self._time_up() - last.patience):
            marks += state.record.miss(last.unread, [])
        state.over, state.held, state.given = time, {}, {}
        return marks + state.record.withdraw_strays()

    def _read(self) -> Clock | None:
        state, pace = self.state, self._settings.pace
        now = self._now if state.over is None else None
        if (clock := state.timing.read(state.record, self._scored, now)) is None:
            return None
        gaps = tuple(time for time in state.gaps if time <= (state.over or self._now))
        return replace(
            clock, gaps=gaps, self_paced=pace == "self" if pace else not state.has_screens
        )

    def _clock(self) -> tuple[Clock | None, Ending | None]:
        state, last = self.state, self._last_words()
        if (read := self._read()) is None:
            return None, None
        closed = bool(self._scored) and state.record.current(self._scored[-1]) is not None
        finished = closed and (last.reached or not read.self_paced)
        if last.is_sure(self._knows_reader) and not state.has_screens:
            read = replace(read, stop=max(last.time, read.start))
            finished |= state.over is None
        return stopped(read, finished, state.over or self._now, self._settings.limit)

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
            scored=mark.scored,
        )


@lru_cache(maxsize=16)
def _phones(
    passage: Passage, recogniser: Recogniser, overrides: tuple[tuple[str, str], ...]
) -> PhoneText:
    pronounce = language(passage.language).pronouncer(dict(overrides))
    assert pronounce
    return PhoneText(passage, recogniser.symbols, recogniser.lexicon(pronounce, dict(overrides)))


@lru_cache(maxsize=16)
def _scored(passage: Passage, phones: PhoneText) -> list[int]:
    return [index for index, word in enumerate(passage.words) if word.scored and phones.ways[index]]
