"""Refits all that judges a word to the shipped encoder: `python -m training.words CORPORA WORK`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import typer

from tonelark.languages import language
from tonelark.speech import large
from tonelark.speech.recogniser import EncoderRecogniser, Recogniser
from tonelark_models.storage import SHIPPED, load_model, save_model
from training.words import letters, takes, timing, verdicts
from training.words.examples import collect
from training.words.swaps import Vocabulary

Part = Literal["verdicts", "suitability", "search", "large", "letters"]
_PROMPTS, _VOICES = 2, 3
_LONG_READING = 8
"""Sentences."""


def main(
    corpora: Path,
    work: Annotated[Path, typer.Argument(help="The folder that `training.encoder` used.")],
    only: Part | None = None,
    threshold: Annotated[float | None, typer.Option(help="In place of the shipped one.")] = None,
) -> None:
    """`python -m benchmarks miscues-tuning` shows what a threshold does to the tuning speakers."""
    if only in (None, "letters"):
        sounds, arrays = letters.train()
        save_model(SHIPPED / "letters-en", "letters", {"sounds": sounds}, arrays)
    sources, vocabulary = takes.sources(corpora, work), Vocabulary.of_corpora(corpora)
    folder = SHIPPED / f"verdicts-{language('en').symbols}"
    by: Recogniser = EncoderRecogniser(load_model(folder))
    if only in (None, "verdicts"):
        heard = list(takes.takes(by, sources, corpora, _VOICES))
        fit(by, heard, vocabulary, _PROMPTS, threshold)
        _save(folder, by, margins=timing.margins(by, heard[: len(sources)]))
    if only in (None, "suitability"):
        heard = [
            *takes.takes(by, sources[::2], corpora, 0),
            *takes.harsh_takes(by, sources, corpora),
        ]
        rng = np.random.default_rng(0)
        by.verdicts = verdicts.fit_suitability(
            list(collect(by, heard, vocabulary, rng, _LONG_READING)), by
        )
        _save(folder, by)
    if only in (None, "search"):
        heard = list(takes.takes(by, sources[::3], corpora, 1))
        _save(folder, by, search=msgspec.to_builtins(timing.search_costs(by, heard, vocabulary)))
    if only in (None, "large"):
        by = large.load_large(large.HUB_MODEL)
        heard = [takes.Take(each, by.scores_of(each.samples)) for each in sources[::5]]
        fit(by, heard, vocabulary, 6 * _PROMPTS, None)
        _save(SHIPPED / "verdicts-large", by)


def fit(
    by: Recogniser,
    heard: list[takes.Take],
    vocabulary: Vocabulary,
    prompts: int,
    threshold: float | None,
) -> None:
    """Each take is aligned to this many changed prompts."""
    rng = np.random.default_rng(0)
    by.verdicts = verdicts.fit_confusions(list(collect(by, heard[::3], vocabulary, rng)), by)
    examples = [each for _ in range(prompts) for each in collect(by, heard, vocabulary, rng)]
    by.verdicts = verdicts.fit_network(examples, by)
    if threshold:
        by.verdicts = replace(by.verdicts, threshold=np.float32(threshold))


def _save(folder: Path, by: Recogniser, **config: Any) -> None:
    save_model(folder, "verdicts", load_model(folder).config | config, asdict(by.verdicts))


if __name__ == "__main__":
    typer.run(main)
