"""Chooses the initial position and size of each new shape."""

import math

from ..dtypes import PIXEL_STRIDE, UNINITIALISED
from .flattening import flatten_shape
from .intrinsics import (
    Job,
    Worker,
    as_float_pointer,
    fill4,
    get_lane,
    get_shape,
    get_shape_type,
    kernel,
    load4,
    load32,
    store,
)
from .proposals import sample_shape
from .rasteriser import RESIDUAL, WEIGHT
from .rng import random_index, random_uniform, seed_stream

PROBE_COUNT = 15  # more would concentrate all new shapes on the same few pixels
MAX_PROBE_ATTEMPTS = 1_000  # including pixels of zero weight, such as those around a cut-out
# The initial radius is MIN_RADIUS_SCALE * RADIUS_RATIO ** uniform * sqrt(canvas area per shape).
MIN_RADIUS_SCALE, RADIUS_RATIO = 0.45, 3.3
MAX_SAMPLE_ATTEMPTS = 200  # to find an outline that does not self-intersect


@kernel
def _compute_local_error(job: Job, x: int, y: int) -> float:
    """Return the weighted square of the residual summed over the 3x3 pixels around `x`, `y`.

    Residuals that cancel out are noise, which no shape can reduce.
    """
    pixels, total = as_float_pointer(job.pixels), fill4(0.0)
    for row in range(y - 1, y + 2):
        for column in range(x - 1, x + 2):
            pixel = min(max(row, 0), job.height - 1) * job.width + min(max(column, 0), job.width - 1)
            total += load4(pixels, pixel * PIXEL_STRIDE + RESIDUAL)
    total *= total
    weight = pixels[(y * job.width + x) * PIXEL_STRIDE + WEIGHT]
    return float((get_lane(total, 0) + get_lane(total, 1) + get_lane(total, 2) + 1e-9) * weight)


@kernel
def _sample_high_error_pixel(job: Job, worker: Worker) -> tuple[int, int]:
    """Return the pixel with the highest local error among PROBE_COUNT random ones."""
    x, y, max_error, probe_count = 0, 0, -1.0, 0
    for _ in range(MAX_PROBE_ATTEMPTS):
        column, row = random_index(worker, job.width), random_index(worker, job.height)
        error = _compute_local_error(job, column, row)
        if error > max_error:
            x, y, max_error = column, row, error
        probe_count += error > 0
        if probe_count == PROBE_COUNT:
            break
    return x, y


@kernel
def initialise_shapes(job: Job, worker: Worker) -> int:
    """Give each uninitialised shape a random outline at a high-error pixel. That determines its window."""
    trial = worker.current
    for index in range(job.shape_count):
        shape = get_shape(job.shapes, index)
        if shape.type_index != UNINITIALISED:
            continue
        seed_stream(job, worker, -1 - index)
        x, y = _sample_high_error_pixel(job, worker)
        radius = (
            MIN_RADIUS_SCALE
            * math.sqrt(job.width * job.height / job.shape_count)
            * RADIUS_RATIO ** random_uniform(worker)
        )
        for _ in range(MAX_SAMPLE_ATTEMPTS):
            shape.type_index = random_index(worker, job.shape_type_count)
            sample_shape(
                job,
                worker,
                get_shape_type(job.shape_types, shape.type_index),
                trial,
                x + 0.5,
                y + 0.5,
                radius,
            )
            if flatten_shape(job, get_shape_type(job.shape_types, shape.type_index), trial):
                break
        store(shape.genes, 0, load32(trial.genes, 0))
        shape.is_new = 1
    return 0
