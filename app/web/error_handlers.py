"""Converts every exception to an RFC 9457 problem document, or to an error page for a browser."""

import errno
import logging
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from ..errors import (
    AuthenticationError,
    ConflictError,
    NotFoundError,
    QueueFullError,
    StorageQuotaError,
    SvgardenError,
    UnavailableError,
)
from ..grammar.source import GrammarError
from .pages.templates import render_page

PROBLEM_MEDIA_TYPE = "application/problem+json"
STATUS_BY_ERROR_TYPE = {
    AuthenticationError: 401,
    NotFoundError: 404,
    ConflictError: 409,
    StorageQuotaError: 413,
    QueueFullError: 429,
    UnavailableError: 503,
    SvgardenError: 422,
}
HEADERS_BY_STATUS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "5"},
}
DISK_FULL_ERRNOS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}

log = logging.getLogger(__name__)


class ProblemDetails(BaseModel):
    """An RFC 9457 problem. A grammar error adds `line`, `column`, `excerpt` and `suggestion`."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    line: int | None = None
    column: int | None = None
    excerpt: str | None = None
    suggestion: str | None = None


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "A problem",
        "content": {PROBLEM_MEDIA_TYPE: {"schema": ProblemDetails.model_json_schema()}},
    }
}


def create_problem_response(request: Request, status: int, detail: str, **extensions: Any) -> Response:
    """Return a problem document, or an error page if `request` is a browser's request for a page."""
    detail = detail.encode(errors="backslashreplace").decode()  # it may quote a lone surrogate
    document = ProblemDetails(title=HTTPStatus(status).phrase, status=status, detail=detail, **extensions)
    if "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith("/api/"):
        if status == 401:
            return RedirectResponse(f"/sign-in?{urlencode({'next': request.scope['path']})}", 303)
        return render_page(request, "error.html", status, problem=document)
    return JSONResponse(document.model_dump(exclude_none=True), status, media_type=PROBLEM_MEDIA_TYPE)


def create_error_response(request: Request, error: Exception) -> Response:
    """Return the response for `error`: an HTTPException, an SvgardenError or a disk-full OSError."""
    # FastAPI wraps an OSError from spooling an upload in a 400.
    if _is_disk_full(cause := error.__cause__ if isinstance(error, HTTPException) else error):
        error = UnavailableError("The server's disk is full. What was saved before is safe.")
        error.__cause__ = cause
    if isinstance(error, GrammarError):
        location = {name: getattr(error, name) for name in ("line", "column", "excerpt", "suggestion")}
        return create_problem_response(request, 422, str(error).partition("\n")[0], **location)
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    else:
        status = next(
            status for error_type, status in STATUS_BY_ERROR_TYPE.items() if isinstance(error, error_type)
        )
        detail, headers = str(error), HEADERS_BY_STATUS.get(status)
    if status == 405 and (methods := _get_allowed_methods(request)):
        headers = {"Allow": ", ".join(sorted(methods))}
    if status == 503:
        log.error(detail, extra={"cause": str(error.__cause__)})
    response = create_problem_response(request, status, detail)
    response.headers.update(headers or {})
    return response


def _is_disk_full(error: BaseException | None) -> bool:
    """Return whether `error` means a full disk. `tempfile` reports one as ENOENT, with its own message."""
    return isinstance(error, OSError) and (
        error.errno in DISK_FULL_ERRNOS or "No usable temporary directory" in str(error)
    )


def _get_allowed_methods(request: Request) -> set[str]:
    """Return the methods of all routes for the request's path. The router lists only the first route's."""
    routes = [
        (route.path, route.methods)
        for route in iter_route_contexts(request.app.routes)
        if route.path and route.methods
    ]
    matching = [path for path, _ in routes if compile_path(path)[0].match(request.scope["path"])]
    best_path = max(matching, key=len, default=None)  # "{id}.svg" rather than "{id}"
    allowed = {method for path, methods in routes if path == best_path for method in methods}
    return allowed | {"HEAD"} if "GET" in allowed else allowed


def register_error_handlers(app: FastAPI) -> None:
    """Install the exception handlers of this module on `app`."""
    app.add_exception_handler(SvgardenError, create_error_response)
    app.add_exception_handler(HTTPException, create_error_response)

    @app.exception_handler(OSError)
    async def handle_os_error(request: Request, error: OSError) -> Response:
        if not _is_disk_full(error):
            raise error
        return create_error_response(request, error)

    @app.exception_handler(RequestValidationError)
    async def handle_validation_error(request: Request, error: RequestValidationError) -> Response:
        messages = [
            f"{'.'.join(map(str, entry['loc']))[:80]}: {entry['msg']}." for entry in error.errors()[:5]
        ]
        return create_problem_response(request, 422, " ".join(messages))

    @app.exception_handler(Exception)
    async def handle_unexpected_error(request: Request, error: Exception) -> Response:
        return create_problem_response(
            request, 500, "Something went wrong in svgarden. The server's log has the details."
        )
