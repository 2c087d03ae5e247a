"""Reads photos from local files for the command and Python, under the CPU deadline."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..design.files import read_file
from ..jobs.deadline import run_with_deadline
from ..settings import get_settings

if TYPE_CHECKING:
    from ..picture.raster.photo import Photo

PHOTO_TIMEOUT_MULTIPLIER = 12  # times `render_seconds` to decode a photo or to render an animation


def load_photo(path: Path, max_side: int) -> Photo:
    """Decode the photo at `path`, reduced so that its longer side is at most `max_side` pixels."""
    from ..picture.raster.photo import read_photo

    content = read_file(path, get_settings().max_upload_bytes + 1)
    return run_with_deadline(
        f"Reading {path}", lambda: read_photo(content, str(path), max_side), PHOTO_TIMEOUT_MULTIPLIER
    )


def create_placeholder(path: Path) -> str:
    """Return a blurred SVG placeholder for the photo at `path`."""
    from ..picture.raster.placeholder import create_placeholder_from_file

    content = read_file(path, get_settings().max_upload_bytes + 1)
    return run_with_deadline(
        f"Reading {path}", lambda: create_placeholder_from_file(content, str(path)), PHOTO_TIMEOUT_MULTIPLIER
    )
