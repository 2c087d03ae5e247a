"""The run-time values of the language and their formatting. Text is str, a number float, a list list."""

import math
from typing import Any

CODON_COUNT = 2**32


class ExactNumber(float):
    """A number from a literal or a range. It is formatted in full, whereas a computed one is rounded."""

    __slots__ = ()


def count_range_values(low: float, high: float, step: float) -> int:
    """Return the number of values from `low` to `high` inclusive, in increments of `step`."""
    return math.floor(round((high - low) / step, 9)) + 1


def get_range_value(low: float, step: float, index: int) -> float:
    """Return the value at `index` in the range that starts at `low`, without floating-point noise."""
    value = low + index * step
    return value if value.is_integer() else ExactNumber(round(value, 12))


def format_value(value: Any) -> str:
    """Return the text of `value`. A list of numbers or points has the syntax of SVG's `points` attribute."""
    if isinstance(value, float):
        if value.is_integer():
            return str(int(value))
        if not math.isfinite(value):
            return "0"
        if type(value) is not ExactNumber:
            text = f"{value:.2f}" if abs(value) > 1 else f"{value:.4f}"
        elif "e" in (text := repr(value)):
            text = f"{value:.12f}"
        text = text.rstrip("0").rstrip(".")
        return "0" if text == "-0" else text
    if type(value) is str:
        return value
    if type(value) is list:
        return " ".join(
            [_format_point(item) if type(item) is list else _format_number(item) for item in value]
        )
    raise TypeError(f"{describe_type(value)} cannot be printed")


def _format_point(point: list[Any]) -> str:
    x, y = point
    return f"{_format_number(x)},{_format_number(y)}"


def _format_number(value: Any) -> str:
    if not isinstance(value, float):
        raise TypeError("only a list of numbers or points can be printed; use join() for text")
    return format_value(value)


def describe_type(value: Any) -> str:
    """Return the name of the type of `value`, for an error message."""
    for value_type, description in (str, "text"), (float, "a number"), (list, "a list"):
        if isinstance(value, value_type):
            return description
    return "a function" if callable(value) else "a field of numbers"
