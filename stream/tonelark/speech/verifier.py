"""Measures how well a stretch of speech matches a word, against all else that it might be."""

from collections.abc import Sequence
from math import log, log1p
from typing import NamedTuple

import numpy as np

from tonelark.speech.phone_text import BLANK
from tonelark.speech.placing import place
from tonelark.speech.recogniser import Recogniser
from tonelark.speech.slots import SLIP, SPILL_SECONDS, Slots
from tonelark.state import Floats

_NEARBY_SECONDS = 0.2


class Setting(NamedTuple):
    """What lies around an attempt."""

    before: Sequence[int]
    after: Sequence[int]
    """The symbols of the neighbouring words that may spill into its steps."""
    habits: Sequence[tuple[int, int]]
    """Symbols, each with another that this reader regularly says for it."""
    last_support: float
    usual_support: float
    usual_vowel: float
    """How clearly this reader's last word, words in general, and vowels matched the text."""


class Features(NamedTuple):
    """Of a whole word. A change here, or in `Slots`, needs the verdicts to be fitted again."""

    length: float
    variant: float
    shortened: float
    """Whether it is not the usual pronunciation, and by how many symbols it is shorter."""
    cost: float
    inserted_cost: float
    support: float
    """The mean probability of its symbols."""
    weakest: float
    likeness: float
    """The mean log odds that its symbols were meant, given how accents confuse them."""
    sound_before: float
    sound_inside: float
    sound_after: float
    lead: float
    speech_before: float
    speech_inside: float
    speech_after: float
    """Steps of speech whose quality is not that of the word or its neighbours."""
    pace: float
    certainty: float
    """How sure the recogniser was of whatever it heard."""
    vowel: float
    """The mean probability of its vowels, by their quality."""
    alone: float
    """How nearly it stands between pauses, where nothing is slurred."""
    last_support: float
    usual_support: float
    usual_vowel: float


class Match(NamedTuple):
    """How well one pronunciation explains some steps."""

    way: Sequence[int]
    peaks: list[int]
    """The step of each of its symbols."""
    first: int
    """The step of the first sound, whatever it was."""
    amount: float
    """About how many symbols were said, of any kind."""
    lead: float
    """How many of those came before the word."""
    false_start: bool
    said: list[int]
    """The likeliest symbol in the place of each, or the blank."""
    habits: Sequence[tuple[int, int]]
    window: Floats
    steps: range
    """The probabilities around the word, and which of their steps are its own."""
    evidence: Floats
    sounds: Floats
    features: Features


def match(
    scores: Floats, span: range, ways: Sequence[Sequence[int]], setting: Setting, by: Recogniser
) -> Match:
    """Fit the best of `ways` to `scores[span]`, which are a recogniser's log probabilities."""
    symbols, longest = len(by.symbols), max(map(len, ways))
    nearby = round(_NEARBY_SECONDS / by.step)
    stop = min(max(span.stop + round(SPILL_SECONDS / by.step), longest), len(scores))
    start = max(min(span.start, stop - longest), 0)
    offset = max(start - nearby, 0)
    as_heard = np.exp(scores[offset : stop + nearby], dtype=np.float32)
    window = _allowing_for(setting.habits, as_heard, by)
    odds, own = window[:, :symbols], slice(max(span.start - offset, 0), span.stop - offset)

    placed = place(odds[start - offset : stop - offset], ways, setting.before, setting.after)
    way, peaks = placed.way, [start - offset + at for at in placed.peaks]
    first, after = peaks[0], peaks[-1] + 1
    slots = Slots(peaks, [setting.before[-1], *way, (*setting.after, BLANK)[0]], len(window), by)
    evidence = slots.evidence(window)
    sounds = slots.measures(evidence)

    sound = 1 - odds[:, BLANK]
    # A symbol that lasts is counted once.
    rises = as_heard[:, 1:symbols].copy()
    rises[1:] -= as_heard[:-1, 1:symbols]
    fresh = np.maximum(rises, 0).sum(axis=1).tolist()
    loud = next((at for at in range(own.start, first) if fresh[at] > 0.4), first)
    lead = sum(fresh[own.start : first])

    def unexplained(start: int, stop: int, *explained: int) -> float:
        steps = slice(max(start, 0), stop)
        return float(sound[steps].sum() - odds[steps, sorted({*explained} - {BLANK})].sum())

    def uncovered(start: int, stop: int, *explained: int) -> float:
        if not by.qualities:
            return 0
        lasting = window[start:stop, symbols:]
        return log1p(max(len(lasting) - lasting[:, sorted({BLANK, *explained})].sum(), 0))

    supports, vowels = sounds[:, 0], sounds[by.vowels[way], 1]
    beside = (
        sound[max(first - nearby, 0) : max(first - 1, 0)].sum()
        + sound[after + 1 : after + nearby].sum()
    )
    features = Features(
        length=log(len(way)),
        variant=way != ways[0],
        shortened=min(max(len(ways[0]) - len(way), 0), 2),
        cost=log1p(placed.cost),
        inserted_cost=log1p(placed.inserted_cost),
        support=float(supports.mean()),
        weakest=log(supports.min() + SLIP),
        likeness=float((odds[peaks] * by.verdicts.confusions[way]).sum() / len(way)),
        sound_before=unexplained(first - nearby, first, *setting.before, *way[:2]),
        sound_inside=unexplained(first, after, *way),
        sound_after=unexplained(after, after + nearby, way[-1], *setting.after),
        lead=log1p(lead),
        speech_before=uncovered(
            max(own.start, first - 2 * nearby), first, *setting.before, *way[:2]
        ),
        speech_inside=uncovered(first, after, *way),
        speech_after=uncovered(after, after + nearby, way[-1], *setting.after),
        pace=log((after - first) * by.step / len(way)),
        certainty=float((odds[own].max(axis=1) @ sound[own] + SLIP) / (sound[own].sum() + SLIP)),
        vowel=float(vowels.mean()) if len(vowels) else setting.usual_vowel,
        alone=1 / (1 + float(beside)),
        last_support=setting.last_support,
        usual_support=setting.usual_support,
        usual_vowel=setting.usual_vowel,
    )
    opening = odds[own.start : max(first - 1, 0), way[:2]].max(axis=0, initial=0)
    last = max(own.stop, after) + round(features.alone * nearby)
    return Match(
        way=way,
        peaks=[offset + at for at in peaks],
        first=offset + loud,
        amount=sum(fresh[own]),
        lead=lead,
        false_start=bool(lead > 1.2 and opening.min() > 0.4),
        said=slots.likeliest(evidence if window is as_heard else slots.evidence(as_heard)),
        habits=setting.habits,
        window=as_heard,
        steps=range(min(own.start + (own.start > 0), first), last),
        evidence=evidence,
        sounds=sounds,
        features=features,
    )


def _allowing_for(habits: Sequence[tuple[int, int]], window: Floats, by: Recogniser) -> Floats:
    """What the reader regularly says for a symbol counts as that symbol too."""
    if not habits:
        return window
    allowed = window.copy()
    for meant, said in habits:
        for head in (0, len(by.symbols)) if by.qualities else (0,):
            allowed[:, head + meant] += window[:, head + said]
    return allowed
