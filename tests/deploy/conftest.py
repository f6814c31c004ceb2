"""The files in deploy/, changed only in their folder, ports and listening address."""

import random
import socket
import subprocess
import tomllib
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pytest

from support.broker import Mosquitto, program, wait_for_port

DEPLOY = Path(__file__).parents[2] / "deploy"


def quiet_ports():
    """Below the range that the system hands out, since they stand unused for a while."""
    for port in random.SystemRandom().sample(range(20_000, 32_000), 100):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.ca_file = folder / "ca.crt"
        # The fixture's own listener, on loopback, takes the settings that follow it.
        settings = (DEPLOY / "mosquitto.conf").read_text().replace("listener 8883", "")
        self.broker = Mosquitto(folder, settings.replace("/etc/tonelark", str(folder)))
        self.port, plain_port, *self.worker_ports = islice(quiet_ports(), 4)
        self.url = f"https://localhost:{self.port}"
        self._changes = {
            "/etc/tonelark": str(folder),
            "/run/nginx.pid": str(folder / "nginx.pid"),
            "listen 80": f"listen 127.0.0.1:{plain_port}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "https://localhost": self.url,
            ":8883": f":{self.broker.port}",
            ":8765": f":{self.worker_ports[0]}",
            ":8766": f":{self.worker_ports[1]}",
        }
        self.setup("server", "localhost")

    def setup(self, *arguments):
        command = [DEPLOY / "setup.sh", *arguments, self.folder]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def moved(self, source):
        text = source.read_text() if isinstance(source, Path) else source
        for old, new in self._changes.items():
            text = text.replace(old, new)
        return text

    def add_recorder(self, device):
        return tomllib.loads(self.moved(self.setup("recorder", device)))

    def service_environment(self):
        return dict(line.split("=", 1) for line in self.moved(self.folder / "service.env").split())

    def start_nginx(self):
        workers = self.folder / "workers.conf"
        workers.write_text(self.moved(workers))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {self.folder}/{kind};" for kind in kinds)
        config = self.folder / "nginx.conf"
        config.write_text(self.moved(DEPLOY / "nginx.conf").replace("http {", "http {" + scratch))
        options = ["-c", config, "-e", "stderr", "-g", "daemon off;"]
        nginx = subprocess.Popen([program("nginx"), *options])
        wait_for_port(self.port, nginx)
        return nginx


@pytest.fixture
def deploy():
    for needed_by_setup in ("openssl", "mosquitto_passwd"):
        program(needed_by_setup)
    return DEPLOY


@pytest.fixture
def site(deploy, tmp_path):
    (tmp_path / "etc").mkdir()
    return Site(tmp_path / "etc")


@pytest.fixture
def nginx(site):
    process = site.start_nginx()
    yield process
    process.terminate()
    process.wait()
