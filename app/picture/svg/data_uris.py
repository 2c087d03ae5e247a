"""Validates the raster images that an SVG embeds as `data:` URIs, and applies their EXIF orientation."""

import base64
import io
import struct
import warnings
from typing import Any, NamedTuple
from urllib.parse import unquote

from PIL import ExifTags, Image, JpegImagePlugin

from ...settings import get_settings

_TRANSPOSITIONS = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class EmbeddedImage(NamedTuple):
    """A sanitised `data:` URI and the pixel count of its image."""

    data_uri: str
    pixel_count: int


def sanitise_embedded_image(data_uri: str, previous_pixel_count: int) -> EmbeddedImage | None:
    """Return the image in `data_uri`, or None if it is not a PNG, JPEG, GIF or WebP.

    The format is detected from the bytes, so an SVG labelled as a PNG is rejected. An image is decoded only
    if it has an EXIF orientation and its pixel count plus `previous_pixel_count` is within
    `max_embedded_pixels`.
    """
    try:
        data = base64.b64decode(unquote(data_uri.partition(",")[2]) + "==")
        with (
            warnings.catch_warnings(action="ignore"),  # Pillow warns of large images and corrupt EXIF
            Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP"]) as image,
        ):
            image_format = "jpeg" if image.format == "MPO" else str(image.format).lower()
            pixel_count = image.width * image.height
            is_within_limit = previous_pixel_count + pixel_count <= get_settings().max_embedded_pixels
            if is_within_limit and image_format in ("jpeg", "png"):
                data = _apply_orientation(image, image_format) or data
            return EmbeddedImage(
                f"data:image/{image_format};base64,{base64.b64encode(data).decode()}", pixel_count
            )
    except Image.DecompressionBombError:
        return EmbeddedImage("", 2**62)  # exceeds any limit
    except ValueError, OSError:
        return None


def _apply_orientation(image: Image.Image, image_format: str) -> bytes | None:
    """Re-encode `image` upright, since resvg ignores EXIF. Return None if it is upright or undecodable."""
    try:
        exif = Image.Exif()  # not getexif(), which also reads XMP: browsers do not
        exif.load(image.info.get("exif", b""))
        orientation = exif.get(ExifTags.Base.Orientation)
        if orientation not in _TRANSPOSITIONS:
            return None
        options: dict[str, Any] = {"icc_profile": image.info.get("icc_profile")}
        if isinstance(image, JpegImagePlugin.JpegImageFile):  # the same tables keep the quality and size
            options |= {"qtables": image.quantization, "subsampling": JpegImagePlugin.get_sampling(image)}
        upright = image.transpose(_TRANSPOSITIONS[orientation])
        upright.save(output := io.BytesIO(), image_format, exif=b"", **options)
    except ValueError, OSError, SyntaxError, struct.error:
        return None
    return output.getvalue()
