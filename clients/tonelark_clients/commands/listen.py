"""`tonelark listen`."""

from typing import Annotated

from typer import Option

from tonelark_clients.commands.options import Analysis, Session, with_groups


@with_groups
def listen(
    analysis: Analysis,
    session: Session,
    microphone: Annotated[
        str | None,
        Option(
            "--input",
            metavar="NAME",
            help="Part of a name from `tonelark devices`.",
            show_default="the system's microphone",
        ),
    ] = None,
    seconds: Annotated[
        float | None, Option(min=0.1, metavar="S", help="Stop after this long, not at Ctrl-C.")
    ] = None,
) -> None:
    """Annotate a microphone, live."""
    import asyncio

    from tonelark_clients.commands.live_session import run_session
    from tonelark_clients.microphone import Microphone

    asyncio.run(run_session(Microphone(microphone), analysis.settings(), session, seconds))
