"""`tonelark train reading` and `tonelark evaluate reading`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tonelark.errors import TonelarkError

if TYPE_CHECKING:
    from tonelark.learn.reading.evaluate import Tables
    from tonelark.learn.reading.index import Recording

Index = Annotated[
    Path,
    typer.Argument(
        metavar="INDEX",
        help="A table with path, speaker, text, and category, labels or fluency. "
        "Or a folder in the MPS layout.",
    ),
]


def train_reading(
    index: Index,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the model to.")],
    scheme: Annotated[
        Literal["tonelark", "one-stage", "P", "Q"],
        typer.Option(help="Our forest, or one of the published method's."),
    ] = "tonelark",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model that is in --out.")
    ] = False,
) -> None:
    """Train a reading model on your own categories, word labels or fluency scores."""
    if (out / "model.json").exists() and not overwrite:
        raise TonelarkError(
            "exists", f"{out} already holds a model. Choose another --out, or add --overwrite."
        )
    from tonelark.learn.reading.evaluate import train

    _run(index, out, lambda recordings: train(recordings, out, scheme))
    typer.echo(f"Saved. Use it with: tonelark annotate --mode reading --model {out} PATH")


def evaluate_reading(
    index: Index,
    model: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="A trained model, in place of the shipped one."),
    ] = None,
    recogniser: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Score a large recogniser too: a hub name or a folder."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save scores.json and the plots here.")
    ] = None,
) -> None:
    """Score a reading model with and without words, and cross-validate the published method."""
    from tonelark.learn.reading.evaluate import evaluate

    _run(index, out, lambda recordings: evaluate(recordings, model, recogniser, out))
    typer.echo(f"The scores and plots are in {out}." if out else "For plots, add --out DIR.")


def _run(index: Path, out: Path | None, job: "Callable[[list[Recording]], Tables]") -> None:
    from collections import Counter

    from rich.console import Console

    from tonelark.learn.reading.evaluate import plot_clusters
    from tonelark.learn.reading.index import read_recordings
    from tonelark.learn.scoring import markdown_table

    recordings, clusters = read_recordings(index)
    with Console(stderr=True).status(f"Working on {len(recordings):,} recordings"):
        tables = job(recordings)
    counts = Counter(each.category or "no category" for each in recordings)
    listed = ", ".join(f"{count} {name}" for name, count in counts.items())
    typer.echo(f"Speakers: {len({each.speaker for each in recordings})}. Recordings: {listed}.\n")
    for title, rows in tables.items():
        typer.echo(f"{title}\n\n{markdown_table(rows)}\n")
    if not any("model as it is" not in title for title in tables):
        typer.echo("To cross-validate, give two categories with three or more speakers each.")
    if out:
        out.mkdir(parents=True, exist_ok=True)
        (out / "scores.json").write_text(json.dumps(tables, indent=1), encoding="utf-8")
        if clusters:
            plot_clusters(out / "clusters.png", clusters, recordings)
