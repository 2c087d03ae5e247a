"""The annealing schedule: the shape count, resolution and temperature of each sweep, by progress."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from .analysis.shape_model import ShapeArray, ShapeModel
from .dtypes import RECTANGLE, SHAPE, UNINITIALISED

QualityPreset = Literal["quick", "normal", "best"]

SWEEP_COUNTS = {"quick": 12, "normal": 38, "best": 480}  # each optimises every shape once
SIMPLE_SHAPE_GENE_COUNT = 7  # of a triangle or a stroke

# Tuned jointly, to minimise the error reached in a given time. START and END are fractions of the search.
GROWTH_END = 0.46  # shapes are added until then, slowly at first because the first ones set the composition
REINITIALISED_FRACTION, REINITIALISATION_END = 0.09, 0.95  # of the shapes per sweep, initially
INITIAL_TEMPERATURE = 0.09  # the maximum loss of one move, relative to the median shape's gain
MAX_INSERTION_DEPTH = 0.35  # as a fraction of the stack; most new shapes are inserted near its top
EXACT_COVERAGE_START = 0.7  # solving for paint with exact coverage costs one more pass over each shape
FULL_SIZE_START, MIN_PIXELS_PER_SHAPE = 0.75, 300  # until then, a smaller target is as good and faster
# A long search ends on a target of twice the size, which aligns edges for a picture that is displayed large.
UPSCALING_START, MAX_SCALE = 0.85, 2.0
MAX_UPSCALED_PIXEL_COUNT = 512 * 512  # a larger target already has precise edges
LONG_SEARCH_SECONDS = 2.0


class SweepConfig(NamedTuple):
    """The parameters of one sweep. `scale` multiplies the size of the target."""

    shape_count: int = 0
    reinitialised_count: int = 0
    scale: float = 1.0
    temperature: float = 0.0
    uses_exact_coverage: bool = False


class AnnealingSchedule(NamedTuple):
    """The parameters of a whole search."""

    shape_count: int  # at the end of the search
    pixel_count: int
    sweep_count: int
    time_limit_seconds: float | None  # if set, time measures progress instead of the sweep count
    final_scale: float


def make_schedule(
    model: ShapeModel, pixel_count: int, quality_preset: QualityPreset, time_limit_seconds: float | None
) -> AnnealingSchedule:
    """Return the schedule for fitting `model` to a target of `pixel_count` pixels."""
    # Shapes with many genes converge more slowly. Axis-aligned rectangles are the cheapest to
    # score and the least flexible, so they also get more sweeps.
    records = [shape_type.record for shape_type in model.shape_types]
    is_axis_aligned = all(
        record["primitive"] == RECTANGLE and not record["has_transform"] for record in records
    )
    has_many_genes = max(record["gene_count"] for record in records) > SIMPLE_SHAPE_GENE_COUNT
    sweep_count = SWEEP_COUNTS[quality_preset] * (2 if is_axis_aligned or has_many_genes else 1)
    is_long = time_limit_seconds >= LONG_SEARCH_SECONDS if time_limit_seconds else quality_preset == "best"
    final_scale = MAX_SCALE if is_long and pixel_count <= MAX_UPSCALED_PIXEL_COUNT else 1.0
    return AnnealingSchedule(model.slot_count, pixel_count, sweep_count, time_limit_seconds, final_scale)


def plan_sweep(
    schedule: AnnealingSchedule, progress: float, initial_shape_count: int, shapes: ShapeArray
) -> SweepConfig:
    """Return the parameters of the sweep at `progress`, from 0 to 1, over the current `shapes`.

    If `initial_shape_count` is not 0, the target is never downscaled, which would destroy their detail.
    """
    shape_count = initial_shape_count + math.ceil(
        (schedule.shape_count - initial_shape_count) * min(progress / GROWTH_END, 1) ** 2
    )
    scale = schedule.final_scale if progress > UPSCALING_START else 1.0
    if progress < FULL_SIZE_START and not initial_shape_count:
        while schedule.pixel_count * (scale / 2) ** 2 >= MIN_PIXELS_PER_SHAPE * shape_count:
            scale /= 2
    gains = np.sort(shapes["gain"])
    if not gains.any():  # no shape has been optimised yet, so none is known to be weak
        return SweepConfig(shape_count, 0, scale, 0.0, progress > EXACT_COVERAGE_START)
    reinitialised_count = math.ceil(
        shape_count * REINITIALISED_FRACTION * max(1 - progress / REINITIALISATION_END, 0) ** 0.75
    )
    temperature = INITIAL_TEMPERATURE * max(gains[len(gains) // 2], 0) * (1 - progress)
    return SweepConfig(shape_count, reinitialised_count, scale, temperature, progress > EXACT_COVERAGE_START)


def reinitialise_weakest(shapes: ShapeArray, config: SweepConfig, rng: Any) -> ShapeArray:
    """Return `shapes` without those of least gain, filled to `config.shape_count` with uninitialised ones."""
    kept_indexes = np.sort(np.argsort(shapes["gain"], kind="stable")[config.reinitialised_count :])
    depths = MAX_INSERTION_DEPTH * (rng.random_raw(config.shape_count - len(kept_indexes)) / 2.0**64) ** 3
    z_order = np.concatenate([np.arange(len(kept_indexes)), len(kept_indexes) * (1 - depths)])
    new_shapes = np.zeros(len(depths), SHAPE)
    new_shapes["type_index"] = UNINITIALISED
    return np.concatenate([shapes[kept_indexes], new_shapes])[np.argsort(z_order, kind="stable")]
