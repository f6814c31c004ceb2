"""How well and how smoothly a sentence's words were read, for the fluency model."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from tonelark.reading.words.marking import WordMark


def describe(marks: list[WordMark]) -> dict[str, float]:
    said = [mark for mark in marks if mark.start is not None]
    times = [(mark.start or 0, mark.end or 0) for mark in said]
    gaps = [max(start - end, 0) for (_, end), (start, _) in pairwise(times)]
    paces = [(end - start) / mark.symbols for mark, (start, end) in zip(said, times, strict=True)]
    measures: Mapping[str, Sequence[float]] = {
        "word_probability": [mark.probability for mark in marks],
        "word_correct": [mark.miscue == "C" for mark in marks],
        "word_likeness": [mark.likeness for mark in said],
        "word_support": [mark.support for mark in said],
        "word_gap": gaps,
        "word_pauses": [gap > 0.25 for gap in gaps],
        "phone_seconds": paces,
        "extra_phones": [mark.lead for mark in said],
        "word_repeats": [mark.repeats + (mark.miscue == "D") for mark in said],
    }
    features = {name: float(np.mean(own or np.nan)) for name, own in measures.items()}
    features["least_word_support"] = min(measures["word_support"], default=np.nan)
    features["longest_word_gap"] = max(gaps, default=np.nan)
    features["phone_seconds_deviation"] = float(np.std(paces or np.nan))
    return features
