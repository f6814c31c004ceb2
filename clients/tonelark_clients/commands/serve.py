"""`tonelark serve`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tonelark.errors import TonelarkError
from tonelark_clients.commands.data_options import Data, Database, data_folder


def _option(name: str, metavar: str, meaning: str, **more: Any) -> Any:
    variable = f"TONELARK_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, metavar=metavar, help=meaning, **more)


def serve(
    host: Annotated[
        str, _option("host", "HOST", "The address to bind. Any but loopback needs keys.")
    ] = "127.0.0.1",
    port: Annotated[int, _option("port", "PORT", "0 takes a free one.", min=0, max=65535)] = 8765,
    data: Data = None,
    database: Database = None,
    mqtt: Annotated[
        str | None, _option("mqtt", "URL", "A broker: mqtt://HOST or mqtts://USER:PASSWORD@HOST.")
    ] = None,
    mqtt_ca: Annotated[
        Path | None, _option("mqtt-ca", "FILE", "The authority of the broker's certificate.")
    ] = None,
    workers: Annotated[
        int, _option("workers", "N", "Processes; one a core is the most that helps.", min=1, max=64)
    ] = 1,
    public_urls: Annotated[
        list[str] | None, _option("public-url", "URL", "The address that others use. Repeatable.")
    ] = None,
    tls_cert: Annotated[
        Path | None, _option("tls-cert", "FILE", "Serve HTTPS with this PEM certificate.")
    ] = None,
    tls_key: Annotated[Path | None, _option("tls-key", "FILE", "Its private key.")] = None,
    max_streams: Annotated[
        int, _option("max-streams", "N", "Streams a worker.", min=1, max=1000)
    ] = 1000,
    retention_days: Annotated[
        int | None,
        _option("retention-days", "DAYS", "Delete streams this old.", min=1, max=36_500),
    ] = None,
    models: Annotated[
        list[Path] | None,
        _option("model", "DIR", "Offer a trained model under its folder's name. Repeatable."),
    ] = None,
    recognisers: Annotated[
        list[str] | None, _option("recogniser", "NAME", "Allow a large recogniser. Repeatable.")
    ] = None,
) -> None:
    """Run the service and its dashboard."""
    from tonelark.mqtt import Broker
    from tonelark.service import processes
    from tonelark.service.config import Config
    from tonelark_clients.dashboard import FOLDER
    from tonelark_models.storage import ModelError, load_model

    try:
        offered = {each.name: load_model(each).folder for each in map(Path.resolve, models or ())}
    except ModelError as error:
        raise TonelarkError("bad_model", str(error)) from None
    config = Config(
        data=data_folder(data).resolve(),
        host=host,
        port=port,
        database=database,
        mqtt=Broker.parse(mqtt, mqtt_ca) if mqtt else None,
        public_urls=public_urls or (),
        tls_cert=tls_cert,
        tls_key=tls_key,
        dashboard=FOLDER,
        retention_days=retention_days,
        models=offered,
        recognisers=recognisers or (),
        max_streams=max_streams,
    )

    def announce(url: str) -> None:
        typer.echo(f"Tonelark is listening on {url}\nData folder: {config.data}")

    processes.serve(config, workers, announce)
