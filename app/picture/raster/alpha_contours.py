"""Traces the alpha channel of a cut-out photo as path data, for the `cutout` parameter."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from ...grammar.parameters import MAX_OUTLINE_LENGTH
from ..svg.cutout import LEVEL_SEPARATOR, OUTLINE_EXTENT

SIMPLIFICATION_TOLERANCE = 0.4  # maximum distance from the exact contour, in pixels
OPACITY_LEVEL_COUNTS = (4, 12, 32)  # for a soft edge; a complex edge, such as hair, fits only the smallest
MIN_TRANSLUCENT_FRACTION = 0.01  # for a soft edge; antialiased pixels do not count
MIN_CONTOUR_LENGTH = 16  # characters

Points = NDArray[np.float64]


def trace_alpha_contours(alpha: Image.Image) -> str:
    """Return the contours of `alpha` as path data, at reduced resolution if they exceed the length limit.

    A hard edge has one opacity level. A soft edge has the largest of OPACITY_LEVEL_COUNTS that fits.
    """
    outline = None
    for level_count in OPACITY_LEVEL_COUNTS if _has_soft_edge(alpha) else (1,):
        if (finer_outline := _trace_levels(alpha, level_count)) is None:
            break
        outline = finer_outline
    return outline or trace_alpha_contours(alpha.reduce(2))


def _trace_levels(alpha: Image.Image, level_count: int) -> str | None:
    """Return the contours of `alpha` at `level_count` thresholds, or None if they are too long."""
    from contourpy import LineType, contour_generator

    values = np.pad(np.asarray(alpha, float), 1)  # so that every contour is closed
    # Higher values are always on the same side, so holes have reverse winding and need no fill rule.
    generator = contour_generator(z=values, line_type=LineType.Separate)
    scale = OUTLINE_EXTENT / np.array(alpha.size)
    paths: list[str] = []
    for level in range(level_count):
        lines = generator.lines(255 * (level + 0.5) / level_count)
        if len(lines) * MIN_CONTOUR_LENGTH > MAX_OUTLINE_LENGTH:
            return None
        contours = [_simplify_contour(np.asarray(line, float)) for line in lines]
        paths.append(
            "".join(_format_contour((contour - 0.5) * scale) for contour in contours if len(contour) > 3)
        )
        if len(outline := LEVEL_SEPARATOR.join(paths)) > MAX_OUTLINE_LENGTH:
            return None
    return outline or LEVEL_SEPARATOR


def _has_soft_edge(alpha: Image.Image) -> bool:
    """Return whether more than MIN_TRANSLUCENT_FRACTION of the visible pixels of `alpha` are translucent."""
    translucent = alpha.point(lambda level: 255 * (8 < level < 247)).filter(ImageFilter.MinFilter(3))
    return translucent.histogram()[255] > MIN_TRANSLUCENT_FRACTION * sum(alpha.histogram()[1:])


def _simplify_contour(points: Points) -> Points:
    """Simplify `points` with the Ramer-Douglas-Peucker algorithm."""
    retained_indexes, spans = [0, len(points) - 1], [(0, len(points) - 1)]
    while spans:
        first, last = spans.pop()
        (x, y), (dx, dy) = (points[first:last] - points[first]).T, points[last] - points[first]
        distances = np.abs(x * dy - y * dx) / np.hypot(dx, dy) if dx or dy else np.hypot(x, y)
        if distances.max() > SIMPLIFICATION_TOLERANCE:
            retained_indexes.append(farthest := first + int(distances.argmax()))
            spans += [(first, farthest), (farthest, last)]
    return points[sorted(retained_indexes)]


def _format_contour(contour: Points) -> str:
    """Return the closed `contour` as a subpath with relative integer coordinates."""
    vertices = np.rint(contour[:-1]).astype(int)
    deltas = " ".join(map(str, np.diff(vertices, axis=0).ravel()))
    return f"M{vertices[0, 0]} {vertices[0, 1]}l{deltas}z".replace(" -", "-")
