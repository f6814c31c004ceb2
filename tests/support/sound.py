"""A microphone for real PortAudio: an ALSA device that hears a private PulseAudio server."""

import ctypes.util
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support.broker import program

RATE = 48_000
_ALSA = """
pcm.{name} {{ type pulse  server "{server}"  device room.monitor }}
pcm.!default pcm.{name}
"""


class VirtualMicrophone:
    name = "virtual_microphone"

    def __init__(self, folder):
        self._socket = folder / "socket"
        self._server = None
        alsa = folder / "alsa.conf"
        alsa.write_text(_ALSA.format(name=self.name, server=f"unix:{self._socket}"))
        # In place of the machine's own configuration, so that no real microphone is ever opened.
        self.env = os.environ | {
            "ALSA_CONFIG_PATH": str(alsa),
            "PULSE_SERVER": f"unix:{self._socket}",
            "PULSE_COOKIE": str(folder / "cookie"),
        }
        self._home = {
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }

    def plug(self):
        self._socket.unlink(missing_ok=True)
        self._server = subprocess.Popen(
            [
                "pulseaudio",
                "-n",
                "--exit-idle-time=-1",
                "--use-pid-file=no",
                "--disable-shm=yes",
                f"--load=module-null-sink sink_name=room rate={RATE} norewinds=1",
                f"--load=module-native-protocol-unix auth-anonymous=1 socket={self._socket}",
            ],
            env=self.env | self._home,
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 30
        while subprocess.run(["pactl", "info"], env=self.env, capture_output=True).returncode:
            assert self._server.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)

    def unplug(self):
        self._server.kill()
        self._server.wait()

    def play(self, path):
        """Returns when the recording has been heard."""
        subprocess.run(["paplay", "--device=room", path], env=self.env, check=True, timeout=120)


@pytest.fixture
def virtual_microphone():
    for name in ("pulseaudio", "pactl", "paplay"):
        program(name)
    if not ctypes.util.find_library("portaudio"):
        pytest.skip("PortAudio is not installed")
    plugin = "alsa-lib/libasound_module_pcm_pulse.so"
    if not any(any(Path("/usr").glob(f"{folder}/{plugin}")) for folder in ("lib*", "lib/*")):
        pytest.skip("ALSA's PulseAudio plugin is not installed")
    # Not tmp_path, which can be longer than a socket's path may be.
    with tempfile.TemporaryDirectory() as folder:
        microphone = VirtualMicrophone(Path(folder))
        microphone.plug()
        yield microphone
        microphone.unplug()
