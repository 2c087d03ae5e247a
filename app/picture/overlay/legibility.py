"""Samples the background of overlay text, to choose a low-detail region and a paint with enough contrast.

If no text colour is legible on its own, the text gets a scrim (a translucent gradient), a panel (an opaque
rectangle) or a halo (a stroke around each glyph).
"""

import io
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...colour_spaces import Triple, compute_contrast_ratio, compute_luminance, linearise_channel, to_oklab
from ..render import png, thumbnail
from ..svg.css_colour import format_colour, set_lightness
from ..svg.geometry import Box

MIN_CONTRAST_RATIO = 4.6  # WCAG's 4.5, plus a margin for rounding and renderer differences
_COARSE_SAMPLE_PIXELS = 16_000
_PATCH_SIZE = 24  # pixels per side
_FINE_SAMPLE_PIXELS = 1_000_000
_ALPHA_SAMPLE_WIDTH = 96  # pixels
_MIN_OPAQUE_ALPHA = 250  # below 255, to tolerate antialiasing seams between adjacent shapes
_MAX_SCRIM_OPACITY = 0.4  # a more opaque scrim looks like an artefact
_MAX_EDGE_UNDER_SCRIM = 12  # in 8-bit levels; a scrim does not hide a stronger edge
_MAX_EDGE_WITHOUT_PANEL = 50  # in 8-bit levels; a stronger edge distracts even at sufficient contrast

_PaintCandidate = tuple[Triple, Triple, float]  # text colour, scrim colour, scrim opacity

_LINEAR = np.array([linearise_channel(level / 255) for level in range(256)], np.float32)
_LUMINANCE_WEIGHTS = np.array([0.2126, 0.7152, 0.0722], np.float32)

# Candidate text regions, as fractions of the canvas, with their alignment. The earlier wins a tie.
_LANDSCAPE_REGIONS = [
    (Box(0.15, 0.25, 0.7, 0.5), "middle"),
    (Box(0.07, 0.2, 0.44, 0.6), "start"),
    (Box(0.49, 0.2, 0.44, 0.6), "start"),
    (Box(0.07, 0.1, 0.56, 0.36), "start"),
    (Box(0.07, 0.54, 0.56, 0.36), "start"),
    (Box(0.15, 0.08, 0.7, 0.3), "middle"),
    (Box(0.15, 0.62, 0.7, 0.3), "middle"),
    (Box(0.37, 0.1, 0.56, 0.36), "end"),
    (Box(0.37, 0.54, 0.56, 0.36), "end"),
    *((Box(x, 0.15, width, 0.7), "start") for width in (0.36, 0.29) for x in (0.06, 0.94 - width)),
    *((Box(0.06, y, 0.42, 0.26), "start") for y in (0.09, 0.65)),
    *((Box(0.52, y, 0.42, 0.26), "end") for y in (0.09, 0.65)),
]
_PORTRAIT_REGIONS = [
    (Box(0.1, 0.33, 0.8, 0.34), "middle"),
    (Box(0.09, 0.08, 0.82, 0.28), "start"),
    (Box(0.09, 0.64, 0.82, 0.28), "start"),
    (Box(0.1, 0.2, 0.8, 0.28), "middle"),
    (Box(0.1, 0.52, 0.8, 0.28), "middle"),
    *((Box(0.09, y, 0.82, 0.17), "start") for y in (0.06, 0.77)),
]


class TextPaint(NamedTuple):
    """The colour of overlay text, and the scrim, panel or halo that makes it legible."""

    colour: str
    background_colour: str = ""  # of the scrim or panel, if there is one
    background_opacity: float = 0  # 1 for a panel
    halo_colour: str = ""  # of the stroke around each glyph, on a transparent background


def find_lowest_detail_region(svg: str, canvas: Box) -> tuple[Box, str]:
    """Return the candidate region of `canvas` in which `svg` has least detail, and its text alignment."""
    sample_size = 64
    image = thumbnail(svg, sample_size, sample_size).astype(np.int16)
    edges = np.abs(np.diff(image, axis=0)[:, 1:]).max(2) + np.abs(np.diff(image, axis=1)[1:]).max(2)
    # The threshold ignores gradients. The square root weights many weak edges above one strong edge.
    detail = np.sqrt(np.maximum(edges - 4, 0))

    def compute_cost(index: int) -> float:
        box = regions[index][0]
        x, y, width, height = (round(fraction * sample_size) for fraction in box.add_margin(0.015, 0.015))
        mean_detail = float(detail[y : y + height, x : x + width].mean())
        # Uniform detail favours the central region (index 0). Among plain regions, the largest wins.
        return mean_detail * (1.5 if index else 1) - 0.5 * box.area + 0.002 * index

    regions = _LANDSCAPE_REGIONS if canvas.width > 1.2 * canvas.height else _PORTRAIT_REGIONS
    (x, y, width, height), align = regions[min(range(len(regions)), key=compute_cost)]
    return Box(
        canvas.x + x * canvas.width,
        canvas.y + y * canvas.height,
        width * canvas.width,
        height * canvas.height,
    ), align


class _BackgroundSample(NamedTuple):
    """The rendered pixels behind the text lines, flattened to one dimension."""

    colours: NDArray[np.int16]
    edge_strengths: NDArray[np.int16]  # magnitude of the second difference; 0 on a linear gradient
    downscale_factor: float  # document pixels per sample pixel, along each axis


def has_transparency(svg: str, box: Box, width: float) -> bool:
    """Return whether `svg`, which is `width` pixels wide, has a non-opaque pixel in `box`."""
    alpha = np.asarray(
        Image.open(io.BytesIO(png(svg, _ALPHA_SAMPLE_WIDTH)), formats=["PNG"]).convert("RGBA")
    )[..., 3]
    x, y, box_width, box_height = (side * _ALPHA_SAMPLE_WIDTH / width for side in box)
    box_alpha = alpha[int(y) : math.ceil(y + box_height), int(x) : math.ceil(x + box_width)]
    return bool((box_alpha < _MIN_OPAQUE_ALPHA).any())


def choose_text_paint(
    svg: str, line_boxes: list[Box], preferred_colour: Triple | None, is_reserved: bool, is_transparent: bool
) -> TextPaint:
    """Return a paint that reaches MIN_CONTRAST_RATIO on `svg` within `line_boxes`, which are in pixels.

    `preferred_colour` is tried first. `is_reserved` means that the style declared this region for text, so
    detail or animation alone does not force a panel. `is_transparent` means that the host page is visible
    there.
    """
    sample = _sample_background(svg, line_boxes, _COARSE_SAMPLE_PIXELS)
    median_colour = _get_median_colour(sample.colours)
    # Noise is point-sampled, not averaged, so the coarse sample has nearly its full amplitude.
    noise_level = int(5 * sample.edge_strengths.mean()) if "<feTurbulence" in svg else 0
    edge_strengths = np.maximum(sample.edge_strengths - noise_level, 0)
    texture = _measure_texture(svg, line_boxes) if "<pattern" in svg and not noise_level else 0
    max_edge_strength = max(texture, edge_strengths.max())
    is_animated = "<animate" in svg or "@keyframes" in svg
    if is_reserved or not (is_animated or max_edge_strength > _MAX_EDGE_WITHOUT_PANEL):
        if is_transparent:  # the page colour is unknown, so each glyph gets a halo
            panel = _choose_panel_paint(median_colour, preferred_colour)
            return TextPaint(panel.colour, halo_colour=panel.background_colour)
        candidates = [
            (text_colour, median_colour, 0.0)
            for text_colour in _list_text_colours(median_colour, preferred_colour)
        ]
        candidates += (
            _list_scrim_candidates(median_colour) if max_edge_strength <= _MAX_EDGE_UNDER_SCRIM else []
        )
        # The coarse sample averages thin lines, so its result must also hold in the worst case.
        uncertainty = (
            np.maximum(edge_strengths - 2, 0) * 2 * sample.downscale_factor + noise_level // 3 + texture
        ).astype(np.int16)[:, None]
        worst_case_pixels = np.clip(
            np.concatenate([sample.colours - uncertainty, sample.colours + uncertainty]), 0, 255
        )
        paint = _find_legible_paint(candidates, sample.colours)
        if paint and sample.downscale_factor > 1 and uncertainty.any():
            worst_case_paint = _find_legible_paint(candidates, worst_case_pixels)
            is_acceptable = worst_case_paint and (
                worst_case_paint == paint
                or (
                    not preferred_colour
                    and worst_case_paint.background_opacity <= paint.background_opacity + 0.1
                )
            )
            paint = (
                worst_case_paint
                if is_acceptable
                else _find_legible_paint(
                    candidates, _sample_background(svg, line_boxes, _FINE_SAMPLE_PIXELS).colours
                )
            )
        if paint:
            return paint
    return _choose_panel_paint(median_colour, preferred_colour)


def _measure_texture(svg: str, line_boxes: list[Box]) -> int:
    """Return the channel range in a full-resolution patch, since a coarse sample averages small tiles."""
    x, y, width, height = max(line_boxes, key=lambda line: line.area)
    patch = thumbnail(
        svg,
        _PATCH_SIZE,
        _PATCH_SIZE,
        Box(int(x + width / 2), int(y + (height - _PATCH_SIZE) / 2), _PATCH_SIZE, _PATCH_SIZE),
    )
    return int(np.ptp(patch, axis=(0, 1)).max())


def _list_scrim_candidates(median_colour: Triple) -> list[_PaintCandidate]:
    """Return white text on a dark scrim, or black text on a light one, in ascending order of opacity."""
    is_dark = compute_luminance(median_colour) < 0.25
    text_colour, background_colour = (
        (1, 1, 1) if is_dark else (0, 0, 0),
        set_lightness(median_colour, 0.2 if is_dark else 0.98, 0.06),
    )
    return [(text_colour, background_colour, _MAX_SCRIM_OPACITY * step / 5) for step in range(1, 6)]


def _choose_panel_paint(median_colour: Triple, preferred_colour: Triple | None) -> TextPaint:
    """Return an opaque panel in the hue of `median_colour`, with a text colour that is legible on it."""
    is_dark = (
        compute_luminance(preferred_colour) > 0.25
        if preferred_colour
        else compute_luminance(median_colour) < 0.25
    )
    background_colour = (
        set_lightness(median_colour, 0.22, 0.04) if is_dark else set_lightness(median_colour, 0.98, 0.012)
    )
    background_luminance = compute_luminance(background_colour)
    text_colour = next(
        text_colour
        for text_colour in _list_text_colours(background_colour, preferred_colour)
        if compute_contrast_ratio(compute_luminance(text_colour), background_luminance) >= MIN_CONTRAST_RATIO
    )
    return TextPaint(format_colour(text_colour), format_colour(background_colour), 1)


def _sample_background(svg: str, line_boxes: list[Box], max_pixel_count: int) -> _BackgroundSample:
    """Render the part of `svg` behind `line_boxes`, with about `max_pixel_count` pixels at most."""
    bounds = Box.from_union(line_boxes)
    left, top = math.floor(bounds.x), math.floor(bounds.y)
    right, bottom = math.ceil(bounds.x + bounds.width), math.ceil(bounds.y + bounds.height)
    bounds = Box(left, top, right - left or 1, bottom - top or 1)
    downscale_factor = max(1, math.sqrt(bounds.area / max_pixel_count))
    width, height = math.ceil(bounds.width / downscale_factor), math.ceil(bounds.height / downscale_factor)
    image = thumbnail(svg, width, height, bounds).astype(np.int16)
    edge_strengths = np.zeros_like(image)
    edge_strengths[1:-1] = np.abs(np.diff(image, 2, axis=0))
    edge_strengths[:, 1:-1] = np.maximum(edge_strengths[:, 1:-1], np.abs(np.diff(image, 2, axis=1)))
    x_scale, y_scale = width / bounds.width, height / bounds.height
    mask = np.zeros((height, width), bool)
    for line in line_boxes:
        x, y = min(width - 1, int((line.x - left) * x_scale)), min(height - 1, int((line.y - top) * y_scale))
        right = max(x + 1, math.ceil((line.x + line.width - left) * x_scale))
        mask[y : max(y + 1, math.ceil((line.y + line.height - top) * y_scale)), x:right] = True
    indexes = np.flatnonzero(mask)
    channel_maxima = np.maximum(
        np.maximum(edge_strengths[..., 0], edge_strengths[..., 1]), edge_strengths[..., 2]
    )
    return _BackgroundSample(
        image.reshape(-1, 3).take(indexes, axis=0), channel_maxima.take(indexes), downscale_factor
    )


def _get_median_colour(background_pixels: NDArray[np.int16]) -> Triple:
    """Return the pixel of median brightness. Unlike the mean, it occurs in `background_pixels`."""
    sample = background_pixels[:: max(1, len(background_pixels) // 500)]
    red, green, blue = sample[
        np.argsort(sample @ _LUMINANCE_WEIGHTS, kind="stable")[len(sample) // 2]
    ].tolist()
    return red / 255, green / 255, blue / 255


def _list_text_colours(background_colour: Triple, preferred_colour: Triple | None) -> list[Triple]:
    """Return text colours for `background_colour` in order of preference, ending with black and white."""
    text_colours = [
        set_lightness(background_colour, 0.24, 0.05),
        set_lightness(background_colour, 0.98, 0.015),
    ]
    if preferred_colour:
        preferred_lightness = to_oklab(preferred_colour)[0]
        lightnesses = sorted(
            (0.16, 0.24, 0.32, 0.4, 0.84, 0.91, 0.97),
            key=lambda lightness: abs(lightness - preferred_lightness),
        )
        text_colours = [
            preferred_colour,
            *(set_lightness(preferred_colour, lightness) for lightness in lightnesses),
            *text_colours,
        ]
    return [*text_colours, (0, 0, 0), (1, 1, 1)]


def _find_legible_paint(
    candidates: list[_PaintCandidate], background_pixels: NDArray[np.int16]
) -> TextPaint | None:
    """Return the first of `candidates` with enough contrast over all `background_pixels`, or None."""
    luminance_ranges: dict[float, tuple[float, float]] = {}
    for text_colour, background_colour, opacity in candidates:
        if opacity not in luminance_ranges:
            composited = np.arange(256) * (1 - opacity) + np.array(background_colour)[:, None] * 255 * opacity
            contributions = _LINEAR[composited.round().astype(int)] * _LUMINANCE_WEIGHTS[:, None]
            luminances = np.add.reduce(
                [contributions[channel].take(background_pixels[:, channel]) for channel in range(3)]
            )
            luminance_ranges[opacity] = float(luminances.min()), float(luminances.max())
        text_luminance, (darkest, lightest) = (
            compute_luminance(text_colour),
            luminance_ranges[opacity],
        )
        if (
            compute_contrast_ratio(text_luminance, min(lightest, max(darkest, text_luminance)))
            >= MIN_CONTRAST_RATIO
        ):
            return TextPaint(format_colour(text_colour), format_colour(background_colour), opacity)
    return None
