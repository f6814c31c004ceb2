"""One try at one word, judged, with what is known of the reader by then."""

from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from tonelark.speech.heard import heard_instead, spell
from tonelark.speech.phone_text import PhoneText
from tonelark.speech.profile import ReaderProfile, Sums
from tonelark.speech.recogniser import Recogniser
from tonelark.speech.search import Visit
from tonelark.speech.verifier import Match, Setting, match
from tonelark.state import Floats

WAIT_SECONDS = 0.2
"""What follows a word is needed to judge it."""
_LONGEST_SECONDS = 2.5
"""Of speech, back from the end of a visit. Longer words get more."""
_STANDS_ALONE = 0.8
_RESEMBLES = 0.45
"""The support above which a word shows the reader's accent, and is not some other word."""


class Attempt(Struct, frozen=True, array_like=True):
    visit: Visit
    start: float = 0
    end: float = 0
    probability: float = 0
    """That the word was read correctly."""
    accepted: bool = False
    near_miss: bool = False
    likeness: float = 0
    support: float = ReaderProfile().usual("support")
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
    visit: Visit, last: Attempt, scores: Floats, offset: int, text: PhoneText, by: Recogniser
) -> Match:
    """Match a visit's word to its steps. `scores` starts at the step `offset`."""
    ways, weak = text.ways[visit.word], text.weak_ways[visit.word]
    stop = visit.until + 1 - offset
    longest = round(_LONGEST_SECONDS / by.step) + 2 * len(ways[0])
    span = range(min(max(visit.after + 1 - offset, stop - longest, 0), stop - 1), stop)
    following = text.starts[visit.word + 1]
    setting = Setting(
        [text.last_symbol(last.word)],
        text.chain[following : following + 3].tolist(),
        last.profile.habits(chain(*ways)),
        last.support,
        last.profile.usual("support"),
        last.profile.usual("vowel"),
    )
    # Later steps are left out, so that the verdict is the same whenever it is reached.
    scores = scores[: stop + round(WAIT_SECONDS / by.step)]
    found = match(scores, span, ways + weak, setting, by)
    if found.way in weak and found.features.alone > _STANDS_ALONE:
        return match(scores, span, ways, setting, by)
    return found


def judge(visit: Visit, found: Match, last: Attempt, offset: int, by: Recogniser) -> Attempt:
    features, verdicts = found.features, by.verdicts
    probability = verdicts.probability(found.sounds, features)
    accepted = probability >= float(verdicts.threshold)
    near_miss = not accepted and verdicts.is_near_miss(features)
    first = found.peaks[0] if accepted and not found.false_start else found.first
    start = max((offset + first) * by.step - by.margins[0], last.end)
    end = max(visit.until * by.step + by.margins[1], start + by.step)
    in_order = visit.word == last.word + 1
    own = Sums(
        words=1,
        probability=probability,
        support=features.support,
        likeness=features.likeness,
        certainty=features.certainty,
        vowel=features.vowel,
        in_order=in_order,
        near_misses=near_miss,
    )
    sounds = zip(found.way, found.said, strict=True) if features.support > _RESEMBLES else ()
    profile = last.profile.after(own, sounds)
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
        sounds=found.amount,
        heard=spell(found, by) if accepted else heard_instead(found, by),
        lead=found.lead,
        false_start=found.false_start,
        run=accepted * (1 + last.run * in_order),
        profile=replace(profile, fit=verdicts.suits(profile.strain())),
    )
