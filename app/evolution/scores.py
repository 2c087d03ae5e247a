"""Fitness values without loss of precision, and arithmetic on them that cannot overflow."""

import math
import operator
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

# A float, except for a value that needs more precision or range: that is an int or a Fraction.
type Score = float | Fraction

MAX_EXACT_INTEGER = 2**53  # the largest magnitude up to which a float represents every integer


def convert_score(value: Any) -> Score:
    """Return `value` as a Score. Raise TypeError or ValueError if it is not one real number."""
    if isinstance(value, float) or (type(value) is int and abs(value) <= MAX_EXACT_INTEGER):
        return float(value)
    if isinstance(value, str | bytes | bytearray):
        raise TypeError(f"A score must be a number, got {type(value).__name__}.")
    with suppress(TypeError):
        integer = operator.index(value)
        return float(integer) if abs(integer) <= MAX_EXACT_INTEGER else integer
    try:
        exact = Fraction(*value.as_integer_ratio())
    except AttributeError, OverflowError, ValueError:  # an inexact type, an infinity or NaN
        return float(value)
    if exact.denominator == 1:
        return convert_score(exact.numerator)
    return float(exact) if abs(exact) <= MAX_EXACT_INTEGER and float(exact) == exact else exact


def replace_nan(scores: Sequence[Score]) -> list[Score]:
    """Return `scores` with each NaN replaced by the worst fitness, negative infinity."""
    return [score if score == score else -math.inf for score in scores]  # NaN is unequal to itself


def is_finite(score: Score) -> bool:
    """Return whether `score` is finite. Unlike math.isfinite, this accepts an int of any size."""
    return -math.inf < score < math.inf


def are_floats(scores: Sequence[Score]) -> bool:
    """Return whether none of `scores` is an exact int or Fraction."""
    return all(isinstance(score, float) for score in scores)


def scale_scores(scores: Sequence[Score]) -> tuple[list[float], Fraction, Fraction]:
    """Return the finite `scores` mapped linearly onto 0 to 1, with their minimum and their range."""
    minimum = Fraction(min(scores))
    span = Fraction(max(scores)) - minimum
    return [float((Fraction(score) - minimum) / (span or 1)) for score in scores], minimum, span


def compute_mean_and_deviation(scores: Sequence[Score]) -> tuple[float, float]:
    """Return the mean and standard deviation of the finite `scores`, or NaN if there are none.

    Results above 2**53 for exact scores are ints.
    """
    finite: list[Any] = [score for score in scores if is_finite(score)]
    if not finite:
        return math.nan, math.nan
    if is_inexact := are_floats(finite):
        mean = sum(finite) / len(finite)
        deviation = math.hypot(*(score - mean for score in finite)) / math.sqrt(len(finite))
        if math.isfinite(deviation):
            return mean, deviation

    def round_result(value: Fraction) -> float:
        return float(value) if is_inexact or abs(value) <= MAX_EXACT_INTEGER else round(value)

    scaled, minimum, span = scale_scores(finite)
    mean, deviation = compute_mean_and_deviation(scaled)
    return round_result(minimum + span * Fraction(mean)), round_result(span * Fraction(deviation))
