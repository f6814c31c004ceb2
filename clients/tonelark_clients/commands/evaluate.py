"""`tonelark evaluate`: scores on speakers left out of training."""

import json
from pathlib import Path
from typing import Annotated

import typer

from tonelark.errors import TonelarkError
from tonelark_clients.commands.learn_reading import evaluate_reading
from tonelark_clients.commands.options import items
from tonelark_clients.commands.train import INDEX_HELP

app = typer.Typer(help="Score models on labelled recordings.")


@app.command()
def tokens(
    index: Annotated[Path, typer.Argument(metavar="INDEX.csv", help=INDEX_HELP)],
    speakers: Annotated[
        str | None,
        typer.Option(
            metavar="N,N",
            help="Cross-validate with this many training speakers.",
            show_default="all but one",
        ),
    ] = None,
    repeats: Annotated[
        int, typer.Option(min=1, max=100, help="Choices of training speakers for each number.")
    ] = 5,
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model", metavar="MODEL", help="Score default, paper or a folder. Repeat to compare."
        ),
    ] = None,
    conditions: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,NAME",
            help="With --model: quiet, babble, telephone, hum, faint and others, or all.",
            show_default="quiet",
        ),
    ] = None,
    corpora: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The public corpora, for babble.")
    ] = None,
    vowels: Annotated[
        str | None, typer.Option(metavar="e,i,u", help="Only the tokens with these vowels.")
    ] = None,
    per_speaker: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="At most this many tokens a speaker.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save scores.json and the plots here.")
    ] = None,
) -> None:
    """Cross-validate the published method and its baselines, or score trained models."""
    if model and speakers:
        raise TonelarkError("bad_settings", "Give --speakers to cross-validate, or --model.")
    if conditions and not model:
        raise TonelarkError("bad_settings", "--conditions is for a trained model. Give --model.")
    if not all(size.isdecimal() for size in items(speakers)):
        raise TonelarkError("bad_settings", "--speakers takes whole numbers, such as 2,10,15.")
    from rich.console import Console

    from tonelark.learn.scoring import markdown_table
    from tonelark.learn.tokens.conditions import NAMES
    from tonelark.learn.tokens.evaluate import compare_classifiers, compare_models
    from tonelark.learn.tokens.index import by_speaker, read_index, select

    inventory = items(vowels) or None
    takes = select(read_index(index), inventory, per_speaker)
    if model:
        names = items(conditions) or ["quiet"]
        if names == ["all"]:
            names = [name for name in NAMES if corpora or name != "babble"]
        comparing = compare_models(takes, model, names, inventory, corpora, out)
    else:
        sizes = [int(size) for size in items(speakers)] or [len(by_speaker(takes)) - 1]
        comparing = compare_classifiers(takes, sizes, repeats, out)
    with Console(stderr=True).status(f"Evaluating on {len(takes):,} tokens"):
        tables = dict(comparing)
    for title, rows in tables.items():
        typer.echo(f"{title}\n\n{markdown_table(rows)}\n")
    if out:
        (out / "scores.json").write_text(json.dumps(tables, indent=1), encoding="utf-8")
    typer.echo(f"The scores and plots are in {out}." if out else "For plots, add --out DIR.")


app.command("reading")(evaluate_reading)
