"""The tiers that Praat and ELAN show: the same ones in every file of a mode, as emuR needs."""

from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from tonelark.events import Pause, Sentence, Syllable, Token
from tonelark.review.recording import Recording
from tonelark.review.takes import is_rejected, take_of

SHORTEST_SECONDS = 0.01


class Span(NamedTuple):
    start: float
    end: float
    label: str


class Tier(NamedTuple):
    name: str
    spans: list[Span]
    points: bool = False
    """Whether each span is an instant."""


def tiers(recording: Recording) -> list[Tier]:
    return _reading_tiers(recording) if recording.mode == "reading" else _token_tiers(recording)


def _token_tiers(recording: Recording) -> list[Tier]:
    """A rejected take is off the label tiers, so that a script which measures those skips it."""
    kept: list[Token] = []
    rejected: list[Token] = []
    for each in recording.tokens:
        (rejected if is_rejected(recording, each) else kept).append(each.now)
    tokens = [each.now for each in recording.tokens]
    takes = [take_of(recording, each) for each in recording.tokens]

    def tier(name: str, shown: list[Token], labels: Iterable[object]) -> Tier:
        return _intervals(name, [(token.start, token.end) for token in shown], labels)

    return [
        tier("token", kept, map(_label, kept)),
        *(tier(name, kept, map(attrgetter(name), kept)) for name in ("tone", "vowel", "gender")),
        tier("review", kept, ["review" if token.review else None for token in kept]),
        tier("prompt", tokens, [recording.prompt_text(token.index) for token in tokens]),
        _intervals("voiced", map(_voiced_part, kept), map(_label, kept)),
        *(
            tier(name, tokens, [take.get(name) for take in takes])
            for name in ("style", "repetition", "verdict")
        ),
        tier("rejected", rejected, map(_label, rejected)),
    ]


def _label(token: Token) -> str:
    return f"{token.vowel}{token.tone}"


def _voiced_part(token: Token) -> tuple[float | None, float | None]:
    if token.voiced_start is None or token.voiced_end is None:
        return None, None
    return max(token.voiced_start, token.start), min(token.voiced_end, token.end)


def _reading_tiers(recording: Recording) -> list[Tier]:
    sentences, pauses, words = recording.of(Sentence), recording.of(Pause), recording.words
    texts = [recording.sentence_text(each.index) or each.index + 1 for each in sentences]
    times = [(word.now.start, word.now.end) for word in words]
    nuclei = sorted({syllable.time for syllable in recording.of(Syllable)})
    ends = [*(each.end for each in sentences), *(end or 0 for _, end in times), *nuclei]
    length = recording.summary.seconds if recording.summary else max([SHORTEST_SECONDS, *ends])
    return [
        _intervals("sentence", [(each.start, each.end) for each in sentences], texts),
        _intervals("word", times, [word.now.text for word in words]),
        _intervals("label", times, [word.now.label if word.now.scored else None for word in words]),
        _intervals("said", times, [word.said for word in words]),
        _intervals("pause", [(each.start, each.end) for each in pauses], ["pause"] * len(pauses)),
        Tier("syllable", [Span(t, t, str(n)) for n, t in enumerate(nuclei, 1)], points=True),
        _intervals("incomplete", [(0, length)], [recording.incomplete]),
    ]


def _intervals(
    name: str, times: Iterable[tuple[float | None, float | None]], labels: Iterable[object]
) -> Tier:
    """Neither program allows overlap, so where a boundary was dragged too far the later wins."""
    timed = [
        Span(start, end, "" if label is None else " ".join(str(label).split()))
        for (start, end), label in zip(times, labels, strict=True)
        if start is not None and end is not None and start < end
    ]
    timed.sort(key=lambda span: (span.start, span.end))
    cut = [span._replace(end=min(span.end, after.start)) for span, after in pairwise(timed)]
    return Tier(name, [span for span in cut + timed[-1:] if span.label and span.start < span.end])
