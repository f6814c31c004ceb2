"""`tonelark serve` as a process."""

import asyncio
import json
import socket as sockets
import ssl

import psutil
import pytest

from support.service import (
    annotate_live,
    certificate,
    dial,
    fetch,
    record,
    send_all,
    until,
    until_closed,
)
from support.stored import bearer
from tonelark.store.database import Store


async def test_sigterm_drains_and_the_log_names_no_one(serve, broker, start_service, spoken):
    process = serve("--mqtt", broker.url)
    assert (await fetch(process.url, "/healthz")).is_success
    with Store(process.data) as store:
        key = bearer(store)["Authorization"].split()[1]
    async with broker.listen("tonelark/_service/+/status") as status, dial(process.url) as socket:
        assert (await anext(status)).payload == b"online"
        start = {"type": "start", "key": key, "speaker": "Asha", "device": "Asha's tablet"}
        await send_all(socket, [start, spoken.pcm[:1000]])
        heard = await until(socket, "ready")
        await socket.send(spoken.pcm[1000:100_000])
        await (await socket.ping())
        process.process.terminate()
        heard += await until_closed(socket)
        assert (await anext(status)).payload == b"offline"
    assert (heard[-2]["received"], heard[-1]["code"], socket.close_code) == (
        100_000,
        "restarting",
        1012,
    )
    assert process.process.wait() == 0

    again = await start_service()
    rest = await annotate_live(again.url, spoken.pcm[100_000:], resume=heard[0]["stream"], key=key)
    assert record(heard + rest)[1:] == spoken.record[1:]
    log = process.log.read_text()
    lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    assert heard[0]["stream"] in {line.get("stream") for line in lines}
    assert "Asha" not in log
    assert key not in log


async def test_workers_share_a_port_and_one_that_dies_is_replaced(serve, broker, spoken):
    process = serve("--workers", 2, "--mqtt", broker.url)
    async with broker.listen("tonelark/_service/+/status") as status:
        first, second = await anext(status), await anext(status)
        assert first.topic != second.topic
        family = psutil.Process(process.process.pid).children()
        next(each for each in family if "spawn_main" in " ".join(each.cmdline())).kill()
        assert (await anext(status)).payload == b"offline"
        assert record(await annotate_live(process.url, spoken.pcm)) == spoken.record
        assert (await anext(status)).payload == b"online"
        process.kill()
        assert [(await anext(status)).payload for _ in range(2)] == [b"offline"] * 2


async def test_tls_serves_the_same_port_encrypted(start_service, tmp_path):
    cert, key = certificate(tmp_path)
    service = await start_service(tls_cert=cert, tls_key=key)
    async with dial(service.url, ssl=ssl.create_default_context(cafile=cert)) as socket:
        await send_all(socket, [{"type": "start"}, bytes(2**19), {"type": "end"}])
        assert (await asyncio.wait_for(until_closed(socket), 200))[-1]["type"] == "summary"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ([], "--port"),
        (["--workers", 2], "--port"),
        (["--mqtt", "broker"], "mqtt://"),
        (["--tls-cert", "missing.pem"], "PEM"),
        (["--model", "missing"], "tonelark train"),
    ],
)
def test_a_service_that_cannot_start_says_why(tonelark, tmp_path, monkeypatch, arguments, advice):
    monkeypatch.setattr("tonelark.service.processes.log_as_json", lambda: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with sockets.create_server(("127.0.0.1", 0)) as taken:
        outcome = tonelark(
            "serve", "--data", tmp_path, "--port", taken.getsockname()[1], *arguments
        )
    assert outcome.status == 1
    assert advice in outcome.err
