"""`tonelark annotate`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from tonelark_clients.commands.options import Analysis, with_groups

Format = Literal["table", "jsonl", "csv", "textgrid", "eaf", "contours", "wav", "class"]


@with_groups
def annotate(
    paths: Annotated[
        list[Path], Argument(metavar="PATH", readable=False, help="Recordings and folders.")
    ],
    analysis: Analysis,
    format: Annotated[
        Format | None,
        Option(
            case_sensitive=False,
            help="contours: a row for each F0 point. wav: a file for each token. "
            "class: a row for each reading.",
            show_default="table, or csv with --out",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            file_okay=False,
            help="Where to write.",
            show_default="the screen; textgrid and eaf go beside the recordings",
        ),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that exist.")] = False,
    textgrid: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            exists=True,
            help="Label the intervals of this TextGrid, or of those in this folder.",
        ),
    ] = None,
    tier: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Label this tier of --textgrid, or of the TextGrid beside each recording.",
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Files at a time.", show_default="one for each core"),
    ] = None,
) -> None:
    """Annotate recordings and folders of them.

    A bad file is reported and the rest are still done; the exit status is then 1.
    """
    from tonelark_clients.batch.output import Destination, deliver
    from tonelark_clients.batch.plan import plan

    destination = Destination(format or "table", out, overwrite)
    destination.check(frames=analysis.frames)
    batch = plan(paths, analysis.settings(), textgrid, tier)
    if not deliver(batch, destination, jobs):
        raise Exit(1)
