"""Reading sessions of a known category, spliced from one speaker's sentences.

No public recordings carry the categories. Every construction cuts each sentence into words and
joins them again with the same fades, hesitations and room tone, so the editing gives nothing away.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from tonelark.audio.resample import RATE
from tonelark.events import Category, Miscue
from tonelark.learn import augment
from tonelark.state import Floats
from training.reading.garble import GARBLES, HELD_OUT_GARBLES, Garble, droned, faded

Span = tuple[float, float]


@dataclass(frozen=True)
class Take:
    """One sentence as it was read, with each word's start and end in seconds."""

    samples: Floats
    words: list[str]
    spans: Sequence[Sequence[float]]
    vowels: Sequence[Sequence[float]] = ()


@dataclass(frozen=True)
class Piece:
    """A word of the prompt, a sound, or both. `silence` seconds follow it."""

    text: str | None
    sound: Floats | None
    miscue: Miscue = "C"
    silence: float = 0


@dataclass(frozen=True)
class ConstructedReading:
    samples: Floats
    sentences: list[str]
    cues: list[Span]
    """When each sentence is on the screen."""
    spoken: list[Span | None]
    """From its first word to its last."""
    miscues: list[Miscue]
    """For each word of the prompt."""


Line = list[Piece]
Edit = Callable[[Line, Line, float, Generator], Line]
"""From a sentence, another by the same speaker, and the share of words to spoil."""


def _left_out(piece: Piece, wait: float) -> Piece:
    seconds = 0 if piece.sound is None else len(piece.sound) / RATE
    return Piece(piece.text, None, "M", wait * (seconds + piece.silence))


def _chosen(line: Line, share: float, rng: Generator) -> list[bool]:
    count = int(len(line) * share + rng.random())
    return [place < count for place in rng.permutation(len(line)).tolist()]


def _plain(line: Line, other: Line, share: float, rng: Generator) -> Line:
    return line


def _hesitant(line: Line, other: Line, share: float, rng: Generator) -> Line:
    return [
        replace(piece, silence=piece.silence + rng.uniform(0.25, 1.3) * chosen)
        for piece, chosen in zip(line, _chosen(line, share / 2, rng), strict=True)
    ]


def _repeats(line: Line, other: Line, share: float, rng: Generator) -> Line:
    edited = []
    for piece, chosen in zip(line, _chosen(line, share / 4, rng), strict=True):
        if chosen and piece.sound is not None:
            attempt = piece.sound[: int(len(piece.sound) * rng.choice([0.6, 1]))]
            edited.append(Piece(None, attempt, silence=rng.uniform(0.1, 0.5)))
        edited.append(replace(piece, miscue="D") if chosen else piece)
    return edited


def _rereads(line: Line, other: Line, share: float, rng: Generator) -> Line:
    """Now and then the reader goes back two or three words."""
    first = int(rng.integers(len(line)))
    phrase = line[first : first + int(rng.integers(2, 4))] * (rng.random() < share)
    tried = [replace(piece, text=None) for piece in phrase]
    return [*line[:first], *tried, Piece(None, None, silence=0.4 * bool(tried)), *line[first:]]


def _fillers(line: Line, other: Line, share: float, rng: Generator) -> Line:
    um = droned(np.concatenate([piece.sound for piece in other]), rng)[: RATE // 3]
    edited = []
    for piece, chosen in zip(line, _chosen(line, share / 4, rng), strict=True):
        edited += [Piece(None, um, silence=rng.uniform(0.05, 0.4))] * chosen + [piece]
    return edited


def _slips(line: Line, other: Line, share: float, rng: Generator) -> Line:
    """A good reader leaves out or mistakes a word now and then."""
    wrong = other[rng.integers(len(other))]
    return [
        piece
        if not chosen or piece.text == wrong.text
        else _left_out(piece, rng.random())
        if rng.random() < 0.5
        else replace(piece, sound=wrong.sound, miscue="I")
        for piece, chosen in zip(line, _chosen(line, share / 5, rng), strict=True)
    ]


def _words_cut(line: Line, other: Line, share: float, rng: Generator, wait: float) -> Line:
    return [
        _left_out(piece, wait) if chosen else piece
        for piece, chosen in zip(line, _chosen(line, share, rng), strict=True)
    ]


def _falls_behind(line: Line, other: Line, share: float, rng: Generator) -> Line:
    read = _chosen(line, share, rng).count(False)
    return line[:read] + [_left_out(piece, 0.5) for piece in line[read:]]


def _phrase_skipped(line: Line, other: Line, share: float, rng: Generator) -> Line:
    count = _chosen(line, share, rng).count(True)
    first = rng.integers(len(line) - count + 1)
    return [_left_out(p, 0.2) if 0 <= n - first < count else p for n, p in enumerate(line)]


def _long_words_dodged(line: Line, other: Line, share: float, rng: Generator) -> Line:
    longest = sorted(range(len(line)), key=lambda place: -len(line[place].text or ""))
    dodged = longest[: _chosen(line, share, rng).count(True)]
    return [_left_out(p, rng.random()) if n in dodged else p for n, p in enumerate(line)]


def _long_prompt(line: Line, other: Line, share: float, rng: Generator) -> Line:
    count = round(len(line) * share / (1 - share))
    return line + [_left_out(other[place % len(other)], 0) for place in range(count)]


def _screens_unread(line: Line, other: Line, share: float, rng: Generator) -> Line:
    return [_left_out(piece, 1) for piece in line] if rng.random() < share else line


def _unrelated(line: Line, other: Line, share: float, rng: Generator) -> Line:
    prompt = [Piece(piece.text, None, "I") for piece in line]
    return prompt + [replace(piece, text=None) for piece in other]


def _shuffled(line: Line, other: Line, share: float, rng: Generator) -> Line:
    return _unrelated(line, [line[place] for place in rng.permutation(len(line))], share, rng)


def _garbled(line: Line, other: Line, share: float, rng: Generator, garble: Garble) -> Line:
    sounds = [piece.sound for piece in line if piece.sound is not None]
    speech = np.concatenate(sounds)
    changed = garble(speech, rng)
    changed = changed * np.float32(speech.std() / changed.std())
    parts = np.split(changed, np.cumsum([len(sound) for sound in sounds[:-1]]))
    # Half of such readers get a few words right.
    return [
        piece if kept else replace(piece, sound=part, miscue="I")
        for piece, part, kept in zip(line, parts, _chosen(line, 0.5 - share, rng), strict=True)
    ]


@dataclass(frozen=True)
class Construction:
    category: Category
    edit: Edit
    audible: bool = True
    """False where only a recogniser can tell."""
    needs_screens: bool = False
    held_out: bool = False
    """True if no shipped model may learn from it."""


CONSTRUCTIONS = {
    "plain": Construction("correct", _plain),
    "hesitant": Construction("correct", _hesitant),
    "repeats": Construction("correct", _repeats),
    "slips": Construction("correct", _slips),
    "rereads": Construction("correct", _rereads, held_out=True),
    "fillers": Construction("correct", _fillers, held_out=True),
    "words_silenced": Construction("missed", partial(_words_cut, wait=1)),
    "words_cut": Construction("missed", partial(_words_cut, wait=0)),
    "falls_behind": Construction("missed", _falls_behind),
    "long_prompt": Construction("missed", _long_prompt),
    "screens_unread": Construction("missed", _screens_unread, needs_screens=True),
    "phrase_skipped": Construction("missed", _phrase_skipped, held_out=True),
    "long_words_dodged": Construction("missed", _long_words_dodged, held_out=True),
    **{
        garble.__name__: Construction(
            "incorrect", partial(_garbled, garble=garble), held_out=garble in HELD_OUT_GARBLES
        )
        for garble in GARBLES + HELD_OUT_GARBLES
    },
    "shuffled": Construction("incorrect", _shuffled, audible=False),
    "unrelated": Construction("incorrect", _unrelated, audible=False),
}


def construct(
    takes: Sequence[Take], construction: Construction, rng: Generator, sentences: int = 8
) -> ConstructedReading:
    """A session from some of one speaker's takes, each read once."""
    order = [takes[place] for place in rng.permutation(len(takes))]
    share, usual_gap = rng.uniform(0.36, 0.66), rng.uniform(0.4, 1.6)
    sounds: list[Floats] = []
    texts, starts, spoken, miscues = [], [], [], []
    at, lead = 0.0, rng.uniform(0.1, 0.8)
    for place, take in enumerate(order[:sentences]):
        other = order[(place + max(1, min(sentences, len(order) // 2))) % len(order)]
        line = construction.edit(_pieces(take), _pieces(other), share, rng)
        line = _hesitant(line, line, 0.04, rng)
        gap = 0 if rng.random() < 0.05 else usual_gap * rng.lognormal(0, 0.35)
        line = [Piece(None, None, silence=lead), *line[:-1], replace(line[-1], silence=0)]
        lead = gap * rng.uniform(0.2, 0.6)
        line.append(Piece(None, None, silence=gap - lead + 0.3 * (place == sentences - 1)))
        starts.append(at)
        heard = []
        for piece in line:
            if piece.sound is not None:
                sounds.append(faded(piece.sound))
                heard += [at, at := at + len(piece.sound) / RATE]
            if piece.silence:
                sounds.append(_room_tone(take, piece.silence, rng))
                at += len(sounds[-1]) / RATE
        if at - starts[-1] < 0.5:
            sounds.append(_room_tone(take, 0.5, rng))
            at += 0.5
        texts.append(" ".join(piece.text for piece in line if piece.text).capitalize() + ".")
        miscues += [piece.miscue for piece in line if piece.text]
        spoken.append((heard[0], heard[-1]) if heard else None)
    return ConstructedReading(
        np.concatenate(sounds), texts, list(pairwise([*starts, at])), spoken, miscues
    )


def joined(takes: Sequence[Take], gaps: Sequence[float]) -> ConstructedReading:
    """Whole recordings as they are, each followed by its gap of digital silence."""
    clips = [
        np.pad(take.samples, (0, round(gap * RATE))) for take, gap in zip(takes, gaps, strict=True)
    ]
    cues = list(pairwise((np.cumsum([0, *map(len, clips)]) / RATE).tolist()))
    return ConstructedReading(
        np.concatenate(clips),
        [" ".join(take.words).capitalize() + "." for take in takes],
        cues,
        [(at + t.spans[0][0], at + t.spans[-1][1]) for t, (at, _) in zip(takes, cues, strict=True)],
        ["C" for take in takes for _ in take.words],
    )


def _pieces(take: Take) -> Line:
    following = [start for start, _ in take.spans[1:]] + [take.spans[-1][1]]
    return [
        Piece(word, take.samples[int(start * RATE) : int(end * RATE)], silence=stop - end)
        for word, (start, end), stop in zip(take.words, take.spans, following, strict=True)
    ]


def _room_tone(take: Take, seconds: float, rng: Generator) -> Floats:
    """The take's own quietest moment, back and forth."""
    size = RATE // 8
    moments = take.samples[: len(take.samples) // size * size].reshape(-1, size)
    quietest = moments[moments.std(axis=1).argmin()]
    return augment.looped(np.concatenate((quietest, quietest[::-1])), int(seconds * RATE), rng)
