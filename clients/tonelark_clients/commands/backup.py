"""`tonelark backup` and `tonelark restore`."""

from pathlib import Path
from typing import Annotated

import typer

from tonelark_clients.commands.data_options import Data, Database, open_store


def backup(
    file: Annotated[Path, typer.Argument(help="The new file to write.")],
    data: Data = None,
    database: Database = None,
) -> None:
    """Save the whole store to one file. The service may keep running."""
    from tonelark.store.backup import back_up

    with open_store(data, database) as store:
        typer.echo(f"Saved the store to {file}. Streams: {back_up(store, file):,}.")


def restore(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A file from `tonelark backup`.")
    ],
    data: Data = None,
    database: Database = None,
) -> None:
    """Fill a new data folder or an empty database from a backup."""
    from tonelark.store.backup import restore as fill

    with open_store(data, database, create=True) as store:
        typer.echo(f"Restored the store from {file}. Streams: {fill(file, store):,}.")
