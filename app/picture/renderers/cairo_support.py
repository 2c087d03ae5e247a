"""Decides whether CairoSVG can render a normalised SVG. Any other SVG is rendered by resvg."""

import re
from xml.etree.ElementTree import Element

from ..svg import markup
from ..svg.allowlist import GRADIENT_TAGS, SHAPE_TAGS
from ..svg.attribute_types import resolve_length

_CAIRO_TAGS = SHAPE_TAGS | GRADIENT_TAGS | {"g", "defs", "stop", "title", "desc", "metadata"}
_UNSUPPORTED_ATTRIBUTE = re.compile(
    r" (?:href|style|clip-path|mask|filter|marker-\w+|paint-order|transform-origin|color|fr|gradientTransform"
    r'|stroke-dasharray|display|visibility|shape-rendering|systemLanguage|preserveAspectRatio)="'
)
# Numbers that overflow cairo's fixed point, notations that CairoSVG misreads, and its faulty T command.
_UNSUPPORTED_VALUE = re.compile(
    r"(?<![0-9.#a-f])[0-9]{6}|\+|[0-9]e[mx-]|context-|currentColor|\) [#r](?!otate)"
)
_EXACT_BOUNDS_TAGS = {"rect", "circle", "ellipse", "polygon"}


def is_supported_by_cairo(svg: str) -> bool:
    """Return whether `svg` uses only features that CairoSVG is known to render as browsers do."""
    if _UNSUPPORTED_ATTRIBUTE.search(svg) or not _CAIRO_TAGS.issuperset(re.findall(r"<(\w+)", svg)[1:]):
        return False
    root = markup.parse_svg(svg)
    width, height = float(root.attrib["width"]), float(root.attrib["height"])
    box = [float(side) for side in root.attrib["viewBox"].split()]
    if abs(width * box[3] / (height * box[2]) - 1) > 0.01:
        return False
    gradients_by_id = {element.get("id"): element for element in root.iter() if element.tag in GRADIENT_TAGS}
    if not all(map(_is_supported_gradient, gradients_by_id.values())):
        return False
    stack = [(root, "#000", "none")]
    while stack:
        element, fill, stroke = stack.pop()
        fill, stroke = element.get("fill", fill), element.get("stroke", stroke)
        if any(
            _UNSUPPORTED_VALUE.search(value)
            for name, value in element.items()
            if name[:5] not in ("data-", "id")
        ):
            return False
        if element.tag in SHAPE_TAGS and not _is_supported_shape(element, fill, stroke, gradients_by_id):
            return False
        stack += [(child, fill, stroke) for child in element if child.tag != "metadata"]
    return True


def _is_supported_gradient(gradient: Element) -> bool:
    """Return whether `gradient` has two or more stops and a non-zero length, as cairo requires."""
    if gradient.tag == "radialGradient":
        return len(gradient) > 1 and resolve_length(gradient.get("r", "1"), 1) > 0
    x1, y1, x2, y2 = (
        resolve_length(gradient.get(name, "100%" * (name == "x2")), 1) for name in ("x1", "y1", "x2", "y2")
    )
    return len(gradient) > 1 and (x1, y1) != (x2, y2)


def _is_supported_shape(
    shape: Element, fill: str, stroke: str, gradients_by_id: dict[str | None, Element]
) -> bool:
    """Return whether CairoSVG renders `shape` correctly with the computed `fill` and `stroke`."""
    for paint in fill, stroke:
        if paint[0] == "u":
            in_user_units = gradients_by_id[paint[5:-1]].get("gradientUnits") == "userSpaceOnUse"
            if not in_user_units and shape.tag not in _EXACT_BOUNDS_TAGS:
                return False
    if len(shape) or ("opacity" in shape.attrib and "none" not in (fill, stroke)):
        return False
    if shape.tag == "rect":
        # CairoSVG's rounded corners are not circular.
        return "rx" not in shape.attrib and "ry" not in shape.attrib
    if shape.tag == "ellipse":
        return "rx" in shape.attrib and "ry" in shape.attrib
    return not re.search("[Tt]", shape.get("d", ""))
