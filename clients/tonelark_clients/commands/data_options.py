"""Where the store is, for every command that opens it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tonelark.store.database import Store

Data = Annotated[
    Path | None,
    typer.Option(
        "--data",
        envvar="TONELARK_DATA",
        metavar="DIR",
        help="The service's data folder.",
        show_default="your user data folder",
    ),
]
Database = Annotated[
    str | None,
    typer.Option(
        "--database",
        envvar="TONELARK_DATABASE",
        metavar="URL",
        help="A postgresql:// address, in place of SQLite in the data folder.",
    ),
]


def data_folder(data: Path | None) -> Path:
    from platformdirs import user_data_path

    return data or user_data_path("tonelark", appauthor=False)


def open_store(data: Path | None, database: str | None, *, create: bool = False) -> "Store":
    from tonelark.store.database import Store

    return Store(data_folder(data), database, must_exist=not create)
