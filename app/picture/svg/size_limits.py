"""Clamps dash periods, pattern tiles and morphology radii that would stall a renderer or exhaust memory."""

from xml.etree.ElementTree import Element

from .attribute_types import format_number, parse_numbers, resolve_length
from .geometry import parse_transform
from .viewport import get_view_box
from .warnings import WarningList

_MIN_DASH_PERIOD = 1 / 4000  # fraction of the canvas; under a pixel except in very large exports
_MAX_TILE_SIZE = 4  # multiples of the canvas or of the bounding box
_MAX_MORPHOLOGY_RADIUS = 1 / 10


def clamp_extreme_sizes(root: Element, warnings: WarningList) -> None:
    """Clamp the sizes in `root` that are extreme relative to its canvas, with a warning for each type."""
    canvas_size = max(get_view_box(root)[2:])
    # The scale of a definition depends on the referencing element, so it is set to 0 (unknown).
    stack = [(root, 1.0)]
    while stack:
        element, scale = stack.pop()
        if transform := element.get("transform"):
            scale *= _get_max_scale(transform)
        if element is not root and "viewBox" in element.attrib:
            scale = 0
        if scale and (dashes := element.get("stroke-dasharray")):
            period = sum(resolve_length(dash, canvas_size) for dash in dashes.split())
            if 0 < period * scale < canvas_size * _MIN_DASH_PERIOD:
                element.set("stroke-dasharray", "none")
                warnings.add("Drew as a solid line some dashes that are too fine to see.")
        if element.tag == "pattern" and "viewBox" not in element.attrib:
            _clamp_pattern_tile(element, canvas_size, warnings)
        if element.tag == "feMorphology":
            radii, max_radius = (
                parse_numbers(element.get("radius", "0")),
                float(format_number(canvas_size * _MAX_MORPHOLOGY_RADIUS)),
            )
            if max(radii) > max_radius:
                element.set("radius", " ".join(format_number(min(radius, max_radius)) for radius in radii))
                warnings.add("Reduced the radius of an feMorphology to a tenth of the canvas.")
        child_scale = 0 if element.tag in ("defs", "symbol", "marker", "pattern", "mask") else scale
        stack += [(child, child_scale) for child in element]


def _get_max_scale(transform: str) -> float:
    """Return the largest factor by which `transform` scales along an axis (its infinity norm)."""
    a, b, c, d, _, _ = parse_transform(transform)
    return max(abs(a) + abs(c), abs(b) + abs(d))


def _clamp_pattern_tile(pattern: Element, canvas_size: float, warnings: WarningList) -> None:
    in_user_units = pattern.get("patternUnits") == "userSpaceOnUse"
    if not in_user_units and "href" in pattern.attrib:
        return  # its units are inherited from another pattern
    reference_size = canvas_size if in_user_units else 1
    pattern_scale = min(1, _get_max_scale(pattern.get("patternTransform", ""))) or 1
    max_size = format_number(max(0.001, _MAX_TILE_SIZE * reference_size / pattern_scale))
    for name in "width", "height":
        if resolve_length(pattern.get(name), reference_size) > float(max_size):
            pattern.set(name, max_size)
            warnings.add("Cropped a pattern tile that is many times larger than the picture.")
