"""The service's own addresses. Any other `Host` or `Origin` is another site's page at work."""

import ipaddress
import socket
from collections.abc import Iterable
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from tonelark.errors import TonelarkError

_PORTS = {"http": 80, "https": 443}
_FORWARDING = (
    "forwarded",
    "x-forwarded-",
    "x-real-ip",
    "via",
    "cf-connecting-ip",
    "true-client-ip",
)


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @classmethod
    def parse(cls, url: str) -> Self | None:
        try:
            parts = urlsplit(url)
            if parts.scheme in _PORTS and parts.hostname and parts.username is None:
                host = "localhost" if _is_loopback(parts.hostname) else parts.hostname
                return cls(parts.scheme, host, parts.port or _PORTS[parts.scheme])
        except ValueError:
            pass
        return None


class Site:
    def __init__(self, host: str, public_urls: Iterable[str] = ()) -> None:
        self.public_urls = [url.rstrip("/") for url in public_urls]
        self._public = set(map(_public_origin, self.public_urls))
        self._shared = not _is_loopback(host)
        self._names = {"localhost", host.lower(), *(origin.host for origin in self._public)}
        if self._shared:
            machine = socket.gethostname().lower()
            self._names |= {machine, f"{machine}.local"}

    def is_private(self, connection: HTTPConnection) -> bool:
        """Whether this caller can only be someone at this machine."""
        forwarded = any(name.startswith(_FORWARDING) for name in connection.headers)
        return not (self._shared or self._public or forwarded)

    def objection(self, connection: HTTPConnection) -> str | None:
        """Which header names a foreign site, if one does."""
        scheme = "https" if is_secure(connection) else "http"
        asked = Origin.parse(f"{scheme}://{connection.headers.get('host', '')}")
        reached = (connection.scope.get("server") or ("",))[0]
        if not asked or asked.host not in self._names | {reached}:
            return "Host"
        if "origin" not in connection.headers:
            return None
        page = Origin.parse(connection.headers["origin"])
        return None if page == asked or page in self._public else "Origin"


def is_secure(connection: HTTPConnection) -> bool:
    return connection.scope["scheme"] in ("https", "wss")


def _public_origin(url: str) -> Origin:
    if origin := Origin.parse(url):
        return origin
    raise TonelarkError(
        "bad_settings", "Give the public URL with its scheme, such as https://tonelark.example.org."
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
