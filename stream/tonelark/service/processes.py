"""`tonelark serve`: one worker in this process, or several that share its port."""

import asyncio
import gc
import logging
import multiprocessing
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from tonelark.service.access import Access
from tonelark.service.config import Config
from tonelark.service.logs import log_as_json
from tonelark.service.server import address, check_tls, listen, running
from tonelark.store.database import Store

log = logging.getLogger(__name__)

_RESTART_SECONDS = 1.0
_OPEN_FILES = 65_536


def serve(config: Config, workers: int, announce: Callable[[str], None]) -> None:
    """Serve until SIGTERM or Ctrl+C, and drain. `announce` is given the address."""
    log_as_json()
    _allow_many_connections()
    if workers == 1:
        _work(config, announce=announce)
        return
    # Whatever is wrong with the settings is said once here, and not by each worker for ever.
    check_tls(config)
    with listen(config) as listener:
        with Store(config.data, config.database) as store:
            Access(store, config.host, config.public_urls)
        announce(address(config, listener))
        _supervise(config, listener, workers)


def _supervise(config: Config, listener: socket.socket, workers: int) -> None:
    context, stopping = multiprocessing.get_context("spawn"), threading.Event()
    _on_stop_signal(stopping.set)
    children: dict[int, BaseProcess] = {}
    while not stopping.is_set():
        for number in range(1, workers + 1):
            if number in children and children[number].is_alive():
                continue
            if number in children:
                log.error("Worker %d died, and is being started again.", number)
            children[number] = context.Process(target=_child, args=(config, listener, number))
            children[number].start()
        time.sleep(_RESTART_SECONDS)
    listener.close()
    for child in children.values():
        child.terminate()
    for child in children.values():
        child.join()


def _child(config: Config, listener: socket.socket, number: int) -> None:
    log_as_json()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    _work(config, listener, number)


def _stop_with_parent() -> None:
    """An orphan would keep the port from the next service."""
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        signal.raise_signal(signal.SIGTERM)


def _work(
    config: Config,
    listener: socket.socket | None = None,
    number: int | None = None,
    announce: Callable[[str], None] | None = None,
) -> None:
    async def until_stopped() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        _on_stop_signal(lambda: loop.call_soon_threadsafe(stop.set))
        async with running(config, listener, number) as service:
            # Or each full collection would stop every stream while it walks the libraries.
            gc.freeze()
            if announce:
                announce(service.url)
            reasons = [asyncio.create_task(each.wait()) for each in (stop, service.failed)]
            await asyncio.wait(reasons, return_when=asyncio.FIRST_COMPLETED)
            log.info("Stopping.")

    with asyncio.Runner(loop_factory=_new_loop) as runner:
        runner.run(until_stopped())


def _on_stop_signal(stop: Callable[[], object]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop())


if sys.platform == "win32":
    # aiomqtt needs this loop.
    _new_loop = asyncio.SelectorEventLoop

    def _allow_many_connections() -> None:
        """Windows has no limit to raise."""

else:
    import resource

    from uvloop import new_event_loop as _new_loop

    def _allow_many_connections() -> None:
        """The usual limit of 1,024 open files is less than a full worker needs."""
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
