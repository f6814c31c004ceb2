"""Token mode: frames in, labelled tokens out."""

from msgspec import Struct, field
from msgspec.structs import asdict

from tonelark.annotator import Annotator, Due
from tonelark.errors import TonelarkError
from tonelark.events import Annotation, Confidence, SpeechEnd, SpeechStart, Summary, Token
from tonelark.frames import STEP, Frames
from tonelark.frames.room import is_clipped
from tonelark.frames.tracks import reported, seconds_at
from tonelark.settings import Settings
from tonelark.tokens.endpoint import Cut, Endpointer, GivenIntervals
from tonelark.tokens.labeller import load_labeller
from tonelark.tokens.measures import contour, middle_formants, voiced_part
from tonelark.tokens.scores import SpeakerMemory
from tonelark.tokens.totals import TokenTotals

_SURELY_NOISE = 0.05
"""A sound less likely than this to be speech gives no token. Above it, a person decides."""
_DOUBTFUL = 0.2
"""The most that a sound with no voice, or too long for a syllable, counts as one."""


class _State(Struct):
    given: GivenIntervals | None
    endpointer: Endpointer = field(default_factory=Endpointer)
    memory: SpeakerMemory = field(default_factory=SpeakerMemory)
    totals: TokenTotals = field(default_factory=TokenTotals)
    speech_frames: int = 0

    @property
    def cutter(self) -> GivenIntervals | Endpointer:
        return self.given or self.endpointer


class TokenAnnotator(Annotator):
    state: _State

    def __init__(self, settings: Settings) -> None:
        self._labeller = load_labeller(settings.model)
        self._vowels = _inventory(settings.vowels, self._labeller.vowels)
        self.models = {"tokens": self._labeller.name}
        self.needs_classic_pitch = self._labeller.needs_classic_pitch
        self.state = _State(None if settings.intervals is None else _given(settings.intervals))

    @property
    def awaited(self) -> int:
        return self.state.cutter.awaited

    def step(self, frames: Frames) -> list[Due]:
        cuts = self.state.cutter.step(frames)
        return [(cut.decided, event) for cut in cuts for event in self._annotate(cut)]

    def mark(self, sentence: int, time: float) -> None:
        raise TonelarkError("bad_message", "A mark belongs to reading mode. Set mode to reading.")

    def finish(self, seconds: float) -> list[Annotation]:
        state = self.state
        events = [event for cut in state.cutter.finish() for event in self._annotate(cut, seconds)]
        spoken = min(seconds_at(state.speech_frames), seconds)
        return [*events, Summary(seconds=seconds, speech_seconds=spoken, **asdict(state.totals))]

    def _annotate(self, cut: Cut, latest: float = float("inf")) -> list[Annotation]:
        if cut.frames is None:
            return [SpeechStart(time=seconds_at(cut.start))]
        state, voiced = self.state, voiced_part(cut.frames)
        scores = self._labeller.score(cut.frames, state.memory, self._vowels)
        end = min(seconds_at(cut.frames.stop), latest)
        if scores.speech < _SURELY_NOISE and state.given is None:
            return [SpeechEnd(time=end)]
        syllable = scores.syllable
        if cut.overlong or not len(voiced):
            syllable = min(syllable, _DOUBTFUL)
        (tone, tone_p), (vowel, vowel_p), (gender, gender_p) = (
            max(options.items(), key=lambda option: option[1])
            for options in (scores.tone, scores.vowel, scores.gender)
        )
        clipped = is_clipped(cut.frames)
        f1, f2 = reported(middle_formants(voiced))
        token = Token(
            index=state.totals.tokens,
            start=seconds_at(cut.start),
            end=end,
            voiced_start=seconds_at(voiced.first) if len(voiced) else None,
            voiced_end=min(seconds_at(voiced.stop), end) if len(voiced) else None,
            tone=tone_label(tone),
            vowel=vowel,
            gender=gender,
            confidence=Confidence(*(round(p * syllable, 4) for p in (tone_p, vowel_p, gender_p))),
            contour=reported(contour(voiced)),
            f1=f1,
            f2=f2,
            review=clipped or syllable * tone_p * vowel_p * gender_p < self._labeller.review_below,
            clipped=clipped,
        )
        state.totals.add(token)
        state.speech_frames += len(cut.frames)
        return [SpeechEnd(time=end), token]


def tone_label(label: str) -> int | str:
    """A number where that loses nothing: `3` is 3, but `03` and `high` stay text."""
    return int(label) if label.isdecimal() and str(int(label)) == label else label


def _inventory(wanted: list[str] | None, known: list[str]) -> list[str]:
    spellings = {vowel.casefold(): vowel for vowel in known} | {vowel: vowel for vowel in known}
    chosen = []
    for vowel in map(str.strip, wanted or known):
        match = spellings.get(vowel) or spellings.get(vowel.casefold().replace("ü", "v"))
        if match is None:
            raise TonelarkError(
                "bad_settings", f"The model has no vowel '{vowel}'. It knows: {', '.join(known)}."
            )
        chosen.append(match)
    return sorted(set(chosen))


def _given(intervals: list[tuple[float, float]]) -> GivenIntervals:
    spans = [(round(start / STEP), round(end / STEP)) for start, end in intervals]
    spans = [(first, max(stop, first + 1)) for first, stop in spans]
    return GivenIntervals(remaining=sorted(spans, key=lambda span: span[::-1], reverse=True))
