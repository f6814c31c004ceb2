"""The microphones that PortAudio knows, and choosing one by name."""

from contextlib import suppress
from typing import Any, NamedTuple

from tonelark.errors import TonelarkError


class InputDevice(NamedTuple):
    name: str
    system: str
    rate: int
    channels: int
    default: bool
    number: int = 0


def input_devices() -> list[InputDevice]:
    sounddevice = library()
    return [
        InputDevice(
            device["name"],
            sounddevice.query_hostapis(device["hostapi"])["name"],
            round(device["default_samplerate"]),
            device["max_input_channels"],
            device["index"] == sounddevice.default.device[0],
            device["index"],
        )
        for device in sounddevice.query_devices()
        if device["max_input_channels"]
    ]


def choose(devices: list[InputDevice], wanted: str | None) -> InputDevice:
    """By part of its name, since devices' numbers change from one boot to the next."""
    if not devices:
        raise TonelarkError(
            "no_microphone", "There is no microphone. Plug one in, or try `tonelark demo`."
        )
    if wanted is None:
        return max(devices, key=lambda device: device.default)
    matches = [device for device in devices if device.name.casefold() == wanted.casefold()]
    matches = matches or [each for each in devices if wanted.casefold() in each.name.casefold()]
    # Windows lists one microphone once for each of its audio systems.
    matches = [device for device in matches if device.system == matches[0].system]
    if len(matches) == 1:
        return matches[0]
    names = "; ".join(dict.fromkeys(device.name for device in matches or devices))
    problem = "Several microphones match" if matches else "No microphone matches"
    raise TonelarkError("no_microphone", f"{problem} '{wanted}'. Choose from: {names}.")


def rescan() -> None:
    """PortAudio lists the devices only when it starts."""
    sounddevice = library()
    with suppress(sounddevice.PortAudioError):
        sounddevice._terminate()
    sounddevice._initialize()


def library() -> Any:
    try:
        import sounddevice  # Late, because servers have no PortAudio.
    except OSError:
        raise TonelarkError(
            "no_microphone",
            "Microphones need the PortAudio library. On Debian: sudo apt install libportaudio2",
        ) from None
    return sounddevice
