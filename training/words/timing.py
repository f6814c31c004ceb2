"""Fits where words are placed: the search's costs, and how far a word reaches beyond its peaks."""

from collections.abc import Sequence

import numpy as np

from tonelark.languages.english.g2p import Pronouncer
from tonelark.materials.passage import read_passage
from tonelark.speech.aligner import Aligner
from tonelark.speech.attempts import NO_ATTEMPT, examine
from tonelark.speech.phone_text import PhoneText
from tonelark.speech.recogniser import Recogniser
from tonelark.speech.search import SearchFit
from training.thresholds.search import search
from training.words.swaps import Vocabulary
from training.words.takes import Take

_SWAPPED, _UNREAD, _UNWRITTEN = 0.12, 0.06, 0.04
_CLOSE_SECONDS = 0.25


def margins(by: Recogniser, takes: Sequence[Take]) -> list[float]:
    """Medians against forced alignment, of takes that are as they were recorded."""
    found = []
    for source, scores in takes:
        if source.times and len(text := _text(by, source.words)) == len(source.words):
            for visit in Aligner(text, by).align_whole(scores):
                first = examine(visit, NO_ATTEMPT, scores, 0, text, by).peaks[0]
                start, end = source.times[visit.word]
                found.append((first * by.step - start, end - visit.until * by.step))
    return np.median(found, axis=0).round(2).tolist()


def search_costs(by: Recogniser, takes: Sequence[Take], vocabulary: Vocabulary) -> SearchFit:
    """Those that best keep words in their places when the prompt has slips and gaps."""
    rng, cases = np.random.default_rng(0), []
    for source, scores in takes:
        plain = Aligner(_text(by, source.words), by).align_whole(scores)
        if [visit.word for visit in plain] != list(range(len(source.words))):
            continue
        prompt, ends = [], {}
        for word, visit in zip(source.words, plain, strict=True):
            if rng.random() < _UNREAD:
                prompt.append(vocabulary.swap(word, "word", rng) or word)
            if (draw := rng.random()) > _UNWRITTEN or not prompt:
                ends[len(prompt)] = visit.until
                prompt.append((draw > 1 - _SWAPPED and vocabulary.swap(word, "word", rng)) or word)
        cases.append((_text(by, prompt), scores, ends))

    def score(fit: SearchFit) -> float:
        by.search, hits, counted = fit, 0, 0
        for text, scores, ends in cases:
            visits = Aligner(text, by).align_whole(scores)
            hits += sum(
                abs(each.until - ends.get(each.word, -99)) * by.step <= _CLOSE_SECONDS
                for each in visits
            )
            counted += len(visits) + len(ends)
        return 2 * hits / counted

    best, before, after = search(by.search, score, rounds=2)
    print(f"{best}\nWords in their places: {before:.3f} before, {after:.3f} after.")
    return best


def _text(by: Recogniser, words: list[str]) -> PhoneText:
    return PhoneText(read_passage([" ".join(words)], "en"), by.symbols, Pronouncer({}))
