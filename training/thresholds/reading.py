"""Scores the syllable tracker's and the segmenter's numbers on the tuning speakers' readings."""

from collections.abc import Callable, Sequence
from itertools import cycle

import numpy as np

from tonelark.events import Annotation, Sentence, Syllable
from tonelark.frames import STEP, Frames
from tonelark.frames.front_end import measure_whole
from tonelark.reading.annotator import ReadingAnnotator
from tonelark.reading.sentences.segmenter import Segmenter, SegmenterFit
from tonelark.reading.syllables.tracker import SyllableTracker, TrackerFit, flushing, scan_all
from tonelark.settings import Settings
from training.reading.constructions import CONSTRUCTIONS, construct, joined
from training.reading.report import ends_close, vowels_hit
from training.reading.sessions import Material, Room
from training.reading.speakers import Speaker

_ROOMS: tuple[Room, ...] = ("quiet", "babble", "classmate")
_SENTENCES = 8


def tracker_score(material: Material, speakers: Sequence[Speaker]) -> Callable[[TrackerFit], float]:
    """F1 of the syllables against the aligned vowels, in each room."""
    rng, examples = np.random.default_rng(0), []
    for speaker in speakers:
        takes = speaker.takes[:_SENTENCES]
        reading = joined(takes, rng.uniform(0.3, 1, len(takes)).tolist())
        vowels = [
            (at + start, at + end)
            for take, (at, _) in zip(takes, reading.cues, strict=True)
            for start, end in take.vowels
        ]
        for room in _ROOMS:
            rows = measure_whole(material.in_room(reading, room, rng)).rows
            examples.append((scan_all([(SyllableTracker(), flushing(rows))])[0], vowels))

    def score(fit: TrackerFit) -> float:
        hits = counted = 0
        for blocks, vowels in examples:
            tracker = SyllableTracker(fit)
            events = [event for block in blocks for event in tracker.follow(block)]
            times = [event.time for event in events if isinstance(event, Syllable)]
            hits, counted = hits + vowels_hit(vowels, times), counted + len(times) + len(vowels)
        return 2 * hits / counted

    return score


def segmenter_score(
    material: Material, speakers: Sequence[Speaker], per_speaker: int
) -> Callable[[SegmenterFit], float]:
    """The share of sentence ends found within 300 ms. One reading in four has words followed."""
    rng, examples = np.random.default_rng(0), []
    usable = [each for each in CONSTRUCTIONS.values() if not (each.held_out or each.needs_screens)]
    kinds = cycle(usable[place] for place in rng.permutation(len(usable)))
    for number, speaker in enumerate([*speakers] * per_speaker):
        reading = construct(speaker.takes, next(kinds), rng, _SENTENCES)
        frames = measure_whole(material.in_room(reading, "any", rng))
        words = number % 4 == 3
        settings = Settings(mode="reading", text=reading.sentences, language="en", words=words)
        examples.append((settings, frames, reading.spoken))

    def score(fit: SegmenterFit) -> float:
        close = [
            is_close
            for settings, frames, spoken in examples
            for is_close in ends_close(_sentences(settings, frames, fit), spoken)
        ]
        return float(np.mean(close))

    return score


def _sentences(settings: Settings, frames: Frames, fit: SegmenterFit) -> list[Sentence]:
    annotator = ReadingAnnotator(settings)
    annotator.state.sentences.segmenter = Segmenter(fit)
    events: list[Annotation] = [event for _, event in annotator.step(frames)]
    events += annotator.finish(frames.stop * STEP)
    return [event for event in events if isinstance(event, Sentence)]
