"""`tonelark demo`."""

from math import inf
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from tonelark.errors import TonelarkError


def demo(
    port: Annotated[
        int, Option(min=0, max=65535, metavar="P", help="Another is found if it is taken.")
    ] = 8765,
    browser: Annotated[bool, Option(help="Open the dashboard.")] = True,
    once: Annotated[
        bool, Option("--once", help="End after one round, as it does outside a terminal.")
    ] = False,
    fast: Annotated[bool, Option("--fast", help="Do not keep to real time.")] = False,
    save: Annotated[
        Path | None, Option(metavar="DIR", help="Only write the recordings, to a new folder.")
    ] = None,
) -> None:
    """See both modes at work, with no microphone.

    Synthetic voices are streamed through the real service and models. Your data is not touched.
    """
    if save:
        from tonelark_clients.demo.samples import write_samples

        if save.exists() and any(save.iterdir()):
            raise TonelarkError("exists", f"{save} is not empty. Choose a new folder.")
        save.mkdir(parents=True, exist_ok=True)
        for sample in write_samples(save):
            echo(f"{sample.path}: {sample.description}")
        return
    import asyncio

    from tonelark_clients.demo.show import Show

    asyncio.run(Show(inf if fast else 1).run(port, once=once, browser=browser))
