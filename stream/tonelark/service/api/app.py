"""Puts the routes together behind the guard."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from tonelark.service.access import Access
from tonelark.service.api import (
    exports,
    keys,
    materials,
    models,
    recorders,
    recordings,
    review,
    rosters,
    runs,
    sign_in,
    streams,
    studies,
    tablets,
)
from tonelark.service.api.dependencies import Annotate, Forget, SendCommand, Service
from tonelark.service.api.guard import MAX_BODY_BYTES, Guard
from tonelark.service.api.problems import HANDLED, Problem, answer_problem
from tonelark.store.database import Store

_ROUTES = (
    sign_in,
    keys,
    tablets,
    studies,
    rosters,
    materials,
    runs,
    streams,
    recordings,
    review,
    exports,
    models,
    recorders,
)
# The page's own meta tag adds the rules for styles, which need a hash that its build works out.
_PAGE_HEADERS = {
    "Content-Security-Policy": "script-src 'self'; connect-src 'self'; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}
# Python asks the system for these, and Windows may answer text/plain, which browsers will not run.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(
    store: Store,
    access: Access,
    dashboard: Path | None = None,
    *,
    send_command: SendCommand | None = None,
    forget: Forget | None = None,
    annotate: Annotate | None = None,
) -> FastAPI:
    """`send_command` reaches a recorder, `forget` hears of deletions, `annotate` takes uploads."""
    app = FastAPI(
        title="Tonelark",
        version=version("tonelark"),
        description="Send a key as `Authorization: Bearer KEY`, where the service needs one.",
        # FastAPI's own documentation pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses={"4XX": {"model": Problem}},
        exception_handlers=dict.fromkeys(HANDLED, answer_problem),
    )
    app.state.service = Service(store, access, send_command, forget, annotate)
    # Inside the guard, or it would replace the guard's refusal, which names the limit.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(Guard)
    for routes in _ROUTES:
        app.include_router(routes.router, prefix="/v1")
    if dashboard and (dashboard / "index.html").is_file():
        _serve_dashboard(app, dashboard)
    return app


class _Assets(StaticFiles):
    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Any:
        response = super().file_response(full_path, *arguments, **options)
        if media_type := _MEDIA_TYPES.get(Path(full_path).suffix):
            response.headers["Content-Type"] = media_type
        response.headers.update(_PAGE_HEADERS)
        return response


def _serve_dashboard(app: FastAPI, folder: Path) -> None:
    page = folder / "index.html"
    app.add_route("/", lambda _: FileResponse(page, 200, _PAGE_HEADERS, "text/html"))
    app.add_route("/licences.txt", lambda _: FileResponse(folder / "licences.txt"))
    app.mount("/assets", _Assets(directory=folder / "assets", check_dir=False))
