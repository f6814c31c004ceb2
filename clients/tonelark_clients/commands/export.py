"""`tonelark export`: stored sessions as files."""

from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

import typer

from tonelark.errors import TonelarkError
from tonelark_clients.commands.data_options import Data, Database, open_store

_DAY = ["%Y-%m-%d"]


def export(
    streams: Annotated[
        list[str] | None, typer.Argument(help="Stream ids.", show_default="all that match")
    ] = None,
    format: Annotated[
        Literal["csv", "contours", "class", "textgrid", "eaf", "wav", "audio", "jsonl"],
        typer.Option(case_sensitive=False, help="What to write."),
    ] = "csv",
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("export"),
    study: Annotated[str | None, typer.Option(metavar="NAME", help="A class or study.")] = None,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="One speaker.")] = None,
    mode: Annotated[Literal["tokens", "reading"] | None, typer.Option(help="One mode.")] = None,
    since: Annotated[datetime | None, typer.Option(formats=_DAY, help="The first day.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=_DAY, help="The last day.")] = None,
    rejected: Annotated[
        bool, typer.Option("--rejected", help="Also put rejected takes in tables and clips.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
    data: Data = None,
    database: Database = None,
) -> None:
    """Write stored sessions for Praat, ELAN, R or a spreadsheet."""
    from tonelark.store import exports, studies
    from tonelark.store.recordings import to_export
    from tonelark.store.streams import STREAMS, StreamFilter

    with open_store(data, database) as store:
        for stream in streams or ():
            STREAMS.get(store, stream)  # A mistyped id is an error, and not a gap in the data.
        chosen = studies.resolve(store, study) if study else None
        zone = chosen.calendar.zone if chosen else None
        wanted = StreamFilter(
            ids=streams or None,
            study=chosen.id if chosen else None,
            speaker_name=speaker,
            mode=mode,
            since=since and since.replace(tzinfo=zone).astimezone(),
            until=until and (until + timedelta(days=1)).replace(tzinfo=zone).astimezone(),
        )
        found = to_export(store, wanted, format, rejected=rejected)
        if (first := next(found, None)) is None:
            raise TonelarkError("not_found", "No stored session matches. Widen the options.")
        written = exports.save(exports.export(chain([first], found), format), out, overwrite)
    typer.echo(
        f"Wrote {written[0]}." if len(written) == 1 else f"Wrote {len(written):,} files in {out}."
    )
