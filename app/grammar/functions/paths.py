"""Built-in functions for points and SVG path data. A point is a list of two numbers."""

import cmath
import math
from functools import lru_cache

from .definition import define_functions
from .lists import require_list

Points = list[list[float]]

MAX_CACHED_POINT_COUNT = 1_000


def _to_complex(points: Points) -> list[complex]:
    return [complex(x + 0.0, y + 0.0) for x, y in require_list(points)]


def _format_points(points: list[complex]) -> str:
    """Format `points` to one decimal place, which is visually exact on a canvas hundreds of units wide."""
    numbers = [number for point in points for number in (point.real, point.imag)]
    return ("%.1f " * len(numbers) % tuple(numbers))[:-1].replace(".0", "")  # faster than one at a time


def convert_polar(radius: float, angle: float, centre: list[float] | None = None) -> list[float]:
    """Return the point at `radius` and `angle` degrees from `centre`, which defaults to the origin."""
    x, y = centre or (0.0, 0.0)
    return [x + radius * math.cos(math.radians(angle)), y + radius * math.sin(math.radians(angle))]


def transform_points(points: Points, x: float, y: float, angle: float = 0.0, scale: float = 1.0) -> Points:
    """Scale `points` by `scale` and rotate them by `angle` about the origin, then translate by `x`, `y`."""
    rotation = cmath.rect(scale, math.radians(angle))
    return [[x + (rotated := point * rotation).real, y + rotated.imag] for point in _to_complex(points)]


def format_polyline(points: Points, closed: float = 0.0) -> str:
    """Return path data that joins `points` with straight lines."""
    return f"M{_format_points(_to_complex(points))}{'Z' if closed else ''}" if points else ""


def format_spline(points: Points, closed: float = 0.0, tension: float = 1.0) -> str:
    """Return path data for a cubic spline through `points`.

    Handle lengths are proportional to `tension` and to their segment's length, which prevents loops.
    """
    knots = _to_complex(points)
    if len(knots) < 3:
        return format_polyline(points, closed)
    padded = [knots[-1], *knots, *knots[:2]] if closed else [knots[0], *knots, knots[-1]]
    tangents = [
        _normalise(_normalise(b - a) + _normalise(c - b))
        for a, b, c in zip(padded, padded[1:], padded[2:], strict=False)
    ]
    controls = []
    for start, end, start_tangent, end_tangent in zip(
        padded[1:], padded[2:], tangents, tangents[1:], strict=False
    ):
        # A third of the chord, and more at a bend, so that points on a circle give that circle.
        handle_length = abs(end - start) * tension * 2 / 3 / (1 + abs(start_tangent + end_tangent) / 2)
        controls += [start + start_tangent * handle_length, end - end_tangent * handle_length, end]
    return f"M{_format_points(knots[:1])}C{_format_points(controls)}{'Z' if closed else ''}"


def format_curve(points: Points, closed: float = 0.0) -> str:
    """Return path data for a quadratic spline that has `points` as its control points.

    It suits dense points, and is two thirds as long as the result of `format_spline`.
    """
    knots = tuple(_to_complex(points))
    if len(knots) < 3:
        return format_polyline(points, closed)
    return (_format_quadratic_path_cached if len(knots) < MAX_CACHED_POINT_COUNT else _format_quadratic_path)(
        knots, bool(closed)
    )


def _format_quadratic_path(knots: tuple[complex, ...], closed: bool) -> str:
    if closed:
        start, corners, next_corners = (knots[-1] + knots[0]) / 2, knots, [*knots[1:], knots[0]]
    else:
        start, corners, next_corners = knots[0], knots[1:-1], [*knots[2:-1], 2 * knots[-1] - knots[-2]]
    controls = [point for a, b in zip(corners, next_corners, strict=True) for point in (a, (a + b) / 2)]
    return f"M{_format_points([start])}Q{_format_points(controls)}{'Z' if closed else ''}"


_format_quadratic_path_cached = lru_cache(maxsize=512)(_format_quadratic_path)  # siblings share most curves


def _normalise(vector: complex) -> complex:
    return vector / (abs(vector) or 1)


FUNCTIONS = define_functions(
    {
        "polar": convert_polar,
        "moved": transform_points,
        "polyline": format_polyline,
        "spline": format_spline,
        "curve": format_curve,
    }
)
