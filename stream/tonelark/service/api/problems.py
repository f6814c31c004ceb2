"""Every failure is answered as `{code, message}`."""

from http import HTTPStatus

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
    "limit": 413,
    "store_unavailable": 503,
    "disk_full": 507,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": str(WINDOW_SECONDS)}}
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
        fault = error.errors()[0]
        # Never the value itself, which may be a key.
        place = ".".join(str(part) for part in fault["loc"] if part != "body") or "The body"
        status, problem = (
            422,
            Problem(code="bad_request", message=f"{place[:100]}: {fault['msg']}."),
        )
    return JSONResponse(problem.model_dump(), status, headers)
