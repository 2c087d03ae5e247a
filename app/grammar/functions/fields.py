"""Built-in functions that fill a box `[x, y, width, height]` with discs, streamlines or contours."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...settings import check_limit
from .definition import ChoiceSource, define_functions
from .lists import require_list
from .noise import hash_to_fraction
from .paths import Points

Floats = NDArray[np.float64]
Field = Callable[[Floats, Floats], Any]

CANDIDATES_PER_DISC = 8
OPERATIONS_PER_STEP = 200  # array arithmetic is this many times faster than a rule call
FIELD_CELL_COUNT = 2_500  # enough for a flow that bends over several cells
POINTS_PER_BOX_SIDE = 24  # samples of a streamline that crosses its box
CELLS_PER_SPACING = 3  # resolution of the occupancy grid of streamlines


def scatter_discs(
    state: ChoiceSource, site: Any, box: list[float], radii: list[float], seed: float, wrap: float = 0.0
) -> Points:
    """Place non-overlapping discs `[x, y, radius]` in the order of `radii`, omitting any that do not fit.

    With `wrap`, opposite edges of `box` are adjacent, as in a tile.
    """
    left, top, width, height = box
    count = max(500, len(require_list(radii)) * CANDIDATES_PER_DISC)
    state.consume_steps(count * len(radii) // OPERATIONS_PER_STEP)
    xs, ys = _generate_random_points(count, width, height, seed)
    clearance = np.full(count, np.inf)
    discs, min_rejected_radius = [], math.inf
    for radius in radii:
        if radius >= min_rejected_radius or clearance[index := (clearance >= radius).argmax()] < radius:
            min_rejected_radius = min(min_rejected_radius, radius)
            continue
        discs.append([left + float(xs[index]), top + float(ys[index]), radius])
        dx, dy = abs(xs - xs[index]), abs(ys - ys[index])
        if wrap:
            dx, dy = np.minimum(dx, width - dx), np.minimum(dy, height - dy)
        np.minimum(clearance, np.sqrt(dx * dx + dy * dy) - radius, out=clearance)
    return discs


def trace_streamlines(
    state: ChoiceSource, site: Any, angle: Field, box: list[float], spacing: float, length: float, seed: float
) -> list[Points]:
    """Return polylines that follow `angle(x, y)` for at most `length` and stay `spacing` apart.

    If `angle` returns `[angle, clearance]`, the lines are confined to where the clearance is positive.
    """
    left, top, width, height = box
    if min(width, height, spacing, length) <= 0:
        return []
    cell, step_length = spacing / CELLS_PER_SPACING, spacing * 1.5
    count, step_count = math.ceil(width * height / spacing**2), max(1, round(length / step_length / 2))
    check_limit("max_steps", count * step_count, "steps in one design")
    state.consume_steps(count * step_count // 10)
    xs, ys, (angles, clearance) = _sample_field(
        _add_default_clearance(angle), box, math.sqrt(width * height / FIELD_CELL_COUNT)
    )
    grid = (xs[1] - xs[0], ys[1] - ys[0])

    # The occupancy grid is flattened. Its border counts as occupied, and is as wide as a neighbourhood.
    border = CELLS_PER_SPACING + 1
    for axis, (side, step) in enumerate(zip((height, width), grid[::-1], strict=True)):
        positions = np.minimum(np.arange(0, side, cell) / step, clearance.shape[axis] - 1.001)
        lower, fraction = positions.astype(np.intp), np.expand_dims(positions % 1, 1 - axis)
        clearance = clearance.take(lower, axis) * (1 - fraction) + clearance.take(lower + 1, axis) * fraction
    occupied = np.pad(clearance <= 0, border, constant_values=1)
    rows, columns = occupied.shape
    occupied = occupied.ravel()

    def get_cell_indexes(points: NDArray[np.complex64]) -> Any:
        row = np.clip(points.imag / cell + border, 0, rows - 1).astype(np.intp)
        return row * columns + np.clip(points.real / cell + border, 0, columns - 1).astype(np.intp)

    start_xs, start_ys = _generate_random_points(count, width, height, seed)
    starts = (start_xs + 1j * start_ys).astype(np.complex64)
    trajectories = _integrate_streamlines(
        angles, grid, starts[~occupied[get_cell_indexes(starts)]], step_count, step_length
    )
    cells, middle = get_cell_indexes(trajectories), 2 * step_count
    # The neighbourhood's radius slightly exceeds the spacing, as a line may lie anywhere in its cells.
    row_offsets, column_offsets = np.mgrid[1 - border : border, 1 - border : border]
    neighbourhood = (row_offsets * columns + column_offsets)[
        np.hypot(row_offsets, column_offsets) <= CELLS_PER_SPACING + 0.7
    ]

    lines = []
    sample_interval = max(1, round(math.sqrt(width * height) / POINTS_PER_BOX_SIDE / (step_length / 2)))
    for index, start in enumerate(cells[:, middle].tolist()):
        if occupied[start]:
            continue
        blocked = occupied[cells[index]].tobytes()
        first, end = blocked.rfind(1, 0, middle) + 1, (blocked + b"\1").find(1, middle)
        if end - first > 2:
            occupied[cells[index, first:end, None] + neighbourhood] = True
            trajectory = trajectories[index, first:end].tolist()
            segment_count = (end - first - 2) // sample_interval + 1
            samples = [
                trajectory[round(segment * (end - first - 1) / segment_count)]
                for segment in range(segment_count + 1)
            ]
            lines.append([[left + point.real, top + point.imag] for point in samples])
    return lines


def trace_contours(
    state: ChoiceSource, site: Any, height: Field, box: list[float], levels: list[float], cell: float
) -> list[list[Points]]:
    """Return, for each of `levels`, the closed contours of `height(x, y)`, sampled at intervals of `cell`.

    Heights are normalised, so that level 0 is the minimum in `box` and level 1 the maximum.
    """
    from contourpy import contour_generator

    xs, ys, heights = _sample_field(height, box, cell)
    state.consume_steps(heights.size * (len(require_list(levels)) + 20) // OPERATIONS_PER_STEP)
    heights = (heights - heights.min()) / (np.ptp(heights) or 1)
    # A border below every level closes each contour, so that it can be filled.
    xs, ys = (np.concatenate([[axis[0] - cell], axis, [axis[-1] + cell]]) for axis in (xs, ys))
    generator = contour_generator(xs, ys, np.pad(heights, 1, constant_values=-1), line_type="Separate")
    rings_by_level = []
    for level in levels:
        rings = [_resample_ring(np.asarray(ring), cell * 1.5) for ring in generator.lines(float(level))]
        rings_by_level.append([ring for ring in rings if len(ring) > 3])
        state.consume_steps(sum(map(len, rings)))
    return rings_by_level


def _generate_random_points(count: int, width: float, height: float, seed: float) -> tuple[Floats, Floats]:
    numbers = np.arange(count, dtype=float)
    return hash_to_fraction(seed, 0.0, numbers) * width, hash_to_fraction(seed, 1.0, numbers) * height


def _sample_field(field: Field, box: list[float], cell: float) -> tuple[Floats, Floats, Floats]:
    """Evaluate `field` on a grid over `box`. Return the xs, the ys and the values, made finite."""
    left, top, width, height = box
    columns, rows = (max(1, math.ceil(side / cell)) + 1 for side in (width, height))
    check_limit("max_steps", columns * rows, "steps in one design")
    xs, ys = np.linspace(left, left + width, columns), np.linspace(top, top + height, rows)
    with np.errstate(all="ignore"):
        values = field(xs[None, :], ys[:, None]) - np.zeros((rows, columns))
    return xs, ys, np.nan_to_num(values, posinf=0, neginf=0)


def _add_default_clearance(angle: Field) -> Field:
    """Wrap `angle` so that it always returns both angles and clearances."""

    def evaluate(x: Floats, y: Floats) -> Floats:
        result, zeros = angle(x, y), np.zeros((y.size, x.size))
        angles, clearance = result if isinstance(result, list) else (result, 1.0)
        return np.array([angles - zeros, clearance - zeros])

    return evaluate


def _integrate_streamlines(
    angles: Floats,
    grid: tuple[float, float],
    starts: NDArray[np.complex64],
    step_count: int,
    step_length: float,
) -> NDArray[np.complex64]:
    """Integrate `step_count` steps each way from `starts`. Return a row of half-step points for each."""
    radians = np.radians(angles % 360).astype(np.float32).ravel()
    flow = np.cos(radians) + 1j * np.sin(radians)
    rows, columns = angles.shape

    def interpolate_direction(points: NDArray[np.complex64]) -> Any:
        x = (points.real / float(grid[0])).clip(0, columns - 1.001)
        y = (points.imag / float(grid[1])).clip(0, rows - 1.001)
        column, row = np.floor(x), np.floor(y)
        corner, x = (row * columns + column).astype(np.intp), x - column
        upper, lower = flow.take(corner), flow.take(corner + columns)
        upper += (flow.take(corner + 1) - upper) * x
        lower += (flow.take(corner + columns + 1) - lower) * x
        return upper + (lower - upper) * (y - row)

    points, middle = np.tile(starts, (2, 1)), 2 * step_count
    signed_steps = np.array([[-step_length], [step_length]], np.float32)
    trajectories = np.empty((len(starts), 2 * middle + 1), np.complex64)
    trajectories[:, middle], direction = starts, interpolate_direction(points)
    for step in range(2, middle + 1, 2):
        # The midpoint method, since Euler's would turn a circle into a spiral.
        midpoint_direction = interpolate_direction(points + signed_steps * direction / 2)
        midpoints = points + signed_steps * (direction + 7 * midpoint_direction) / 16
        points, direction = points + signed_steps * midpoint_direction, midpoint_direction
        trajectories[:, middle - step + 1], trajectories[:, middle + step - 1] = midpoints
        trajectories[:, middle - step], trajectories[:, middle + step] = points
    return trajectories


def _resample_ring(ring: Floats, spacing: float) -> Points:
    """Return points at equal arc lengths of about `spacing` along `ring`, or none if it is too short."""
    arc_lengths = np.concatenate([[0], np.hypot(*np.diff(ring, axis=0).T).cumsum()])
    count = round(arc_lengths[-1] / spacing)
    positions = np.arange(count := max(count, 6) if count > 1 else 0) * (arc_lengths[-1] / max(count, 1))
    points: Points = np.column_stack([np.interp(positions, arc_lengths, axis) for axis in ring.T]).tolist()
    return points


FUNCTIONS = define_functions(
    {
        "scatter": scatter_discs,
        "streamlines": trace_streamlines,
        "contours": trace_contours,
    },
    takes_state=True,
)
