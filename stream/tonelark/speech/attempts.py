"""One try at one word, judged, with what is known of the reader by then."""

from msgspec import Struct
from msgspec.structs import astuple

from tonelark.speech.phone_text import PhoneText
from tonelark.speech.recogniser import Recogniser
from tonelark.speech.search import Visit
from tonelark.speech.verifier import Match, Setting, match
from tonelark.state import Floats

WAIT_SECONDS = 0.2
"""What follows a word is needed to judge it."""
_LONGEST_SECONDS = 2.5
"""Of speech, back from the end of a visit. Longer words get more."""
_BEFORE_FIRST, _AFTER_LAST = 0.08, 0.08
"""How far a word reaches beyond the steps where its symbols are heard, in seconds."""

_MEMORY = 0.975
_USUAL_SUPPORT, _PRIOR_WORDS = 0.65, 4
_WORDS_TO_JUDGE_FIT, _MOST_DOUBT, _FEWEST_REJECTED = 12, 0.02, 0.15
_USUAL_CERTAINTY, _LOW_CERTAINTY = 0.76, 0.72


class ReaderProfile(Struct, frozen=True, array_like=True):
    """Sums over a reader's attempts, in which the last forty or so count most."""

    words: float = 0
    probability: float = 0
    support: float = 0
    likeness: float = 0
    certainty: float = 0
    in_order: float = 0
    rejected: float = 0
    near_misses: float = 0
    doubt: float = 0
    """Rises with each word that was only just rejected, and falls with each clearly wrong one."""

    def after(self, word: "ReaderProfile") -> "ReaderProfile":
        sums = zip(astuple(self), astuple(word), strict=True)
        return ReaderProfile(*(past * _MEMORY + new for past, new in sums))

    @property
    def usual_support(self) -> float:
        return (self.support + _USUAL_SUPPORT * _PRIOR_WORDS) / (self.words + _PRIOR_WORDS)

    @property
    def fit(self) -> float:
        """How well the recogniser suits this voice, from 0 to 1. Under a half, it does not.

        An accent makes many words narrowly fail, and leaves the recogniser unsure what it hears.
        Near misses said clearly leave it sure, and unrelated speech fails by far.
        """
        words = self.words + _WORDS_TO_JUDGE_FIT
        unsure = (_USUAL_CERTAINTY * self.words - self.certainty) / (
            _USUAL_CERTAINTY - _LOW_CERTAINTY
        )
        misfit = min(self.doubt / _MOST_DOUBT, self.rejected / _FEWEST_REJECTED, unsure) / words
        return min(max(1 - misfit / 2, 0), 1)

    def evidence(self) -> dict[str, float]:
        means = ("probability", "support", "likeness", "certainty", "in_order", "near_misses")
        return {name: getattr(self, name) / (self.words or float("nan")) for name in means}


class Attempt(Struct, frozen=True, array_like=True):
    visit: Visit
    start: float = 0
    end: float = 0
    probability: float = 0
    """That the word was read correctly."""
    accepted: bool = False
    near_miss: bool = False
    likeness: float = 0
    support: float = _USUAL_SUPPORT
    symbols: int = 0
    sounds: float = 0
    """About how many were said, of any kind."""
    heard: str | None = None
    """In IPA."""
    lead: float = 0
    false_start: bool = False
    run: int = 0
    """How many words in a row have been accepted, with this one."""
    profile: ReaderProfile = ReaderProfile()

    @property
    def word(self) -> int:
        return self.visit.word


NO_ATTEMPT = Attempt(Visit(-1, -1, -1))


def examine(
    visit: Visit,
    last: Attempt,
    scores: Floats,
    offset: int,
    text: PhoneText,
    recogniser: Recogniser,
) -> Match:
    """Match a visit's word to its steps. `scores` starts at the step `offset`."""
    ways, stop = text.ways[visit.word], visit.until + 1 - offset
    longest = round(_LONGEST_SECONDS / recogniser.step) + 2 * len(ways[0])
    start = max(visit.after + 1 - offset, stop - longest, 0)
    following = text.starts[visit.word + 1]
    setting = Setting(
        [text.last_symbol(last.word)],
        text.chain[following : following + 3].tolist(),
        last.support,
        last.profile.usual_support,
    )
    # Later steps are left out, so that the verdict is the same whenever it is reached.
    scores = scores[: stop + round(WAIT_SECONDS / recogniser.step)]
    return match(
        scores, range(start, stop), ways, setting, recogniser.verdicts.confusions, recogniser.step
    )


def judge(
    visit: Visit, found: Match, last: Attempt, offset: int, text: PhoneText, recogniser: Recogniser
) -> Attempt:
    features, threshold = found.features, float(recogniser.verdicts.threshold)
    probability = recogniser.verdicts.probability(features)
    accepted = probability >= threshold
    near_miss = not accepted and recogniser.verdicts.is_near_miss(features)
    if near_miss and text.guessed[visit.word]:
        # The guess is as likely to be wrong as the reader.
        probability, accepted, near_miss = max(probability, 0.5), True, False
    first = found.peaks[0] if accepted and not found.false_start else found.first
    start = max((offset + int(first)) * recogniser.step - _BEFORE_FIRST, last.end)
    end = max(visit.until * recogniser.step + _AFTER_LAST, start + recogniser.step)
    in_order = visit.word == last.word + 1
    own = ReaderProfile(
        words=1,
        probability=probability,
        support=features.support,
        likeness=features.likeness,
        certainty=features.certainty,
        in_order=in_order,
        rejected=not accepted,
        near_misses=near_miss,
        doubt=0 if accepted else probability - threshold / 2,
    )
    return Attempt(
        visit,
        start=round(start, 2),
        end=round(end, 2),
        probability=probability,
        accepted=accepted,
        near_miss=near_miss,
        likeness=features.likeness,
        support=features.support,
        symbols=len(found.way),
        sounds=found.heard,
        lead=found.lead,
        false_start=found.false_start,
        run=accepted * (1 + last.run * in_order),
        profile=last.profile.after(own),
    )
