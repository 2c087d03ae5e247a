"""NumPy record types and constants for the memory that Python shares with the kernels.

The byte layouts of SHAPE_TYPE and SHAPE are part of the checkpoint format.
"""

import numpy as np

# A shape is a vector of genes: the values that its grammar leaves variable. The last four are its paint.
LANE_COUNT = 32
RED, OPACITY = 28, 31

# Its geometry is a vector that is linear in the genes: control points as x, y, then a transform.
MAX_POINT_COUNT = 13
TRANSLATE_X, TRANSLATE_Y, ANGLE, SCALE_X, SCALE_Y, STROKE_WIDTH = range(2 * MAX_POINT_COUNT, LANE_COUNT)

# Primitives, which give the control points their meaning. Those of an ellipse are its bounding box's corners.
POLYGON, RECTANGLE, ELLIPSE, CURVED, STROKE = range(5)
BUTT_CAP, ROUND_CAP, SQUARE_CAP = range(3)

MAX_VERTEX_COUNT = 160  # of an outline: a large ellipse has 128
PIXEL_STRIDE = 8  # floats: colour (3), transmittance, residual (3) and weight
SUMS_STRIDE = 16  # floats per pixel of the prefix sums: one cache line
BAND_HEIGHT = 32  # canvas rows per painting task

BOX = np.dtype([("left", "i4"), ("top", "i4"), ("right", "i4"), ("bottom", "i4")], align=True)

# What all shapes of one type share: the primitive, the linear map from genes, and the allowed gene values.
SHAPE_TYPE = np.dtype(
    [
        ("primitive", "i4"),
        ("point_count", "i4"),
        ("degrees", "i4", MAX_POINT_COUNT),  # of each path segment: 1 is a line, 3 a cubic
        ("cap", "i4"),
        ("has_transform", "?"),
        ("gene_count", "i4"),  # excluding the paint genes
        ("intercept", "f4", LANE_COUNT),  # the geometry when every gene is 0
        ("jacobian", "f4", (LANE_COUNT, LANE_COUNT)),  # the derivative of the geometry by each gene
        ("pseudo_inverse", "f4", (LANE_COUNT, LANE_COUNT)),  # of the jacobian
        ("low", "f4", LANE_COUNT),
        ("high", "f4", LANE_COUNT),
        ("step", "f4", LANE_COUNT),
        ("inverse_step", "f4", LANE_COUNT),
        # Unevenly spaced values and palette colours are slices of the job's `value_lists`.
        ("has_value_lists", "?"),
        ("list_start", "i4", LANE_COUNT),
        ("list_length", "i4", LANE_COUNT),
        ("palette_start", "i4"),
        ("palette_length", "i4"),
        ("is_grey", "?"),
    ],
    align=True,
)

UNINITIALISED = -1
SHAPE = np.dtype(
    [
        ("genes", "f4", LANE_COUNT),
        ("type_index", "i4"),  # or UNINITIALISED
        ("is_new", "i4"),
        ("gain", "f8"),  # the increase in squared error if the shape were removed
    ],
    align=True,
)

WAITING, RUNNING, DONE = range(3)
TASK = np.dtype([("state", "i4"), ("window", BOX), ("box", BOX)], align=True)

OUTLINE = np.dtype(
    [
        ("edge_sums", "f4", (MAX_VERTEX_COUNT, SUMS_STRIDE)),
        ("x", "f8", MAX_VERTEX_COUNT + 1),  # the first vertex is repeated after the last
        ("y", "f8", MAX_VERTEX_COUNT + 1),
        ("vertex_count", "i8"),
        ("left", "f8"),
        ("top", "f8"),
        ("right", "f8"),
        ("bottom", "f8"),
        ("padding", "f8"),  # to whole cache lines
    ],
    align=True,
)

# A shape under evaluation, with the values derived from its genes.
TRIAL = np.dtype(
    [
        ("outline", OUTLINE),
        ("genes", "f4", LANE_COUNT),
        ("geometry", "f4", LANE_COUNT),
        ("type_index", "i8"),
        ("gain", "f8"),
        ("padding", "f8", 6),
    ],
    align=True,
)

# One thread's scratch space. Its last four fields hold addresses.
WORKER = np.dtype(
    [
        ("current", TRIAL),
        ("proposed", TRIAL),
        ("competing_shape", SHAPE),
        ("rng_state", "u8"),
        ("window", BOX),
        ("merged_row_count", "i8"),
        ("sums", "i8"),
        ("areas", "i8"),
        ("coverage", "i8"),
        ("spans", "i8"),
    ],
    align=True,
)

# The state that all threads share. Arrays, such as `shapes` and `undo_log`, are stored as addresses.
JOB = np.dtype(
    [
        ("shape_types", "i8"),  # the background's type follows those of the shapes
        ("shape_type_count", "i8"),
        ("value_lists", "i8"),
        ("shapes", "i8"),
        ("shape_count", "i8"),
        ("background", "f4", LANE_COUNT),
        # The canvas size, and the mapping from viewBox units to pixels.
        ("width", "i8"),
        ("height", "i8"),
        ("origin_x", "f8"),
        ("origin_y", "f8"),
        ("scale_x", "f8"),
        ("scale_y", "f8"),
        ("targets", "i8"),
        ("pixels", "i8"),
        ("table_pixel_count", "i8"),
        # The pixels that each shape painted over, per band.
        ("band_count", "i8"),
        ("undo_log", "i8"),
        ("band_offsets", "i8"),
        ("undo_offsets", "i8"),
        # The current sweep.
        ("tasks", "i8"),
        ("task_count", "i8"),
        ("seed", "u8"),
        ("is_optimising", "?"),  # false if the sweep only paints
        ("temperature", "f8"),
        ("squared_error", "f8"),
        ("uses_exact_coverage", "?"),  # when solving for the paint
    ],
    align=True,
)
