"""Clips a normalised SVG to the outline of a cut-out, which is a photo with transparency."""

from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement

from . import markup, viewport
from .normalise import SvgDocument

OUTLINE_EXTENT = 4_000  # outline coordinates range from 0 to this on both axes, at any document size
LEVEL_SEPARATOR = "M0 0z"  # an empty subpath between opacity levels, which are in ascending order
_CLIP_ID = "svgarden-outline"


def apply_cutout(document: SvgDocument, outline: str) -> SvgDocument:
    """Return `document` clipped to the path data `outline`. Several opacity levels produce a mask."""
    root = markup.parse_svg(document.svg)
    box = viewport.get_visible_box(root)
    matrix = box.width / OUTLINE_EXTENT, 0, 0, box.height / OUTLINE_EXTENT, box.x, box.y
    transform = f"matrix({' '.join(f'{number:.8g}' for number in matrix)})"
    levels = outline.split(LEVEL_SEPARATOR)
    is_soft = len(levels) > 1
    viewport.wrap_content(root, "g", set()).set("mask" if is_soft else "clip-path", f"url(#{_CLIP_ID})")
    root.insert(-1, clip := Element("mask" if is_soft else "clipPath", id=_CLIP_ID))
    for level_index, path_data in enumerate(levels):
        # Each level covers a fraction of the remaining transparency, so opacity rises in equal steps.
        paint = {"fill": "#fff", "fill-opacity": f"{1 / (len(levels) - level_index):.3g}", "stroke": "none"}
        if path_data:
            SubElement(clip, "path", paint if is_soft else {}, d=path_data, transform=transform)
    return replace(document, svg=markup.serialise_element(root))
