"""Paints shapes with exact edge coverage, and removes them again from the top of the stack down.

Each pixel holds the colour under the current shape, the transmittance of the shapes above it, the residual
(the target minus the complete picture) and a weight.
"""

import math

import numpy as np

from ..dtypes import BAND_HEIGHT, PIXEL_STRIDE, RED
from .intrinsics import (
    Box,
    Floats,
    Job,
    Outline,
    Worker,
    as_float_pointer,
    as_integer_pointer,
    fill4,
    get_lane,
    kernel,
    load4,
    make_shuffle,
    store,
)

TRANSMITTANCE, RESIDUAL, WEIGHT = 3, 4, 7  # offsets within a pixel
replace_last_lane = make_shuffle(0, 1, 2, 7)  # the colour of one vector with the fourth lane of another


@kernel
def _add_crossing(areas: Floats, row_start: int, left: float, right: float, height: float) -> None:
    """Accumulate an edge's crossing of one row in `areas`, as differences in coverage between pixels."""
    column = int(left)
    height_per_column = height / max(right - left, 1e-9)
    while column + 1 < right:
        partial_height, middle = (column + 1 - left) * height_per_column, (left + 1 - column) / 2
        areas[row_start + column] += partial_height * (1 - middle)
        areas[row_start + column + 1] += partial_height * middle
        column, left, height = column + 1, column + 1.0, height - partial_height
    middle = (left + right) / 2 - column
    areas[row_start + column] += height * (1 - middle)
    areas[row_start + column + 1] += height * middle


@kernel
def rasterise_outline(job: Job, worker: Worker, outline: Outline, top: int, bottom: int) -> None:
    """Fill the coverage and spans of `worker` with `outline`, for rows `top` to `bottom` (exclusive)."""
    areas, spans = as_float_pointer(worker.areas), as_integer_pointer(worker.spans)
    for row in range(top, bottom):
        spans[2 * row], spans[2 * row + 1] = job.width, 0
    for edge in range(outline.vertex_count):
        x, y, end_y = outline.x[edge], outline.y[edge], outline.y[edge + 1]
        upper, lower = max(min(y, end_y), top), min(max(y, end_y), bottom)
        if upper >= lower:
            continue
        slope, sign = (outline.x[edge + 1] - x) / (end_y - y), 1.0 if end_y > y else -1.0
        for row in range(int(upper), math.ceil(lower)):
            entry_y, exit_y = max(upper, row), min(lower, row + 1)
            x_in, x_out = x + slope * (entry_y - y), x + slope * (exit_y - y)
            left, right, height = min(x_in, x_out), max(x_in, x_out), sign * (exit_y - entry_y)
            row_start, height_per_column = row * (job.width + 2), height / max(right - left, 1e-9)
            if left < 0:  # the part left of the canvas covers the whole row
                outside = height if right <= 0 else -left * height_per_column
                areas[row_start] += outside
                left, right, height = 0.0, max(right, 0.0), height - outside
            if right > job.width:
                outside = height if left >= job.width else (right - job.width) * height_per_column
                areas[row_start + job.width] += outside
                left, right, height = min(left, job.width), float(job.width), height - outside
            _add_crossing(areas, row_start, left, right, height)
            span = 2 * row
            spans[span], spans[span + 1] = min(spans[span], int(left)), max(spans[span + 1], math.ceil(right))
    coverage = as_float_pointer(worker.coverage)
    for row in range(top, bottom):
        row_start, left, right, total = (
            row * (job.width + 2),
            spans[2 * row],
            spans[2 * row + 1],
            np.float32(0),
        )
        for column in range(left, right):
            total += areas[row_start + column]
            areas[row_start + column] = 0
            coverage[row * job.width + column] = min(abs(total), np.float32(1))
        areas[row_start + right] = areas[row_start + right + 1] = 0


@kernel
def clear_band(job: Job, band: Box) -> None:
    """Fill `band` with the background colour, at a transmittance of 1."""
    pixels, background = (
        as_float_pointer(job.pixels),
        replace_last_lane(load4(job.background, RED), fill4(1.0)),
    )
    for pixel in range(band.top * job.width, band.bottom * job.width):
        store(pixels, pixel * PIXEL_STRIDE, background)


@kernel
def compute_band_residual(job: Job, band: Box) -> None:
    """Store the target minus the painted picture, and the weight, in each pixel of `band`."""
    pixels, targets = as_float_pointer(job.pixels), as_float_pointer(job.targets)
    for pixel in range(band.top * job.width, band.bottom * job.width):
        picture = replace_last_lane(load4(pixels, pixel * PIXEL_STRIDE), fill4(0.0))
        store(pixels, pixel * PIXEL_STRIDE + RESIDUAL, load4(targets, 4 * pixel) - picture)


@kernel
def paint_rows(job: Job, worker: Worker, top: int, bottom: int, log_offset: int) -> int:
    """Paint rows `top` to `bottom` of the current trial, logging the old pixels from `log_offset` onwards.

    Returns the next free offset in the undo log. A logged row is its first and last column, then each pixel's
    previous colour and the alpha painted over it.
    """
    pixels, undo_log = as_float_pointer(job.pixels), as_float_pointer(job.undo_log)
    coverage, spans = as_float_pointer(worker.coverage), as_integer_pointer(worker.spans)
    paint = load4(worker.current.genes, RED)
    colour, opacity = replace_last_lane(paint, fill4(1.0)), get_lane(paint, 3)
    rasterise_outline(job, worker, worker.current.outline, top, bottom)
    for row in range(top, bottom):
        left, right = spans[2 * row], spans[2 * row + 1]
        undo_log[log_offset], undo_log[log_offset + 1] = left, right
        log_offset += 4
        for pixel in range(row * job.width + left, row * job.width + right):
            alpha, underlying = fill4(coverage[pixel] * opacity), load4(pixels, pixel * PIXEL_STRIDE)
            store(undo_log, log_offset, replace_last_lane(underlying, alpha))
            store(pixels, pixel * PIXEL_STRIDE, underlying + (colour - underlying) * alpha)
            log_offset += 4
    return log_offset


@kernel
def uncomposite_shape(job: Job, index: int, box: Box, genes: Floats) -> None:
    """Remove shape `index` from the picture. All shapes above it must have been composited again."""
    pixels, undo_log, colour = as_float_pointer(job.pixels), as_float_pointer(job.undo_log), load4(genes, RED)
    log_offset = 0
    for row in range(box.top, box.bottom):
        if row == box.top or row % BAND_HEIGHT == 0:
            log_offset = as_integer_pointer(job.undo_offsets)[index * job.band_count + row // BAND_HEIGHT]
        left, right = int(undo_log[log_offset]), int(undo_log[log_offset + 1])
        log_offset += 4
        for pixel in range(
            (row * job.width + left) * PIXEL_STRIDE, (row * job.width + right) * PIXEL_STRIDE, PIXEL_STRIDE
        ):
            underlying, current = load4(undo_log, log_offset), load4(pixels, pixel)
            contribution = replace_last_lane(colour - underlying, fill4(0.0)) * (
                get_lane(underlying, 3) * get_lane(current, TRANSMITTANCE)
            )
            store(pixels, pixel, replace_last_lane(underlying, current))
            store(pixels, pixel + RESIDUAL, load4(pixels, pixel + RESIDUAL) + contribution)
            log_offset += 4


@kernel
def get_covered_pixels(job: Job, worker: Worker, box: Box, row: int) -> range:
    """Return the indexes of the pixels of `row` in `box` that the last rasterised outline touches."""
    spans, row_start = as_integer_pointer(worker.spans), row * job.width
    return range(row_start + max(spans[2 * row], box.left), row_start + min(spans[2 * row + 1], box.right))


@kernel
def composite_shape(job: Job, worker: Worker, genes: Floats, box: Box) -> None:
    """Add the last rasterised shape to the picture, as the lowest shape above the next one to optimise."""
    pixels, coverage, colour = (
        as_float_pointer(job.pixels),
        as_float_pointer(worker.coverage),
        load4(genes, RED),
    )
    for row in range(box.top, box.bottom):
        for pixel in get_covered_pixels(job, worker, box, row):
            underlying = load4(pixels, pixel * PIXEL_STRIDE)
            absorbed = coverage[pixel] * get_lane(colour, 3) * get_lane(underlying, TRANSMITTANCE)
            contribution = replace_last_lane(colour - underlying, fill4(0.0)) * absorbed
            store(pixels, pixel * PIXEL_STRIDE, replace_last_lane(underlying, underlying - absorbed))
            store(
                pixels,
                pixel * PIXEL_STRIDE + RESIDUAL,
                load4(pixels, pixel * PIXEL_STRIDE + RESIDUAL) - contribution,
            )
