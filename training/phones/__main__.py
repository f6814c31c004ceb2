"""Rebuilds the shipped models that follow a reader: `python -m training.phones CORPORA WORK`."""

from pathlib import Path
from typing import Annotated

import typer

from tonelark_models.storage import SHIPPED
from training.phones import ship
from training.phones.fit import fit
from training.reading.align import alignments


def main(
    corpora: Path,
    work: Annotated[Path, typer.Argument(help="A folder for alignments and the checkpoint.")],
    minutes: Annotated[float, typer.Option(help="The longest that the network trains.")] = 120,
    large: Annotated[bool, typer.Option(help="Fit the verdicts for wav2vec2 too.")] = True,
    out: Annotated[Path, typer.Option(help="Where the models' folders go.")] = SHIPPED,
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    times = alignments(corpora, work / "alignments.json")
    ship.ship_phones(fit(corpora, times, work / "phones.pt", minutes), corpora, out / "phones-en")
    ship.ship_letters(out / "letters-en")
    if large:
        ship.ship_large_verdicts(corpora, out / "verdicts-large")


typer.run(main)
