"""Runs a worker on a port, inside the caller's event loop."""

import asyncio
import errno
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import numpy as np
import uvicorn

from tonelark.analyzer import Analyzer
from tonelark.errors import TonelarkError
from tonelark.protocol import MAX_MESSAGE_BYTES
from tonelark.service.config import Config
from tonelark.service.live.sockets import Socket
from tonelark.service.worker import Worker
from tonelark.store.database import Store

_BACKLOG = 2048
_GOODBYE_SECONDS = 2
_LARGEST_READ = 8 * MAX_MESSAGE_BYTES
"""Up to here a message over the limit gets an `error`. Beyond, only the close code 1009."""


@dataclass(frozen=True)
class Service:
    url: str
    store: Store
    failed: asyncio.Event
    """Set if a part of the worker has stopped by itself. Leaving the block raises the cause."""


def listen(config: Config) -> socket.socket:
    try:
        family = socket.getaddrinfo(config.host, config.port, type=socket.SOCK_STREAM)
        ipv4 = any(each[0] == socket.AF_INET for each in family)
        return socket.create_server(
            (config.host, config.port),
            family=socket.AF_INET if ipv4 else socket.AF_INET6,
            backlog=_BACKLOG,
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise TonelarkError(
                "port_in_use",
                f"Port {config.port} is in use. Stop what is on it, or choose another with --port.",
            ) from None
        raise TonelarkError(
            "bad_settings",
            f"Cannot listen on {config.host}, port {config.port}: {error.strerror}. "
            "Check --host and --port.",
        ) from None


def address(config: Config, listener: socket.socket) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(config.host, config.host)
    scheme = "https" if config.tls_cert else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def check_tls(config: Config) -> None:
    if config.tls_key and not config.tls_cert:
        raise TonelarkError("bad_settings", "--tls-key needs --tls-cert.")
    try:
        if config.tls_cert:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(config.tls_cert, config.tls_key)
    except OSError as error:
        raise TonelarkError(
            "bad_settings",
            f"Cannot use the certificate ({error.strerror}). Give --tls-cert and --tls-key as a "
            "matching pair of PEM files.",
        ) from None


@asynccontextmanager
async def running(
    config: Config, listener: socket.socket | None = None, number: int | None = None
) -> AsyncIterator[Service]:
    """Serve for the length of the block, and drain at its end.

    Several workers share one `listener`, and each has its `number`.
    """
    check_tls(config)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listener or listen(config))
        store = stack.enter_context(await asyncio.to_thread(Store, config.data, config.database))
        parts = (socket.gethostname(), listener.getsockname()[1], number)
        worker = Worker(config, store, "-".join(str(part) for part in parts if part))
        # Loads the default model now, so that the first speaker does not wait for it.
        await asyncio.to_thread(lambda: Analyzer().push(np.zeros(1600, np.int16)))
        service = Service(address(config, listener), store, asyncio.Event())

        jobs = [asyncio.create_task(job) for job in worker.jobs()]
        stack.push_async_callback(_stop, jobs)
        server = _server(config, worker)
        await server.startup([listener])
        stack.push_async_callback(_shut_down, server)
        jobs.append(asyncio.create_task(server.main_loop()))
        for job in jobs:
            job.add_done_callback(lambda _: service.failed.set())
        try:
            yield service
        finally:
            for each in server.servers:
                each.close()
            if not service.failed.is_set():
                await worker.drain()


def _server(config: Config, worker: Worker) -> uvicorn.Server:
    settings = uvicorn.Config(
        worker.app(),
        ws=Socket,
        ws_max_size=_LARGEST_READ,
        ws_per_message_deflate=False,
        # A pong waits behind the client's audio, which a busy worker is not reading.
        ws_ping_timeout=None,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        backlog=_BACKLOG,
        timeout_graceful_shutdown=_GOODBYE_SECONDS,
        ssl_certfile=config.tls_cert,
        ssl_keyfile=config.tls_key,
    )
    settings.load()
    server = uvicorn.Server(settings)
    server.lifespan = settings.lifespan_class(settings)
    return server


async def _shut_down(server: uvicorn.Server) -> None:
    """Give websocket clients a moment to read their last messages."""
    sockets = [each for each in server.server_state.connections if isinstance(each, Socket)]
    with suppress(TimeoutError):
        async with asyncio.timeout(_GOODBYE_SECONDS):
            for each in sockets:
                while each.close_sent and not each.disconnected:
                    each.woken.clear()
                    await each.woken.wait()
    for each in sockets:
        each.abort()
    await asyncio.sleep(0)
    await server.shutdown()


async def _stop(jobs: list[asyncio.Task[None]]) -> None:
    for job in jobs:
        job.cancel()
    for outcome in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(outcome, Exception):
            raise outcome
