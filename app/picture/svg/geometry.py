"""Rectangles, affine transforms, and an estimate of the bounds of SVG content."""

import math
import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from .allowlist import GROUP_TAGS
from .attribute_types import MAX_MAGNITUDE, format_number, parse_numbers, resolve_length

Matrix = tuple[float, float, float, float, float, float]

DEFAULT_CANVAS_SIZE = 512
_IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)


class Box(NamedTuple):
    """An axis-aligned rectangle."""

    x: float
    y: float
    width: float
    height: float

    @staticmethod
    def from_union(boxes: list[Box]) -> Box:
        """Return the smallest box that contains all `boxes`."""
        x, y = min(box.x for box in boxes), min(box.y for box in boxes)
        right, bottom = max(box.x + box.width for box in boxes), max(box.y + box.height for box in boxes)
        return Box(x, y, right - x, bottom - y)

    def add_margin(self, x_margin: float, y_margin: float) -> Box:
        """Return this box extended by `x_margin` left and right, and by `y_margin` above and below."""
        return Box(
            self.x - x_margin, self.y - y_margin, self.width + 2 * x_margin, self.height + 2 * y_margin
        )

    def intersect_with(self, other: Box) -> Box:
        """Return the intersection with `other`. Its area is 0 if the boxes are disjoint."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(x, y, max(0, right - x), max(0, bottom - y))

    @property
    def area(self) -> float:
        return self.width * self.height

    def to_attributes(self) -> dict[str, str]:
        """Return `x`, `y`, `width` and `height` as SVG attributes, clamped to MAX_MAGNITUDE."""
        return {
            name: format_number(min(MAX_MAGNITUDE, max(-MAX_MAGNITUDE, value)))
            for name, value in self._asdict().items()
        }


def parse_transform(transform: str, parent_matrix: Matrix = _IDENTITY) -> Matrix:
    """Return `parent_matrix` multiplied by the sanitised `transform` list.

    fontTools' Transform is not used, because importing it would add about 10 ms to every command.
    """
    for name, arguments in re.findall(r"(\w+)\(([^)]*)\)", transform):
        first, *rest = parse_numbers(arguments)
        if name == "matrix":
            local_matrix = [first, *rest]
        elif name == "translate":
            local_matrix = [1, 0, 0, 1, first, sum(rest)]
        elif name == "scale":
            local_matrix = [first, 0, 0, rest[0] if rest else first, 0, 0]
        elif name == "rotate":
            cos, sin, (x, y) = math.cos(math.radians(first)), math.sin(math.radians(first)), rest or (0, 0)
            local_matrix = [cos, sin, -sin, cos, x - cos * x + sin * y, y - sin * x - cos * y]
        else:
            slope = math.tan(math.radians(first))
            local_matrix = [1, 0, slope, 1, 0, 0] if name == "skewX" else [1, slope, 0, 1, 0, 0]
        (a, b, c, d, e, f), (g, h, i, j, k, m) = parent_matrix, local_matrix
        parent_matrix = (
            a * g + c * h,
            b * g + d * h,
            a * i + c * j,
            b * i + d * j,
            a * k + c * m + e,
            b * k + d * m + f,
        )
    return parent_matrix


def estimate_view_box(root: Element) -> Box:
    """Return a viewBox for the content of `root`, with its offset from the origin as the margin."""
    points = []
    stack = [(root, _IDENTITY)]
    while stack:
        element, parent_matrix = stack.pop()
        a, b, c, d, e, f = parent_matrix = parse_transform(element.get("transform", ""), parent_matrix)
        if element.tag in GROUP_TAGS:
            stack += [(child, parent_matrix) for child in element]
        elif "%" not in "".join(element.get(name, "") for name in ("width", "height", "r", "cx", "x", "x2")):
            half_stroke_width = resolve_length(element.get("stroke-width"), 0) / 2
            for x, y in _get_vertices(element):
                points += [
                    (a * x + c * y + e + pad, b * x + d * y + f + pad)
                    for pad in (-half_stroke_width, half_stroke_width)
                ]
    spans = []
    for axis in zip(*[point for point in points if max(map(abs, point)) < MAX_MAGNITUDE / 2], strict=True):
        start = math.floor(min(0, *axis))
        spans.append((start, math.ceil(max(axis) + max(0, min(axis))) - start))
    if not spans or not (max_extent := max(spans[0][1], spans[1][1])):
        return Box(0, 0, DEFAULT_CANVAS_SIZE, DEFAULT_CANVAS_SIZE)
    return Box(spans[0][0], spans[1][0], spans[0][1] or max_extent, spans[1][1] or max_extent)


def _get_vertices(element: Element) -> list[tuple[float, float]]:
    """Return untransformed points that bound `element`. The size of text is an estimate."""

    def get_length(name: str) -> float:
        return resolve_length(element.get(name), 0)

    if element.tag in ("polygon", "polyline"):
        coordinates = parse_numbers(element.get("points", ""))
        return list(zip(coordinates[::2], coordinates[1::2], strict=False))
    if element.tag == "line":
        return [(get_length("x1"), get_length("y1")), (get_length("x2"), get_length("y2"))]
    if element.tag in ("circle", "ellipse"):
        x_radius, y_radius = (
            get_length("r") or get_length("rx") or get_length("ry"),
            get_length("r") or get_length("ry") or get_length("rx"),
        )
        left, top, right, bottom = (
            get_length("cx") - x_radius,
            get_length("cy") - y_radius,
            get_length("cx") + x_radius,
            get_length("cy") + y_radius,
        )
    elif element.tag in ("rect", "image"):
        left, top, right, bottom = (
            get_length("x"),
            get_length("y"),
            get_length("x") + get_length("width"),
            get_length("y") + get_length("height"),
        )
    elif element.tag == "text":
        font_size = get_length("font-size") or 16
        width = 0.6 * font_size * len("".join(element.itertext()))
        left = get_length("x") - width * {"middle": 0.5, "end": 1}.get(element.get("text-anchor", ""), 0)
        top, right, bottom = get_length("y") - font_size, left + width, get_length("y") + font_size / 3
    elif element.tag == "path" and (bounds := _compute_path_bounds(element.get("d", ""))):
        left, top, right, bottom = bounds
    else:
        return []
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _compute_path_bounds(path: str) -> tuple[float, float, float, float] | None:
    from fontTools.pens.boundsPen import BoundsPen
    from fontTools.svgLib.path import parse_path

    pen = BoundsPen(None)
    try:
        parse_path(path, pen)
    except ValueError, ArithmeticError, TypeError, IndexError:  # fontTools rejects some valid paths
        return None
    bounds: tuple[float, float, float, float] | None = pen.bounds
    return bounds
