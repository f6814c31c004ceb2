"""Rebuilds the shipped models that follow a reader: `python -m training.phones CORPORA WORK`."""

from pathlib import Path
from typing import Annotated

import typer

from training.phones import ship
from training.phones.fit import fit


def main(
    corpora: Path,
    work: Annotated[Path, typer.Argument(help="A folder for spectra and the checkpoint.")],
    minutes: Annotated[float, typer.Option(help="How long the network trains.")] = 50,
    large: Annotated[bool, typer.Option(help="Fit the verdicts for wav2vec2 too.")] = True,
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    ship.ship_letters()
    ship.ship_phones(fit(corpora, work, minutes), corpora, work)
    if large:
        ship.ship_large_verdicts(corpora)


typer.run(main)
