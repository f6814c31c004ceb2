"""Refits the endpointer, the syllable tracker or the segmenter to the shipped networks.

Each search starts from the shipped numbers. Fit the tracker before the segmenter, which counts its
syllables, and both before the reading model.
"""

from pathlib import Path
from typing import Any, Literal

import msgspec
import typer

from tonelark.reading.sentences import segmenter
from tonelark.reading.syllables import tracker
from tonelark.tokens import endpoint
from tonelark_models.storage import SHIPPED, load_model, save_model
from training.thresholds.search import search
from training.thresholds.tokens import endpointer_score

Part = Literal["endpointer", "tracker", "segmenter"]


def main(
    part: Part,
    corpora: Path,
    work: Path,
    speakers: int = 100,
    examples: int = 8,
    rounds: int = 3,
    save: bool = True,
) -> None:
    """`examples` are each speaker's readings for the segmenter, or dozens of tokens."""
    if part == "endpointer":
        score = endpointer_score(corpora, 12 * examples)
        found: tuple[Any, float, float] = search(endpoint.shipped_fit(), score, rounds)
    else:
        # Late: forced alignment needs pocketsphinx.
        from training.reading.align import alignments
        from training.reading.sessions import Material
        from training.thresholds.reading import segmenter_score, tracker_score

        work.mkdir(parents=True, exist_ok=True)
        material = Material(corpora, alignments(corpora, work / "alignments.json"), "tune")
        chosen = material.speakers()[:speakers]
        if part == "tracker":
            found = search(tracker.shipped_fit(), tracker_score(material, chosen), rounds)
        else:
            ends = segmenter_score(material, chosen, examples)
            found = search(segmenter.shipped_fit(), ends, rounds)
    best, before, after = found
    print(f"{best}\nOn the examples that it was fitted to: {before:.3f} before, {after:.3f} after.")
    if save and after > before:
        stored = load_model(SHIPPED / ("listener" if part == "endpointer" else "nuclei"))
        config = stored.config | {part: msgspec.to_builtins(best)}
        save_model(stored.folder, stored.kind, config, stored.arrays)


if __name__ == "__main__":
    typer.run(main)
