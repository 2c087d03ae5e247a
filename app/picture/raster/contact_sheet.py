"""Lays out and composes a contact sheet: one PNG with a grid of thumbnails."""

import io
import math
from collections.abc import Sequence

from ...settings import check_limit

DEFAULT_SHEET_WIDTH = 2_000  # pixels
CELL_GAP = 8  # pixels
BACKGROUND_COLOUR = "#8a8a8a"  # contrasts with both light and dark designs
INCOMPLETE_ROW_PENALTY = 1.5  # in columns


def compute_sheet_layout(cell_count: int, aspect_ratio: float, sheet_width: int | None) -> tuple[int, int]:
    """Return the column count and the cell width for `cell_count` pictures of `aspect_ratio`."""
    ideal_count = math.sqrt(cell_count * 4 / 3 / aspect_ratio)  # for a sheet of about 4:3
    column_count = min(
        range(1, cell_count + 1),
        key=lambda count: abs(count - ideal_count) + INCOMPLETE_ROW_PENALTY * (cell_count % count > 0),
    )
    cell_width = max(1, ((sheet_width or DEFAULT_SHEET_WIDTH) - CELL_GAP) // column_count - CELL_GAP)
    # Checked before any cell is rendered. The width comes first, since it may be too large for a float.
    check_sheet_size(cell_width)
    check_sheet_size(cell_count * cell_width**2 / aspect_ratio)
    return column_count, cell_width


def check_sheet_size(pixel_count: float) -> None:
    """Raise LimitError if `pixel_count` is over `max_png_pixels`."""
    check_limit("max_png_pixels", pixel_count, "pixels in a contact sheet")


def compose_contact_sheet(pngs: Sequence[bytes], column_count: int) -> bytes:
    """Return a PNG with each of `pngs` on white, in rows of `column_count`."""
    from PIL import Image  # by now the workers have rendered the cells, so this does not delay them

    images = [Image.open(io.BytesIO(png)) for png in pngs]
    column_pitch, row_pitch = (max(image.size[axis] for image in images) + CELL_GAP for axis in (0, 1))
    row_count = math.ceil(len(images) / column_count)
    size = column_count * column_pitch + CELL_GAP, row_count * row_pitch + CELL_GAP
    check_sheet_size(math.prod(size))
    sheet = Image.new("RGB", size, BACKGROUND_COLOUR)
    for index, image in enumerate(images):
        row_index, column_index = divmod(index, column_count)
        cell = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        sheet.paste(cell, (CELL_GAP + column_index * column_pitch, CELL_GAP + row_index * row_pitch))
    sheet.save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()
