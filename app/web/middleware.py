"""ASGI middleware that authenticates each request and applies rate and size limits before a route runs."""

import json

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..db.database import Database
from ..errors import LimitError, SvgardenError
from ..settings import get_settings, get_variable_name
from . import authentication, caching
from .error_handlers import create_error_response
from .json_limits import check_json_limits
from .rate_limits import ConcurrencyLimiter, TokenBucketLimiter
from .request_bodies import has_json_body, is_form_route

SECURITY_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"referrer-policy", b"same-origin")]


class AdmissionMiddleware:
    """Sets `request.user`, rejects unauthorised or over-limit requests, and adds common headers."""

    def __init__(self, app: ASGIApp, database: Database, sign_in: bool):
        self.app, self.database, self.sign_in = app, database, sign_in
        self.rate_limiter = TokenBucketLimiter("requests_per_minute", "requests")
        self.concurrency_limiter = ConcurrencyLimiter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope)
        scope["user"] = None
        responder = _Responder(request, send)
        try:
            client_id = await self._authorise(request)
            responder.is_public = caching.is_public_picture(request)
            reader = _BodyReader(request, receive)
            if client_id is None:
                return await self.app(scope, reader.receive, responder.send)
            async with self.concurrency_limiter.acquire_slot(client_id):
                return await self.app(scope, reader.receive, responder.send)
        except (HTTPException, SvgardenError) as error:
            return await create_error_response(request, error)(scope, receive, responder.send)

    async def _authorise(self, request: Request) -> str | None:
        """Authenticate and rate-limit `request`. Return its client's id, or None if it is exempt."""
        if not self.sign_in:
            request.scope["user"] = authentication.authorise_local(request)
            return None
        path = request.scope["path"]
        if request.method in authentication.SAFE_METHODS and authentication.EXEMPT_PATH.fullmatch(path):
            return None
        user = request.scope["user"] = await authentication.authenticate_request(request, self.database)
        client_id = user.id if user else request.client.host if request.client else ""
        self.rate_limiter.consume_tokens(client_id)
        if user is None:
            await authentication.authorise_anonymous(request, self.database)
        return client_id


class _BodyReader:
    """Applies the size and JSON limits to a request body as the route reads it."""

    def __init__(self, request: Request, receive: Receive):
        self._request, self._receive = request, receive
        self._received_bytes, self._json_chunks = 0, list[bytes]()
        content_type = request.headers.get("content-type", "")
        self._is_upload = bool(request.scope["user"]) and content_type.startswith("multipart/")
        self._declared_bytes = int(request.headers.get("content-length", 0))
        _check_size(self._declared_bytes, "max_upload_bytes" if self._is_upload else "max_request_bytes")

    async def receive(self) -> Message:
        message, is_form = await self._receive(), is_form_route(self._request.scope)
        self._received_bytes += len(chunk := message.get("body", b""))
        # Only an uploaded file is kept out of memory.
        setting_name = "max_upload_bytes" if self._is_upload and is_form else "max_request_bytes"
        _check_size(max(self._received_bytes, self._declared_bytes), setting_name)
        if message["type"] == "http.request" and not is_form and has_json_body(self._request):
            self._json_chunks.append(chunk)
            if not message.get("more_body"):
                self._check_json()
        return message

    def _check_json(self) -> None:
        body = b"".join(self._json_chunks)
        self._json_chunks.clear()
        try:
            check_json_limits(body.decode(json.detect_encoding(body), "replace"))
        except LimitError as error:  # FastAPI turns any other exception type into a generic 400
            raise HTTPException(422, str(error)) from None


class _Responder:
    """Adds the common headers to a response, and replaces it with 304 if the client has it already."""

    def __init__(self, request: Request, send: Send):
        self._request, self._send = request, send
        self.is_public = self._is_not_modified = False

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [
                *message["headers"],
                *SECURITY_HEADERS,
                *(caching.CORS_HEADERS * self.is_public),
            ]
            headers = MutableHeaders(scope=message)
            if "cache-control" not in headers:
                # On back navigation, a browser would otherwise show a stale response.
                is_file = authentication.EXEMPT_PATH.fullmatch(self._request.scope["path"])
                headers["cache-control"] = "no-cache" if is_file else "no-store"
            if message["status"] == 200 and caching.is_not_modified(self._request, headers.get("etag", "")):
                message["status"], self._is_not_modified = 304, True
                del headers["content-length"], headers["content-type"]
        elif self._is_not_modified:
            message = {"type": "http.response.body", "more_body": message.get("more_body", False)}
        await self._send(message)


def _check_size(size: int, setting_name: str) -> None:
    """Raise a 413 error if `size`, in bytes, exceeds the setting `setting_name`."""
    if size > (max_bytes := getattr(get_settings(), setting_name)):
        raise HTTPException(
            413, f"The request is over {max_bytes:,} bytes ({get_variable_name(setting_name)})."
        )
