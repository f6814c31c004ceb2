"""Runs the chosen parts, and keeps their tables in one Markdown file."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.bench import Bench

# Each part's module and function.
SPEED = {
    "python": "files.run",
    "interfaces": "interfaces.run",
    "commands": "commands.run",
    "endurance": "endurance.run",
    "live": "live.run",
    "store": "store.run",
    "recorder": "recorder.run",
    "words": "words.run",
}
ACCURACY = {
    "tokens": "accuracy.tokens",
    "distortions": "accuracy.distortions",
    "gender": "accuracy.gender",
    "noises": "accuracy.noises",
    "vad": "frame_accuracy.speech_detection",
    "pitch": "frame_accuracy.pitch",
    "voices": "voices.run",
    "miscues": "word_accuracy.run",
    "formants": "frame_accuracy.formants",
}
PARTS = SPEED | ACCURACY | {"voices-tuning": "voices.tune", "miscues-tuning": "word_accuracy.tune"}
GROUPS = {"speed": list(SPEED), "accuracy": list(ACCURACY), "all": [*SPEED, *ACCURACY]}
_ROOT = Path(__file__).parents[1]


def main(
    parts: Annotated[
        list[str] | None,
        typer.Argument(help=f"Any of: {', '.join(GROUPS | PARTS)}.", show_default="speed"),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Longer inputs, and all the data.")] = False,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A token model to score; repeat it.", show_default="default, paper"),
    ] = None,
    corpora: Annotated[Path, typer.Option(exists=True)] = _ROOT.parent / "shared" / "corpora",
    out: Annotated[Path, typer.Option(help="For the tables and plots.")] = _ROOT
    / "build"
    / "bench",
) -> None:
    """Time and score Tonelark beside its peers, one thread each."""
    chosen = [part for name in parts or ["speed"] for part in GROUPS.get(name, [name])]
    if unknown := [name for name in chosen if name not in PARTS]:
        raise typer.BadParameter(f"'{unknown[0]}' is none of {', '.join(GROUPS | PARTS)}.")
    bench = Bench(corpora, out, full, tuple(model or ("default", "paper")))
    bench.begin()
    for name in chosen:
        module, function = PARTS[name].split(".")
        getattr(import_module(f"benchmarks.{module}"), function)(bench)
    print(f"The tables are in {bench.report}.")


if __name__ == "__main__":
    typer.run(main)
