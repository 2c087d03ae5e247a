"""Compensates for resvg's differences from browsers in animation, fonts, filters and pattern tiles."""

import math
import re
from collections.abc import Callable
from functools import partial
from xml.etree.ElementTree import Element, SubElement

from ... import colour_spaces
from .. import font_registry
from ..svg import css_colour, markup
from ..svg.attribute_types import format_number, parse_numbers, resolve_length
from ..svg.static_frame import apply_static_frame
from ..text.element_content import FontSpec
from .text_workarounds import correct_text

_MAX_TILE_COUNT = 200  # per axis; smaller tiles are a texture and need no alignment


def count_pattern_tiles(svg: str) -> tuple[int, int]:
    """Return the column and row counts of a pattern that divides the canvas of `svg` exactly, or (1, 1).

    Transformed patterns are skipped, as are filtered ones, whose noise needs no alignment.
    """
    if "<pattern" in svg:
        box = parse_numbers((root := markup.parse_svg(svg)).attrib["viewBox"])[2:]
        for pattern in root.iterfind(".//pattern[@patternUnits='userSpaceOnUse']"):
            sides = zip(("width", "height"), box, strict=True)
            counts = [
                canvas_length / (resolve_length(pattern.get(name), canvas_length) or math.inf)
                for name, canvas_length in sides
            ]
            is_regular = "patternTransform" not in pattern.attrib and pattern.find(".//*[@filter]") is None
            if is_regular and all(
                0.5 < count < _MAX_TILE_COUNT and abs(count - round(count)) < 1e-3 for count in counts
            ):
                return round(counts[0]), round(counts[1])
    return 1, 1


def apply_resvg_workarounds(svg: str, measure: Callable[[bool, str, FontSpec], float]) -> tuple[str, bool]:
    """Return `svg` rewritten to compensate for resvg's defects, and whether it needs installed fonts.

    `measure` takes that flag, a text and a font, and returns the advance width.
    """
    is_animated = any(marker in svg for marker in ("<animate", "<set", "@keyframes"))
    if not (is_animated or any(marker in svg for marker in ("<text", "Lighting", "<feDisplacementMap"))):
        return svg, False
    root = markup.parse_svg(svg)
    if is_animated:
        apply_static_frame(root)
    needs_installed_fonts = any(
        font_registry.find_unsupported_characters("".join(text.itertext())) for text in root.iter("text")
    )
    stack = [(root, "linearRGB")]
    while stack:
        element, colour_space = stack.pop()
        colour_space = element.get("color-interpolation-filters", colour_space)
        if font_family := element.get("font-family"):
            unbundled_families, bundled_family = font_registry.resolve_families(font_family)
            names = [re.sub("['\"]", "", name) for name in [*unbundled_families, bundled_family]]
            element.set("font-family", ",".join(f"'{name}'" for name in names))
            needs_installed_fonts |= bool(unbundled_families)
        if element.tag == "filter":
            _correct_displacement(element)
        if (motion := element.find("animateMotion")) is not None:
            _apply_motion_start(element, motion, root)
        lighting_colour = (
            css_colour.parse_colour(element.get("lighting-color", ""))
            if element.tag.endswith("Lighting")
            else None
        )
        if lighting_colour and colour_space == "linearRGB":  # resvg leaves the light's colour in sRGB
            red, green, blue = map(colour_spaces.linearise_channel, lighting_colour[0])
            element.set("lighting-color", css_colour.format_colour((red, green, blue)))
        stack += [(child, colour_space) for child in element]
    if "<text" in svg:
        correct_text(root, partial(measure, needs_installed_fonts))
    return markup.serialise_element(root), needs_installed_fonts


def _correct_displacement(filter_element: Element) -> None:
    """Correct each displacement map in `filter_element`: resvg squares its scale and premultiplies it."""
    primitives: list[Element] = []
    for primitive in filter_element:
        if primitive.tag == "feDisplacementMap":
            preceding = [other for other in primitives if other.tag.startswith("fe")]
            previous_result = (
                preceding[-1].attrib.setdefault("result", f"step {len(primitives)}")
                if preceding
                else "SourceGraphic"
            )
            scale = float(primitive.get("scale", 0))
            inherited_attributes = {
                name: value for name, value in primitive.items() if name == "color-interpolation-filters"
            }
            map_transfer = Element(
                "feComponentTransfer",
                {"in": primitive.get("in2", previous_result), "result": "the map", **inherited_attributes},
            )
            tables = dict.fromkeys("RGBA", "1 0" if scale < 0 else "0 1")
            if "A" not in (primitive.get("xChannelSelector", "A"), primitive.get("yChannelSelector", "A")):
                tables["A"] = "1 1"
            for channel, table in tables.items():
                SubElement(map_transfer, f"feFunc{channel}", type="table", tableValues=table)
            primitive.attrib |= {
                "in": primitive.get("in", previous_result),
                "in2": "the map",
                "scale": format_number(math.sqrt(abs(scale))),
            }
            primitives.append(map_transfer)
        primitives.append(primitive)
    filter_element[:] = primitives


def _apply_motion_start(element: Element, motion: Element, root: Element) -> None:
    """Translate `element` to the start of `motion`.

    Motion adds to the element's transform, so normalisation cannot write its first frame to the exported SVG.
    """
    motion_path = motion.get("path") or motion.get("values") or motion.get("from", "")
    if (mpath := motion.find("mpath[@href]")) is not None:
        paths = (path for path in root.iter("path") if f"#{path.get('id')}" == mpath.get("href"))
        motion_path = next(paths, mpath).get("d", "")
    if len(start := parse_numbers(motion_path)[:2]) == 2 and "href" not in motion.attrib:
        element.set("transform", f"translate({start[0]} {start[1]}) {element.get('transform', '')}")
