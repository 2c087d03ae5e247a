"""Flattens a shape of any primitive into one polygon in pixel coordinates, for scoring and painting."""

import math

import numpy as np

from ..dtypes import (
    ANGLE,
    CURVED,
    ELLIPSE,
    RECTANGLE,
    ROUND_CAP,
    SCALE_X,
    SCALE_Y,
    SQUARE_CAP,
    STROKE,
    STROKE_WIDTH,
    TRANSLATE_X,
    TRANSLATE_Y,
)
from .intrinsics import Floats, Job, Outline, ShapeType, Trial, kernel

ANGLE_STEP_COUNT = 128  # per full rotation, and so the maximum vertex count of an ellipse
COSINES, SINES = (
    np.cos(np.arange(ANGLE_STEP_COUNT) * math.tau / ANGLE_STEP_COUNT),
    np.sin(np.arange(ANGLE_STEP_COUNT) * math.tau / ANGLE_STEP_COUNT),
)
TOLERANCE = 0.1  # maximum distance in pixels between a curve and its polygon; the same as Cairo's
MAX_SUBDIVISION_COUNT = 24  # per curved segment


@kernel
def _add_vertex(outline: Outline, x: float, y: float) -> None:
    outline.x[outline.vertex_count], outline.y[outline.vertex_count] = x, y
    outline.vertex_count += 1


@kernel
def _count_circle_vertices(radius: float) -> tuple[int, float]:
    """Return the vertex count for a circle of `radius` pixels, and the radius scale that keeps its area."""
    vertex_count = 8
    while vertex_count < ANGLE_STEP_COUNT and radius * math.pi**2 > 3 * TOLERANCE * vertex_count**2:
        vertex_count *= 2
    return vertex_count, 1 + (math.pi / vertex_count) ** 2 / 3


@kernel
def _flatten_ellipse(outline: Outline, geometry: Floats, pixel_scale: float) -> None:
    radius_x, radius_y = (geometry[4] - geometry[0]) / 2, (geometry[5] - geometry[1]) / 2
    vertex_count, radius_scale = _count_circle_vertices(max(radius_x, radius_y) * pixel_scale)
    x, y = geometry[0] + radius_x, geometry[1] + radius_y
    for angle_index in range(0, ANGLE_STEP_COUNT, ANGLE_STEP_COUNT // vertex_count):
        _add_vertex(
            outline,
            x + radius_scale * radius_x * COSINES[angle_index],
            y + radius_scale * radius_y * SINES[angle_index],
        )


@kernel
def _get_cubic_coefficients(geometry: Floats, offset: int, degree: int) -> tuple[float, float, float, float]:
    """Return the coefficients of 1, t, t² and t³ for the Bézier coordinate that starts at `offset`."""
    start, second, end = (
        float(geometry[offset]),
        float(geometry[offset + 2]),
        float(geometry[offset + 2 * degree]),
    )
    linear = degree * (second - start)
    quadratic = 3 * (start - 2 * second + geometry[offset + 4]) if degree == 3 else end - start - linear
    return start, linear, quadratic, end - start - linear - quadratic


@kernel
def _count_subdivisions(xs: Floats, ys: Floats, pixel_scale: float) -> int:
    """Return how many line segments approximate the cubic with coefficients `xs`, `ys` within TOLERANCE."""
    max_curvature = math.sqrt(
        max(xs[2] ** 2 + ys[2] ** 2, (xs[2] + 3 * xs[3]) ** 2 + (ys[2] + 3 * ys[3]) ** 2)
    )
    return min(1 + int(math.sqrt(max_curvature * pixel_scale / (4 * TOLERANCE))), MAX_SUBDIVISION_COUNT)


@kernel
def _evaluate_cubic(coefficients: Floats, t: float) -> float:
    return float(coefficients[0] + t * (coefficients[1] + t * (coefficients[2] + t * coefficients[3])))


@kernel
def _evaluate_derivative(coefficients: Floats, t: float) -> float:
    return float(coefficients[1] + t * (2 * coefficients[2] + 3 * t * coefficients[3]))


@kernel
def _flatten_path(outline: Outline, shape_type: ShapeType, geometry: Floats, pixel_scale: float) -> None:
    point, segment = 0, 0
    while point < shape_type.point_count - 1:
        degree = shape_type.degrees[segment]
        xs, ys = (
            _get_cubic_coefficients(geometry, 2 * point, degree),
            _get_cubic_coefficients(geometry, 2 * point + 1, degree),
        )
        subdivision_count = _count_subdivisions(xs, ys, pixel_scale)
        for subdivision in range(subdivision_count):
            _add_vertex(
                outline,
                _evaluate_cubic(xs, subdivision / subdivision_count),
                _evaluate_cubic(ys, subdivision / subdivision_count),
            )
        point, segment = point + degree, segment + 1
    if geometry[2 * point] != geometry[0] or geometry[2 * point + 1] != geometry[1]:
        _add_vertex(outline, float(geometry[2 * point]), float(geometry[2 * point + 1]))


@kernel
def _add_cap(outline: Outline, shape_type: ShapeType, x: float, y: float, pixel_scale: float) -> None:
    """Continue `outline` from its last vertex around the stroke's end point at `x`, `y`."""
    normal_x, normal_y = outline.x[outline.vertex_count - 1] - x, outline.y[outline.vertex_count - 1] - y
    if shape_type.cap == SQUARE_CAP:
        _add_vertex(outline, x + normal_x - normal_y, y + normal_y + normal_x)
        _add_vertex(outline, x - normal_x - normal_y, y - normal_y + normal_x)
    elif shape_type.cap == ROUND_CAP:
        vertex_count, radius_scale = _count_circle_vertices(
            math.sqrt(normal_x**2 + normal_y**2) * pixel_scale
        )
        angle_step = ANGLE_STEP_COUNT // min(vertex_count, ANGLE_STEP_COUNT // 2)
        for angle_index in range(angle_step, ANGLE_STEP_COUNT // 2, angle_step):
            cosine, sine = radius_scale * COSINES[angle_index], radius_scale * SINES[angle_index]
            _add_vertex(
                outline, x + cosine * normal_x - sine * normal_y, y + cosine * normal_y + sine * normal_x
            )


@kernel
def _flatten_stroke(outline: Outline, shape_type: ShapeType, geometry: Floats, pixel_scale: float) -> bool:
    """Add both sides and both caps of a stroke to `outline`. Return False if it may self-intersect."""
    degree, half_width = shape_type.point_count - 1, geometry[STROKE_WIDTH] / 2
    xs, ys = _get_cubic_coefficients(geometry, 0, degree), _get_cubic_coefficients(geometry, 1, degree)
    chord_x, chord_y = _evaluate_cubic(xs, 1.0) - xs[0] + 1e-6, _evaluate_cubic(ys, 1.0) - ys[0]
    # The outer side of a thick stroke is longer than its centre line, and needs more subdivisions.
    subdivision_count = _count_subdivisions(
        xs, ys, pixel_scale * (1 + 4 * half_width / math.sqrt(chord_x**2 + chord_y**2))
    )
    is_simple = True
    for direction in (1, -1):
        for subdivision in range(subdivision_count + 1):
            t = subdivision / subdivision_count if direction > 0 else 1 - subdivision / subdivision_count
            tangent_x, tangent_y = _evaluate_derivative(xs, t), _evaluate_derivative(ys, t)
            if tangent_x == 0 and tangent_y == 0:  # zero length, or a control point on an end point
                tangent_x, tangent_y, is_simple = chord_x, chord_y, is_simple and degree == 1
            speed = math.sqrt(tangent_x**2 + tangent_y**2)
            cross_product = tangent_x * (2 * ys[2] + 6 * t * ys[3]) - tangent_y * (2 * xs[2] + 6 * t * xs[3])
            is_simple &= (tangent_x * chord_x + tangent_y * chord_y > 0) & (
                abs(cross_product) * half_width < speed**3
            )
            x, y, normal_scale = (
                _evaluate_cubic(xs, t),
                _evaluate_cubic(ys, t),
                direction * half_width / speed,
            )
            _add_vertex(outline, x + normal_scale * tangent_y, y - normal_scale * tangent_x)
        _add_cap(outline, shape_type, x, y, pixel_scale)
    return is_simple


@kernel
def _get_orientation(outline: Outline, edge: int, vertex: int) -> float:
    """Return a cross product whose sign tells on which side of `edge` the `vertex` lies."""
    x, y = outline.x, outline.y
    return float(
        (x[edge + 1] - x[edge]) * (y[vertex] - y[edge]) - (y[edge + 1] - y[edge]) * (x[vertex] - x[edge])
    )


@kernel
def _edges_overlap(coordinates: Floats, first_edge: int, second_edge: int) -> bool:
    """Return whether two edges overlap on the axis of `coordinates`. Collinear edges may be disjoint."""
    start = max(
        min(coordinates[first_edge], coordinates[first_edge + 1]),
        min(coordinates[second_edge], coordinates[second_edge + 1]),
    )
    return bool(
        start
        <= min(
            max(coordinates[first_edge], coordinates[first_edge + 1]),
            max(coordinates[second_edge], coordinates[second_edge + 1]),
        )
    )


@kernel
def _is_self_intersecting(outline: Outline) -> bool:
    """Return whether non-adjacent edges cross or touch: an outline can cross itself at a vertex."""
    for first_edge in range(outline.vertex_count - 2):
        for second_edge in range(first_edge + 2, outline.vertex_count - (first_edge == 0)):
            if (
                _get_orientation(outline, first_edge, second_edge)
                * _get_orientation(outline, first_edge, second_edge + 1)
                <= 0
                and _get_orientation(outline, second_edge, first_edge)
                * _get_orientation(outline, second_edge, first_edge + 1)
                <= 0
                and _edges_overlap(outline.x, first_edge, second_edge)
                and _edges_overlap(outline.y, first_edge, second_edge)
            ):
                return True
    return False


@kernel
def _transform_outline(job: Job, shape_type: ShapeType, outline: Outline, geometry: Floats) -> None:
    """Transform the vertices of `outline` to pixel coordinates, close it and compute its bounds."""
    cosine, sine = 1.0, 0.0
    if shape_type.has_transform:
        cosine, sine = math.cos(geometry[ANGLE]), math.sin(geometry[ANGLE])
    left, top, right, bottom = 1e30, 1e30, -1e30, -1e30
    for vertex in range(outline.vertex_count):
        local_x, local_y = outline.x[vertex] * geometry[SCALE_X], outline.y[vertex] * geometry[SCALE_Y]
        x = (geometry[TRANSLATE_X] - job.origin_x + cosine * local_x - sine * local_y) * job.scale_x
        y = (geometry[TRANSLATE_Y] - job.origin_y + sine * local_x + cosine * local_y) * job.scale_y
        outline.x[vertex], outline.y[vertex] = x, y
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    outline.x[outline.vertex_count], outline.y[outline.vertex_count] = outline.x[0], outline.y[0]
    outline.left, outline.top, outline.right, outline.bottom = left, top, right, bottom


@kernel
def get_pixel_scale(job: Job, geometry: Floats) -> float:
    """Return the number of pixels per unit of the shape's local coordinates."""
    return float(max(job.scale_x, job.scale_y) * max(abs(geometry[SCALE_X]), abs(geometry[SCALE_Y]), 1e-6))


@kernel
def flatten_shape(job: Job, shape_type: ShapeType, trial: Trial) -> bool:
    """Build the outline of `trial` from its geometry.

    Returns False if the outline self-intersects, because prefix sums cannot score such a shape.
    """
    outline, geometry = trial.outline, trial.geometry
    outline.vertex_count = 0
    is_simple = True
    if shape_type.primitive == ELLIPSE:
        _flatten_ellipse(outline, geometry, get_pixel_scale(job, geometry))
    elif shape_type.primitive == CURVED:
        _flatten_path(outline, shape_type, geometry, get_pixel_scale(job, geometry))
    elif shape_type.primitive == STROKE:
        is_simple = _flatten_stroke(outline, shape_type, geometry, get_pixel_scale(job, geometry))
    else:
        for point in range(shape_type.point_count):
            outline.x[point], outline.y[point] = geometry[2 * point], geometry[2 * point + 1]
        outline.vertex_count = shape_type.point_count
    _transform_outline(job, shape_type, outline, geometry)
    if shape_type.primitive == ELLIPSE or shape_type.primitive == STROKE or shape_type.primitive == RECTANGLE:
        return is_simple
    return not _is_self_intersecting(outline)
