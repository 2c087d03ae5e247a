"""Rejects query keys that an API route does not declare, since ignoring one gives a wrong result."""

import re

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Param, Query
from fastapi.routing import APIRoute

from ..design.formats import IMAGE_FORMATS
from ..errors import InputError

CACHE_BUSTING_KEY = "v"
PREFIX_EXTENSION = "x-query-prefix"  # in a route's `openapi_extra`: keys with this prefix are accepted
# Social sites and newsletters append these to a link, and a picture's URL can be posted as one.
TRACKING_KEY = re.compile(r"utm_\w+|(fb|g|d|ms|tw|tt)clid|[gw]braid|igsh(id)?|mc_[ce]id|li_fat_id")
PICTURE_EXTENSIONS = tuple(f".{extension}" for extension in (*IMAGE_FORMATS, "gif"))

_keys_by_endpoint: dict[object, list[str]] = {}


async def check_query_keys(request: Request) -> None:
    """Raise InputError if `request` has a query key that its route does not accept."""
    if not request.scope["query_string"]:
        return
    route = request.scope["route"]
    declared_keys = _get_declared_keys(route)
    prefix = (route.openapi_extra or {}).get(PREFIX_EXTENSION)
    for key in request.query_params:
        if key in declared_keys or key == CACHE_BUSTING_KEY or (prefix and key.startswith(prefix)):
            continue
        if route.path.endswith(PICTURE_EXTENSIONS) and TRACKING_KEY.fullmatch(key):
            continue
        accepted = ", ".join([*declared_keys, f"{prefix}NAME"] if prefix else declared_keys) or "none"
        raise InputError(f"Unknown query key {key!r:.80}. This route accepts: {accepted}.")


def _get_declared_keys(route: APIRoute) -> list[str]:
    if route.endpoint not in _keys_by_endpoint:
        _keys_by_endpoint[route.endpoint] = [
            field.alias
            for field in get_flat_params(route.dependant)
            # A field of a query model has a plain FieldInfo, where a path parameter or header has a Param.
            if isinstance(field.field_info, Query) or not isinstance(field.field_info, Param)
        ]
    return _keys_by_endpoint[route.endpoint]
