"""Closed quadratic splines on integer coordinates: their SVG path data and a self-intersection test.

Control points have even coordinates, so the curve that is tested is exactly the curve that is printed. Each
has one quadratic segment, from the midpoint of the edge before it to the midpoint of the edge after it.
"""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.int64]


def _rotate(values: Points, step: int = 1) -> Points:
    """Rotate `values` left by `step`. This takes a fifth of the time of `np.roll`."""
    return np.concatenate([values[step:], values[:step]])


def _compute_joints(control_points: Points) -> Points:
    """Return the start point of each segment."""
    return (control_points + _rotate(control_points, -1)) // 2


def format_path_data(control_points: Points) -> str:
    """Return SVG path data for `control_points`. `t` infers each later control point by reflection."""
    starts = _compute_joints(control_points)
    steps = (_rotate(starts) - starts).ravel().tolist()
    (x, y), (control_x, control_y) = starts[0], control_points[0] - starts[0]
    rest = " ".join(map(str, steps[2:]))
    return f"M{x} {y}q{control_x} {control_y} {steps[0]} {steps[1]}t{rest}z".replace(" -", "-")


def is_simple(control_points: Points) -> bool:
    """Return True only if the curve does not intersect itself.

    The test is conservative: each segment lies in a triangle, and the triangles must be disjoint.
    """
    starts = _compute_joints(control_points)
    ends = _rotate(starts)
    return _are_adjacent_disjoint(starts, control_points, ends) and _are_non_adjacent_disjoint(
        np.array([starts, control_points, ends])
    )


def _cross(a: Points, b: Points) -> Points:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _are_adjacent_disjoint(starts: Points, control_points: Points, ends: Points) -> bool:
    """Test triangles that share a joint. They overlap only if the chords turn by 180 degrees or more."""
    start_tangent, end_tangent, chord = control_points - starts, ends - control_points, ends - starts
    turn_sign = np.sign(_cross(start_tangent, end_tangent))
    reverses = (turn_sign == 0) & ((start_tangent * end_tangent).sum(axis=1) <= 0)
    turns_too_far = (turn_sign * _rotate(turn_sign) > 0) & (turn_sign * _cross(chord, _rotate(chord)) <= 0)
    return not (reverses | turns_too_far).any()


def _are_non_adjacent_disjoint(vertices: Points) -> bool:
    """Test the other pairs of triangles: by bounding boxes, then by the separating axis theorem."""
    count = vertices.shape[1]
    low, high = (
        bound.T.astype(np.int16, order="C") for bound in (vertices.min(axis=0), vertices.max(axis=0))
    )
    overlaps = (low[0, :, None] <= high[0]) & (low[1, :, None] <= high[1])
    first, second = np.divmod(np.flatnonzero(overlaps & overlaps.T), count)
    is_non_adjacent = (second - first > 1) & (second - first < count - 1)
    if not is_non_adjacent.any():
        return True
    pair_vertices = np.concatenate(
        [vertices[:, first[is_non_adjacent]], vertices[:, second[is_non_adjacent]]]
    )
    # Project each vertex onto the normal of each edge.
    projections = _cross(pair_vertices - pair_vertices[[1, 2, 0, 4, 5, 3]], pair_vertices[:, None])
    first_projections, second_projections = projections[:3], projections[3:]
    is_separated = (first_projections.max(axis=0) < second_projections.min(axis=0)) | (
        second_projections.max(axis=0) < first_projections.min(axis=0)
    )
    return bool(is_separated.any(axis=0).all())
