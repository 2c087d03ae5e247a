"""Per-row prefix sums over a window, from which the sums inside an outline cost one lookup per edge and row.

U is the colour under the shape, T the transmittance of the shapes above it, R the residual without it and w
the pixel's weight. The sixteen lanes are four colours: wTR, wT²U, wTRU and wT²U². The fourth lane of U is 1,
so lane 7 is wT².
"""

import math

from ..dtypes import PIXEL_STRIDE, SUMS_STRIDE
from .intrinsics import (
    Box,
    Floats,
    Job,
    Outline,
    Vector,
    Worker,
    as_float_pointer,
    fill4,
    fill16,
    get_lane,
    kernel,
    load4,
    load16,
    make_shuffle,
    store,
)
from .rasteriser import RESIDUAL, TRANSMITTANCE, get_covered_pixels, replace_last_lane

MAX_LOOKUP_WIDTH = 3.0  # pixels of a shallow edge per lookup. With more, the search exploits the error

_concatenate4, _concatenate8 = make_shuffle(*range(8)), make_shuffle(*range(16))


@kernel
def compute_pixel_terms(pixels: Floats, pixel: int) -> Vector:
    """Return the sixteen terms of the pixel at offset `pixel` in `pixels`."""
    canvas, residual = load4(pixels, pixel), load4(pixels, pixel + RESIDUAL)
    underlying, transmittance = replace_last_lane(canvas, fill4(1.0)), get_lane(canvas, TRANSMITTANCE)
    base_terms = _concatenate4(residual, underlying * transmittance) * (transmittance * get_lane(residual, 3))
    return _concatenate8(base_terms, base_terms * _concatenate4(underlying, underlying))


@kernel
def build_prefix_sums(job: Job, worker: Worker) -> None:
    """Fill the table of `worker` for its window, merging adjacent rows if the window would not fit."""
    pixels, sums, window = as_float_pointer(job.pixels), as_float_pointer(worker.sums), worker.window
    width, height = window.right - window.left, window.bottom - window.top
    merged_row_count = worker.merged_row_count = 1 + (height - 1) // (job.table_pixel_count // (width + 2))
    for row in range(height):
        row_start, offset = (
            ((window.top + row) * job.width + window.left) * PIXEL_STRIDE,
            row // merged_row_count * (width + 2) * SUMS_STRIDE,
        )
        is_merged, total = row % merged_row_count > 0, fill16(0.0)
        store(sums, offset, total)
        for column in range(width):
            total += compute_pixel_terms(pixels, row_start + column * PIXEL_STRIDE)
            offset += SUMS_STRIDE
            store(sums, offset, total + load16(sums, offset) if is_merged else total)
        store(sums, offset + SUMS_STRIDE, load16(sums, offset))  # read, with weight 0, at the right border


@kernel
def _interpolate_prefix_sum(sums: Floats, row_start: int, x: float, width: float) -> Vector:
    """Return the sums left of the fractional column `x`, in the table row at `row_start`."""
    x = min(max(x, 0.0), width)
    column = int(x)
    left_sum = load16(sums, row_start + column * SUMS_STRIDE)
    return left_sum + (load16(sums, row_start + (column + 1) * SUMS_STRIDE) - left_sum) * (x - column)


@kernel
def _compute_edge_sums(worker: Worker, outline: Outline, edge: int) -> Vector:
    """Return the sums of the area left of `edge`, negated if the edge points upwards."""
    sums, window, row_scale = as_float_pointer(worker.sums), worker.window, 1 / worker.merged_row_count
    y, end_y = (outline.y[edge] - window.top) * row_scale, (outline.y[edge + 1] - window.top) * row_scale
    upper = max(min(y, end_y), 0.0)
    lower = min(max(y, end_y), (window.bottom - window.top) * row_scale)
    if upper >= lower:
        return fill16(0.0)
    slope = (outline.x[edge + 1] - outline.x[edge]) / (end_y - y)
    x = outline.x[edge] - window.left - slope * y  # where the edge's line intersects the window's top
    width, pitch = float(window.right - window.left), (window.right - window.left + 2) * SUMS_STRIDE
    first_row, last_row = int(upper), math.ceil(lower) - 1

    if abs(slope) > MAX_LOOKUP_WIDTH:
        total = fill16(0.0)
        for row in range(first_row, last_row + 1):
            entry_y, exit_y = max(upper, row), min(lower, row + 1)
            lookup_count = 1 + int(min(abs(slope) * (exit_y - entry_y), width) / MAX_LOOKUP_WIDTH)
            height = (exit_y - entry_y) / lookup_count
            sample_x = x + slope * (entry_y + height / 2)
            for _ in range(lookup_count):
                total += _interpolate_prefix_sum(sums, row * pitch, sample_x, width) * height
                sample_x += slope * height
        return total * (1.0 if end_y > y else -1.0)
    exit_y = min(lower, first_row + 1)
    total = _interpolate_prefix_sum(sums, first_row * pitch, x + slope * (upper + exit_y) / 2, width) * (
        exit_y - upper
    )
    entry_y = max(exit_y, last_row)
    total += _interpolate_prefix_sum(sums, last_row * pitch, x + slope * (entry_y + lower) / 2, width) * (
        lower - entry_y
    )
    x += slope * (first_row + 1.5)
    for row in range(first_row + 1, last_row):
        total += _interpolate_prefix_sum(sums, row * pitch, x, width)
        x += slope
    return total * (1.0 if end_y > y else -1.0)


@kernel
def compute_outline_sums(worker: Worker, outline: Outline, previous: Outline) -> Vector:
    """Return the sums inside `outline`, reusing those of the edges that it shares with `previous`."""
    total, area = fill16(0.0), 0.0
    x, y = outline.x, outline.y
    for edge in range(outline.vertex_count):
        end = edge + 1
        if (
            (edge < previous.vertex_count)
            & (x[edge] == previous.x[edge])
            & (y[edge] == previous.y[edge])
            & (x[end] == previous.x[end])
            & (y[end] == previous.y[end])
        ):
            sums = load16(previous.edge_sums, edge * SUMS_STRIDE)
        else:
            sums = _compute_edge_sums(worker, outline, edge)
        store(outline.edge_sums, edge * SUMS_STRIDE, sums)
        total += sums
        area += (x[edge] + x[end]) * (y[end] - y[edge])
    return total * (1.0 if area > 0 else -1.0)


@kernel
def compute_exact_sums(job: Job, worker: Worker, box: Box) -> Vector:
    """Return the sums inside `box` of the outline that `worker` rasterised last.

    A partly covered pixel is weighted by its coverage in the terms of R, and by the squared coverage in the
    others. The prefix sums use the coverage for all terms, as if the picture were rendered at a much larger
    size.
    """
    pixels, coverage, total = as_float_pointer(job.pixels), as_float_pointer(worker.coverage), fill16(0.0)
    for row in range(box.top, box.bottom):
        for pixel in get_covered_pixels(job, worker, box, row):
            fraction = fill4(coverage[pixel])
            fractions = _concatenate4(fraction, fraction * fraction)
            total += compute_pixel_terms(pixels, pixel * PIXEL_STRIDE) * _concatenate8(fractions, fractions)
    return total
