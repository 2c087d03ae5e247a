"""Parses an element's geometry into control points and a transform, all as linear expressions."""

import math
import re
from dataclasses import dataclass, field
from itertools import pairwise

from .. import dtypes
from .attributes import Attributes
from .errors import UnsupportedConstructError
from .symbolic_values import LinearExpression

type Point = tuple[LinearExpression, LinearExpression]

ZERO, ONE = LinearExpression(0), LinearExpression(1)
GEOMETRY_ATTRIBUTES = {
    "polygon": {"points"},
    "polyline": {"points"},
    "path": {"d"},
    "rect": {"x", "y", "width", "height"},
    "circle": {"cx", "cy", "r"},
    "ellipse": {"cx", "cy", "rx", "ry"},
    "line": {"x1", "y1", "x2", "y2"},
}
_LINE_CAPS = {"butt": dtypes.BUTT_CAP, "round": dtypes.ROUND_CAP, "square": dtypes.SQUARE_CAP}
_PATH_ARGUMENT_COUNTS = {"M": 2, "L": 2, "H": 1, "V": 1, "Q": 4, "T": 2, "C": 6, "S": 4}
_TRANSFORM_FUNCTION = r"(\w+) ?\(([^()]*)\)[\s,]*"


@dataclass
class SymbolicTransform:
    """Maps a point p to translation + rotation(angle) · scale · (p + offset).

    Each method appends the SVG transform of its name, or raises if the result does not have this form.
    """

    translation: Point = (ZERO, ZERO)
    angle: LinearExpression = ZERO
    scale: Point = (ONE, ONE)
    offset: Point = (ZERO, ZERO)

    def apply_translate(self, x: LinearExpression, y: LinearExpression = ZERO) -> None:
        """Append `translate(x y)`."""
        if self.angle.terms or self.scale[0].terms or self.scale[1].terms:
            self.offset = self.offset[0] + x, self.offset[1] + y
            return
        cosine, sine = math.cos(self.angle.constant), math.sin(self.angle.constant)
        x, y = x * self.scale[0].constant, y * self.scale[1].constant
        old_x, old_y = self.translation
        self.translation = old_x + x * cosine - y * sine, old_y + x * sine + y * cosine

    def apply_rotate(
        self, degrees: LinearExpression, x: LinearExpression = ZERO, y: LinearExpression = ZERO
    ) -> None:
        """Append `rotate(degrees x y)`."""
        self.apply_translate(x, y)
        _require_representable(self.scale[0].equals(self.scale[1]) and not self._has_offset())
        self.angle += degrees * (math.pi / 180)
        self.apply_translate(x * -1, y * -1)

    def apply_scale(self, x: LinearExpression, y: LinearExpression | None = None) -> None:
        """Append `scale(x y)`."""
        _require_representable(not self._has_offset())
        self.scale = _multiply_scales(self.scale[0], x), _multiply_scales(self.scale[1], y or x)

    def _has_offset(self) -> bool:
        return not (self.offset[0].equals(0) and self.offset[1].equals(0))


def _multiply_scales(left: LinearExpression, right: LinearExpression) -> LinearExpression:
    _require_representable(not (left.terms and right.terms))
    return left * right.constant if left.terms else right * left.constant


def _require_representable(condition: bool) -> None:
    if not condition:
        reason = "has a transform that is not a translation, a rotation and a scale"
        raise UnsupportedConstructError(reason, "transform")


@dataclass
class ShapeGeometry:
    """The outline or the stroke of one element. `form` and `line_cap` are constants of dtypes.py."""

    form: int
    points: list[Point]
    degrees: list[int] = field(default_factory=list)  # of a path's segments: 1 is straight, 3 cubic
    is_closed: bool = True
    transform: SymbolicTransform | None = None
    stroke_width: LinearExpression = ZERO
    line_cap: int = dtypes.BUTT_CAP

    def list_numbers(self) -> list[LinearExpression]:
        """Return the coordinates, the transform and the stroke width, in the order that dtypes.py gives."""
        transform = self.transform or SymbolicTransform()
        numbers = [
            coordinate + offset
            for point in self.points
            for coordinate, offset in zip(point, transform.offset, strict=True)
        ]
        numbers += [ZERO] * (dtypes.TRANSLATE_X - len(numbers))
        return [*numbers, *transform.translation, transform.angle, *transform.scale, self.stroke_width]


def parse_geometry(tag: str, attributes: Attributes, is_stroked: bool) -> ShapeGeometry:
    """Return the geometry of the element `tag` with `attributes`: its stroke if `is_stroked`, or its fill."""
    geometry = _parse_outline(tag, attributes)
    if is_stroked:
        if geometry.is_closed or len(geometry.degrees) != 1:
            raise UnsupportedConstructError("strokes something other than one line or one curve", "stroke")
        if (line_cap := _LINE_CAPS.get(attributes.values.get("stroke-linecap", "butt").lower())) is None:
            raise UnsupportedConstructError(
                "has a line cap that is not butt, round or square", "stroke-linecap"
            )
        geometry.form, geometry.line_cap = dtypes.STROKE, line_cap
        geometry.stroke_width = attributes.parse_size("stroke-width", "1")
    elif geometry.form == dtypes.POLYGON:  # a repeated vertex would count as a self-intersection
        edges = pairwise([*geometry.points, *geometry.points[:1]])
        geometry.points = [
            start for start, end in edges if not (start[0].equals(end[0]) and start[1].equals(end[1]))
        ]
    if len(geometry.points) > dtypes.MAX_POINT_COUNT:
        raise UnsupportedConstructError(
            f"makes a shape of more than {dtypes.MAX_POINT_COUNT} points", f"<{tag}"
        )
    geometry.transform = _parse_transform(attributes) if attributes.transform else None
    return geometry


def _parse_outline(tag: str, attributes: Attributes) -> ShapeGeometry:
    parse_length, parse_size = attributes.parse_length, attributes.parse_size
    if tag == "rect":
        left, top = parse_length("x"), parse_length("y")
        right, bottom = left + parse_size("width"), top + parse_size("height")
        return ShapeGeometry(dtypes.RECTANGLE, _list_box_vertices(left, top, right, bottom))
    if tag in ("circle", "ellipse"):
        x, y = parse_length("cx"), parse_length("cy")
        if tag == "ellipse" and not {"rx", "ry"} <= attributes.values.keys():
            raise UnsupportedConstructError("makes an ellipse with a radius missing", "<ellipse")
        rx, ry = map(parse_size, ("r", "r") if tag == "circle" else ("rx", "ry"))
        return ShapeGeometry(dtypes.ELLIPSE, _list_box_vertices(x - rx, y - ry, x + rx, y + ry))
    if tag == "path":
        return _parse_path(attributes)
    numbers = attributes.parse_numbers(attributes.values.get("points", ""))
    if tag == "line":
        numbers = [parse_length(name) for name in ("x1", "y1", "x2", "y2")]
    points = list(zip(numbers[::2], numbers[1::2], strict=False))
    return ShapeGeometry(dtypes.POLYGON, points, [1] * (len(points) - 1), is_closed=tag == "polygon")


def _list_box_vertices(
    left: LinearExpression, top: LinearExpression, right: LinearExpression, bottom: LinearExpression
) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _parse_path(attributes: Attributes) -> ShapeGeometry:
    data = attributes.values.get("d", "")
    if not re.fullmatch(r"(?is)m[^amz]*(z\s*)?", data):
        raise UnsupportedConstructError("makes a path that has an arc, or is not one subpath", "<path")
    path = ShapeGeometry(dtypes.POLYGON, [], is_closed=data[-1] in "zZ")
    for command, text in re.findall(r"(?i)([mlhvqtcs])([^mlhvqtcsz]*)", data):
        numbers, argument_count = attributes.parse_numbers(text), _PATH_ARGUMENT_COUNTS[command.upper()]
        if not numbers or len(numbers) % argument_count:
            reason = (
                f"gives the path command '{command}' {len(numbers)} numbers, where it takes {argument_count}"
            )
            raise UnsupportedConstructError(reason, "<path")
        for start in range(0, len(numbers), argument_count):
            _append_segment(path, command, numbers[start : start + argument_count])
    if max(path.degrees, default=1) > 1:
        path.form = dtypes.CURVED
    return path


def _append_segment(path: ShapeGeometry, command: str, arguments: list[LinearExpression]) -> None:
    """Append to `path` the absolute control points of one `command` with `arguments`."""
    x, y = path.points[-1] if path.points else (ZERO, ZERO)
    origin_x, origin_y = (x, y) if command.islower() else (ZERO, ZERO)
    if (command := command.upper()) in "HV":
        points = [(origin_x + arguments[0], y) if command == "H" else (x, origin_y + arguments[0])]
    else:
        pairs = zip(arguments[::2], arguments[1::2], strict=True)
        points = [(origin_x + dx, origin_y + dy) for dx, dy in pairs]
    if command in "TS":  # the first control point mirrors the last, if that curve had the same degree
        last_x, last_y = path.points[-2] if path.degrees[-1:] == [len(points) + 1] else (x, y)
        points.insert(0, (x * 2 - last_x, y * 2 - last_y))
    if path.points:
        path.degrees.append(len(points))
    path.points += points


def _parse_transform(attributes: Attributes) -> SymbolicTransform:
    if not re.fullmatch(f"(?:{_TRANSFORM_FUNCTION})+", attributes.transform):
        raise UnsupportedConstructError("has a transform that cannot be parsed", "transform")
    transform = SymbolicTransform()
    for name, text in re.findall(_TRANSFORM_FUNCTION, attributes.transform):
        arguments = attributes.parse_numbers(text) if name in ("translate", "rotate", "scale") else []
        match name, len(arguments):
            case "translate", 1 | 2:
                transform.apply_translate(*arguments)
            case "rotate", 1 | 3:
                transform.apply_rotate(*arguments)
            case "scale", 1 | 2:
                transform.apply_scale(*arguments)
            case _:
                reason = f"has the transform '{name}', which the search cannot score"
                raise UnsupportedConstructError(reason, name)
    return transform
