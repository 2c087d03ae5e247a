"""Entity tags, conditional requests (RFC 9110 section 13.1.2), and which pictures are public."""

import hashlib
import re
from functools import cache
from importlib.metadata import version

from fastapi import Request

from ..grammar import builtins
from . import authentication

# Revalidated on each use, so that a browser cannot show a picture that has been deleted.
PRIVATE_CACHE_CONTROL = "private, no-cache"
RENDERING_PACKAGES = ("svgarden", "resvg", "pillow", "uharfbuzz")
CORS_HEADERS = [
    (b"access-control-allow-origin", b"*"),
    (b"access-control-expose-headers", b"ETag, Grammar-Version"),
]


def compute_etag(content: bytes) -> str:
    """Return the ETag for `content`, which is a response body or all the inputs that determine one."""
    digest = hashlib.sha256(get_package_versions())
    digest.update(content)
    return f'"{digest.hexdigest()[:32]}"'


@cache
def get_package_versions() -> bytes:
    """Return the versions of RENDERING_PACKAGES, so that an upgrade changes every ETag."""
    return repr([version(package) for package in RENDERING_PACKAGES]).encode()


def matches_etag(request: Request, etag: str) -> bool:
    """Return whether the If-None-Match header of `request` lists `etag`, by weak comparison."""
    listed_etags = re.findall(r'"[^"]*"', ",".join(request.headers.getlist("if-none-match")))
    return etag.removeprefix("W/") in listed_etags


def is_not_modified(request: Request, etag: str) -> bool:
    """Return whether 304 replaces a 200 response. `*` matches only here, where the resource exists."""
    if request.method not in authentication.SAFE_METHODS or "if-none-match" not in request.headers:
        return False
    return request.headers["if-none-match"] == "*" or matches_etag(request, etag)


def is_public_picture(request: Request) -> bool:
    """Return whether `request` is for a share, or for a built-in grammar's picture without a credential."""
    if request.method not in authentication.SAFE_METHODS:
        return False
    if picture := authentication.GRAMMAR_PICTURE_PATH.fullmatch(request.scope["path"]):
        return picture[1] in builtins.list_names() and not (request.app.state.sign_in and request.user)
    return bool(authentication.SHARED_PICTURE_PATH.fullmatch(request.scope["path"]))
