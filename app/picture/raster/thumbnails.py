"""Renders thumbnails of SVG documents, and measures their contrast and pixel distance."""

import math

import numpy as np
from numpy.typing import NDArray

from ..render import thumbnail
from ..svg.normalise import SvgDocument

Thumbnail = NDArray[np.uint8]

THUMBNAIL_PIXEL_COUNT = 2_500  # approximates the detail that is perceived in a gallery view
BLANK_CONTRAST_THRESHOLD = 1.0  # an image with less contrast appears uniform


def render_thumbnail(document: SvgDocument) -> Thumbnail:
    """Render `document` on white with about THUMBNAIL_PIXEL_COUNT pixels, at its aspect ratio."""
    width = min(
        max(round(math.sqrt(THUMBNAIL_PIXEL_COUNT * document.width / document.height)), 4),
        THUMBNAIL_PIXEL_COUNT // 4,
    )
    return thumbnail(document.svg, width, THUMBNAIL_PIXEL_COUNT // width)


def compute_rms_distance(first: Thumbnail, second: Thumbnail) -> float:
    """Return the RMS difference of `first` and `second`, from 0 to 255, or 255 if their shapes differ."""
    if first.shape != second.shape:
        return 255.0
    difference = np.subtract(first, second, dtype=np.float32).ravel()
    return math.sqrt(difference @ difference / difference.size)


def compute_contrast(image: Thumbnail) -> float:
    """Return the RMS distance from `image` to a uniform image of its mean colour."""
    channels = image.reshape(-1, 3).T.astype(np.float32, order="C")
    channels -= channels.mean(axis=1, keepdims=True)
    return math.sqrt(np.vdot(channels, channels) / channels.size)


def is_blank(image: Thumbnail) -> bool:
    """Return whether the contrast of `image` is below BLANK_CONTRAST_THRESHOLD."""
    return compute_contrast(image) < BLANK_CONTRAST_THRESHOLD


def compute_min_distance(image: Thumbnail) -> float:
    """Return the RMS distance at which another thumbnail is visibly different. It grows with contrast."""
    return min(max(0.2 * compute_contrast(image), 3.0), 10.0)
