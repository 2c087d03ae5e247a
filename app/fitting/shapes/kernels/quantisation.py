"""Rounds a shape's genes to the values that its grammar allows, and computes its geometry from them."""

from ..dtypes import LANE_COUNT
from .intrinsics import (
    Job,
    ShapeType,
    Trial,
    Vector,
    as_float_pointer,
    kernel,
    load32,
    store,
    vector_max,
    vector_min,
    vector_round,
)


@kernel
def find_nearest_list_value(job: Job, shape_type: ShapeType, gene: int, value: float) -> float:
    """Return the entry nearest to `value` in the sorted value list of `gene`, by binary search."""
    values = as_float_pointer(job.value_lists)
    first = shape_type.list_start[gene]
    last = first + shape_type.list_length[gene] - 1
    while last - first > 1:
        middle = (first + last) // 2
        if values[middle] <= value:
            first = middle
        else:
            last = middle
    return float(values[first] if value - values[first] < values[last] - value else values[last])


@kernel
def quantise_gene(job: Job, shape_type: ShapeType, gene: int, value: float) -> float:
    """Return the allowed value of `gene` that is nearest to `value`."""
    if shape_type.list_length[gene]:
        return find_nearest_list_value(job, shape_type, gene, value)
    offset = min(max(value, shape_type.low[gene]), shape_type.high[gene]) - shape_type.low[gene]
    return float(
        shape_type.low[gene] + int(offset * shape_type.inverse_step[gene] + 0.5) * shape_type.step[gene]
    )


@kernel
def set_genes(job: Job, shape_type: ShapeType, trial: Trial, genes: Vector) -> None:
    """Store the allowed values nearest to `genes` in `trial`, and recompute its geometry."""
    low = load32(shape_type.low, 0)
    offset = vector_min(vector_max(genes, low), load32(shape_type.high, 0)) - low
    store(
        trial.genes,
        0,
        low + vector_round(offset * load32(shape_type.inverse_step, 0)) * load32(shape_type.step, 0),
    )
    if shape_type.has_value_lists:
        for gene in range(shape_type.gene_count):
            if shape_type.list_length[gene]:
                trial.genes[gene] = find_nearest_list_value(job, shape_type, gene, trial.genes[gene])
    geometry = load32(shape_type.intercept, 0)
    for gene in range(shape_type.gene_count):
        geometry += load32(shape_type.jacobian, gene * LANE_COUNT) * trial.genes[gene]
    store(trial.geometry, 0, geometry)


@kernel
def displace_pair(
    shape_type: ShapeType, genes: Vector, geometry_index: int, delta_x: float, delta_y: float
) -> Vector:
    """Return `genes` adjusted to move geometry values `geometry_index` and `geometry_index + 1` by the
    deltas.

    The adjustment is the least-squares solution that leaves all other geometry values unchanged.
    """
    return (
        genes
        + load32(shape_type.pseudo_inverse, geometry_index * LANE_COUNT) * delta_x
        + load32(shape_type.pseudo_inverse, (geometry_index + 1) * LANE_COUNT) * delta_y
    )
