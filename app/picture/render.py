"""Renders normalised SVG to pixels or PNG. A renderer can hang or abort, so run untrusted SVG in a worker."""

import gc
import io
import math
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, SubElement

from ..errors import InputError, RenderError
from ..settings import check_limit, get_settings
from . import font_registry
from .renderers.cairo_support import is_supported_by_cairo
from .renderers.resvg_workarounds import apply_resvg_workarounds, count_pattern_tiles
from .svg import markup
from .svg.geometry import Box
from .text.element_content import FontSpec

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_ROOT_SIZE_PATTERN = re.compile(r'<svg(?>[^>]*? width="([0-9.]++)")[^>]*? height="([0-9.]++)"')
_MEASUREMENT_FONT_SIZE = 10_000  # resvg reports sizes in whole pixels


def pixels(svg: str, width: int, height: int) -> NDArray[np.uint8]:
    """Render `svg` on white, stretched to `width` by `height`, as a (height, width, 3) RGB array.

    Fitness is computed from this rendering. It uses CairoSVG where that supports `svg`, and otherwise resvg.
    """
    _parse_size(svg)
    if not is_supported_by_cairo(svg):
        return thumbnail(svg, width, height)
    import numpy as np
    from cairosvg.parser import Tree

    with _guard_rendering(width, height):
        surface = _get_cairo_surface_class()(
            Tree(bytestring=svg.encode()),
            None,
            96,
            output_width=width,
            output_height=height,
            background_color="#fff",
        ).cairo
    surface.flush()
    # CairoSVG's tree has reference cycles. Once promoted, they would accumulate during a long fit.
    gc.collect(1)
    buffer = np.frombuffer(surface.get_data(), np.uint8).reshape(height, width, 4)
    channel_order = (2, 1, 0) if sys.byteorder == "little" else (1, 2, 3)
    return np.stack([buffer[..., channel] for channel in channel_order], axis=-1)


def thumbnail(svg: str, width: int, height: int, part: Box | None = None) -> NDArray[np.uint8]:
    """Render `svg` as `pixels` does, but always with resvg, which is much faster at small sizes.

    `part` is the region to render, in the pixel coordinates of `svg`. The default is the whole canvas.
    """
    import numpy as np
    from PIL import Image

    rendered = Image.open(io.BytesIO(_render_with_resvg(svg, width, height, part)), formats=["PNG"])
    background = Image.new("RGB", rendered.size, "white")
    background.paste(rendered, mask=rendered)
    return np.array(background)


def png(svg: str, width: int | None = None) -> bytes:
    """Render `svg` as a PNG with transparency, `width` pixels wide (default: its own width)."""
    native_width, native_height = _parse_size(svg)
    width = max(1, round(native_width)) if width is None else width
    check_limit("max_png_pixels", width, "pixels")
    size = width, max(1, round(width * native_height / native_width))
    # resvg rounds a pattern's tile to whole pixels, which would leave a seam where the picture repeats.
    column_count, row_count = count_pattern_tiles(svg)
    aligned_size = (
        column_count * math.ceil(size[0] / column_count),
        row_count * math.ceil(size[1] / row_count),
    )
    if aligned_size == size or math.prod(aligned_size) > get_settings().max_png_pixels:
        return _render_with_resvg(svg, *size)
    return _resize_png(_render_with_resvg(svg, *aligned_size), size)


def _resize_png(content: bytes, size: tuple[int, int]) -> bytes:
    from PIL import Image

    image = Image.open(io.BytesIO(content), formats=["PNG"]).resize(size, Image.Resampling.LANCZOS)
    image.save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def _parse_size(svg: str) -> tuple[float, float]:
    """Return the width and height of the root of `svg`. Raise RenderError if `svg` is not normalised."""
    if not (size := _ROOT_SIZE_PATTERN.match(svg)):
        raise RenderError(f"svg must be normalised, with a width and a height on its root, got {svg[:60]!r}.")
    return float(size[1]), float(size[2])


def _render_with_resvg(svg: str, width: int, height: int, region: Box | None = None) -> bytes:
    """Return a `width` by `height` PNG of `region`, which defaults to the whole canvas of `svg`."""
    import resvg

    region = region or Box(0, 0, *_parse_size(svg))
    with _guard_rendering(width, height):
        x_scale, y_scale = width / region.width, height / region.height
        corrected_svg, needs_installed_fonts = apply_resvg_workarounds(svg, _measure_text)
        tree = resvg.usvg.Tree.from_str(
            corrected_svg, _get_resvg_options("<text" in svg, needs_installed_fonts)
        )
        transform = (x_scale, 0, -region.x * x_scale, 0, y_scale, -region.y * y_scale)
        return bytes(resvg.render(tree, transform, bg_size=(width, height)))


def _measure_text(needs_installed_fonts: bool, text: str, font: FontSpec) -> float:
    """Return the advance width of `text`. resvg measures it, since only resvg resolves installed fonts."""
    scaled_font = font._replace(size=_MEASUREMENT_FONT_SIZE)
    with_text, without_text = (
        _measure_extent(needs_installed_fonts, sample, scaled_font) for sample in (text, "")
    )
    return (with_text - without_text) * font.size / scaled_font.size


@lru_cache(4096)
def _measure_extent(needs_installed_fonts: bool, text: str, font: FontSpec) -> int:
    """Return the right edge of a marker glyph after `text`, as the size of an <svg> sized to its content."""
    from resvg import usvg

    root = Element("svg", xmlns="http://www.w3.org/2000/svg")
    attributes = {f"font-{name}": str(value) for name, value in font._asdict().items()}
    attributes |= {"style": f"font-kerning:{font.kerning}", "xml:space": "preserve"}
    element = SubElement(root, "text", attributes)
    element.text = text
    SubElement(element, "tspan", y=str(font.size)).text = "M"
    return int(
        usvg.Tree.from_str(
            markup.serialise_element(root), _get_resvg_options(True, needs_installed_fonts)
        ).int_size()[0]
    )


@cache
def _get_resvg_options(has_text: bool, needs_installed_fonts: bool) -> Any:
    """Return resvg options with the bundled fonts if `has_text`, and the system fonts if needed."""
    from resvg import usvg

    options = usvg.Options.default()
    options.font_family, options.font_size = font_registry.DEFAULT_FAMILY, 16
    if has_text:
        # A missing character is taken from the first font that has it.
        fallback_name = font_registry.get_font_name(font_registry.FALLBACK_FAMILY)
        for path in sorted(
            font_registry.FONT_DIRECTORY.glob("*.ttf"), key=lambda path: (path.stem != fallback_name, path)
        ):
            options.load_font_file(str(path))
    if needs_installed_fonts:
        options.load_system_fonts()
    return options


@cache
def _get_cairo_surface_class() -> Any:
    """Return a CairoSVG surface class that stretches the viewBox to the output size."""
    from cairosvg.surface import PNGSurface

    class StretchedSurface(PNGSurface):  # type: ignore[misc]
        def set_context_size(self, width: float, height: float, viewbox: Any, tree: Any) -> None:
            self.context.scale(width / viewbox[2], height / viewbox[3])
            super().set_context_size(viewbox[2], viewbox[3], viewbox, tree)

    return StretchedSurface


@contextmanager
def _guard_rendering(width: int, height: int) -> Iterator[None]:
    """Validate the output `width` and `height`, and convert renderer exceptions to RenderError."""
    if width < 1 or height < 1:
        raise InputError(f"width and height must each be at least one pixel, got {width} by {height}.")
    check_limit("max_png_pixels", width * height, "pixels")
    try:
        yield
    except MemoryError, KeyboardInterrupt, SystemExit, ImportError:
        raise
    except BaseException as error:  # resvg's PanicException does not derive from Exception
        raise RenderError(f"The SVG cannot be rendered: {error}") from error
