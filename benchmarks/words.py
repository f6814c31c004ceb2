"""Word by word: WCPM, delay and CPU, beside pocketsphinx and wav2vec2."""

import time
from collections import defaultdict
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
from training.words import minutes, readers, trials
from training.words.swaps import Vocabulary, group_of, spoken_by

Groups = dict[str, list[corpora.Utterance]]
_TICK = RATE // 10
_GARBAGE = 1e-3
"""The weight of a stray phone in pocketsphinx's grammar. It was not tuned."""


def run(bench: Bench) -> None:
    groups, vocabulary = defaultdict(list), Vocabulary.of_corpora(bench.corpora)
    for each in spoken_by(bench.corpora, "test"):
        groups[group_of(each)].append(each)
    readings = one_minute_readings(bench, groups, vocabulary)
    live_readers(bench, readings)
    peers(bench, vocabulary)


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
    count, seconds = 80, 20 if bench.full else 4
    own = [readings[reader % len(readings)] for reader in range(count)]

    def cost(words: bool) -> float:
        analyzers = [Analyzer("reading", text=each.lines, words=words) for each in own]

        def play() -> None:
            for at in range(0, seconds * RATE, _TICK):
                for analyzer, reading in zip(analyzers, own, strict=True):
                    analyzer.feed(reading.samples[at : at + _TICK])
                advance(analyzers)

        return 1000 * cpu_seconds(play) / (count * seconds)

    costs = {"with words": cost(True), "without words": cost(False)}
    bench.table(
        f"{count} readers live, on a tick of 100 ms",
        [
            {"reading mode": name, "CPU ms a second": own, "readers a core": int(1000 / own)}
            for name, own in costs.items()
        ],
    )


def peers(bench: Bench, vocabulary: Vocabulary) -> None:
    children = [
        each for each in readers.sentences(bench.corpora, "test") if each.group == "children"
    ]
    sample = (
        children[:: 3 if bench.full else 60]
        + readers.passages(bench.corpora, "test")[:: 4 if bench.full else 20]
    )
    seconds, rows = sum(len(each.samples) for each in sample) / RATE, []
    swappers = trials.word_swappers(vocabulary, ["word"])
    for name, listen in _readers(bench):
        before = time.process_time()
        outcomes = list(trials.try_swaps(sample, swappers, listen))
        cost = 1000 * (time.process_time() - before) / seconds
        columns = ("speakers", "words", "accepted", "swaps", "caught: word")
        rows += [
            {
                "recogniser": name,
                **{column: row[column] for column in columns},
                "CPU ms a second": cost,
            }
            for row in trials.summarise(outcomes)
        ]
    bench.table("Beside other recognisers, on the same readings", rows)


def _readers(bench: Bench) -> Iterator[tuple[str, trials.Listener]]:
    yield "Tonelark", trials.through_analyzer()
    if find_spec("pocketsphinx"):
        yield "pocketsphinx, prompt and garbage grammar", _pocketsphinx()
    if bench.full and find_spec("transformers"):
        load_recogniser(language("en"), HUB_MODEL)
        yield "wav2vec2 in our aligner", trials.through_analyzer(recogniser=HUB_MODEL)


def _pocketsphinx() -> trials.Listener:
    """As reading tutors use it: each word may be read, skipped or replaced by any phones."""
    from pocketsphinx import Decoder

    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL", fsgusefiller=True)
    for phone in PHONES:
        decoder.add_word(f"_{phone}", phone, False)

    def read(samples: Floats, written: list[str]) -> tuple[list[Word | None], bool]:
        prompt = [word.lower().strip(".,:") for word in written]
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
        return [_verdict(index, word, index in right) for index, word in enumerate(prompt)], False

    return read


def _verdict(index: int, text: str, right: bool) -> Word:
    label, miscue = ("correct", "C") if right else ("incorrect", "I")
    unknown = {"start": None, "end": None, "confidence": 1.0}
    return Word(index=index, text=text, label=label, miscue=miscue, error=not right, **unknown)
