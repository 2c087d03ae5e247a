"""Reads and normalises the viewport of an SVG root: its size, viewBox, visible box and background."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from .allowlist import GRADIENT_TAGS, GRAPHICS_TAGS, GROUP_TAGS
from .attribute_types import format_number, parse_numbers, resolve_length
from .geometry import DEFAULT_CANVAS_SIZE, Box, estimate_view_box
from .warnings import WarningList

_MIN_PIXEL_VIEW_BOX_SIZE = 32  # a smaller viewBox sets only the aspect ratio, not the size
MAX_CANVAS_SIZE = 32_767  # pixels; the maximum that browsers render


def get_view_box(root: Element) -> Box:
    """Return the `viewBox` of the normalised `root`."""
    return Box(*parse_numbers(root.attrib["viewBox"]))


def get_size(root: Element) -> tuple[float, float]:
    """Return the width and height of the normalised `root`, in pixels."""
    return float(root.attrib["width"]), float(root.attrib["height"])


def get_visible_box(root: Element) -> Box:
    """Return the visible area of `root` in user units: its viewBox, adjusted by `preserveAspectRatio`."""
    box, (width, height) = get_view_box(root), get_size(root)
    aspect_ratio = root.get("preserveAspectRatio", "xMidYMid")
    if aspect_ratio == "none":
        return box
    scale = (max if "slice" in aspect_ratio else min)(width / box.width, height / box.height)
    x_alignment, y_alignment = (
        {"Min": 0, "Mid": 0.5, "Max": 1}[alignment] for alignment in (aspect_ratio[1:4], aspect_ratio[5:8])
    )
    width, height = width / scale, height / scale
    return Box(
        box.x + (box.width - width) * x_alignment, box.y + (box.height - height) * y_alignment, width, height
    )


def normalise_viewport(root: Element, warnings: WarningList) -> None:
    """Set `xmlns`, a size in pixels and a `viewBox` as the first attributes of `root`."""
    width, height = (resolve_length(root.attrib.pop(name, None), 0) for name in ("width", "height"))
    if "viewBox" in root.attrib:
        box = get_view_box(root)
    elif min(width, height) >= 0.001:
        box = Box(0, 0, width, height)
    else:
        box = estimate_view_box(root)
        box = Box(
            box.x,
            box.y,
            max(width, 0.001) if width else box.width,
            max(height, 0.001) if height else box.height,
        )
    if not width and not height:
        max_extent = max(box.width, box.height)
        width = box.width * (
            1 if max_extent >= _MIN_PIXEL_VIEW_BOX_SIZE else DEFAULT_CANVAS_SIZE / max_extent
        )
    width, height = width or height * box.width / box.height, height or width * box.height / box.width
    if (excess := max(width, height) / MAX_CANVAS_SIZE) > 1:
        warnings.add("Scaled the picture down: it was larger than a browser can show.")
        width, height = width / excess / 8, height / excess / 8
    if root.attrib.pop("transform", None):
        warnings.add("Removed the transform of the <svg> element itself, on which renderers disagree.")
    for name in "x", "y", "viewBox", "overflow":
        root.attrib.pop(name, None)
    root.attrib = {
        "xmlns": "http://www.w3.org/2000/svg",
        "width": format_number(max(width, 0.001)),
        "height": format_number(max(height, 0.001)),
        "viewBox": " ".join(box.to_attributes().values()),
        **root.attrib,
    }


def create_background(root: Element, paint: str) -> Element:
    """Return a <rect> in `paint` over the visible box, which inherits no stroke or opacity from `root`."""
    resets = {"stroke": "none", "fill-opacity": "1"}
    overrides = {name: value for name, value in resets.items() if name in root.attrib}
    return Element("rect", {**get_visible_box(root).to_attributes(), "fill": paint, **overrides})


def iterate_graphics(parent: Element) -> Iterator[tuple[Element, Element]]:
    """Yield each rendered graphics element under `parent` with its own parent, in painting order."""
    stack = [(child, parent) for child in reversed(parent)]
    while stack:
        element, parent = stack.pop()
        if element.tag in GRAPHICS_TAGS:
            yield element, parent
        elif element.tag in GROUP_TAGS:
            stack += [(child, element) for child in reversed(element)]


def fill_with_last_paint_server(root: Element) -> bool:
    """Fill `root` with its last top-level gradient or pattern. Return whether it has one."""
    paint_servers = [
        element for element in root.iter() if element.tag in GRADIENT_TAGS or element.tag == "pattern"
    ]
    pattern_content = {
        element for pattern in root.iterfind(".//pattern") for child in pattern for element in child.iter()
    }
    if paint_servers := [server for server in paint_servers if server not in pattern_content]:
        root.append(create_background(root, f"url(#{paint_servers[-1].attrib.setdefault('id', 'paint')})"))
    return bool(paint_servers)


def wrap_content(root: Element, tag: str, attribute_names: set[str]) -> Element:
    """Move the graphics of `root`, and its `attribute_names`, to a new child `tag`. Return the child."""
    graphics = [child for child in root if child.tag not in ("title", "desc", "style")]
    root[:] = [child for child in root if child.tag in ("title", "desc", "style")]
    wrapper = SubElement(
        root, tag, {name: root.attrib.pop(name) for name in list(root.attrib) if name in attribute_names}
    )
    wrapper.extend(graphics)
    return wrapper
