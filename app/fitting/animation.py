"""Build-up animations of a fitted picture, as SVG or GIF, in which its shapes appear one after another."""

import io
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from PIL import Image

from ..picture.raster.photo import limit_size
from ..picture.render import png
from ..picture.svg import markup, viewport
from ..picture.svg.isolation import isolate_svg

DURATION_SECONDS = 4.0
FRAME_COUNT = 40
LAST_FRAME_SECONDS = 2.0  # for which a GIF shows the finished picture
MAX_GIF_SIDE = 480  # pixels
EASING_EXPONENT = 2  # the shape count grows as this power of time, since the first shapes change the most

_STYLESHEET = (
    "@keyframes svgarden-wait{from{visibility:hidden}}"
    "@media (prefers-reduced-motion:reduce){*{animation:none!important}}"
)


def create_animated_svg(svg: str) -> str:
    """Return `svg` with a CSS animation that plays once. A static viewer shows the finished picture."""
    root = markup.parse_svg(svg)
    shapes = [shape for shape, _ in viewport.iterate_graphics(root)]
    for index, shape in enumerate(shapes[1:], 1):
        delay_seconds = DURATION_SECONDS * (index / len(shapes)) ** (1 / EASING_EXPONENT)
        declaration = f"animation:svgarden-wait {delay_seconds:.2f}s step-end"
        shape.set("style", ";".join(filter(None, [declaration, shape.get("style")])))
    SubElement(root, "style").text = _STYLESHEET
    return isolate_svg(markup.serialise_element(root))


def create_animated_gif(svg: str) -> bytes:
    """Render the build-up of `svg` as a looping GIF. This runs the renderer, so it belongs in a worker."""
    root = markup.parse_svg(svg)
    width, _ = limit_size(*viewport.get_size(root), MAX_GIF_SIDE)
    first_frame, *later_frames = reversed(
        [_render_frame(frame_svg, width) for frame_svg in _iterate_frames_in_reverse(root)]
    )
    durations_ms = [1000 * DURATION_SECONDS / FRAME_COUNT] * len(later_frames) + [1000 * LAST_FRAME_SECONDS]
    file = io.BytesIO()
    first_frame.save(file, "GIF", save_all=True, append_images=later_frames, duration=durations_ms, loop=0)
    return file.getvalue()


def _iterate_frames_in_reverse(root: Element) -> Iterator[str]:
    """Yield each frame's SVG, from the whole picture back to its first shape, removing shapes from `root`."""
    shapes = list(viewport.iterate_graphics(root))
    shape_count = len(shapes)
    for frame_index in range(FRAME_COUNT, -1, -1):
        while len(shapes) > max(1, round(shape_count * (frame_index / FRAME_COUNT) ** EASING_EXPONENT)):
            shape, parent = shapes.pop()
            parent.remove(shape)
        yield markup.serialise_element(root)


def _render_frame(svg: str, width: int) -> Image.Image:
    image = Image.open(io.BytesIO(png(svg, width)), formats=["PNG"]).convert("RGBA")
    return image.quantize(method=Image.Quantize.FASTOCTREE)
