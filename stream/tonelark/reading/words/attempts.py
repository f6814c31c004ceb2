"""One try at one word, judged, with what is known of the reader by then."""

from msgspec import Struct

from tonelark.reading.words.recogniser import Recogniser
from tonelark.reading.words.script import Script
from tonelark.reading.words.search import Visit
from tonelark.reading.words.verifier import Match, Setting, match
from tonelark.state import Floats

WAIT_SECONDS = 0.2
"""What follows a word is needed to judge it."""
_LONGEST_SECONDS = 2.5
"""Of speech, back from the end of a visit. Longer words get more."""
_BEFORE_FIRST, _AFTER_LAST = 0.04, 0.1
"""How far a word reaches beyond the steps where its symbols are heard, in seconds."""

NEAR_MISS = 0.3
"""The least likeness of a wrong word that resembles its target."""
_MEMORY = 0.975
_USUAL_SUPPORT, _PRIOR_WORDS = 0.65, 4
_WORDS_TO_JUDGE_FIT = 12


class Voice(Struct, frozen=True, array_like=True):
    """Sums over a reader's attempts, in which the last forty or so count most."""

    words: float = 0
    probability: float = 0
    support: float = 0
    likeness: float = 0
    certainty: float = 0
    in_order: float = 0
    rejected: float = 0
    near_misses: float = 0

    def after(self, found: Match, probability: float, accepted: bool, in_order: bool) -> "Voice":
        return Voice(
            self.words * _MEMORY + 1,
            self.probability * _MEMORY + probability,
            self.support * _MEMORY + found.features.support,
            self.likeness * _MEMORY + found.features.likeness,
            self.certainty * _MEMORY + found.features.certainty,
            self.in_order * _MEMORY + in_order,
            self.rejected * _MEMORY + (not accepted),
            self.near_misses * _MEMORY + (not accepted and found.features.likeness >= NEAR_MISS),
        )

    @property
    def usual_support(self) -> float:
        return (self.support + _USUAL_SUPPORT * _PRIOR_WORDS) / (self.words + _PRIOR_WORDS)

    @property
    def fit(self) -> float:
        """How well the recogniser suits this voice, from 0 to 1. Under a half, it does not."""
        far_misses = self.rejected - self.near_misses
        return min(max(1 - 2 * (self.near_misses - far_misses) / (self.words + 12), 0), 1)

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
    likeness: float = 0
    support: float = _USUAL_SUPPORT
    symbols: int = 0
    heard: float = 0
    lead: float = 0
    false_start: bool = False
    run: int = 0
    """How many words in a row have been accepted, with this one."""
    voice: Voice = Voice()

    @property
    def word(self) -> int:
        return self.visit.word


NO_ATTEMPT = Attempt(Visit(-1, -1, -1))


def examine(
    visit: Visit, last: Attempt, scores: Floats, offset: int, script: Script, ears: Recogniser
) -> Match:
    """Match a visit's word to its steps. `scores` starts at the step `offset`."""
    ways, stop = script.ways[visit.word], visit.until + 1 - offset
    longest = round(_LONGEST_SECONDS / ears.step) + 2 * len(ways[0])
    start = max(visit.after + 1 - offset, stop - longest, 0)
    following = script.starts[visit.word + 1]
    setting = Setting(
        [script.last_symbol(last.word)],
        script.chain[following : following + 3].tolist(),
        last.support,
        last.voice.usual_support,
    )
    # Later steps are left out, so that the verdict is the same whenever it is reached.
    scores = scores[: stop + round(WAIT_SECONDS / ears.step)]
    return match(scores, range(start, stop), ways, setting, ears.verdicts.confusions, ears.step)


def judge(
    visit: Visit, found: Match, last: Attempt, offset: int, script: Script, ears: Recogniser
) -> Attempt:
    probability = ears.verdicts.probability(found.features)
    accepted = probability >= float(ears.verdicts.threshold)
    if script.guessed[visit.word] and found.features.likeness >= NEAR_MISS:
        # The guess is as likely to be wrong as the reader.
        probability, accepted = max(probability, 0.5), True
    first = found.peaks[0] if accepted and not found.false_start else found.first
    start = max((offset + int(first)) * ears.step - _BEFORE_FIRST, last.end)
    end = visit.until * ears.step + _AFTER_LAST
    in_order = visit.word == last.word + 1
    return Attempt(
        visit,
        round(start, 2),
        round(max(end, start + ears.step), 2),
        probability,
        accepted,
        found.features.likeness,
        found.features.support,
        len(found.way),
        found.heard,
        found.lead,
        found.false_start,
        accepted * (1 + last.run * in_order),
        last.voice.after(found, probability, accepted, in_order),
    )
