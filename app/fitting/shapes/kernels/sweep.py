"""One sweep of the search: paint all shapes from the bottom up, then optimise each from the top down.

A task touches only its window. It may run once all earlier tasks whose windows overlap its own are done, so
the result is the same for any thread count.
"""

import math

from ..dtypes import BAND_HEIGHT, DONE, PIXEL_STRIDE, RUNNING, WAITING
from .annealing import load_shape, optimise_shape, set_bounding_box
from .colour_solver import REJECTED_GAIN, solve_paint
from .intrinsics import (
    Job,
    Task,
    Worker,
    as_float_pointer,
    as_integer_pointer,
    fill4,
    fill16,
    get_lane,
    get_shape,
    get_shape_type,
    get_task,
    kernel,
    load4,
    load_task_state,
    try_advance_task,
)
from .prefix_sums import compute_pixel_terms
from .rasteriser import RESIDUAL, clear_band, compute_band_residual, paint_rows
from .rng import seed_stream

LOOKAHEAD_TASK_COUNT = 48  # tasks scanned for a runnable one
MAX_SPIN_COUNT = 200  # unsuccessful scans, about 50 microseconds, before a thread yields its core
# A window is the shape's bounding box plus a margin: a constant and a fraction of its size. Wider windows
# cost more to sum and block other threads. A new shape is sampled anywhere in its window.
MIN_MARGIN_PIXELS, MARGIN_FRACTION, NEW_SHAPE_MARGIN_FRACTION = 4.5, 0.22, 0.78


@kernel
def _get_shape_task(job: Job, index: int) -> Task:
    return get_task(job.tasks, job.band_count + job.shape_count - 1 - index)


@kernel
def plan_tasks(job: Job, worker: Worker) -> int:
    """Create the sweep's tasks in `job`, and return the maximum size of the undo log in floats."""
    offsets = as_integer_pointer(job.band_offsets)
    for band in range(job.band_count):
        task = get_task(job.tasks, band)
        task.state, task.window.left, task.window.right = WAITING, 0, job.width
        task.window.top, task.window.bottom = band * BAND_HEIGHT, min((band + 1) * BAND_HEIGHT, job.height)
        offsets[band] = 0
    for index in range(job.shape_count):
        shape, task, outline = (
            get_shape(job.shapes, index),
            _get_shape_task(job, index),
            worker.current.outline,
        )
        load_shape(job, shape, worker.current)
        size = math.sqrt((outline.right - outline.left) * (outline.bottom - outline.top))
        set_bounding_box(job, worker.current, 0.0, task.box)
        margin = MIN_MARGIN_PIXELS + size * (NEW_SHAPE_MARGIN_FRACTION if shape.is_new else MARGIN_FRACTION)
        set_bounding_box(job, worker.current, margin, task.window)
        task.state = WAITING
        for band in range(task.box.top // BAND_HEIGHT, (task.box.bottom - 1) // BAND_HEIGHT + 1):
            row_count = min(task.box.bottom, (band + 1) * BAND_HEIGHT) - max(task.box.top, band * BAND_HEIGHT)
            offsets[band] += 4 * row_count * (task.box.right - task.box.left + 3)
    total = 0
    for band in range(job.band_count):
        offsets[band], total = total, total + offsets[band]
    job.task_count = job.band_count + (job.shape_count if job.is_optimising else 0)
    return total


@kernel
def _paint_band(job: Job, worker: Worker, band: int) -> None:
    window, log_offset = get_task(job.tasks, band).window, as_integer_pointer(job.band_offsets)[band]
    clear_band(job, window)
    for index in range(job.shape_count):
        shape, box = get_shape(job.shapes, index), _get_shape_task(job, index).box
        top, bottom = max(box.top, window.top), min(box.bottom, window.bottom)
        if top < bottom and not shape.is_new:
            as_integer_pointer(job.undo_offsets)[index * job.band_count + band] = log_offset
            load_shape(job, shape, worker.current)
            log_offset = paint_rows(job, worker, top, bottom, log_offset)
    compute_band_residual(job, window)


@kernel
def _is_runnable(job: Job, first_unfinished: int, task_index: int) -> bool:
    """Return whether every earlier task whose window overlaps that of task `task_index` is done."""
    window = get_task(job.tasks, task_index).window
    for earlier_index in range(first_unfinished, task_index):
        task = get_task(job.tasks, earlier_index)
        other_window = task.window
        is_disjoint = (other_window.right <= window.left) | (window.right <= other_window.left)
        is_disjoint |= (other_window.bottom <= window.top) | (window.bottom <= other_window.top)
        if not is_disjoint and load_task_state(task) != DONE:
            return False
    return True


@kernel
def run_tasks(job: Job, worker: Worker) -> int:
    """Run the tasks of `job`. Return 1 when all are done, or 0 after MAX_SPIN_COUNT idle scans."""
    first_unfinished, spin_count = 0, 0
    while spin_count < MAX_SPIN_COUNT:
        while (
            first_unfinished < job.task_count
            and load_task_state(get_task(job.tasks, first_unfinished)) == DONE
        ):
            first_unfinished += 1
        if first_unfinished == job.task_count:
            return 1
        spin_count += 1
        for task_index in range(
            first_unfinished, min(first_unfinished + LOOKAHEAD_TASK_COUNT, job.task_count)
        ):
            task = get_task(job.tasks, task_index)
            if (
                load_task_state(task) == WAITING
                and _is_runnable(job, first_unfinished, task_index)
                and try_advance_task(task, WAITING)
            ):
                if task_index < job.band_count:
                    _paint_band(job, worker, task_index)
                else:
                    index = job.band_count + job.shape_count - 1 - task_index
                    seed_stream(job, worker, index)
                    optimise_shape(job, worker, get_shape(job.shapes, index), index, task)
                try_advance_task(task, RUNNING)
                spin_count = 0
                break
    return 0


@kernel
def fit_background(job: Job, worker: Worker) -> int:
    """Solve for the background colour of `job`. Every shape must have been optimised in this sweep."""
    pixels, sums = as_float_pointer(job.pixels), fill16(0.0)
    for row in range(job.height):
        row_sums = fill16(0.0)  # summed separately, to limit float32 rounding error
        for pixel in range(row * job.width, (row + 1) * job.width):
            row_sums += compute_pixel_terms(pixels, pixel * PIXEL_STRIDE)
        sums += row_sums
    solve_paint(
        job, get_shape_type(job.shape_types, job.shape_type_count), sums, job.background, REJECTED_GAIN
    )
    return 0


@kernel
def measure_error(job: Job, worker: Worker) -> int:
    """Store the weighted sum of squared residuals in `job.squared_error`."""
    pixels, error = as_float_pointer(job.pixels), 0.0
    for row in range(job.height):
        squares = fill4(0.0)
        for pixel in range(row * job.width, (row + 1) * job.width):
            residual = load4(pixels, pixel * PIXEL_STRIDE + RESIDUAL)
            squares += residual * residual * get_lane(residual, 3)
        error += get_lane(squares, 0) + get_lane(squares, 1) + get_lane(squares, 2)
    job.squared_error = error
    return 0
