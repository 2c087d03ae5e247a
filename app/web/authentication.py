"""Identifies the user of a request and authorises it. A path requires sign-in unless it is listed here."""

import re
from collections.abc import Callable
from ipaddress import ip_address

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from ..db.database import Database
from ..design.formats import IMAGE_FORMATS
from ..grammar import builtins
from ..services import accounts
from ..services.accounts import User
from ..services.context import OWNER_USER_ID
from ..settings import get_settings, get_variable_name

SESSION_COOKIE = "svgarden_session"
# A missing session and a wrong password are both 401. static/shared/api.js checks the second header.
SIGN_IN_HEADERS = {"WWW-Authenticate": "Bearer", "Svgarden-Sign-In": "required"}
SAFE_METHODS = {"GET", "HEAD"}
PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
LOCAL_USER = User(OWNER_USER_ID, "", is_owner=True)

_IMAGE_EXTENSION = "|".join(IMAGE_FORMATS)
EXEMPT_PATH = re.compile(r"/healthz|/static/.*|/fonts/.*")  # exempt from sign-in and from rate limits
SHARED_PICTURE_PATH = re.compile(rf"/api/v1/shares/\w+\.({_IMAGE_EXTENSION})")
PUBLIC_GET_PATH = re.compile(rf"/sign-in|/join|/shared/\w+|{SHARED_PICTURE_PATH.pattern}")
PUBLIC_POST_PATH = re.compile(r"/api/v1/(session|users|invitation-lookups)")
GRAMMAR_PICTURE_PATH = re.compile(rf"/api/v1/grammars/([^/]+)/picture\.({_IMAGE_EXTENSION})")


def is_loopback(host: str) -> bool:
    """Return whether `host` is a loopback address or "localhost"."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_public_route(method: str, path: str) -> bool:
    """Return whether an anonymous client may always request `path` with `method`."""
    if method in SAFE_METHODS:
        return bool(EXEMPT_PATH.fullmatch(path) or PUBLIC_GET_PATH.fullmatch(path))
    if method == "DELETE":  # signing out clears the browser's data even after the session has expired
        return path == "/api/v1/session"
    return method == "POST" and bool(PUBLIC_POST_PATH.fullmatch(path))


def needs_sign_in(database: Database, host: str) -> bool:
    """Return whether a server for `database` that is bound to `host` must require sign-in.

    It always must once `database` has users, so that a missing setting cannot expose their data.
    """
    is_shared = get_settings().public_url or get_settings().database_url or not is_loopback(host)
    return bool(is_shared) or accounts.has_users(database)


def authorise_local(request: Request) -> User:
    """Return the only user of a server without sign-in. Reject a proxied or cross-origin `request`."""
    host = request.headers.get("host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    # Checking the host name prevents DNS rebinding, which would make another site's page same-origin.
    if not is_loopback(name) or any(header in request.headers for header in PROXY_HEADERS):
        raise HTTPException(
            400,
            f"This server is for its own machine. To serve others, set {get_variable_name('public_url')}.",
        )
    if _is_cross_origin(request):
        raise HTTPException(403, "Pages of other sites cannot use this server.")
    return LOCAL_USER


async def authenticate_request(request: Request, database: Database) -> User | None:
    """Return the user that the bearer token or session cookie of `request` identifies, or None."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return await _run_query(accounts.authenticate_secret, database, "token", token.strip())
    if (secret := request.cookies.get(SESSION_COOKIE)) and not _is_cross_origin(request):
        return await _run_query(accounts.authenticate_secret, database, "session", secret)
    return None


async def authorise_anonymous(request: Request, database: Database) -> None:
    """Raise a 401 or 403 error unless an anonymous client may make `request`."""
    path = request.scope["path"]
    if request.method in SAFE_METHODS:
        if is_public_route(request.method, path):
            return
        is_builtin = (picture := GRAMMAR_PICTURE_PATH.fullmatch(path)) and picture[1] in builtins.list_names()
        if (
            is_builtin
            and "seed" in request.query_params
            and await _run_query(accounts.are_styles_public, database)
        ):
            return
    elif _is_cross_origin(request):
        raise HTTPException(403, "Pages of other sites cannot use this server.")
    elif is_public_route(request.method, path):
        return
    if (
        SESSION_COOKIE in request.cookies
        and "authorization" not in request.headers
        and not _is_cross_origin(request)
    ):
        detail = "Your session has expired. Sign in again at /sign-in."
    else:
        detail = "Sign in at /sign-in, or send a valid API token as: Authorization: Bearer TOKEN"
    raise HTTPException(401, detail, SIGN_IN_HEADERS)


async def _run_query[T](function: Callable[..., T], database: Database, *args: str) -> T:
    """Call `function(database, *args)`, in a thread only if `database` is remote.

    An SQLite reader never blocks, and finds one row in less time than a thread takes to wake.
    """
    if database.is_remote:
        return await run_in_threadpool(function, database, *args)
    return function(database, *args)


def _is_cross_origin(request: Request) -> bool:
    """Return whether another site's page sent `request`. Top-level navigation does not count."""
    headers = request.headers
    if request.method in SAFE_METHODS and headers.get("sec-fetch-dest") == "document":
        return False
    if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        return True
    host = headers.get("host", "")
    allowed_origins = (f"http://{host}", f"https://{host}", get_settings().public_url.rstrip("/"))
    return "origin" in headers and headers["origin"].lower() not in map(str.lower, allowed_origins)
