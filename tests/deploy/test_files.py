"""What cannot run here is checked by its own tools: no test starts Docker or systemd."""

import re
import shlex
import ssl
import subprocess
import sys

import aiomqtt
import httpx
import pytest
import yaml

from support.broker import program
from support.recorder import heard_until
from tonelark.mqtt import Broker


def client(site, url):
    login = Broker.parse(url, site.ca_file)
    return aiomqtt.Client(
        "localhost",
        site.broker.port,
        username=login.username,
        password=login.password,
        tls_context=login.tls_context(),
    )


async def test_a_recorder_can_neither_hear_nor_speak_for_another(site):
    own, other = (site.add_recorder(name)["mqtt"] for name in ("own", "other"))
    service_url = site.service_environment()["TONELARK_MQTT"]
    with site.broker:
        async with client(site, service_url) as service, client(site, own) as recorder:
            await service.subscribe("tonelark/+/events/+")
            await recorder.subscribe("tonelark/+/command")
            for device in ("other", "own"):
                await recorder.publish(f"tonelark/{device}/events/token", "{}")
                await service.publish(f"tonelark/{device}/command", "{}")
            assert len(await heard_until(service.messages, "own/events/token")) == 1
            assert len(await heard_until(recorder.messages, "own/command")) == 1
        for stranger in ("mqtts://localhost", other.replace("other:", "own:")):
            with pytest.raises(aiomqtt.MqttCodeError, match="authorized"):
                await client(site, stranger).__aenter__()


def test_passwords_are_random_private_and_never_replaced(site, tmp_path):
    settings = (site.folder / "service.env").read_text()
    assert len(set(re.findall(r":([0-9a-f]{48})@", settings))) == 2
    readable = {file.name for file in site.folder.rglob("*") if file.stat().st_mode & 0o077}
    assert readable == {"ca.crt", "server.crt", "mosquitto.conf"}
    with pytest.raises(subprocess.CalledProcessError):
        site.setup("server", "localhost")
    assert (site.folder / "service.env").read_text() == settings


@pytest.mark.parametrize("arguments", [("certificate", "bank.example"), ("recorder", "a/#")])
def test_setup_refuses_another_servers_name_and_a_name_that_is_a_topic(site, arguments):
    with pytest.raises(subprocess.CalledProcessError):
        site.setup(*arguments)


async def test_a_renewed_certificate_serves_https_to_those_who_trust_the_authority(
    site, start_service
):
    trust = ssl.create_default_context(cafile=site.ca_file)
    trust.verify_flags |= ssl.VERIFY_X509_STRICT
    site.setup("certificate", "localhost")
    files = {"tls_cert": site.folder / "server.crt", "tls_key": site.folder / "server.key"}
    await start_service(port=site.port, public_urls=[site.url], **files)
    async with httpx.AsyncClient(verify=trust, trust_env=False, timeout=60) as browser:
        assert (await browser.get(f"{site.url}/healthz")).status_code == 200
        assert (await browser.get(f"{site.url}/v1/streams")).status_code == 401


def test_systemd_accepts_the_units(deploy, tmp_path):
    for unit in (deploy / "systemd").iterdir():
        installed = unit.read_text().replace("/opt/tonelark/bin/tonelark", sys.executable)
        (tmp_path / unit.name).write_text(installed)
    units = [str(unit).replace("@.", "@8765.") for unit in tmp_path.iterdir()]
    command = [program("systemd-analyze"), "verify", *units]
    check = subprocess.run(command, capture_output=True, text=True)
    assert (check.returncode, "tonelark" in check.stderr) == (0, False), check.stderr


def test_the_compose_file_meets_its_specification(deploy):
    check = ["-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec"]
    assert subprocess.run([sys.executable, *check, deploy / "compose.yaml"]).returncode == 0


def test_compose_mounts_what_setup_makes_and_publishes_only_the_proxy_and_broker(deploy, tmp_path):
    subprocess.run([deploy / "setup.sh", "compose", "school.example", tmp_path], check=True)
    text = (deploy / "compose.yaml").read_text().replace("- /etc/tonelark", f"- {tmp_path}")
    services = yaml.safe_load(text)["services"]
    mounts = [each.split(":")[0] for service in services.values() for each in service["volumes"]]
    assert all((deploy / mount).exists() for mount in mounts if "/" in mount)
    assert {name for name in services if "ports" in services[name]} == {"nginx", "mosquitto"}
    made = (tmp_path / "service.env").read_text() + (tmp_path / "workers.conf").read_text()
    assert set(re.findall(r"[@ ](\w+):\d", made)) == services.keys() - {"nginx"}


def test_the_image_copies_what_the_wheel_needs_and_does_not_run_as_root(deploy):
    lines = [
        shlex.split(line, comments=True)
        for line in re.split(r"(?<!\\)\n", (deploy / "Dockerfile").read_text())
    ]
    copied = [name for line in lines if line[:1] == ["COPY"] for name in line[1:-1]]
    sources = [name for name in copied if not name.startswith(("--from", "/"))]
    assert all((deploy.parent / name).exists() for name in sources)
    assert {"models", "stream", "clients/tonelark_clients", "pyproject.toml"} <= set(sources)
    assert ["USER", "tonelark"] in lines
