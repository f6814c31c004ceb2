"""Word by word: swapped words, WCPM and CPU, beside pocketsphinx and wav2vec2."""

import time
from collections.abc import Iterator
from difflib import SequenceMatcher
from importlib.util import find_spec

import numpy as np

from benchmarks.bench import Bench, cpu_seconds
from tonelark.analyzer import Analyzer, advance
from tonelark.audio.resample import RATE
from tonelark.events import Word
from tonelark.languages import language
from tonelark.languages.english.g2p import PHONES, Pronouncer
from tonelark.learn import corpora
from tonelark.speech.large import HUB_MODEL
from tonelark.speech.recogniser import load_recogniser
from tonelark.state import Floats
from training.words import minutes, sentences
from training.words.swaps import Vocabulary

Groups = dict[str, list[corpora.Utterance]]
_TICK = RATE // 10
_GARBAGE = 1e-3
"""The weight of a stray phone in pocketsphinx's grammar. It was not tuned."""


def run(bench: Bench) -> None:
    groups = sentences.left_out(bench.corpora)
    vocabulary = Vocabulary.of_corpora(bench.corpora)
    swapped_words(bench, groups if bench.full else _sample(groups, 20), vocabulary)
    readings = one_minute_readings(bench, groups, vocabulary)
    live_readers(bench, readings)
    peers(bench, _sample(groups, 24 if bench.full else 2), vocabulary)


def swapped_words(bench: Bench, groups: Groups, vocabulary: Vocabulary) -> None:
    read = sentences.through_analyzer()
    by_word, by_phone = (
        list(sentences.try_swaps(groups, vocabulary, read, swap)) for swap in ("word", "phone")
    )
    bench.table("One word of each prompt swapped", sentences.summarise(by_word, by_phone))


def one_minute_readings(
    bench: Bench, groups: Groups, vocabulary: Vocabulary
) -> list[minutes.Minute]:
    rng, rows, readings = np.random.default_rng(0), [], []
    for group, utterances in groups.items():
        own = [each for _ in range(2) for each in minutes.construct(utterances, vocabulary, rng)]
        if own := own if bench.full else own[:1]:
            rows.append(minutes.summarise(group, [minutes.follow(each) for each in own]))
            readings += own
    bench.table("Words correct per minute, on constructed readings", rows)
    return readings


def live_readers(bench: Bench, readings: list[minutes.Minute]) -> None:
    readers, seconds = 100, 20 if bench.full else 4
    own = [readings[reader % len(readings)] for reader in range(readers)]

    def cost(words: bool) -> float:
        analyzers = [Analyzer("reading", text=each.lines, words=words) for each in own]

        def play() -> None:
            for at in range(0, seconds * RATE, _TICK):
                for analyzer, reading in zip(analyzers, own, strict=True):
                    analyzer.feed(reading.samples[at : at + _TICK])
                advance(analyzers)

        return 1000 * cpu_seconds(play) / (readers * seconds)

    costs = {"with words": cost(True), "without words": cost(False)}
    bench.table(
        f"{readers} readers live, on a tick of 100 ms",
        [
            {"reading mode": name, "CPU ms a second": own, "readers a core": int(1000 / own)}
            for name, own in costs.items()
        ],
    )


def peers(bench: Bench, groups: Groups, vocabulary: Vocabulary) -> None:
    groups = {name: groups[name] for name in ("children", "native adults")}
    seconds = sum(each.record["seconds"] for own in groups.values() for each in own)
    rows = []
    for name, read in _readers(bench):
        before = time.process_time()
        outcomes = list(sentences.try_swaps(groups, vocabulary, read, "word"))
        cost = 1000 * (time.process_time() - before) / seconds
        rows += [
            {"recogniser": name}
            | {
                column: row[column]
                for column in ("speakers", "words", "accepted", "swaps", "caught")
            }
            | {"CPU ms a second": cost}
            for row in sentences.summarise(outcomes, [])
        ]
    bench.table("Beside other recognisers, on the same sentences", rows)


def _readers(bench: Bench) -> Iterator[tuple[str, sentences.Reader]]:
    yield "Tonelark", sentences.through_analyzer()
    if find_spec("pocketsphinx"):
        yield "pocketsphinx, prompt and garbage grammar", _pocketsphinx()
    if bench.full and find_spec("transformers"):
        load_recogniser(language("en"), HUB_MODEL)
        yield "wav2vec2 in our aligner", sentences.through_analyzer(recogniser=HUB_MODEL)


def _pocketsphinx() -> sentences.Reader:
    """As reading tutors use it: each word may be read, skipped or replaced by any phones."""
    from pocketsphinx import Decoder

    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL", fsgusefiller=True)
    for phone in PHONES:
        decoder.add_word(f"_{phone}", phone, False)

    def read(samples: Floats, prompt: list[str]) -> list[Word | None]:
        arcs = []
        for place, word in enumerate(prompt):
            if not decoder.lookup_word(word):
                decoder.add_word(word, " ".join(Pronouncer({})((word,)).ways[0]), False)
            arcs.append((place, place + 1, 1.0, word))
            arcs += [(place, place + 1, _GARBAGE, f"_{phone}") for phone in PHONES]
            arcs += [(place + 1, place + 1, _GARBAGE, f"_{phone}") for phone in PHONES]
        decoder.add_fsg("prompt", decoder.create_fsg("prompt", 0, len(prompt), arcs))
        decoder.activate_search("prompt")
        decoder.start_utt()
        decoder.process_raw((samples.clip(-1, 1) * 32767).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        heard = decoder.hyp().hypstr.split() if decoder.hyp() else []
        blocks = SequenceMatcher(None, prompt, heard, autojunk=False).get_matching_blocks()
        right = {block.a + offset for block in blocks for offset in range(block.size)}
        return [_verdict(index, word, index in right) for index, word in enumerate(prompt)]

    return read


def _verdict(index: int, text: str, right: bool) -> Word:
    label, miscue = ("correct", "C") if right else ("incorrect", "I")
    unknown = {"start": None, "end": None, "confidence": 1.0}
    return Word(index=index, text=text, label=label, miscue=miscue, error=not right, **unknown)


def _sample(groups: Groups, count: int) -> Groups:
    """Short sentences, spread over each group's speakers."""
    short = {
        name: [each for each in own if each.record.get("seconds", 0) < 6]
        for name, own in groups.items()
    }
    return {name: own[:: max(len(own) // count, 1)][:count] for name, own in short.items()}
