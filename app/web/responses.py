"""Responses that carry a picture: their media types, security policy and cache headers."""

from fastapi import Response

from ..design.formats import EXPORT_FORMATS
from .caching import PRIVATE_CACHE_CONTROL, compute_etag

SVG_CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
MEDIA_TYPES = {
    **{extension: export_format.media_type for extension, export_format in EXPORT_FORMATS.items()},
    "gif": "image/gif",  # a fit's animation
}


class SvgResponse(Response):
    """Declares in the OpenAPI schema that a route returns SVG."""

    media_type = MEDIA_TYPES["svg"]


class PngResponse(Response):
    """Declares in the OpenAPI schema that a route returns PNG."""

    media_type = MEDIA_TYPES["png"]


def create_picture_response(content: str | bytes, extension: str) -> Response:
    """Return `content` with the media type of `extension` and an ETag, to be revalidated on each use."""
    body = content.encode() if isinstance(content, str) else content
    headers = {
        "Content-Security-Policy": SVG_CONTENT_SECURITY_POLICY,
        "Cache-Control": PRIVATE_CACHE_CONTROL,
        "ETag": compute_etag(body),
    }
    return Response(body, media_type=MEDIA_TYPES[extension], headers=headers)
