"""The `tonelark` command."""

import os
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated

import typer

from tonelark.errors import TonelarkError

# Each command's function or group in `commands`, in the order of the help page.
COMMANDS = {
    "demo": "demo.demo",
    "serve": "serve.serve",
    "annotate": "annotate.annotate",
    "listen": "listen.listen",
    "stream": "stream.stream",
    "devices": "devices.devices",
    "record": "record.record",
    "export": "export.export",
    "backup": "backup.backup",
    "restore": "backup.restore",
    "train": "train.app",
    "evaluate": "evaluate.app",
    "keys": "keys.app",
}


def main(arguments: Sequence[str] | None = None) -> None:
    # Our work is spread over processes, where a numerical library's own threads would only spin.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    arguments = sys.argv[1:] if arguments is None else arguments
    named = [name for name in arguments[:1] if name in COMMANDS]
    try:
        _application(named or COMMANDS)(arguments, prog_name="tonelark")
    except TonelarkError as error:
        _fail(error.message)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))


def _application(names: Iterable[str]) -> typer.Typer:
    # Rich's help pages alone take longer to import than all the rest of `--help`.
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in names:
        module, attribute = COMMANDS[name].split(".")
        command = getattr(import_module(f"tonelark_clients.commands.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, no_args_is_help=True)
        else:
            app.command(name)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"tonelark {version('tonelark')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Annotate speech as it happens: Mandarin syllables, and children reading aloud.

    New here? Try `tonelark demo`.
    """


def _fail(message: str) -> None:
    typer.echo(f"Error: {message}", err=True)
    sys.exit(1)
