"""Simulated annealing of one shape, with all other shapes fixed."""

import math

from ..dtypes import RED
from .colour_solver import REJECTED_GAIN, solve_paint
from .flattening import flatten_shape
from .intrinsics import (
    Box,
    Job,
    Shape,
    ShapeType,
    Task,
    Trial,
    Worker,
    get_shape_type,
    kernel,
    load4,
    load32,
    store,
)
from .prefix_sums import build_prefix_sums, compute_exact_sums, compute_outline_sums
from .proposals import propose_move, sample_shape
from .quantisation import set_genes
from .rasteriser import composite_shape, rasterise_outline, uncomposite_shape
from .rng import random_index, random_signed, random_uniform

MIN_VALID_GAIN = REJECTED_GAIN / 2

# These constants were tuned jointly, to minimise the error reached in a given time.
MOVE_COUNT = 95  # per shape and sweep: takes about as long as uncompositing, summing and compositing it
MAX_STEP_FRACTION = 0.3  # the longest move, relative to the window's side
COOLING_FRACTION = 0.5  # of the temperature, over the moves of one shape
RESTART_COUNT, SAMPLE_COUNT = 3, 27  # for a new shape; SAMPLE_COUNT is per restart
MIN_SAMPLE_FRACTION = 0.14  # relative to the window's size
SIZE_TEMPERATURE_EXPONENT = 0.16  # a larger shape has a larger gain, so it may lose slightly more
TYPICAL_OVERLAP = 6  # windows per pixel


@kernel
def _get_area(box: Box) -> int:
    return int((box.right - box.left) * (box.bottom - box.top))


@kernel
def load_shape(job: Job, shape: Shape, trial: Trial) -> bool:
    """Load `shape` into `trial` and flatten its outline. Return False if the outline self-intersects."""
    shape_type = get_shape_type(job.shape_types, shape.type_index)
    trial.type_index = shape.type_index
    set_genes(job, shape_type, trial, load32(shape.genes, 0))
    store(trial.genes, RED, load4(shape.genes, RED))
    return flatten_shape(job, shape_type, trial)


@kernel
def _fits_window(job: Job, window: Box, trial: Trial) -> bool:
    """Return whether the part of `trial` that is on the canvas lies inside `window`."""
    outline = trial.outline
    return bool(
        (max(outline.left, 0) >= window.left)
        & (max(outline.top, 0) >= window.top)
        & (min(outline.right, job.width) <= window.right)
        & (min(outline.bottom, job.height) <= window.bottom)
    )


@kernel
def _score_trial(
    job: Job, worker: Worker, shape_type: ShapeType, trial: Trial, previous: Trial, min_gain: float
) -> bool:
    """Compute the outline, paint and gain of `trial`, and return whether the gain exceeds `min_gain`.

    The sums of edges that it shares with `previous` are reused.
    """
    trial.gain = REJECTED_GAIN
    if flatten_shape(job, shape_type, trial) and _fits_window(job, worker.window, trial):
        sums = compute_outline_sums(worker, trial.outline, previous.outline)
        trial.gain = solve_paint(job, shape_type, sums, trial.genes, min_gain)
    return bool(trial.gain > min_gain)


@kernel
def _store_trial(trial: Trial, shape: Shape) -> None:
    store(shape.genes, 0, load32(trial.genes, 0))
    shape.type_index, shape.gain = trial.type_index, trial.gain


@kernel
def _anneal_shape(job: Job, worker: Worker, shape: Shape, move_count: int, temperature: float) -> None:
    """Try `move_count` moves of `shape`, accepting losses of up to a random fraction of `temperature`."""
    current, proposed = worker.current, worker.proposed
    shape_type = get_shape_type(job.shape_types, shape.type_index)
    load_shape(job, shape, current)
    proposed.type_index, proposed.outline.vertex_count = shape.type_index, 0  # no edge sums to reuse
    if not _score_trial(job, worker, shape_type, current, proposed, MIN_VALID_GAIN):
        current.outline.vertex_count = 0
    step_size = MAX_STEP_FRACTION * math.sqrt(_get_area(worker.window))
    for move_index in range(move_count):
        propose_move(job, worker, shape_type, current, proposed, step_size)
        max_loss = (
            temperature * (1 - COOLING_FRACTION * move_index / move_count) * random_uniform(worker) ** 2
        )
        if _score_trial(
            job, worker, shape_type, proposed, current, max(current.gain - max_loss, MIN_VALID_GAIN)
        ):
            current, proposed = proposed, current
    _store_trial(current, shape)


@kernel
def _sample_best_shape(job: Job, worker: Worker, shape: Shape) -> bool:
    """Set `shape` to the best of SAMPLE_COUNT random shapes in the window. Return False if none is valid."""
    trial, window = worker.proposed, worker.window
    worker.current.outline.vertex_count, shape.gain = 0, MIN_VALID_GAIN
    half_x, half_y = (window.right - window.left) / 2, (window.bottom - window.top) / 2
    for _ in range(SAMPLE_COUNT):
        trial.type_index = random_index(worker, job.shape_type_count)
        shape_type = get_shape_type(job.shape_types, trial.type_index)
        size = MIN_SAMPLE_FRACTION + (1 - MIN_SAMPLE_FRACTION) * random_uniform(worker) ** 2
        centre_range = 1 - 0.7 * size  # few samples extend to their full size in every direction
        x = window.left + half_x * (1 + centre_range * random_signed(worker))
        y = window.top + half_y * (1 + centre_range * random_signed(worker))
        sample_shape(job, worker, shape_type, trial, x, y, size * (half_x + half_y) / 2)
        if _score_trial(job, worker, shape_type, trial, worker.current, shape.gain):
            _store_trial(trial, shape)
    return bool(shape.gain > MIN_VALID_GAIN)


@kernel
def _search_new_shape(job: Job, worker: Worker, shape: Shape) -> None:
    """Hill-climb from RESTART_COUNT sampled shapes, and replace `shape` with the best result."""
    competing_shape = worker.competing_shape
    _anneal_shape(job, worker, shape, 0, 0.0)
    for _ in range(RESTART_COUNT):
        if _sample_best_shape(job, worker, competing_shape):
            _anneal_shape(job, worker, competing_shape, MOVE_COUNT, 0.0)
            if competing_shape.gain > shape.gain:
                store(shape.genes, 0, load32(competing_shape.genes, 0))
                shape.type_index, shape.gain = competing_shape.type_index, competing_shape.gain


@kernel
def set_bounding_box(job: Job, trial: Trial, margin: float, box: Box) -> None:
    """Set `box` to the pixels within `margin` of the outline of `trial`. The box is never empty."""
    outline = trial.outline
    box.left = int(min(max(outline.left - margin, 0), job.width - 1))
    box.top = int(min(max(outline.top - margin, 0), job.height - 1))
    box.right = math.ceil(max(min(outline.right + margin, job.width), box.left + 1))
    box.bottom = math.ceil(max(min(outline.bottom + margin, job.height), box.top + 1))


@kernel
def optimise_shape(job: Job, worker: Worker, shape: Shape, index: int, task: Task) -> None:
    """Remove shape `index` from the canvas, anneal it inside the window of `task`, and composite it again."""
    window = worker.window
    window.left, window.top = task.window.left, task.window.top
    window.right, window.bottom = task.window.right, task.window.bottom
    if not shape.is_new:
        uncomposite_shape(job, index, task.box, shape.genes)
    build_prefix_sums(job, worker)
    if shape.is_new:
        _search_new_shape(job, worker, shape)
    size = _get_area(window) * job.shape_count / (TYPICAL_OVERLAP * job.width * job.height)
    _anneal_shape(
        job, worker, shape, MOVE_COUNT * (1 + shape.is_new), job.temperature * size**SIZE_TEMPERATURE_EXPONENT
    )
    shape.is_new = 0
    load_shape(job, shape, worker.current)
    set_bounding_box(job, worker.current, 0.0, window)
    rasterise_outline(job, worker, worker.current.outline, window.top, window.bottom)
    if job.uses_exact_coverage:
        sums = compute_exact_sums(job, worker, window)
        shape.gain = solve_paint(
            job, get_shape_type(job.shape_types, shape.type_index), sums, shape.genes, REJECTED_GAIN
        )
    composite_shape(job, worker, shape.genes, window)
