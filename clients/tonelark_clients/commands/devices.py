"""`tonelark devices`."""

from typer import echo

from tonelark_clients.terminal import counted, printable


def devices() -> None:
    """List the microphones."""
    from tonelark_clients.portaudio import input_devices

    found = input_devices()
    width = max((len(device.name) for device in found), default=0)
    for name, system, rate, channels, default, _ in found:
        facts = f"{system}, {rate} Hz, {counted(channels, 'channel')}"
        echo(f"{'*' if default else ' '} {printable(name):{width}}  {facts}")
    if found:
        echo("* is the default. Choose another by part of its name: tonelark listen --input NAME")
    else:
        echo("There is no microphone. `tonelark demo` needs none.")
