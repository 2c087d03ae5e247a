"""Maps the colours of an SVG to a user's palette, preserving their order of lightness."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import pairwise
from xml.etree.ElementTree import Element

from ... import colour_spaces
from ...colour_spaces import Triple
from ...errors import InputError
from ...grammar.parameters import MAX_COLOUR_COUNT
from . import css_colour, viewport
from .allowlist import ANIMATION_TAGS
from .warnings import quote_excerpt

_COLOUR_ATTRIBUTES = ("fill", "stroke", "stop-color", "flood-color", "color")
_COLOUR = re.compile(r"(?<!url\()#(?:[0-9a-fA-F]{3}){1,2}\b|rgba\([^)]*\)")
_LIGHTNESS_EQUALISATION = (
    0.25  # Blend factor towards uniform spacing, so that hues of equal lightness remain distinct.
)


def apply_palette(root: Element, colours: tuple[str, ...]) -> None:
    """Recolour `root` in place with the CSS `colours`. Raise InputError if they are invalid or too many."""
    palette = _parse_palette(colours)
    if "fill" not in root.attrib and _uses_default_fill(root):
        root.set("fill", "#000")
    used_colours: set[Triple] = set()

    def record_colour(match: re.Match[str]) -> str:
        if parsed := css_colour.parse_colour(match[0]):
            used_colours.add(parsed[0])
        return match[0]

    def replace_colour(match: re.Match[str]) -> str:
        parsed = css_colour.parse_colour(match[0])
        return (
            css_colour.format_colour(mapping[parsed[0]], parsed[1])
            if parsed and parsed[0] in mapping
            else match[0]
        )

    _substitute_colours(root, record_colour)
    mapping = _build_colour_mapping(used_colours, palette)
    _substitute_colours(root, replace_colour)
    root.attrib.pop("data-ink", None)  # the text colour was specific to the previous colours


def _parse_palette(colours: tuple[str, ...]) -> list[Triple]:
    """Return the distinct `colours` as sRGB, from dark to light. The `#` of a hex colour is optional."""
    if len(colours) > MAX_COLOUR_COUNT:
        raise InputError(f"colours must have at most {MAX_COLOUR_COUNT} items, got {len(colours)}.")
    palette = set()
    for text in colours:
        if not (
            parsed := css_colour.parse_colour(text.strip()) or css_colour.parse_colour(f"#{text.strip()}")
        ):
            raise InputError(
                f"colours: {quote_excerpt(text)} is not a colour. Use a CSS colour, such as #1a73e8."
            )
        palette.add(parsed[0])
    return sorted(palette, key=colour_spaces.to_oklab)


def _uses_default_fill(root: Element) -> bool:
    """Return whether any element in `root` is painted with the initial fill, black."""
    unfilled = {
        element for element, _ in viewport.iterate_graphics(root) if element.tag not in ("line", "image")
    }
    elements_by_href = {f"#{element.get('id')}": element for element in root.iter()}
    return any(
        "fill" not in elements_by_href.get(element.get("href", ""), element).attrib
        for element in _iterate_painted_elements(root, lambda element: "fill" in element.attrib)
        if element in unfilled
    )


def _iterate_painted_elements(
    root: Element, is_skipped: Callable[[Element], bool] = lambda element: False
) -> Iterator[Element]:
    """Yield the elements of `root`, except in masks and clip paths, whose colours define coverage."""
    stack = [root]
    while stack:
        element = stack.pop()
        if element.tag not in ("mask", "clipPath") and not is_skipped(element):
            yield element
            stack += element


def _substitute_colours(root: Element, substitute: Callable[[re.Match[str]], str]) -> None:
    """Replace each colour in the attributes and CSS of `root` with the result of `substitute`."""
    for element in _iterate_painted_elements(root):
        names = ("values", "from", "to") if element.tag in ANIMATION_TAGS else _COLOUR_ATTRIBUTES
        for name in names:
            if value := element.get(name):
                element.set(name, _COLOUR.sub(substitute, value))
        if element.tag == "style":
            element.text = _COLOUR.sub(substitute, element.text or "")


def _build_colour_mapping(used_colours: set[Triple], palette: list[Triple]) -> dict[Triple, Triple]:
    """Map each of `used_colours` to a `palette` colour, or to a tint or shade of one, in lightness order."""
    source_colours = sorted(used_colours, key=colour_spaces.to_oklab)
    if not source_colours:
        return {}
    lightnesses = [colour_spaces.to_oklab(rgb)[0] for rgb in source_colours]
    low, high = min(lightnesses[0], 0.75), max(lightnesses[-1], 0.25)
    if len(source_colours) > 1:
        uniform_lightnesses = (
            low + (high - low) * rank / (len(source_colours) - 1) for rank in range(len(source_colours))
        )
        lightnesses = [
            source_lightness + (uniform_lightness - source_lightness) * _LIGHTNESS_EQUALISATION
            for source_lightness, uniform_lightness in zip(lightnesses, uniform_lightnesses, strict=True)
        ]
    palette_lightnesses = [colour_spaces.to_oklab(rgb)[0] for rgb in palette]
    if len(source_colours) <= len(palette):
        return {
            rgb: palette[index]
            for rgb, index in zip(
                source_colours, _match_monotonically(lightnesses, palette_lightnesses), strict=True
            )
        }
    anchor_indexes = _match_monotonically(palette_lightnesses, lightnesses)
    knots = [
        (-0.01, min(0.12, palette_lightnesses[0])),
        *zip([lightnesses[index] for index in anchor_indexes], palette_lightnesses, strict=True),
    ]
    knots.append((1.01, max(0.99, palette_lightnesses[-1])))
    # Prefer tints of the darker neighbour, since shades of a light colour look desaturated.
    thresholds = [
        0.25 * lightnesses[darker] + 0.75 * lightnesses[lighter]
        for darker, lighter in pairwise(anchor_indexes)
    ]
    mapping = {}
    for index, (rgb, source_lightness) in enumerate(zip(source_colours, lightnesses, strict=True)):
        knot_index = bisect(anchor_indexes, index) + 1
        (start, lowest), (end, highest) = knots[knot_index - 1], knots[knot_index]
        lightness = lowest + (highest - lowest) * (source_lightness - start) / (end - start or 1)
        if index in anchor_indexes:
            mapping[rgb] = palette[anchor_indexes.index(index)]
        else:
            mapping[rgb] = css_colour.set_lightness(palette[bisect(thresholds, source_lightness)], lightness)
    return mapping


def _match_monotonically(values: list[float], candidates: list[float]) -> list[int]:
    """Return a strictly increasing index into `candidates` for each of `values`, by least squares."""
    previous_row: list[tuple[float, list[int]]] = [(0, [])] * (len(candidates) + 1)
    for value in values:
        row: list[tuple[float, list[int]]] = [(float("inf"), [])]
        for index, candidate in enumerate(candidates):
            cost = previous_row[index][0] + (value - candidate) ** 2
            row.append((cost, [*previous_row[index][1], index]) if cost < row[-1][0] else row[-1])
        previous_row = row
    return previous_row[-1][1]
