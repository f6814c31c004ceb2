"""`tonelark train`: models from a user's own recordings."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tonelark.errors import TonelarkError
from tonelark_clients.commands.data_options import Data, Database, open_store
from tonelark_clients.commands.learn_reading import train_reading

if TYPE_CHECKING:
    from tonelark.learn.tokens.train import Comparison

app = typer.Typer(help="Train a model on your own recordings.")

INDEX_HELP = "A table with path, speaker, gender, vowel and tone, and perhaps start and end."


@app.command()
def tokens(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the model to.")],
    index: Annotated[Path | None, typer.Argument(metavar="INDEX.csv", help=INDEX_HELP)] = None,
    method: Annotated[
        Literal["neural", "paper"],
        typer.Option(help="Adapt the shipped network, or fit the published method's SVMs."),
    ] = "neural",
    compare: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Score this model too: default, paper or a folder."),
    ] = None,
    study: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Train on this stored study, in place of an index."),
    ] = None,
    data: Data = None,
    database: Database = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model that is in --out.")
    ] = False,
) -> None:
    """Train a token model on an index, or on corrected sessions."""
    if (index and study) or not (index or study or data):
        raise TonelarkError(
            "bad_settings", "Give either an INDEX.csv, or --study or --data for stored sessions."
        )
    if (out / "model.json").exists() and not overwrite:
        raise TonelarkError(
            "exists", f"{out} already holds a model. Choose another --out, or add --overwrite."
        )
    from rich.console import Console

    from tonelark.learn.tokens.index import read_index
    from tonelark.learn.tokens.train import train_tokens

    with tempfile.TemporaryDirectory() as clips:
        takes = read_index(index or _stored_index(data, database, study, Path(clips)))
        out.mkdir(parents=True, exist_ok=True)
        with Console(stderr=True).status(f"Training on {len(takes):,} tokens"):
            comparison = train_tokens(takes, out, method, compare)
    _report(comparison, compare)
    typer.echo(f"\nSaved. Use it with: tonelark annotate --model {out} PATH")


app.command("reading")(train_reading)


def _stored_index(data: Path | None, database: str | None, study: str | None, clips: Path) -> Path:
    from tonelark.service.retraining.training_set import write_training_set
    from tonelark.store.streams import StreamFilter
    from tonelark.store.studies import resolve

    with open_store(data, database) as store:
        wanted = StreamFilter(study=resolve(store, study).id if study else None, mode="tokens")
        return write_training_set(store, wanted, clips)


def _report(comparison: "Comparison", compared: str | None) -> None:
    from tonelark.learn.scoring import markdown_table

    typer.echo(f"Tokens: {comparison.tokens:,}. Speakers: {comparison.speakers}.")
    for target, counts in comparison.labels.items():
        typer.echo(f"{target}: {', '.join(f'{label} ({n})' for label, n in counts.items())}")
        if len({label.casefold() for label in counts}) < len(counts):
            typer.echo(f"Some {target} labels differ only in letter case, and were kept apart.")
    rows = [{"model": "trained", **comparison.trained}]
    if comparison.current:
        rows.append({"model": compared, **comparison.current})
    typer.echo(f"\nMacro F1 on {comparison.held_out}:\n\n{markdown_table(rows)}")
    if None in comparison.trained.values():
        typer.echo("\nA dash: without those tokens, there were no labels left to tell apart.")
