"""`tonelark record`: its options, from the command line, the environment or a file."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tonelark.errors import TonelarkError
from tonelark_clients.commands.data_options import data_folder

_PATHS = {"data", "text", "ca_file"}


def _option(name: str, help: str, metavar: str | None = None, **more: Any) -> Any:
    variable = f"TONELARK_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, metavar=metavar, help=help, **more)


def _read_config(context: typer.Context, path: Path | None) -> None:
    """A file's values become the defaults, so the environment and the command line win."""
    if path is None:
        return
    import difflib
    import tomllib

    from tonelark.tables import read_text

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
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        defaults[name] = path.parent / Path(text).expanduser() if name in _PATHS else text


def record(
    device: Annotated[str, _option("device", "This recorder's name, as in its topics.", "NAME")],
    mqtt: Annotated[str | None, _option("mqtt", "The broker: mqtt:// or mqtts://.", "URL")] = None,
    data: Annotated[
        Path | None, _option("data", "Where events wait for the broker.", "DIR")
    ] = None,
    input: Annotated[
        str | None,
        _option("input", "Part of a microphone's name, or a file to play.", "MICROPHONE_OR_FILE"),
    ] = None,
    mode: Annotated[
        Literal["tokens", "reading"], _option("mode", "What to listen for.")
    ] = "tokens",
    text: Annotated[Path | None, _option("text", "The passage: .txt or .srt.", "FILE")] = None,
    language: Annotated[str | None, _option("language", "Of the passage.", "CODE")] = None,
    speaker: Annotated[str | None, _option("speaker", "Who is speaking.", "NAME")] = None,
    vowels: Annotated[str | None, _option("vowels", "The study's vowels.", "e,i,u")] = None,
    model: Annotated[str | None, _option("model", "Your own trained model.", "DIR")] = None,
    wait: Annotated[bool, _option("wait", "Analyse nothing until a start command.")] = False,
    feed_service: Annotated[
        bool, _option("feed-service", "Keep each event until a service has stored it.")
    ] = False,
    spool_mb: Annotated[
        int, _option("spool-mb", "The most that may wait on disk.", "MB", min=1)
    ] = 256,
    compact: Annotated[bool, _option("compact", "Also publish events in 256 bytes.")] = False,
    home_assistant: Annotated[bool, _option("home-assistant", "Publish its discovery.")] = False,
    server: Annotated[
        str | None, _option("server", "Send the audio to this service to be analysed.", "URL")
    ] = None,
    key: Annotated[str | None, _option("key", "The key for --server.", "KEY")] = None,
    keep_audio: Annotated[bool, _option("keep-audio", "Have --server keep the audio.")] = False,
    ca_file: Annotated[
        Path | None, _option("ca-file", "The certificate authority to trust.", "FILE")
    ] = None,
    config: Annotated[
        Path | None,
        _option("config", "These options as TOML.", "FILE", callback=_read_config, is_eager=True),
    ] = None,
) -> None:
    """Run unattended: analyse a microphone here, and publish only the events."""
    from tonelark.mqtt import Broker
    from tonelark.reading.texts import text_beside, text_settings
    from tonelark_clients.recorder.options import Options
    from tonelark_clients.recorder.program import open_input, run

    source, file = open_input(input)
    text = text or (text_beside(file) if file and mode == "reading" else None)
    session = {
        "mode": mode,
        "language": language,
        "speaker": speaker,
        "vowels": vowels and vowels.replace(",", " ").split(),
        "model": model,
        "keep_audio": keep_audio,
        **(text_settings(text) if text else {}),
    }
    options = Options(
        device=device,
        data=data or data_folder(None) / "recorder",
        broker=Broker.parse(mqtt, None if server and mqtt.startswith("mqtt:") else ca_file)
        if mqtt
        else None,
        session={name: value for name, value in session.items() if value},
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
