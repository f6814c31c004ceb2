"""Words accepted and swaps caught, through the analyzer, on readers that no model has heard."""

from collections.abc import Iterator
from typing import Any

from benchmarks.bench import Bench
from tonelark.learn.corpora import Part
from training.words import readers, trials
from training.words.swaps import Vocabulary
from training.words.trials import Outcome


def run(bench: Bench, part: Part = "test") -> None:
    for title, outcomes in experiments(bench, part):
        bench.table(title, trials.summarise(outcomes))


def tune(bench: Bench) -> None:
    run(bench, "tune")


def experiments(bench: Bench, part: Part, **options: Any) -> Iterator[tuple[str, list[Outcome]]]:
    folder, vocabulary = bench.corpora, Vocabulary.of_corpora(bench.corpora)
    listen, words = trials.through_analyzer(**options), readers.vowel_words(folder, part)
    sentences = [each for each in readers.sentences(folder, part) if len(each.words) <= 15]
    texts = readers.passages(folder, part) + sentences
    every_kind = (
        trials.word_swappers(vocabulary)
        if bench.full
        else trials.word_swappers(vocabulary, ("word", "sound"))
    )
    yield "Texts with some words swapped", list(trials.try_swaps(texts, every_kind, listen))
    for name, own in (("alone", words), ("in a list", readers.as_lists(words) * 6)):
        yield (
            f"Words that differ in their vowel, {name}",
            list(trials.try_swaps(own, trials.vowel_swappers(), listen, 6)),
        )
    texts = [each for each in texts if each.group not in ("adult learners", "native adults")]
    for name, spoil in (
        ("babble at 10 dB", readers.in_babble),
        ("real rooms' echo", readers.in_echo),
    ):
        swappers = trials.word_swappers(vocabulary, ["word"])
        yield f"In {name}", list(trials.try_swaps(spoil(texts, folder, part), swappers, listen))
