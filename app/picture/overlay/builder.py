"""Adds a headline and a subtitle to an SVG as glyph paths, which render the same without any font."""

from itertools import product
from xml.etree.ElementTree import Element, SubElement
from zlib import crc32

from ..font_registry import UNITS_PER_EM
from ..svg import css_colour, markup, viewport
from ..svg.allowlist import PROPERTIES
from ..svg.attribute_types import format_number, parse_numbers
from ..svg.geometry import Box
from ..svg.normalise import set_title
from ..text.segmentation import BREAK_CONTROLS
from ..text.shaping import FONT_STACKS, get_glyph_path
from .layout import PositionedLine, lay_out_overlay
from .legibility import TextPaint, choose_text_paint, find_lowest_detail_region, has_transparency

_LINE_MARGIN = 0.06  # ems around each line that are included in the contrast check
_HALO_WIDTH = 0.09  # ems
_PANEL_PADDING = 0.05  # fraction of the canvas size (the geometric mean of its sides)
_MIN_VISIBLE_FRACTION = 0.6  # of a declared text region; if less is visible, a region is searched for


def add_text_overlay(root: Element, headline: str, subtitle: str, is_opaque: bool) -> None:
    """Lay out `headline` and `subtitle`, choose a legible paint, and append them to `root`.

    This renders the SVG. `is_opaque` means that its background is known to be opaque, which saves one
    rendering.
    """
    visible_box, svg = viewport.get_visible_box(root), markup.serialise_element(root)
    declared_region = _get_declared_text_region(root, visible_box)
    region, align = (
        (declared_region, "start") if declared_region else find_lowest_detail_region(svg, visible_box)
    )
    align = root.get("data-align", align)
    font_name = root.attrib["data-font"] if root.get("data-font") in FONT_STACKS else "sans"
    lines = lay_out_overlay(headline, subtitle, font_name, region, align, visible_box)

    scale = viewport.get_size(root)[0] / visible_box.width
    boxes = [
        line.get_bounds().add_margin(*[line.size * _LINE_MARGIN] * 2).intersect_with(visible_box)
        for line in lines
    ]
    pixel_boxes = [
        Box((x - visible_box.x) * scale, (y - visible_box.y) * scale, width * scale, height * scale)
        for x, y, width, height in boxes
    ]
    preferred_colour = css_colour.parse_colour(root.get("data-ink", ""))
    is_transparent = not is_opaque and has_transparency(
        svg, Box.from_union(pixel_boxes), viewport.get_size(root)[0]
    )
    text_paint = choose_text_paint(
        svg,
        pixel_boxes,
        preferred_colour[0] if preferred_colour else None,
        declared_region is not None,
        is_transparent,
    )

    if inherited := {*PROPERTIES, "style"} & root.attrib.keys():
        viewport.wrap_content(root, "g", inherited)
    label = " ".join(". ".join(filter(None, [headline.rstrip("."), subtitle])).split())
    label = label.translate(dict.fromkeys(map(ord, BREAK_CONTROLS)))
    if root.find("title") is None:
        set_title(root, label)
    overlay = SubElement(root, "g", {"data-words": "", "role": "img", "aria-label": label})
    id_prefix = "w"
    while f'id="{id_prefix}-' in svg:
        id_prefix += "w"
    if text_paint.background_opacity == 1:
        padding = min(_PANEL_PADDING * visible_box.area**0.5, min(region.width, region.height) / 4)
        padded_region = region.intersect_with(visible_box.add_margin(-1.8 * padding, -1.8 * padding))
        lines = lay_out_overlay(
            headline,
            subtitle,
            font_name,
            padded_region if padded_region.area > region.area / 4 else region,
            align,
            visible_box,
        )
        panel = Box.from_union([line.get_bounds() for line in lines]).add_margin(padding, padding * 0.9)
        SubElement(
            overlay,
            "rect",
            panel.to_attributes()
            | {"rx": format_number(padding * 0.3), "fill": text_paint.background_colour},
        )
    elif text_paint.background_opacity:
        _add_scrim(overlay, Box.from_union(boxes), text_paint, f"{id_prefix}-veil")
    _add_glyphs(overlay, lines, text_paint, id_prefix)


def _get_declared_text_region(root: Element, visible_box: Box) -> Box | None:
    """Return the `data-quiet` region of `root` within `visible_box`, or None if missing or mostly cropped."""
    sides = parse_numbers(root.get("data-quiet", ""))
    if len(sides) != 4 or min(sides[2:]) <= 0:
        return None
    declared = Box(*sides)
    margin = (
        0
        if declared.intersect_with(visible_box).area > 0.999 * declared.area
        else 0.05 * min(visible_box.width, visible_box.height)
    )
    region = declared.intersect_with(visible_box.add_margin(-margin, -margin))
    return (
        region if region.area >= max(_MIN_VISIBLE_FRACTION * declared.area, visible_box.area / 1000) else None
    )


def _add_scrim(overlay: Element, text_box: Box, text_paint: TextPaint, gradient_id: str) -> None:
    """Append a radial gradient to `overlay` that is uniform behind `text_box` and fades out gradually."""
    gradient = SubElement(overlay, "radialGradient", id=gradient_id)
    for offset, opacity_factor in (0.4, 1), (0.52, 0.88), (0.7, 0.45), (0.88, 0.1), (1, 0):
        stop = {
            "offset": format_number(offset),
            "stop-color": text_paint.background_colour,
            "stop-opacity": format_number(text_paint.background_opacity * opacity_factor),
        }
        SubElement(gradient, "stop", stop)
    margin_factor = 2**0.5 / 0.4 / 2 - 0.5  # the corners of `text_box` lie on the edge of the uniform part
    box = text_box.add_margin(
        text_box.width * margin_factor, max(text_box.height, text_box.width / 2) * margin_factor
    )
    SubElement(overlay, "rect", box.to_attributes() | {"fill": f"url(#{gradient_id})"})


def _add_glyphs(overlay: Element, lines: list[PositionedLine], text_paint: TextPaint, id_prefix: str) -> None:
    """Append `lines` to `overlay` as <use> references to one <path> per distinct glyph."""
    definitions = SubElement(overlay, "defs")
    path_ids: dict[tuple[str, int], str] = {}
    halo = {
        "stroke": text_paint.halo_colour,
        "stroke-width": format_number(2 * _HALO_WIDTH * UNITS_PER_EM),
        "stroke-linejoin": "round",
        "fill": text_paint.halo_colour,
    }
    # All halos are painted first, so that none covers an adjacent glyph.
    for paint, line in product([halo] * bool(text_paint.halo_colour) + [{"fill": text_paint.colour}], lines):
        scale = line.size / UNITS_PER_EM
        transform = f"translate({format_number(line.x)} {format_number(line.y)}) scale({scale:.9f})"
        group = SubElement(overlay, "g", paint, transform=transform)
        for font_name, glyph_id, x, y in line.shaped.glyphs:
            if (font_name, glyph_id) not in path_ids:
                # The id identifies the glyph, so equal ids in two inlined SVGs have equal paths.
                path_ids[font_name, glyph_id] = f"{id_prefix}-{crc32(font_name.encode()) % 4096:x}-{glyph_id}"
                SubElement(
                    definitions,
                    "path",
                    id=path_ids[font_name, glyph_id],
                    d=get_glyph_path(font_name, glyph_id),
                )
            use = SubElement(group, "use", href=f"#{path_ids[font_name, glyph_id]}", x=str(x))
            if y:
                use.set("y", str(-y))
