"""`tonelark record`: its options, from the command line, the environment or a file."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from tonelark.errors import TonelarkError
from tonelark_clients.commands.data_options import data_folder
from tonelark_clients.commands.options import Analysis, with_groups

_PATHS = {"data", "text", "ca_file"}


def _read_config(context: Context, path: Path | None) -> None:
    """A file's values become the defaults, so the environment and the command line win."""
    import difflib
    import tomllib

    from tonelark.materials.tables import read_text

    context.auto_envvar_prefix = "TONELARK"
    if path is None:
        return
    try:
        written = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise TonelarkError(
            "bad_file", f'{path.name}: {error}. Write lines such as device = "room-4".'
        ) from None
    known = [each.name for each in context.command.params if each.name and each.name != "config"]
    context.default_map = defaults = {}
    for key, value in written.items():
        if (name := key.lower().replace("-", "_")) not in known:
            (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
            raise TonelarkError("bad_file", f"{path.name}: no option '{key}'. Is it '{nearest}'?")
        items = [str(item).strip() for item in (value if isinstance(value, list) else [value])]
        if name in _PATHS:
            items = [str(path.parent / Path(item).expanduser()) for item in items]
        defaults[name] = items if name == "pronounce" else ",".join(items)


@with_groups
def record(
    device: Annotated[str, Option(metavar="NAME", help="This recorder's name in MQTT topics.")],
    analysis: Analysis,
    mqtt: Annotated[
        str | None,
        Option(metavar="URL", help="The broker: mqtt://HOST, or mqtts://USER:PASS@HOST."),
    ] = None,
    data: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where events wait.", show_default="in your user data folder"),
    ] = None,
    input: Annotated[
        str | None,
        Option(
            metavar="MICROPHONE_OR_FILE", help="Part of a microphone's name, or a file to play."
        ),
    ] = None,
    wait: Annotated[bool, Option(help="Analyse nothing until a start command.")] = False,
    feed_service: Annotated[bool, Option(help="Keep events until a service stores them.")] = False,
    spool_mb: Annotated[int, Option(min=1, metavar="MB", help="The most that may wait.")] = 256,
    compact: Annotated[bool, Option(help="Also publish each event in 256 bytes.")] = False,
    home_assistant: Annotated[bool, Option(help="Appear as a device in Home Assistant.")] = False,
    server: Annotated[
        str | None, Option(metavar="URL", help="Send the audio to this service to be analysed.")
    ] = None,
    key: Annotated[str | None, Option("--key", metavar="KEY", help="For --server.")] = None,
    keep_audio: Annotated[bool, Option(help="Have --server store the audio too.")] = False,
    ca_file: Annotated[
        Path | None, Option(metavar="FILE", help="A certificate to trust for mqtts and https.")
    ] = None,
    config: Annotated[
        Path | None,
        Option(
            envvar="TONELARK_CONFIG",
            metavar="FILE",
            help="These options, as TOML.",
            callback=_read_config,
            is_eager=True,
        ),
    ] = None,
) -> None:
    """Analyse a microphone unattended, and publish only the events.

    Each option can also be set in the environment: --feed-service as TONELARK_FEED_SERVICE.
    """
    from tonelark.mqtt import Broker
    from tonelark_clients.batch.plan import with_text_beside
    from tonelark_clients.playback import FileSource
    from tonelark_clients.recorder.options import Options
    from tonelark_clients.recorder.program import open_input, run

    source = open_input(input)
    session = analysis.settings() | ({"keep_audio": True} if keep_audio else {})
    if isinstance(source, FileSource):
        session = with_text_beside(source.path, session)
    only_for_the_server = server and mqtt and mqtt.startswith("mqtt:")
    options = Options(
        device=device,
        data=data or data_folder(None) / "recorder",
        broker=Broker.parse(mqtt, None if only_for_the_server else ca_file) if mqtt else None,
        session=session,
        wait=wait,
        feed_service=feed_service,
        spool_bytes=spool_mb * 10**6,
        compact=compact,
        home_assistant=home_assistant,
        server=server,
        key=key,
        ca_file=ca_file,
    )
    run(options, source)
