"""Converts CSS `text-shadow`, which resvg does not support, to offset and blurred copies of the text."""

import math
import re
from collections.abc import Collection, Mapping
from itertools import count
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from ...settings import check_limit
from .allowlist import ANIMATION_TAGS, PROPERTIES
from .attribute_types import COLOUR, LENGTH, MAX_MAGNITUDE, format_number, resolve_length
from .geometry import Matrix, parse_transform
from .viewport import get_view_box
from .warnings import WarningList, quote_excerpt

MAX_SHADOWS = 64  # for one <text>, its spans included
_MAX_VALUE_LENGTH = 4_000
_TOKEN = re.compile(r",|(?:[^ ,()]++|\((?:[^()]++|\([^()]*+\))*+\))++")
_TEXT_ONLY = {"baseline-shift", "dominant-baseline", "alignment-baseline", "text-decoration", "unicode-bidi"}
_GROUP_ATTRIBUTES = (PROPERTIES.keys() - _TEXT_ONLY) | {"id", "style", "systemLanguage"}


class Shadow(NamedTuple):
    """One text shadow. The offsets and the blur radius are in pixels."""

    dx: float
    dy: float
    blur: float
    paint: str


class _TextStyle(NamedTuple):
    """The computed values that determine the shadows of a span."""

    shadows: tuple[Shadow, ...] = ()
    font_size: float = 16
    fill: str = "#000"
    stroke: str = "none"
    stroke_width: float = 1
    is_html: bool = False
    transform: Matrix = (1, 0, 0, 1, 0, 0)  # from user units to pixels, at native size


def parse_shadows(value: str, font_size: float) -> tuple[Shadow, ...] | None:
    """Return the shadows in the `text-shadow` `value`, front to back, or None if it is invalid."""
    if value.lower() == "none":
        return ()
    if len(value) > _MAX_VALUE_LENGTH:
        return None
    shadows: list[Shadow] = []
    lengths: list[float] = []
    paints: list[str] = []
    for token in [*_TOKEN.findall(value), ","]:
        if token == ",":
            dx, dy, blur, *_ = *lengths, 0, 0, 0
            if len(lengths) not in (2, 3) or len(paints) > 1 or blur < 0:
                return None
            shadows.append(Shadow(dx, dy, blur, paints[0] if paints else "currentColor"))
            lengths, paints = [], []
        elif (length := LENGTH.sanitise_value(token, WarningList())) and not length.endswith("%"):
            lengths.append(_to_pixels(length, font_size))
        elif paint := COLOUR.sanitise_value(token, WarningList()):
            paints.append(paint)
        else:
            return None
    return tuple(shadows)


def _to_pixels(length: str, font_size: float) -> float:
    scale = font_size / 16 if length.endswith(("em", "ex")) else 1
    return _clamp_length(resolve_length(length, font_size) * scale)


def _clamp_length(length: float) -> float:
    return max(-MAX_MAGNITUDE, min(MAX_MAGNITUDE, length))


class ShadowPainter:
    """Replaces each shadowed <text> in a sanitised tree with a group of its shadows and the text."""

    def __init__(
        self,
        root: Element,
        declared: Mapping[Element, str],
        html_roots: Collection[Element],
        warnings: WarningList,
    ) -> None:
        """`declared` holds valid `text-shadow` values; `html_roots` are the converted foreignObjects."""
        self._root, self._declared, self._html_roots, self._warnings = root, declared, html_roots, warnings
        used_ids = {element.get("id") for element in root.iter()}
        self._free_ids = (name for index in count(1) if (name := f"shadow-{index}") not in used_ids)
        self._clip_targets = {use.get("href") for use in root.iterfind(".//clipPath/use")}
        self._filter_ids: dict[tuple[float, int, int], str] = {}
        self._definitions = Element("defs")
        self._element_count = self._character_count = 0

    def paint_shadows(self) -> None:
        """Rewrite the tree in place, and append the blur filters to its root."""
        stack = [(self._root, _TextStyle())]
        while stack:
            element, parent_style = stack.pop()
            style = self._compute_style(element, parent_style)
            if element.tag == "text":
                if f"#{element.get('id')}" not in self._clip_targets:  # a clip path cannot use a group
                    self._paint_text(element, style)
            elif element.tag != "clipPath":
                stack += [(child, style) for child in reversed(element)]
        if len(self._definitions):
            self._root.append(self._definitions)

    def _compute_style(self, element: Element, parent: _TextStyle) -> _TextStyle:
        font_size = _to_pixels(element.get("font-size", "100%"), parent.font_size)
        value, stroke_width = self._declared.get(element), element.get("stroke-width")
        return _TextStyle(
            parent.shadows if value is None else parse_shadows(value, font_size) or (),
            font_size,
            element.get("fill", parent.fill),
            element.get("stroke", parent.stroke),
            _to_pixels(stroke_width, font_size) if stroke_width else parent.stroke_width,
            parent.is_html or element in self._html_roots,
            parse_transform(
                f"{element.get('transform', '')} {self._get_viewport_scale(element)}", parent.transform
            ),
        )

    def _get_viewport_scale(self, element: Element) -> str:
        """Return the scale that the viewBox of an <svg> `element` applies, as a transform."""
        if element.tag != "svg" or "viewBox" not in element.attrib:
            return ""
        sides = zip(("width", "height"), get_view_box(self._root)[2:], get_view_box(element)[2:], strict=True)
        scales = [
            resolve_length(element.get(name, "100%"), outer) / (inner or 1) for name, outer, inner in sides
        ]
        aspect_ratio = element.get("preserveAspectRatio", "")
        scales = (
            scales if aspect_ratio == "none" else [max(scales) if "slice" in aspect_ratio else min(scales)]
        )
        return f"scale({' '.join(map(str, scales))})"

    def _paint_text(self, text: Element, style: _TextStyle) -> None:
        styles = {text: style}
        for parent in text.iter():
            styles |= {child: self._compute_style(child, styles[parent]) for child in parent}
        shadow_lists = dict.fromkeys(span.shadows for span in styles.values())
        layers = [(shadows, shadow) for shadows in shadow_lists for shadow in shadows]
        if not layers:
            return
        if len(layers) > MAX_SHADOWS:
            content = quote_excerpt("".join(text.itertext()))
            self._warnings.add(f"Kept only the first {MAX_SHADOWS} shadows of the text {content}.")
        foreground = _wrap_in_group(text)
        styles[foreground] = style
        # Chromium measures the shadows of SVG text in screen pixels, and those of HTML text in user units.
        scale = 1 if style.is_html else math.hypot(*style.transform[:4]) / math.sqrt(2)
        scale = scale if 1e-6 < scale < MAX_MAGNITUDE else 1
        copies = []
        for shadows, shadow in reversed(layers[:MAX_SHADOWS]):
            dx, dy, blur = (_clamp_length(length / scale) for length in shadow[:3])
            copy = self._copy_span(foreground, styles, shadows, shadow.paint)
            copy.set("aria-hidden", "true")
            if dx or dy:
                copy.set("transform", f"translate({format_number(dx)} {format_number(dy)})")
            if blur:
                copy.set("filter", f"url(#{self._get_blur_filter(blur / 2, foreground, styles)})")
            copies.append(copy)
        text.extend([*copies, foreground])

    def _copy_span(
        self, span: Element, styles: Mapping[Element, _TextStyle], shadows: tuple[Shadow, ...], paint: str
    ) -> Element:
        """Return a copy of `span` in which only the parts that have `shadows` are visible, in `paint`."""
        attributes = {name: value for name, value in span.items() if name not in ("id", "style")}
        copy = Element(span.tag, attributes)
        copy.text, copy.tail = span.text, span.tail
        self._element_count += 1
        self._character_count += sum(map(len, [*attributes.values(), span.text or "", span.tail or ""]))
        check_limit("max_svg_elements", self._element_count, "elements, counting each instance")
        check_limit("max_svg_characters", self._character_count, "characters in the SVG")
        style = styles[span]
        if span.tag in ("text", "tspan", "textPath", "a"):
            paint_value = style.fill if style.is_html and paint == "currentColor" else paint
            for name, source in ("fill", style.fill), ("stroke", style.stroke):
                copy.set(name, paint_value if style.shadows == shadows and source != "none" else "none")
                copy.set(f"{name}-opacity", "1")  # a shadow ignores the alpha of the text's paint
        for child in span:
            if child.get("attributeName") not in ("fill", "stroke", "fill-opacity", "stroke-opacity"):
                copy.append(self._copy_span(child, styles, shadows, paint))
        return copy

    def _get_blur_filter(self, deviation: float, text: Element, styles: Mapping[Element, _TextStyle]) -> str:
        """Return the id of a blur filter, whose region is based on a lower bound of the size of `text`."""
        font_size = max(0.001, min(styles[span].font_size for span in text.iter()))
        extent = 3 * deviation + max(style.stroke_width for style in styles.values()) + font_size / 4
        character_count = max(1, min(8, len("".join("".join(text.itertext()).split()))))
        is_horizontal = text.find("*") is None and len(text.get("x", "").split()) < 2
        width = font_size / 5 * (character_count if is_horizontal else 1)
        x_margin, y_margin = (min(10_000, math.ceil(100 * extent / side)) for side in (width, font_size))
        key = deviation, x_margin, y_margin
        if key not in self._filter_ids:
            self._filter_ids[key] = next(self._free_ids)
            attributes = {"id": self._filter_ids[key], "color-interpolation-filters": "sRGB"}
            attributes |= {"x": f"-{x_margin}%", "width": f"{100 + 2 * x_margin}%"}
            attributes |= {"y": f"-{y_margin}%", "height": f"{100 + 2 * y_margin}%"}
            blur_filter = SubElement(self._definitions, "filter", attributes)
            SubElement(blur_filter, "feGaussianBlur", stdDeviation=format_number(deviation))
        return self._filter_ids[key]


def _wrap_in_group(element: Element) -> Element:
    """Convert `element` to a <g> with its id, properties and their animations. Return a new <text>."""
    text = Element("text")
    for name in list(element.attrib):
        if name not in _GROUP_ATTRIBUTES and not name.startswith("data-"):
            text.set(name, element.attrib.pop(name))
    segments = [[element.text or ""]]  # the text before the first remaining child, and after each
    group_children = []
    for child in element:
        is_group_animation = (
            child.tag in ANIMATION_TAGS and child.get("attributeName", "id") in _GROUP_ATTRIBUTES
        )
        if is_group_animation or child.tag in ("title", "desc"):
            group_children.append(child)
        else:
            text.append(child)
            segments.append([])
        segments[-1].append(child.tail or "")
        child.tail = None
    text.text, *tails = map("".join, segments)
    for child, tail in zip(text, tails, strict=True):
        child.tail = tail
    element.tag, element.text = "g", None
    element[:] = group_children
    return text
