"""`tonelark keys`: who may use the service."""

from typing import Annotated, Literal

import typer

from tonelark_clients.commands.data_options import Data, Database, open_store

app = typer.Typer(help="Make, list and revoke access keys.")


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what the key is for.")],
    can: Annotated[
        Literal["stream", "view", "admin"],
        typer.Option(help="Send audio and read nothing; only read; or do everything."),
    ] = "admin",
    study: Annotated[
        str | None,
        typer.Option(
            "--study",
            "--class",
            metavar="NAME",
            help="The one class or study that it is good for. A new name makes a new one.",
            show_default="all of them",
        ),
    ] = None,
    data: Data = None,
    database: Database = None,
) -> None:
    """Make a key and print it. From the first key on, the service asks everyone for one."""
    from tonelark.store import keys, studies

    with open_store(data, database, create=True) as store:
        scope = None
        if study is not None and not (scope := studies.find(store, study)):
            scope = studies.STUDIES.add(store, studies.Study(name=studies.checked_name(study)))
            typer.echo(f"Made the class '{scope.name}'.", err=True)
        key = keys.Key(name=studies.checked_name(name), role=can, study=scope.id if scope else None)
        typer.echo(keys.issue(store, key))
    where = f"'{scope.name}'" if scope else "the whole service"
    typer.echo(f"Key {key.id} ({can}) for {where}. Copy it now: it is not shown again.", err=True)


@app.command("list")
def list_keys(data: Data = None, database: Database = None) -> None:
    """Show every key, without its secret."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from tonelark.store.keys import KEYS
    from tonelark.store.studies import STUDIES

    table = Table("id", "name", "role", "class or study", "made", "revoked", box=None)
    table.columns[0].no_wrap = True
    with open_store(data, database) as store:
        names = {study.id: study.name for study in STUDIES.some(store)}
        for key in KEYS.some(store):
            days = (f"{day:%Y-%m-%d}" if day else "" for day in (key.created_at, key.revoked_at))
            scope = names.get(key.study, "deleted") if key.study else "all"
            cells = (key.id, key.name, key.role, scope, *days)
            table.add_row(*map(Text, cells))
    Console().print(table if table.rows else "There are no keys.")


@app.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id, from `tonelark keys list`.")],
    data: Data = None,
    database: Database = None,
) -> None:
    """Stop a key. Connections that use it are closed within seconds."""
    from tonelark.store import keys

    with open_store(data, database) as store:
        typer.echo(f"Revoked the key '{keys.revoke(store, id).name}'.")
