"""Creates a blurred SVG placeholder for a photo, small enough to inline in a web page.

It is an indexed PNG thumbnail with an SVG blur filter. The same bytes would hold only about 20 shapes. WebP
is smaller, but SVG viewers need only support PNG and JPEG, and librsvg 2.54 renders nothing for it.
"""

import base64
import io
from bisect import bisect_right

from PIL import Image

from ..svg.isolation import compute_scope
from .photo import limit_size, read_photo

MAX_PLACEHOLDER_BYTES = 998  # under 1,000 bytes, including a trailing newline
THUMBNAIL_SIZES = range(2, 65)
PALETTE_SIZE = 24
BLUR_DEVIATION = 0.35  # in the thumbnail's pixels


def create_placeholder_from_file(content: bytes, name: str = "photo") -> str:
    """Return the placeholder of the photo file `content`, at its original size and with its transparency."""
    photo = read_photo(content, name, 2 * THUMBNAIL_SIZES[-1])
    return create_placeholder(photo.image, *photo.size)


def create_placeholder(image: Image.Image, width: int, height: int) -> str:
    """Return a `width` by `height` SVG with the largest thumbnail that fits in MAX_PLACEHOLDER_BYTES.

    `image` is RGB or RGBA.
    """
    image = image.resize(limit_size(*image.size, 2 * THUMBNAIL_SIZES[-1]), Image.Resampling.BOX)
    fitting_count = bisect_right(
        THUMBNAIL_SIZES,
        MAX_PLACEHOLDER_BYTES,
        key=lambda max_side: len(_build_svg(image, max_side, width, height)),
    )
    return _build_svg(image, THUMBNAIL_SIZES[max(fitting_count - 1, 0)], width, height)


def _build_svg(image: Image.Image, max_side: int, width: int, height: int) -> str:
    thumbnail = image.resize(limit_size(*image.size, max_side), Image.Resampling.LANCZOS)
    indexed = thumbnail.quantize(PALETTE_SIZE, kmeans=3)
    indexed.save(file := io.BytesIO(), "PNG", optimize=True, icc_profile=None)
    # Blurring would fade an opaque photo's edges, so its alpha is set back to 1.
    opaque_filter = (
        '<feColorMatrix values="1 0 0 0 0 0 1 0 0 0 0 0 1 0 0 0 0 0 0 1"/>' if image.mode == "RGB" else ""
    )
    size, blur = f'width="{width}" height="{height}"', BLUR_DEVIATION * max(width, height) / max_side
    filter_id = compute_scope(size.encode() + file.getvalue())
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}">'
        f'<filter id="{filter_id}" x="0" y="0" width="1" height="1" color-interpolation-filters="sRGB">'
        f'<feGaussianBlur stdDeviation="{blur:.3g}"/>{opaque_filter}</filter>'
        f'<image {size} preserveAspectRatio="none" filter="url(#{filter_id})" '
        f'href="data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"/></svg>'
    )
