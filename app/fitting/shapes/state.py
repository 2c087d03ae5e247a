"""The resumable state of a shape search, and its checkpoint format."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from .analysis.shape_model import ShapeArray, ShapeModel
from .analysis.shape_types import GeneArray
from .dtypes import LANE_COUNT, SHAPE

_HEADER = struct.Struct("<4I2d")


@dataclass(frozen=True)
class ShapeSolution:
    """A stack of shapes, bottom first, and the genes of the background."""

    shapes: ShapeArray
    background: GeneArray


@dataclass(frozen=True)
class ShapeSearchState:
    """Everything that a search needs to resume."""

    sweep_count: int  # completed so far
    progress: float
    initial_shape_count: int
    current: ShapeSolution
    best: ShapeSolution
    best_rmse: float

    def serialise(self, model: ShapeModel) -> bytes:
        """Return the checkpoint: the compressed signature of `model`, a header and both solutions."""
        shape_counts = len(self.current.shapes), len(self.best.shapes)
        header = _HEADER.pack(
            self.sweep_count, self.initial_shape_count, *shape_counts, self.progress, self.best_rmse
        )
        arrays = (
            array
            for solution in (self.current, self.best)
            for array in (solution.background, solution.shapes)
        )
        return zlib.compress(
            b"".join([_compute_signature(model), header, *(array.tobytes() for array in arrays)]), 1
        )


def _compute_signature(model: ShapeModel) -> bytes:
    """Return bytes that change with the grammar, its parameters and the record layout."""
    records = b"".join(shape_type.record.tobytes() for shape_type in (*model.shape_types, model.background))
    return struct.pack("<2I", zlib.crc32(records + repr(model.value_lists).encode()), model.slot_count)


def deserialise_state(checkpoint: bytes, model: ShapeModel) -> ShapeSearchState:
    """Return the state in `checkpoint`. Raise InputError if it is corrupt or was not written for `model`."""
    try:
        data, signature = zlib.decompress(checkpoint), _compute_signature(model)
    except zlib.error:
        raise InputError("The fit's checkpoint is damaged. Start the fit again.") from None
    if not data.startswith(signature):
        raise InputError(
            "The checkpoint was written for another grammar, other parameters or another release."
        )
    sweep_count, initial_shape_count, *shape_counts, progress, best_rmse = _HEADER.unpack_from(
        data, len(signature)
    )
    offset, solutions = len(signature) + _HEADER.size, []
    for shape_count in shape_counts:
        background = np.frombuffer(data, np.float32, LANE_COUNT, offset)
        shapes = np.frombuffer(data, SHAPE, shape_count, offset + background.nbytes)
        solutions.append(ShapeSolution(shapes, background))
        offset += background.nbytes + shapes.nbytes
    return ShapeSearchState(sweep_count, progress, initial_shape_count, solutions[0], solutions[1], best_rmse)
