"""New speech without end, spliced from the clips, so that a network cannot learn their texts.

All the clips lie end to end on one tape, and a row lists frames of it. An English row is a walk
through one speaker's phones. It jumps from word to word, and from the middle of a phone to the
middle of the same phone elsewhere, which makes words that no dictionary has.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tonelark_models.encoder import STRIDE
from training.encoder.clips import IGNORED, IN_WORD, PAUSE, UNUSABLE, WORD_START, Clip, Segment

FRAMES, SOURCE_FRAMES = 1000, 1400
"""Of a row, and the most that it can take from the tape."""
SILENT = -1
SHARES = {
    "children": 0.17,
    "learners": 0.07,
    "natives": 0.17,
    "accents": 0.13,
    "synthetic": 0.08,
    "untranscribed": 0.1,
    "languages": 0.16,
    "mandarin": 0.08,
    "syllables": 0.04,
}
"""Children's recordings are few, but they are the readers."""
_UNLABELLED = 0.25
"""The share of a student's rows that are cut anywhere, and have only the teacher's labels."""
_MARGIN = 30
"""Frames that are kept of a pause, and left free at the end of a row for the look-ahead."""


class Style(NamedTuple):
    share: float
    word_jumps: float
    phone_jumps: float
    word_gaps: float = 0.02
    phone_gaps: float = 0
    slowest: float = 0.7


_STYLES = {
    "as read": Style(0.15, 0, 0, 0),
    "spliced": Style(0.55, 0.35, 0.06),
    "word by word": Style(0.25, 0.8, 0.08, word_gaps=0.9, slowest=0.45),
    "sounding out": Style(0.05, 0.8, 0.03, word_gaps=0.9, phone_gaps=0.3, slowest=0.3),
}


@dataclass
class Row:
    voice: str
    rate: float
    head: str = ""
    symbols: list[int] = field(default_factory=list)
    frames: list[int] = field(default_factory=list)
    qualities: list[int] = field(default_factory=list)

    @property
    def room(self) -> int:
        return int((FRAMES - _MARGIN) * self.rate) - len(self.frames)

    def add(self, frames: Sequence[int], quality: int = 0) -> None:
        self.frames += frames
        self.qualities += [quality] * len(frames)


class _Speaker:
    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self.words: list[int] = []
        self.by_phone: defaultdict[int, list[int]] = defaultdict(list)
        self.quiet: list[int] = []

    def add(self, clip: Clip, offset: int) -> None:
        for each in clip.segments:
            start, end = each.start + offset, each.end + offset
            if each.role == WORD_START:
                self.words.append(len(self.segments))
            if each.role in (WORD_START, IN_WORD):
                self.by_phone[each.phone].append(len(self.segments))
            elif each.role == PAUSE and each is clip.segments[0]:
                self.quiet += range(start + 2, end - 15)
                start = max(start, end - _MARGIN)
            elif each.role == PAUSE:
                end = min(end, start + _MARGIN)
            self.segments.append(Segment(start, end, each.role, each.phone, each.quality))


class Splicer:
    """`starts` is where each clip begins on the tape, and then the tape's length."""

    def __init__(self, clips: Sequence[Clip], starts: Sequence[int], unlabelled: bool) -> None:
        self._groups: defaultdict[str, list[tuple[Clip, range]]] = defaultdict(list)
        self._speakers: defaultdict[tuple[str, str], _Speaker] = defaultdict(_Speaker)
        self._unlabelled = _UNLABELLED * unlabelled
        for clip, start, stop in zip(clips, starts, starts[1:], strict=False):
            if unlabelled or clip.segments or clip.head:
                self._groups[clip.group].append((clip, range(start, stop)))
                self._speakers[clip.group, clip.speaker].add(clip, start)

    def batch(
        self, rows: int, group: str = ""
    ) -> tuple[list[Row], np.ndarray, np.ndarray, np.ndarray]:
        """The rows; their frames; each output frame's time in those; and each step's quality.

        Naming a `group` gives its speech as it was read.
        """
        names = [group] if group else list(self._groups)
        chosen = random.choices(names, [SHARES[name] for name in names], k=rows)
        made = [self._row(name, plain=bool(group)) for name in chosen]
        frames, qualities = (
            np.full((rows, SOURCE_FRAMES), SILENT),
            np.zeros((rows, SOURCE_FRAMES), int),
        )
        for place, row in enumerate(made):
            frames[place, : len(row.frames)] = row.frames
            qualities[place, : len(row.frames)] = row.qualities
        rng = np.random.default_rng(random.getrandbits(32))
        paces = rng.lognormal(0, 0 if group else 0.2, (rows, FRAMES // 20)).repeat(20, axis=1)
        # The end keeps an even pace, so that every label lies before the look-ahead.
        paces[:, -_MARGIN:] = paces[:, :-_MARGIN].mean(axis=1, keepdims=True)
        times = paces.cumsum(axis=1) - paces
        times *= np.array([[row.rate] for row in made]) / paces.mean(axis=1, keepdims=True)
        middles = times[:, STRIDE // 2 :: STRIDE].astype(int)
        return made, frames, times, np.take_along_axis(qualities, middles, axis=1)

    def _row(self, group: str, plain: bool) -> Row:
        clips = self._groups[group]
        clip, _ = random.choice(clips)
        [style] = random.choices(list(_STYLES.values()), [each.share for each in _STYLES.values()])
        if plain:
            style = _STYLES["as read"]
        # The learners are slow and the others fast, so each is stretched towards the other.
        slow = group in ("children", "learners", "synthetic")
        slowest = (style.slowest if clip.segments else 0.8) + 0.15 * slow
        row = Row(clip.voice, 1 if plain else random.uniform(slowest, 1.35 if slow else 1.15))
        if random.random() < 0.7:
            row.add(
                [SILENT] * random.randrange(random.choice([20, 60, 250]) if row.rate > 0.7 else 20)
            )
        speaker = self._speakers[clip.group, clip.speaker]
        if not plain and (random.random() < self._unlabelled or group == "untranscribed"):
            _crops(row, clips)
        elif speaker.words:
            _walk(row, speaker, style)
        else:
            _whole_clips(row, clips)
        return row


def _crops(row: Row, clips: Sequence[tuple[Clip, range]]) -> None:
    while row.room > 0:
        _, span = random.choice(clips)
        for _ in range(random.randint(1, 6)):
            start = random.randrange(len(span))
            row.add(span[start : start + min(random.randint(30, 400), row.room)], IGNORED)


def _whole_clips(row: Row, clips: Sequence[tuple[Clip, range]]) -> None:
    for clip, span in random.choices(clips, k=12):
        if clip.head and len(span) <= row.room:
            row.head = clip.head
            row.symbols += clip.symbols
            row.add(span, IGNORED)
            row.add([SILENT] * min(random.randrange(30), row.room))


def _walk(row: Row, speaker: _Speaker, style: Style) -> None:
    segments, at, row.head = speaker.segments, random.choice(speaker.words), "en"
    quiet = speaker.quiet if len(speaker.quiet) > 50 and random.random() < 0.7 else [SILENT]

    def gap(longest: int) -> None:
        start = random.randrange(len(quiet))
        row.add(
            [quiet[(start + frame) % len(quiet)] for frame in range(random.randint(4, longest))]
        )

    whole = (len(row.frames), 0)
    while row.room >= 0:
        own = segments[at % len(segments)]
        if own.role != IN_WORD:
            whole = (len(row.frames), len(row.symbols))
            if own.role == UNUSABLE or (
                own.role == WORD_START and random.random() < style.word_jumps
            ):
                own = segments[at := random.choice(speaker.words)]
            if own.role == WORD_START and row.symbols and random.random() < style.word_gaps:
                gap(60)
        elif random.random() < style.phone_gaps:
            gap(12)
        start = own.start
        if own.role != PAUSE:
            row.symbols.append(own.phone)
            if random.random() < style.phone_jumps:
                row.add(range(start, (start + own.end) // 2), own.quality)
                own = segments[at := random.choice(speaker.by_phone[own.phone])]
                start = (own.start + own.end) // 2
        row.add(range(start, own.end), own.quality)
        at += 1
    del row.frames[whole[0] :], row.qualities[whole[0] :], row.symbols[whole[1] :]
