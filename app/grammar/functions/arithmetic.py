"""Built-in operators and numeric functions. Angles are in degrees, as in SVG.

Each is defined for every number, so that no chromosome fails. They also accept the NumPy arrays that
`contours` and `streamlines` pass to a grammar's own function.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from ..values import ExactNumber
from .definition import define_functions

Number = Any  # a float, or an array of them
RADIANS_PER_DEGREE = math.pi / 180
MAX_EXPONENT = 700.0  # e to a higher power overflows


def _get_namespace(value: Number) -> Any:
    """Return `math` if `value` is a float, or NumPy if it is an array."""
    if isinstance(value, float):
        return math
    if not hasattr(value, "__array_namespace__"):
        raise TypeError
    return value.__array_namespace__()


def add(a: Number, b: Number) -> Number:
    """Return `a + b`."""
    return a - -b  # unlike +, this raises TypeError for text and lists


def divide(a: Number, b: Number) -> Number:
    """Return `a / b`, or 0 where `b` is 0."""
    if isinstance(b, float):
        return a / b if b else a * 0.0
    return (b != 0) * a / (b + (b == 0))


def remainder(a: Number, b: Number) -> Number:
    """Return `a % b`, or 0 where `b` is 0."""
    return (b != 0) * (+a % (b + (b == 0)))


def power(a: Number, b: Number) -> Number:
    """Return `a ** b`, or 0 on overflow. With a fractional `b`, the sign of `a` is ignored."""
    try:
        return (a if isinstance(b, float) and b.is_integer() else abs(a)) ** b
    except OverflowError, ZeroDivisionError:
        return 0.0


def equal(a: Any, b: Any) -> Number:
    """Return 1 if `a` equals `b`, or else 0. Lists cannot be compared."""
    if type(a) is list or type(b) is list:
        raise TypeError
    return (a == b) * 1.0


def floor(x: Number) -> Number:
    """Return the largest whole number that does not exceed `x`."""
    return x // 1.0


def round_number(x: Number, decimals: float = 0.0) -> Number:
    """Round `x` half up to `decimals` places. The result is formatted in full."""
    scale = 10.0 ** min(max(decimals, -12.0), 12.0)
    result = floor(x * scale + 0.5) / scale
    return ExactNumber(result) if isinstance(result, float) else result


def _make_extremum(scalar_function: Callable[..., Any], array_function_name: str) -> Callable[..., Number]:
    """Build `min` or `max` for several arguments or one list, whose items may be floats or arrays."""

    def find_extremum(first: Any, *others: Number) -> Number:
        numbers = [first, *others] if others else first
        for number in numbers:
            if not isinstance(number, float):
                return reduce(getattr(_get_namespace(number), array_function_name), numbers)
        return scalar_function(numbers, default=0.0)

    return find_extremum


minimum, maximum = _make_extremum(min, "minimum"), _make_extremum(max, "maximum")


def clamp(x: Number, low: Number = 0.0, high: Number = 1.0) -> Number:
    """Limit `x` to the interval from `low` to `high`."""
    return minimum(maximum(x, low), high)


def smoothstep(low: Number, high: Number, x: Number) -> Number:
    """Return the cubic Hermite step, from 0 at `x = low` to 1 at `x = high`."""
    t = clamp(divide(x - low, high - low))
    return t * t * (3 - 2 * t)


def atan2(y: Number, x: Number) -> Number:
    """Return the angle of the point (`x`, `y`), in degrees."""
    return _get_namespace(x - y).atan2(y, x) / RADIANS_PER_DEGREE


FUNCTIONS = define_functions(
    {
        "+": add,
        "-": operator.sub,
        "*": operator.mul,
        "/": divide,
        "%": remainder,
        "**": power,
        "==": equal,
        "!=": lambda a, b: 1.0 - equal(a, b),
        "<": lambda a, b: (a - b < 0) * 1.0,
        "<=": lambda a, b: (a - b <= 0) * 1.0,
        ">": lambda a, b: (a - b > 0) * 1.0,
        ">=": lambda a, b: (a - b >= 0) * 1.0,
        "abs": abs,
        "sign": lambda x: (x > 0) * 1.0 - (x < 0),
        "floor": floor,
        "ceil": lambda x: -floor(-x),
        "round": round_number,
        "min": minimum,
        "max": maximum,
        "clamp": clamp,
        "smoothstep": smoothstep,
        "sqrt": lambda x: _get_namespace(x).sqrt(abs(x)),
        "hypot": lambda x, y: _get_namespace(x - y).hypot(x, y),
        "exp": lambda x: _get_namespace(x).exp(minimum(x, MAX_EXPONENT)),
        "log": lambda x: _get_namespace(x).log(abs(x) + (x == 0)),
        "sin": lambda angle: _get_namespace(angle).sin(angle * RADIANS_PER_DEGREE),
        "cos": lambda angle: _get_namespace(angle).cos(angle * RADIANS_PER_DEGREE),
        "tan": lambda angle: _get_namespace(angle).tan(angle * RADIANS_PER_DEGREE),
        "atan2": atan2,
        "number": lambda text: ExactNumber(text),
    }
)
