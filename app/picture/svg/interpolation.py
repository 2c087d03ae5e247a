"""Interpolates between two key values of an animation, and evaluates timing functions."""

import math
import re
from itertools import zip_longest

from . import css_colour
from .attribute_types import NUMBER_PATTERN, format_number, parse_numbers

EASINGS = {
    "linear": "",
    "ease": "0.25 0.1 0.25 1",
    "ease-in": "0.42 0 1 1",
    "ease-out": "0 0 0.58 1",
    "ease-in-out": "0.42 0 0.58 1",
    "step-start": "steps(1,start)",
    "step-end": "steps(1)",
}
_BISECTION_STEPS = 20


def apply_easing(timing_function: str, progress: float) -> float:
    """Evaluate `timing_function`, a CSS timing function or a SMIL key spline, at `progress` (0 to 1)."""
    timing_function = EASINGS.get(timing_function, timing_function)
    if timing_function.startswith("steps"):
        [step_count] = parse_numbers(timing_function)
        return (math.floor(progress * step_count) + ("start" in timing_function)) / step_count
    if not progress or len(control_points := parse_numbers(timing_function)) != 4:
        return progress

    def evaluate_bezier(t: float, first: float, second: float) -> float:
        return 3 * t * (1 - t) * ((1 - t) * first + t * second) + t**3

    t = 0.5
    for iteration in range(2, _BISECTION_STEPS):
        t += math.copysign(0.5**iteration, progress - evaluate_bezier(t, *control_points[::2]))
    return evaluate_bezier(t, *control_points[1::2])


def interpolate_values(first: str | None, last: str | None, progress: float) -> str:
    """Return the value at `progress` (0 to 1) from `first` to `last`.

    None means the neutral value with the structure of the other operand. Values of different structure switch
    discretely at a `progress` of 0.5.
    """
    first, last = first or _get_neutral_value(last or ""), last or _get_neutral_value(first or "")
    if progress in (0, 1):
        return last if progress else first
    if not parse_numbers(first)[:1] or first[0] in "#r":
        old, new = css_colour.parse_colour(first), css_colour.parse_colour(last)
        if old and new:
            red, green, blue, alpha = _interpolate_numbers([*old[0], old[1]], [*new[0], new[1]], progress)
            return css_colour.format_colour((red, green, blue), alpha)
    literals = re.split(NUMBER_PATTERN, first)
    if _get_value_structure(first) != _get_value_structure(last):
        return last if progress >= 0.5 else first
    formatted_numbers = map(
        format_number, _interpolate_numbers(parse_numbers(first), parse_numbers(last), progress)
    )
    return "".join(
        literal + number for literal, number in zip_longest(literals, formatted_numbers, fillvalue="")
    )


def _get_neutral_value(value: str) -> str:
    """Return `value` with each number replaced by 0, or each transform by the identity."""
    functions = re.findall(r"[^)]+\)?", value)
    return "".join(
        "matrix(1 0 0 1 0 0)"
        if "matrix" in function
        else re.sub(NUMBER_PATTERN, "1" if "scale" in function else "0", function)
        for function in functions
    )


def _get_value_structure(value: str) -> list[str]:
    """Return the text between the numbers in `value`, without separators and `px` units."""
    return [literal.strip(" ,").removesuffix("px") for literal in re.split(NUMBER_PATTERN, value)]


def _interpolate_numbers(first: list[float], last: list[float], progress: float) -> list[float]:
    return [old + (new - old) * progress for old, new in zip(first, last, strict=True)]
