"""The CPU time that receiving one 40 ms message takes: `python -m benchmarks.sockets`."""

import asyncio
import multiprocessing
import socket
from typing import Any

import psutil
import uvicorn
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.asyncio.client import connect
from websockets.frames import Frame, Opcode

from tonelark.service.live.sockets import Socket

_STREAMS, _MESSAGES = 200, 125


class GeneralParser(Socket):
    data_received = WebSocketsSansIOProtocol.data_received


async def _app(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.accept"})
    while (await receive())["type"] == "websocket.receive":
        pass


def _serve(protocol: Any, listener: socket.socket) -> None:
    options: dict[str, Any] = {"lifespan": "off", "log_level": "error"}
    uvicorn.Server(uvicorn.Config(_app, ws=protocol, **options)).run([listener])


async def _microseconds(port: int, server: psutil.Process) -> float:
    url, frame = f"ws://127.0.0.1:{port}", Frame(Opcode.BINARY, bytes(1280)).serialize(mask=True)
    clients = [await connect(url, compression=None, proxy=None) for _ in range(_STREAMS)]
    before = sum(server.cpu_times()[:2])
    for _ in range(_MESSAGES):
        for client in clients:
            client.transport.write(frame)
        await asyncio.sleep(0.04)
    return 1e6 * (sum(server.cpu_times()[:2]) - before) / (_STREAMS * _MESSAGES)


def main() -> None:
    ways = {
        "ASGI, the public interface": WebSocketsSansIOProtocol,
        "ours, with the parser of websockets": GeneralParser,
        "ours": Socket,
    }
    for name, protocol in ways.items():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server = multiprocessing.Process(target=_serve, args=(protocol, listener))
            server.start()
            try:
                port = listener.getsockname()[1]
                cost = asyncio.run(_microseconds(port, psutil.Process(server.pid)))
            finally:
                server.kill()
        print(f"{name}: {cost:.0f} µs a message")


if __name__ == "__main__":
    main()
