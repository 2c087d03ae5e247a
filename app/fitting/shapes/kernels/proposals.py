"""Samples new shapes and proposes annealing moves. Both act on control points, for any primitive."""

import math

from ..dtypes import (
    ANGLE,
    ELLIPSE,
    LANE_COUNT,
    RECTANGLE,
    SCALE_X,
    SCALE_Y,
    STROKE,
    STROKE_WIDTH,
    TRANSLATE_X,
    TRANSLATE_Y,
)
from .flattening import ANGLE_STEP_COUNT, COSINES, SINES, get_pixel_scale
from .intrinsics import Floats, Job, ShapeType, Trial, Vector, Worker, kernel, load32, store
from .quantisation import displace_pair, set_genes
from .rng import random_index, random_signed, random_uniform

# The probabilities and step sizes were tuned jointly, to minimise the error reached in a given time.
# The remaining probability is that of moving one point in any direction.
SLIDE_PROBABILITY, EDGE_MOVE_PROBABILITY, TRANSLATION_PROBABILITY = 0.67, 0.18, 0.05
SLIDE_STEP_SCALE = 3.3  # a slide keeps one edge on its line, so it can take a longer step
MIN_STEP_PIXELS = 0.55  # shorter moves are usually lost in quantisation
# A gene step changes a single gene. It is the only move of an angle or a width, and the only one that always
# crosses a coarse quantisation step. Genes are direct if each is one coordinate of one control point.
INDIRECT_GENE_STEP_PROBABILITY, DIRECT_GENE_STEP_PROBABILITY = 0.3, 0.03


@kernel
def _is_box_primitive(shape_type: ShapeType) -> bool:
    return bool((shape_type.primitive == ELLIPSE) | (shape_type.primitive == RECTANGLE))


@kernel
def _sample_unit_point(worker: Worker, shape_type: ShapeType, point: int) -> tuple[float, float]:
    """Return the position of control point `point` of a new shape of radius about 1 around the origin."""
    if _is_box_primitive(shape_type):
        return 0.7 if 1 <= point <= 2 else -0.7, 0.7 if point >= 2 else -0.7
    if shape_type.primitive == STROKE:
        last_point = shape_type.point_count - 1
        return 2 * point / last_point - 1, random_signed(worker) if 0 < point < last_point else 0.0
    angle_index = int((point + 0.8 * random_uniform(worker)) * ANGLE_STEP_COUNT / shape_type.point_count)
    return COSINES[angle_index], SINES[angle_index]


@kernel
def sample_shape(
    job: Job, worker: Worker, shape_type: ShapeType, trial: Trial, x: float, y: float, radius: float
) -> None:
    """Set `trial` to a random allowed shape near `x`, `y` with about this `radius`, all in pixels."""
    x, y = x / job.scale_x + job.origin_x, y / job.scale_y + job.origin_y
    for gene in range(shape_type.gene_count):
        low, high = shape_type.low[gene], shape_type.high[gene]
        trial.genes[gene] = low + random_uniform(worker) * (high - low)
    set_genes(job, shape_type, trial, load32(trial.genes, 0))
    geometry = trial.geometry
    if shape_type.has_transform:
        genes = displace_pair(
            shape_type,
            load32(trial.genes, 0),
            TRANSLATE_X,
            x - geometry[TRANSLATE_X],
            y - geometry[TRANSLATE_Y],
        )
        set_genes(job, shape_type, trial, genes)
        cosine, sine = math.cos(geometry[ANGLE]), math.sin(geometry[ANGLE])
        x, y = x - geometry[TRANSLATE_X], y - geometry[TRANSLATE_Y]
        x, y = (
            (cosine * x + sine * y) / (geometry[SCALE_X] + 1e-9),
            (cosine * y - sine * x) / (geometry[SCALE_Y] + 1e-9),
        )

    length = radius / get_pixel_scale(job, geometry)
    width = length * (0.1 + 0.9 * random_uniform(worker))
    angle_index = random_index(worker, ANGLE_STEP_COUNT)
    if _is_box_primitive(shape_type):
        length, width, angle_index = (length, width, 0) if angle_index % 2 else (width, length, 0)
    genes = load32(trial.genes, 0) + load32(shape_type.pseudo_inverse, STROKE_WIDTH * LANE_COUNT) * (
        width - geometry[STROKE_WIDTH]
    )
    for point in range(shape_type.point_count):
        unit_x, unit_y = _sample_unit_point(worker, shape_type, point)
        target_x = x + length * unit_x * COSINES[angle_index] - width * unit_y * SINES[angle_index]
        target_y = y + length * unit_x * SINES[angle_index] + width * unit_y * COSINES[angle_index]
        genes = displace_pair(
            shape_type, genes, 2 * point, target_x - geometry[2 * point], target_y - geometry[2 * point + 1]
        )
    set_genes(job, shape_type, trial, genes)


@kernel
def _step_gene(
    worker: Worker, shape_type: ShapeType, source: Trial, trial: Trial, distance: float, size: float
) -> Vector:
    """Return the genes of `source` with one changed by at least a step, to move the outline by `distance`."""
    gene = random_index(worker, shape_type.gene_count)
    derivatives = shape_type.jacobian[gene]
    sensitivity = 1.0
    if derivatives[ANGLE] or derivatives[SCALE_X] or derivatives[SCALE_Y]:
        sensitivity = size * (
            abs(derivatives[ANGLE]) + max(abs(derivatives[SCALE_X]), abs(derivatives[SCALE_Y]))
        )
    step = shape_type.step[gene]
    if shape_type.list_length[gene]:
        low, high = shape_type.low[gene], shape_type.high[gene]
        step = 2 * random_uniform(worker) * (high - low) / (shape_type.list_length[gene] - 1)
    store(trial.genes, 0, load32(source.genes, 0))
    trial.genes[gene] += math.copysign(max(abs(distance) / sensitivity, step), distance)
    return load32(trial.genes, 0)


@kernel
def _compute_slide(geometry: Floats, point: int, target_point: int, distance: float) -> tuple[float, float]:
    """Return a displacement of `distance` along the line from control point `point` to `target_point`."""
    x, y = (
        geometry[2 * target_point] - geometry[2 * point],
        geometry[2 * target_point + 1] - geometry[2 * point + 1],
    )
    fraction = distance / (abs(x) + abs(y) + 1e-9)
    return fraction * x, fraction * y


@kernel
def _get_adjacent_point(shape_type: ShapeType, point: int, direction: int) -> int:
    point += direction
    return int(point + shape_type.point_count * ((point < 0) - (point == shape_type.point_count)))


@kernel
def _recentre_shape(
    job: Job, shape_type: ShapeType, source: Trial, trial: Trial, delta_x: float, delta_y: float
) -> None:
    """Translate `trial` by the part of the summed displacement that its control points could not make.

    Points that are symmetric about a centre can only move apart. With this, one side moves and the other
    stays fixed.
    """
    geometry = trial.geometry
    for point in range(shape_type.point_count):
        delta_x -= geometry[2 * point] - source.geometry[2 * point]
        delta_y -= geometry[2 * point + 1] - source.geometry[2 * point + 1]
    x, y = (
        delta_x * geometry[SCALE_X] / shape_type.point_count,
        delta_y * geometry[SCALE_Y] / shape_type.point_count,
    )
    cosine, sine = math.cos(geometry[ANGLE]), math.sin(geometry[ANGLE])
    genes = displace_pair(
        shape_type, load32(trial.genes, 0), TRANSLATE_X, cosine * x - sine * y, sine * x + cosine * y
    )
    set_genes(job, shape_type, trial, genes)


@kernel
def propose_move(
    job: Job, worker: Worker, shape_type: ShapeType, source: Trial, trial: Trial, step_size: float
) -> None:
    """Set `trial` to `source` moved by at most `step_size` pixels, and usually by much less."""
    geometry, genes, outline = source.geometry, load32(source.genes, 0), source.outline
    units_per_pixel = 1 / get_pixel_scale(job, geometry)
    distance = (MIN_STEP_PIXELS + step_size * random_uniform(worker) ** 3) * units_per_pixel
    first_step, second_step = distance * random_signed(worker), distance * random_signed(worker)
    move = random_uniform(worker)
    has_indirect_genes = (
        shape_type.gene_count != 2 * shape_type.point_count
        or shape_type.has_transform
        or shape_type.has_value_lists
    )
    if shape_type.gene_count and random_uniform(worker) < (
        INDIRECT_GENE_STEP_PROBABILITY if has_indirect_genes else DIRECT_GENE_STEP_PROBABILITY
    ):
        size = 1 + max(outline.right - outline.left, outline.bottom - outline.top) / 2
        genes = _step_gene(worker, shape_type, source, trial, first_step, size * units_per_pixel)
        set_genes(job, shape_type, trial, genes)
        return

    point, direction = random_index(worker, shape_type.point_count), 2 * random_index(worker, 2) - 1
    neighbour = _get_adjacent_point(shape_type, point, direction)
    x, y, neighbour_x, neighbour_y = first_step, second_step, 0.0, 0.0
    if move < SLIDE_PROBABILITY:  # along an edge, which stays on its line
        x, y = _compute_slide(geometry, point, neighbour, SLIDE_STEP_SCALE * first_step)
    elif move < SLIDE_PROBABILITY + EDGE_MOVE_PROBABILITY:
        # One edge moves, and the adjacent edges stay on their lines.
        x, y = _compute_slide(geometry, point, _get_adjacent_point(shape_type, point, -direction), first_step)
        neighbour_x, neighbour_y = _compute_slide(
            geometry, neighbour, _get_adjacent_point(shape_type, neighbour, direction), second_step
        )
    elif move > 1 - TRANSLATION_PROBABILITY:
        for other_point in range(shape_type.point_count):
            genes = displace_pair(shape_type, genes, 2 * other_point, x, y)
        set_genes(job, shape_type, trial, genes)
        if shape_type.has_transform:
            _recentre_shape(
                job, shape_type, source, trial, x * shape_type.point_count, y * shape_type.point_count
            )
        return
    genes = displace_pair(
        shape_type, displace_pair(shape_type, genes, 2 * point, x, y), 2 * neighbour, neighbour_x, neighbour_y
    )
    set_genes(job, shape_type, trial, genes)
    if shape_type.has_transform:
        _recentre_shape(job, shape_type, source, trial, x + neighbour_x, y + neighbour_y)
