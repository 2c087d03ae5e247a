"""Solves for the best colour and opacity that a grammar allows, from the sums inside a shape.

With colour c and opacity a, the squared error decreases by 2a·linear_term - a²·quadratic_term, where

    linear_term = c·ΣTR - ΣTR·U        quadratic_term = |c|²ΣT² - 2c·ΣT²U + ΣT²|U|²

prefix_sums.py defines T, R and U.
"""

from ..dtypes import OPACITY, RED
from .intrinsics import (
    Floats,
    Job,
    ShapeType,
    Vector,
    as_float_pointer,
    fill4,
    get_lane,
    kernel,
    load4,
    make_shuffle,
    store,
)
from .quantisation import quantise_gene

REJECTED_GAIN = -1e30
# Regularises the quadratic term, in pixels. It exceeds the rounding error of float32 sums, which would
# otherwise give a hidden or very thin shape a spurious gain.
RIDGE = 1e-3

_get_residual, _get_underlying = make_shuffle(0, 1, 2, 3), make_shuffle(4, 5, 6, 7)
_get_residual_underlying, _get_underlying_squared = make_shuffle(8, 9, 10, 11), make_shuffle(12, 13, 14, 15)


@kernel
def _sum_channels(colour: Vector) -> float:
    return float(get_lane(colour, 0) + get_lane(colour, 1) + get_lane(colour, 2))


@kernel
def _evaluate_colour(job: Job, shape_type: ShapeType, sums: Vector, colour: Vector) -> tuple[float, float]:
    """Return the gain of `colour` at its best allowed opacity, and that opacity."""
    linear_term = _sum_channels(colour * _get_residual(sums, sums) - _get_residual_underlying(sums, sums))
    squared_difference = colour * (
        colour * get_lane(sums, 7) - _get_underlying(sums, sums) * 2.0
    ) + _get_underlying_squared(sums, sums)
    quadratic_term = max(_sum_channels(squared_difference), 0.0) + RIDGE
    opacity = quantise_gene(job, shape_type, OPACITY, linear_term / quadratic_term)
    return opacity * (2 * linear_term - opacity * quadratic_term), opacity


@kernel
def _choose_from_palette(job: Job, shape_type: ShapeType, sums: Vector, genes: Floats) -> float:
    """Write the best palette colour and its opacity into `genes`, and return their gain."""
    best_gain = REJECTED_GAIN
    for palette_index in range(shape_type.palette_length):
        colour = load4(as_float_pointer(job.value_lists), shape_type.palette_start + 4 * palette_index)
        gain, opacity = _evaluate_colour(job, shape_type, sums, colour)
        if gain > best_gain:
            best_gain = gain
            store(genes, RED, colour)
            genes[OPACITY] = opacity
    return best_gain


@kernel
def solve_paint(job: Job, shape_type: ShapeType, sums: Vector, genes: Floats, min_gain: float) -> float:
    """Write the best colour and opacity for `sums` into `genes`, and return their gain.

    Returns REJECTED_GAIN early if no paint can reach `min_gain`.
    """
    residual, underlying = _get_residual(sums, sums), _get_underlying(sums, sums)
    inverse_weight = 1 / (max(get_lane(sums, 7), 0.0) + RIDGE)
    # With an unconstrained colour, the gain is quadratic in the opacity.
    constant_term = _sum_channels(residual * residual) * inverse_weight
    linear_term = _sum_channels(residual * underlying * inverse_weight - _get_residual_underlying(sums, sums))
    variance = _get_underlying_squared(sums, sums) - underlying * underlying * inverse_weight
    quadratic_term = max(_sum_channels(variance), 0.0) + RIDGE
    opacity = min(max(linear_term / quadratic_term, shape_type.low[OPACITY]), shape_type.high[OPACITY])
    if constant_term + opacity * (2 * linear_term - opacity * quadratic_term) < min_gain:
        return REJECTED_GAIN
    if shape_type.palette_length:
        return _choose_from_palette(job, shape_type, sums, genes)

    opacity = max(quantise_gene(job, shape_type, OPACITY, opacity), 1e-3)
    optimal_colour = (residual * (1 / opacity) + underlying) * inverse_weight
    if shape_type.is_grey:
        optimal_colour = fill4(_sum_channels(optimal_colour) / 3)
    for channel in range(3):
        genes[RED + channel] = quantise_gene(
            job, shape_type, RED + channel, float(get_lane(optimal_colour, channel))
        )
    gain, genes[OPACITY] = _evaluate_colour(job, shape_type, sums, load4(genes, RED))
    return gain
