"""Reaching the service, and deciding how long to keep trying."""

import asyncio
import logging
import random
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException

from tonelark.errors import TonelarkError
from tonelark.events import Error
from tonelark.protocol import may_resume

DEFAULT_URL = "http://127.0.0.1:8765"
_SCHEMES = {"http": "ws", "ws": "ws", "https": "wss", "wss": "wss"}
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_FIRST_DELAY, _LONGEST_DELAY = 0.1, 4.0

log = logging.getLogger("tonelark_clients")


class Interrupted(TonelarkError):
    """A failure that another try may get past."""


class Endpoint:
    """A service's address, and what it takes to be let in."""

    def __init__(self, url: str, key: str | None, ca_file: Path | None) -> None:
        bad = TonelarkError(
            "bad_url", f"Give the service's address like {DEFAULT_URL}, and any key apart from it."
        )
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            scheme, _ = _SCHEMES[parts.scheme], parts.port
        except (ValueError, KeyError):
            raise bad from None
        if not parts.hostname or parts.query or "@" in parts.netloc:
            raise bad
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise TonelarkError("unauthorized", "That is not a key. Copy it again.")
        self.url = url
        self._base = f"{scheme}://{parts.netloc}{parts.path.partition('/v1/')[0].rstrip('/')}"
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._direct = parts.hostname in _LOOPBACK
        try:
            self._tls = ssl.create_default_context(cafile=ca_file) if scheme == "wss" else None
        except OSError:
            raise TonelarkError("bad_file", f"'{ca_file}' is not a PEM certificate.") from None

    @asynccontextmanager
    async def connect(self, path: str) -> AsyncIterator[ClientConnection]:
        try:
            socket = await connect(
                self._base + path,
                additional_headers=self._headers,
                ssl=self._tls,
                compression=None,
                proxy=None if self._direct else True,
                max_size=2**24,
                close_timeout=1,
            )
        except (OSError, EOFError, WebSocketException) as error:
            raise self._explain(error) from None
        async with socket:
            yield socket

    def closed(self, closing: ConnectionClosed, said: Error | None) -> TonelarkError:
        """Why a connection ended, given the service's last `error` on it."""
        code = closing.rcvd.code if closing.rcvd else None
        kind = Interrupted if may_resume(code) else TonelarkError
        if said:
            return kind(said.code, said.message)
        return kind("disconnected", f"Lost the connection to {self.url}.")

    def _explain(self, error: Exception) -> TonelarkError:
        if isinstance(error, ssl.SSLCertVerificationError):
            return TonelarkError(
                "untrusted",
                f"The certificate of {self.url} is not trusted: {error.verify_message}. "
                "If it is your own, give it as the CA file.",
            )
        if isinstance(error, InvalidStatus) and error.response.status_code in (401, 403):
            return TonelarkError(
                "forbidden", f"{self.url} refused the connection. Use the service's public URL."
            )
        cause = "nothing is listening" if isinstance(error, ConnectionRefusedError) else error
        kind = TonelarkError if isinstance(error, InvalidURI) else Interrupted
        return kind(
            "unreachable",
            f"Cannot reach Tonelark at {self.url}: {cause}. "
            "Check the address, and that `tonelark serve` is running there.",
        )


class Retries:
    """Waits longer after each failure in a row. A service never yet reached gets no second try."""

    def __init__(self, patience: float) -> None:
        self.working = False
        self._patience = patience
        self._deadline = 0.0
        self._delay = _FIRST_DELAY

    async def wait(self, failure: Interrupted) -> None:
        if self.working:
            self.working, self._deadline = False, time.monotonic() + self._patience
            self._delay = _FIRST_DELAY
            log.info("%s Trying again.", failure)
        if time.monotonic() >= self._deadline:
            raise failure
        # At random, so that a whole class does not come back in the same instant.
        await asyncio.sleep(self._delay * random.uniform(0.5, 1))
        self._delay = min(2 * self._delay, _LONGEST_DELAY)
