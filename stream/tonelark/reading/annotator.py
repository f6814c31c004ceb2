"""Reading mode: frames in; syllables, pauses, sentences, words and skill out."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import TYPE_CHECKING, Self

import numpy as np
from msgspec import Struct, field

from tonelark.annotator import Annotator, Due
from tonelark.errors import TonelarkError
from tonelark.events import (
    Annotation,
    AudioWarning,
    Clock,
    Ending,
    Error,
    Pause,
    Sentence,
    Skill,
    SpeechEnd,
    SpeechStart,
    Summary,
    Syllable,
    Word,
)
from tonelark.frames import STEP, Frames, table
from tonelark.frames.tracks import seconds_at
from tonelark.languages import language
from tonelark.materials.passage import Passage, read_passage
from tonelark.reading.by_sound import SoundClock
from tonelark.reading.conditions import Conditions
from tonelark.reading.sentences.assignment import Reading, Sentences
from tonelark.reading.sentences.screens import add_mark, cue_screens
from tonelark.reading.skill import features
from tonelark.reading.skill.estimate import Assessment, fluency_inputs, load_skill_model
from tonelark.reading.syllables.nuclei import nuclei_model
from tonelark.reading.syllables.tracker import (
    BLOCK,
    LAG,
    Block,
    SyllableTracker,
    flushing,
    scan_all,
)
from tonelark.settings import Settings
from tonelark.state import Floats, no_floats, pack, unpack

if TYPE_CHECKING:
    from tonelark.reading.words.follower import Follower, RunningTotals

_SKILL_EVERY = 4.0
_PAUSE_EDGE = 0.1
_NEARLY_WHOLE = 0.7
"""The share of a last sentence that must be heard for it to count as reached."""
_CUES_TOO_LATE = (
    "Every cue lies past the audio's end: the first starts at {:g} s, and the audio lasts {:g} s. "
    "Shift the cues so that they count from the start of this recording."
)
_MISMATCH = "The words are not clear enough to score, so the reading is judged by its sound alone. "
_MISMATCH_CAUSES = {
    True: "The room is noisy or echoes: move the microphone closer, or use a headset.",
    False: "The room is quiet, so the word model may not suit this voice or microphone.",
}


class _State(Struct):
    sentences: Sentences
    tracker: SyllableTracker = field(default_factory=SyllableTracker)
    conditions: Conditions = field(default_factory=Conditions)
    assessment: Assessment = field(default_factory=Assessment)
    rows: list[Floats] = field(default_factory=list)
    """Frames that do not make a whole block yet, and their `samples` for a large recogniser."""
    samples: list[Floats] = field(default_factory=list)
    clock: SoundClock = field(default_factory=SoundClock)
    pauses: list[tuple[float, float]] = field(default_factory=list)
    """Those that may yet turn out not to be the reader's."""
    ending: Ending | None = None
    taken: int = 0
    closed: int = 0
    skill_time: float = 0
    warned: bool = False
    follower: bytes = b""


class ReadingAnnotator(Annotator):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model = load_skill_model(settings.model)
        self._text = text = _passage(settings)
        self._expected = text.syllables if text else settings.syllables
        self._follower = _follower(text, settings)
        self._keeps_samples = bool(self._follower and settings.recogniser)
        self._has_cues = settings.intervals is not None
        self._state = _State(Sentences(cue_screens(settings.intervals or ()), self._has_cues))
        self.models = {"nuclei": nuclei_model().name, "reading": self._model.name}
        if self._follower:
            self.models |= self._follower.models
        if text:
            self.passage, self.language = text.sentences, text.language
            self.words = [[word.text for word in words] for words in text.by_sentence()]
        if (
            self._has_cues
            and self._expected
            and len(self._expected) != len(settings.intervals or ())
        ):
            raise TonelarkError("bad_settings", "Give one interval for each sentence of the text.")

    @property
    def state(self) -> _State:
        self._state.follower = pack(self._follower.state) if self._follower else b""
        return self._state

    @state.setter
    def state(self, state: _State) -> None:
        self._state = state
        if self._follower:
            self._follower.state = unpack(state.follower, type(self._follower.state))

    @property
    def awaited(self) -> int:
        return self._state.taken + BLOCK - 1

    def step(self, frames: Frames) -> list[Due]:
        return self.step_all([self], [frames])[0]

    @classmethod
    def step_all(cls, annotators: Sequence[Self], frames: Sequence[Frames]) -> list[list[Due]]:
        due: list[list[Due]] = [[] for _ in annotators]
        ready = [
            (annotator, whole, own_due)
            for annotator, own, own_due in zip(annotators, frames, due, strict=True)
            if (whole := annotator._whole_blocks(own))
        ]
        if followed := [(each._follower, whole) for each, whole, _ in ready if each._follower]:
            followed[0][0].listen_all(*zip(*followed, strict=True))
        scanned = scan_all([(each._state.tracker, whole.rows) for each, whole, _ in ready])
        for (annotator, _, own_due), blocks in zip(ready, scanned, strict=True):
            for block in blocks:
                own_due += [(block.stop + LAG - 1, event) for event in annotator._decide(block)]
        return due

    def mark(self, sentence: int, time: float) -> None:
        if self._has_cues:
            raise TonelarkError("bad_message", "This stream has intervals, so it takes no marks.")
        last = len(self._expected) - 1 if self._expected else inf
        if not 0 <= sentence <= last:
            raise TonelarkError(
                "bad_message", f"There is no sentence {sentence}. They count from 0 to {last}."
            )
        if self._follower and self._follower.leads_screens:
            self._follower.show(sentence, time)
        else:
            add_mark(self._state.sentences.screens, sentence, time)

    def lose(self, time: float) -> None:
        self._state.clock.gaps.append(round(time, 2))
        if self._follower:
            self._follower.lose(time)

    def finish(self, seconds: float) -> list[Annotation]:
        state, tracker = self._state, self._state.tracker
        if seconds <= (first := min(self._settings.intervals or [(-inf, 0)])[0]):
            return [Error(code="bad_text", message=_CUES_TOO_LATE.format(first, seconds))]
        rest = self._release(sum(map(len, state.rows)))
        events: list[Annotation] = []
        for block in scan_all([(tracker, flushing(rest.rows))])[0]:
            if block.stop <= rest.stop:
                state.conditions.watch(block)
            events += self._track(block)
        if self._follower:
            self._follower.listen_all([self._follower], [rest])
        self._turn_screens(seconds, passed_by=seconds + 0.05)
        if self._follower:
            events += self._place(self._follower.finish(seconds))
        self._keep_to_the_reading()
        events += self._annotate(state.sentences.finish(tracker, seconds, self._expected), seconds)
        for event in events:
            if isinstance(event, SpeechEnd):
                event.time = min(event.time, seconds)
        if events and isinstance(events[-1], Skill):
            events.pop()
        skill = self._skill(seconds, final=True)
        return [*events, skill, self._summary(skill)]

    def _whole_blocks(self, frames: Frames) -> Frames | None:
        state = self._state
        if self._keeps_samples and frames.samples is not None:
            state.samples.append(frames.samples)
        if not len(frames):
            return None
        whole = (frames.stop - state.taken) // BLOCK * BLOCK
        state.rows.append(frames.rows if whole else frames.rows.copy())
        return self._release(whole) if whole else None

    def _release(self, count: int) -> Frames:
        state = self._state
        rows = np.concatenate(state.rows or [no_floats(table.COLUMNS)])
        samples = np.concatenate(state.samples or [no_floats()]) if self._keeps_samples else None
        state.rows, state.samples = [rows[count:].copy()], []
        state.taken += count
        return Frames(state.taken - count, rows[:count], samples)

    def _decide(self, block: Block) -> list[Annotation]:
        state, stop = self._state, block.stop + LAG
        time, settled = seconds_at(stop), inf
        state.conditions.watch(block)
        events = self._track(block)
        self._turn_screens(time, passed_by=time)
        if self._follower:
            events += self._place(self._follower.advance(stop))
            settled = self._follower.settled
            if not (self._follower.fits or state.warned):
                state.warned = True
                message = _MISMATCH + _MISMATCH_CAUSES[state.conditions.is_noisy(state.tracker)]
                events.append(AudioWarning(time=time, code="model_mismatch", message=message))
        if self._keep_to_the_reading():
            readings = state.sentences.close(state.tracker, block.stop, settled, self._expected)
            events += self._annotate(readings, time)
        ending = self._follower.ending if self._follower else self._sound_clock(time)[1]
        if time >= state.skill_time + _SKILL_EVERY or ending != state.ending:
            events.append(self._skill(time))
        return events

    def _keep_to_the_reading(self) -> bool:
        """Drop others' syllables and pauses, and those after the end. False while in doubt."""
        state, tracker, follower = self._state, self._state.tracker, self._follower
        if not (tracker.beats or state.pauses):
            return True
        if follower:
            since = min(
                [beat.start * STEP for beat in tracker.beats[:1]]
                + [each[0] for each in state.pauses]
            )
            if follower.doubtful_from < inf:
                return False
            outside = follower.not_reading(since)
        else:
            outside = [(state.clock.time_up(self._settings.limit), inf)]
        for start, end in state.pauses:
            if not any(
                first <= end + _PAUSE_EDGE and start - _PAUSE_EDGE <= last
                for first, last in outside
            ):
                state.assessment.features.pauses.add(end - start)
        state.pauses.clear()
        return tracker.drop(outside)

    def _track(self, block: Block) -> list[Annotation]:
        state = self._state
        events = state.tracker.follow(block)
        for event in events:
            if isinstance(event, Pause):
                state.pauses.append((event.start, event.end))
            elif isinstance(event, SpeechStart | Syllable):
                state.clock.hear(event.time)
            elif isinstance(event, SpeechEnd):
                state.clock.hear(event.time)
                state.conditions.note_voice()
        return events

    def _turn_screens(self, time: float, passed_by: float) -> None:
        state = self._state
        for screen in state.sentences.screens:
            if screen.start >= time:
                return
            if not screen.shown:
                screen.shown = state.sentences.screened = True
                if self._follower:
                    self._follower.show(screen.index, screen.start)
            if screen.trouble is None and screen.end <= passed_by:
                screen.trouble = state.conditions.trouble(state.tracker, screen.end - screen.start)
                if self._follower:
                    self._follower.leave(min(screen.end, time), screen.trouble)

    def _place(self, words: list[Word]) -> list[Word]:
        """Tell the syllables which sentence their word is in."""
        for word in words:
            placed = word.scored or not (self._text and self._text.words[word.index].scored)
            if (
                self._text
                and placed
                and word.label != "incorrect"
                and word.start is not None
                and word.end
            ):
                for beat in reversed(self._state.tracker.beats):
                    if beat.nucleus * STEP < word.start - 0.04:
                        break
                    if beat.nucleus * STEP <= word.end + 0.04:
                        beat.sentence = self._text.words[word.index].sentence
        return words

    def _annotate(self, readings: Iterable[Reading], time: float) -> list[Annotation]:
        return [
            event for each in readings for event in (self._sentence(each, time), self._skill(time))
        ]

    def _sentence(self, reading: Reading, time: float) -> Sentence:
        state, assessment, heard = self._state, self._state.assessment, len(reading.beats)
        expected = self._expected[reading.number] if self._expected else None
        centroids = features.centroid_counts(reading.speech)
        measures = features.timing(reading.beats, expected) | features.dynamics(reading.speech)
        measures |= features.spectral_dynamics(centroids)
        if self._follower:
            scores = self._follower.sentence_features(reading.number)
            measures |= {f"words_{name}": float(value) for name, value in scores.items()}
        counts = self._is_scored(reading.number)
        if heard and counts and self._settings.task == "passage":
            inputs, words = fluency_inputs(measures, heard, expected), self._follower
            measures["fluency"] = self._model.fluency(inputs, bool(words and words.fits))
            assessment.add_fluency(measures["fluency"], heard)
        else:
            measures["fluency"] = np.nan
        trouble = reading.trouble
        if trouble is None:
            trouble = state.conditions.trouble(state.tracker, inf)
        reached = reading.passed or heard >= _NEARLY_WHOLE * (expected or 0)
        if self._expected and reading.number == len(self._expected) - 1 and reached:
            state.clock.finished = min(reading.end, time)
        if trouble:
            assessment.spoiled, assessment.spoiled_by = assessment.spoiled + 1, trouble
        elif counts and (reached or heard):
            assessment.features.add(measures, heard, expected if reached else None, centroids)
            assessment.update(self._model, state.sentences.screened)
        state.closed += 1
        return Sentence(
            index=reading.number,
            start=reading.start,
            end=min(reading.end, time),
            syllables=heard,
            expected_syllables=expected,
            features=features.reported(measures),
        )

    def _is_scored(self, sentence: int) -> bool:
        """False for a title or a byline."""
        words = (
            self._text.words[slice(*self._text.bounds[sentence : sentence + 2])]
            if self._text
            else []
        )
        return not words or any(word.scored for word in words)

    def _progress(self) -> "RunningTotals | None":
        return self._follower.progress() if self._follower else None

    def _sound_clock(self, time: float, final: bool = False) -> tuple[Clock | None, Ending | None]:
        state, pace, limit = self._state, self._settings.pace, self._settings.limit
        self_paced = pace == "self" if pace else not state.sentences.screened
        clock, ending = state.clock.read(time, limit, self_paced, final)
        return clock, ending if self._expected or (ending == "timed_out" and limit) else None

    def _skill(self, time: float, *, final: bool = False) -> Skill:
        state, progress = self._state, self._progress()
        trouble = state.conditions.trouble(state.tracker, _SKILL_EVERY)
        words = progress if state.tracker.syllables else None
        skill = state.assessment.estimate(
            self._model, words, trouble, bool(self._expected), time, self._settings.task
        )
        skill.clock, skill.ending = (
            (progress.clock, progress.ending) if progress else self._sound_clock(time, final)
        )
        skill.final, state.skill_time, state.ending = final, time, skill.ending
        return skill

    def _summary(self, skill: Skill) -> Summary:
        state, progress = self._state, self._progress()
        return Summary(
            seconds=skill.time,
            speech_seconds=min(seconds_at(state.tracker.speech_frames), skill.time),
            sentences=state.closed,
            syllables=state.tracker.syllables,
            pauses=state.assessment.features.pauses.count,
            category=skill.category,
            fluency=skill.fluency,
            words=progress.labels if progress else None,
            errors=progress.errors if progress else None,
            reading_seconds=progress.reading_seconds if progress else None,
            wcpm=skill.wcpm,
            accuracy=skill.accuracy,
            percentile=skill.percentile,
            clock=skill.clock,
            ending=skill.ending,
        )


def _passage(settings: Settings) -> Passage | None:
    if not settings.text or (isinstance(settings.text, str) and settings.text.isspace()):
        return None
    return read_passage(settings.text, settings.language, settings.syllables, settings.task)


def _follower(passage: Passage | None, settings: Settings) -> "Follower | None":
    if not (passage and settings.words and language(passage.language).symbols):
        return None
    from tonelark.reading.words.follower import Follower

    return Follower(passage, settings)
