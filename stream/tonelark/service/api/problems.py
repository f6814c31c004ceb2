"""Every failure is answered as `{code, message}`."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from tonelark.errors import TonelarkError
from tonelark.service.access import AccessError
from tonelark.service.access.attempts import WINDOW_SECONDS

_STATUS = {
    "not_found": 404,
    "conflict": 409,
    "signed_in": 409,
    "limit": 413,
    "capacity": 503,
    "restarting": 503,
    "store_unavailable": 503,
    "disk_full": 507,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": str(WINDOW_SECONDS)},
    503: {"Retry-After": "5"},
}
HANDLED = (TonelarkError, RequestValidationError, ValidationError, HTTPException)


class Problem(BaseModel):
    code: str
    message: str


async def answer_problem(_connection: HTTPConnection, error: Exception) -> JSONResponse:
    headers = None
    if isinstance(error, TonelarkError):
        status = error.status if isinstance(error, AccessError) else _STATUS.get(error.code, 400)
        problem, headers = Problem(code=error.code, message=error.message), _HEADERS.get(status)
    elif isinstance(error, HTTPException):
        status = error.status_code
        problem = Problem(code=HTTPStatus(status).name.lower(), message=error.detail)
        headers = dict(error.headers or {})
    else:
        assert isinstance(error, RequestValidationError | ValidationError)
        status, problem = 422, Problem(code="bad_request", message=_explain(error.errors()[0]))
    return JSONResponse(problem.model_dump(), status, headers)


def _explain(fault: Mapping[str, Any]) -> str:
    """Names the field but never its value, which may be a key."""
    place = ".".join(str(part) for part in fault["loc"] if part not in ("body", "query", "path"))
    if not place or fault["type"] == "json_invalid":
        return "Send a JSON object, with the header Content-Type: application/json."
    return f"{place[:100]}: {fault['msg']}."
