"""Stands before every route, so that a new one is closed until it is listed as public."""

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tonelark.errors import TonelarkError
from tonelark.service.access import Access, AccessError
from tonelark.service.api.problems import answer_problem

MAX_BODY_BYTES = 2**20
MAX_FILE_BYTES = 8 * 2**20
"""For a passage's document or a roster's workbook, which may hold pictures."""
MAX_RECORDING_BYTES = 2**30

_LARGER_BODIES = {
    "passage-file": MAX_FILE_BYTES,
    "roster": MAX_FILE_BYTES,
    "roster-preview": MAX_FILE_BYTES,
    "recordings": MAX_RECORDING_BYTES,
}
# The dashboard's files hold no data: until there is a key they are the sign-in page.
_PUBLIC = {("GET", "/"), ("GET", "/healthz"), ("POST", "/v1/session"), ("POST", "/v1/join")}
_PUBLIC_FILES = ("/assets/", "/licences.txt")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "microphone=(self), camera=(), geolocation=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._http(HTTPConnection(scope), receive, send)
        elif scope["type"] == "websocket" and _access(scope).site.objection(HTTPConnection(scope)):
            await send({"type": "websocket.close"})  # Before an accept, this is a 403.
        else:
            # A websocket's key may come in its first message, so its handler asks for it.
            await self._app(scope, receive, send)

    async def _http(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        try:
            await self._admit(connection)
        except TonelarkError as error:
            app = await answer_problem(connection, error)
        await app(connection.scope, receive, send_with_headers)

    async def _admit(self, connection: HTTPConnection) -> None:
        access = _access(connection.scope)
        if header := access.site.objection(connection):
            raise AccessError(
                "forbidden",
                f"The {header} header names another site. If that address is this service's, "
                "give it to `tonelark serve` with --public-url.",
            )
        method, path = connection.scope["method"].replace("HEAD", "GET"), connection.scope["path"]
        if (method, path) not in _PUBLIC and not path.startswith(_PUBLIC_FILES):
            connection.state.caller = await run_in_threadpool(access.identify, connection)
        limit = _LARGER_BODIES.get(path.rpartition("/")[2], MAX_BODY_BYTES)
        if int(connection.headers.get("content-length", 0)) > limit:
            raise TonelarkError("limit", f"The limit is {limit >> 20:,} MiB a request.")


def _access(scope: Scope) -> Access:
    access: Access = scope["app"].state.service.access
    return access
