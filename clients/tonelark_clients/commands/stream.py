"""`tonelark stream`."""

from math import inf
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tonelark_clients.commands.options import Analysis, Session, with_groups

_LONGEST_TITLE = 200


@with_groups
def stream(
    file: Annotated[Path, Argument(metavar="FILE", help="A recording.")],
    analysis: Analysis,
    session: Session,
    fast: Annotated[bool, Option("--fast", help="Do not keep to real time.")] = False,
) -> None:
    """Annotate a recording as if it were live."""
    import asyncio

    from tonelark_clients.batch.plan import as_text, with_text_beside
    from tonelark_clients.commands.live_session import run_session
    from tonelark_clients.playback import FileSource

    settings = with_text_beside(file, analysis.settings())
    if analysis.mode == "tokens":
        settings["title"] = as_text(file.name)[:_LONGEST_TITLE]
    asyncio.run(run_session(FileSource(file, inf if fast else 1), settings, session))
