"""Converts the HTML text in a <foreignObject> to line-wrapped SVG text, with a subset of CSS layout."""

import math
import re
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement

from .. import font_registry
from .attribute_types import COLOUR, FONT_SIZE, LENGTH, format_number, parse_numbers, resolve_length
from .css_keywords import CSS_WIDE_KEYWORDS, INHERITED_PROPERTIES
from .geometry import DEFAULT_CANVAS_SIZE, Box
from .stylesheet import Stylesheet, expand_shorthand
from .text_shadow import parse_shadows
from .warnings import WarningList, quote_excerpt

_HEADINGS = {"h1": (2, 0.67), "h2": (1.5, 0.83), "h3": (1.17, 1), "h4": (1, 1.33), "h5": (0.83, 1.67)}
_USER_AGENT_STYLES = {
    **{
        tag: {"font-size": f"{size}em", "margin": f"{margin}em 0", "font-weight": "bold"}
        for tag, (size, margin) in _HEADINGS.items()
    },
    **{tag: {"font-weight": "bold"} for tag in ("b", "strong")},
    **{tag: {"font-style": "italic"} for tag in ("i", "em", "cite")},
    "p": {"margin": "1em 0"},
    "center": {"text-align": "center"},
    "small": {"font-size": "smaller"},
    "code": {"font-family": "monospace"},
}
_BLOCK_TAGS = {*_HEADINGS, "foreignObject", "p", "div", "body", "center", "li", "tr", "blockquote", "pre"}
_NON_TEXT_TAGS = {
    "script",
    "iframe",
    "img",
    "video",
    "audio",
    "object",
    "embed",
    "canvas",
    "link",
    "svg",
    "input",
}
_PRESENTATION_ATTRIBUTES = ("color", "font-size", "font-family", "font-weight", "font-style")
_SIDES = ("top", "right", "bottom", "left")
_INITIAL_VALUES = INHERITED_PROPERTIES | {"text-align": "left", "line-height": "normal"}
# In ems, approximating common text fonts. The line height is ascent + descent + line gap.
_ASCENT_MINUS_DESCENT, _NORMAL_LINE_HEIGHT = 0.68, 1.15
_ROUNDING_TOLERANCE = 0.001  # pixels; prevents wrapping in a box of exactly the line's width


@dataclass(frozen=True)
class _TextStyle:
    """The computed, inherited text properties of an HTML element."""

    colour: str = "#000"
    size: float = 16
    family: str = "serif"
    is_bold: bool = False
    is_italic: bool = False
    align: str = "left"
    line_height: str = "normal"
    text_shadow: str = "inherit"  # with lengths in pixels

    def measure_text(self, text: str) -> float:
        """Return the advance width of `text` in pixels, without kerning."""
        font = font_registry.load_font(
            font_registry.get_font_name(
                font_registry.resolve_families(self.family)[1], self.is_bold, self.is_italic
            )
        )
        advances = (
            font.get_glyph_h_advance(font.get_nominal_glyph(ord(character)) or 0) for character in text
        )
        return float(sum(advances)) * self.size / font_registry.UNITS_PER_EM

    def compute_line_height(self) -> float:
        """Return `line_height` in pixels."""
        if re.fullmatch(r"[0-9]{0,3}\.?[0-9]{1,9}", self.line_height):
            return self.size * float(self.line_height)
        return _resolve_css_length(self.line_height, self.size, self.size) or self.size * _NORMAL_LINE_HEIGHT

    def to_attributes(self) -> dict[str, str]:
        """Return the style as attributes of an SVG <text> or <tspan>."""
        return {
            "fill": self.colour,
            "font-size": format_number(self.size),
            "font-family": self.family,
            "font-weight": "bold" if self.is_bold else "normal",
            "font-style": "italic" if self.is_italic else "normal",
            "style": f"text-shadow:{self.text_shadow}",
        }


def _resolve_css_length(css: str | None, em: float, percentage_reference: float) -> float:
    """Convert the length `css` to pixels at font size `em`. Return 0 if it is missing or invalid."""
    length = LENGTH.sanitise_value(css or "", WarningList()) or "0"
    return float(length[:-2]) * em if length.endswith("em") else resolve_length(length, percentage_reference)


def _expand_sides(css: dict[str, str], shorthand: str, prefix: str, default: str) -> list[str]:
    """Return the top, right, bottom and left values from `shorthand` and the longhands with `prefix`."""
    values = css.get(shorthand, default).split()[:4] or [default]
    side_values = [
        values[index] for index in ([0] * 4, [0, 1, 0, 1], [0, 1, 2, 1], range(4))[len(values) - 1]
    ]
    return [css.get(prefix + side, value) for side, value in zip(_SIDES, side_values, strict=True)]


def _resolve_sides(css: dict[str, str], name: str, em: float, percentage_reference: float) -> list[float]:
    """Return the top, right, bottom and left lengths of the box property `name`, in pixels."""
    return [
        _resolve_css_length(value, em, percentage_reference)
        for value in _expand_sides(css, name, f"{name}-", "0")
    ]


def _get_insets(css: dict[str, str], em: float, width: float, height: float) -> list[float | None]:
    """Return the top, right, bottom and left offsets in a `width` by `height` block. None means `auto`."""
    values = zip(_expand_sides(css, "inset", "", "auto"), (height, width) * 2, strict=True)
    return [
        _resolve_css_length(value, em, percentage_reference)
        if LENGTH.sanitise_value(value, WarningList())
        else None
        for value, percentage_reference in values
    ]


def _get_content_size(
    css: dict[str, str], style: _TextStyle, width: float, height: float
) -> tuple[float, float]:
    """Return the declared content size in a `width` by `height` containing block. 0 means `auto`."""
    padding = (
        _resolve_sides(css, "padding", style.size, width)
        if css.get("box-sizing") == "border-box"
        else [0] * 4
    )
    return (
        max(0, _resolve_css_length(css.get("width"), style.size, width) - padding[1] - padding[3]),
        max(0, _resolve_css_length(css.get("height"), style.size, height) - padding[0] - padding[2]),
    )


def _get_translation(css: dict[str, str], em: float, width: float, height: float) -> tuple[float, float]:
    """Return the offset of a `width` by `height` box whose `transform` is a single translation."""
    if not (call := re.fullmatch(r"translate([xy]?)\(([^()]*+)\)", css.get("transform", "").lower())):
        return 0, 0
    x, _, y = ("0," + call[2] if call[1] == "y" else call[2]).partition(",")
    return _resolve_css_length(x, em, width), _resolve_css_length(y, em, height)


def _resolve_keywords(css: dict[str, str]) -> dict[str, str]:
    """Resolve `initial` on inherited properties in `css`, and drop other CSS-wide keywords."""
    initial = {name: _INITIAL_VALUES.get(name) for name, value in css.items() if value.lower() == "initial"}
    explicit = {name: value for name, value in css.items() if value.lower() not in CSS_WIDE_KEYWORDS}
    return explicit | {name: value for name, value in initial.items() if value}


def _apply_declarations(style: _TextStyle, css: dict[str, str], warnings: WarningList) -> _TextStyle:
    """Return the inherited `style` updated with the valid declarations in `css`."""
    changes: dict[str, Any] = {}
    if colour := COLOUR.sanitise_value(css.get("color", ""), warnings):
        changes["colour"] = colour
    if size := FONT_SIZE.sanitise_value(css.get("font-size", ""), warnings):
        changes["size"] = min(10_000, _resolve_css_length(size, style.size, style.size))
    if weight := css.get("font-weight"):
        changes["is_bold"] = weight in ("bold", "bolder", "600", "700", "800", "900")
    if font_style := css.get("font-style"):
        changes["is_italic"] = font_style != "normal"
    for name, key in ("font-family", "family"), ("text-align", "align"), ("line-height", "line_height"):
        if name in css:
            changes[key] = css[name][:200]
    if value := css.get("text-shadow"):
        shadows = parse_shadows(value, changes.get("size", style.size))
        if shadows is None:
            warnings.add(
                f"Ignored text-shadow {quote_excerpt(value)}, which is not a value that can be drawn."
            )
        else:
            parts = (
                f"{format_number(dx)}px {format_number(dy)}px {format_number(blur)}px {paint}"
                for dx, dy, blur, paint in shadows
            )
            changes["text_shadow"] = ",".join(parts) or "none"
    return replace(style, **changes)


class _AbsoluteBox(NamedTuple):
    """An absolutely positioned element, deferred until the size of its containing block is known."""

    element: Element
    css: dict[str, str]
    style: _TextStyle
    static_x: float
    static_y: float


@dataclass
class _BlockLayout:
    """Lays out blocks vertically with collapsing margins, and collects the positioned `lines`."""

    stylesheet: Stylesheet
    warnings: WarningList
    height: float
    y: float = 0
    margin: float = 0
    pending_words: list[tuple[str, _TextStyle]] = field(default_factory=list)
    lines: list[tuple[float, float, Element]] = field(default_factory=list)
    absolute_boxes: list[_AbsoluteBox] = field(default_factory=list)  # of the current containing block
    is_measuring: bool = False  # a trial layout for `slack`, which skips absolutely positioned elements
    slack: float = math.inf  # how much narrower the column could be with the same line breaks

    def add_element(self, element: Element, parent_style: _TextStyle, left: float, width: float) -> None:
        """Lay out `element` and its descendants in the column at `left` of the given `width`."""
        tag = element.tag.rpartition(":")[2]
        css = _USER_AGENT_STYLES.get(tag, {}) | {
            name: element.attrib[name] for name in _PRESENTATION_ATTRIBUTES if element.get(name)
        }
        css |= dict(
            pair
            for declaration in self.stylesheet.get_declarations(element)
            for pair in expand_shorthand(*declaration)
        )
        css = _resolve_keywords(css)
        if tag in _NON_TEXT_TAGS:
            self.warnings.add(f"Removed {quote_excerpt(tag)} from a foreignObject: only its text is kept.")
        elif tag == "br":
            self.pending_words.append(("\n", parent_style))
        elif tag not in ("style", "head", "title") and css.get("display") != "none":
            style = _apply_declarations(parent_style, css, self.warnings)
            if css.get("position") in ("absolute", "fixed") and tag != "foreignObject":
                self.absolute_boxes.append(_AbsoluteBox(element, css, style, left, self.y + self.margin))
            elif tag in _BLOCK_TAGS:
                self._break_lines(parent_style, left, width)
                self._add_block(element, css, style, left, width)
            else:
                self._add_content(element, style, left, width)

    def _add_content(self, element: Element, style: _TextStyle, left: float, width: float) -> None:
        self._add_words(element.text, style)
        for child in element:
            self.add_element(child, style, left, width)
            self._add_words(child.tail, style)

    def _add_words(self, text: str | None, style: _TextStyle) -> None:
        collapsed = re.sub(r"[ \t\r\n]+", " ", text or "")
        self.pending_words += [(word, style) for word in re.findall("[^ ]+| ", collapsed)]

    def _add_block(
        self, element: Element, css: dict[str, str], style: _TextStyle, left: float, width: float
    ) -> None:
        margin, padding = (_resolve_sides(css, name, style.size, width) for name in ("margin", "padding"))
        is_root = element.tag == "foreignObject"
        is_container = is_root or css.get("position") in ("relative", "absolute", "fixed")
        outer_boxes, outer_slack, first_line_index = self.absolute_boxes, self.slack, len(self.lines)
        if is_container:
            self.absolute_boxes = []
        declared_width, declared_height = (
            (0, self.height) if is_root else _get_content_size(css, style, width, self.height)
        )
        available = width - margin[1] - margin[3] - padding[1] - padding[3]
        insets = _get_insets(css, style.size, width, self.height)
        left, width = left + margin[3] + padding[3], declared_width or available
        self.margin = max(self.margin, margin[0])
        if padding[0]:
            self.y, self.margin = self.y + self.margin + padding[0], 0
        top = self.y + self.margin
        if css.get("display") == "flex" and css.get("justify-content") == "center":
            style = replace(style, align="center")
        self._add_content(element, style, left, width)
        self._break_lines(style, left, width)
        if css.get("align-items") == "center" or css.get("vertical-align") == "middle":
            self._move_lines(first_line_index, 0, max(0, declared_height - (self.y - top)) / 2)
        if declared_height:
            self.y, self.margin = top + declared_height, 0
        if declared_width:
            self.slack = min(outer_slack, available - declared_width)
        self.y, self.margin = self.y + padding[2], max(self.margin, margin[2])
        if is_container:
            boxes, self.absolute_boxes = self.absolute_boxes, outer_boxes
            x, y = left - padding[3], 0 if is_root else top - padding[0]
            padding_box = Box(x, y, width + padding[1] + padding[3], self.height if is_root else self.y - y)
            for box in [] if self.is_measuring else boxes:
                self._add_absolute_box(box, padding_box)
        if css.get("position") == "relative":
            dx = -(insets[1] or 0) if insets[3] is None else insets[3]
            dy = -(insets[2] or 0) if insets[0] is None else insets[0]
            self._move_lines(first_line_index, dx, dy)

    def _add_absolute_box(self, box: _AbsoluteBox, container: Box) -> None:
        """Lay out `box` at the origin of a separate layout, then translate its lines into `container`."""
        element, css, style = box.element, box.css, box.style
        top, right, bottom, left = _get_insets(css, style.size, container.width, container.height)
        margin, padding = (
            _resolve_sides(css, name, style.size, container.width) for name in ("margin", "padding")
        )
        x_spacing, y_spacing = (sum(margin[axis::2] + padding[axis::2]) for axis in (1, 0))
        width, height = _get_content_size(css, style, container.width, container.height)
        if not height and top is not None and bottom is not None:
            height = max(0, container.height - top - bottom - y_spacing)
        # Percentages refer to the containing block, so they are resolved before the separate layout.
        css = css | {"width": "auto", "height": format_number(height), "box-sizing": "content-box"}
        for name, lengths in ("margin", margin), ("padding", padding):
            css |= {
                f"{name}-{side}": format_number(length) for side, length in zip(_SIDES, lengths, strict=True)
            }
        x = box.static_x if left is None and right is None else container.x + (left or 0)
        available = container.x + container.width - x - (right or 0)
        outer_width = width + x_spacing if width else available
        if not width and (left is None or right is None):  # shrink to fit
            trial_layout = _BlockLayout(self.stylesheet, self.warnings, container.height, is_measuring=True)
            trial_layout._add_block(element, css, style, 0, available)
            outer_width -= min(trial_layout.slack, available) - _ROUNDING_TOLERANCE
        layout = _BlockLayout(self.stylesheet, self.warnings, container.height)
        layout._add_block(element, css, style, 0, outer_width)
        if left is None and right is not None:
            x += available - outer_width
        y = box.static_y if top is None else container.y + top
        if top is None and bottom is not None:
            y = container.y + container.height - bottom - layout.y - layout.margin
        dx, dy = _get_translation(css, style.size, outer_width - sum(margin[1::2]), layout.y - margin[0])
        layout._move_lines(0, x + dx, y + dy)
        self.lines += layout.lines

    def _move_lines(self, first_index: int, dx: float, dy: float) -> None:
        if dx or dy:
            self.lines[first_index:] = [(x + dx, y + dy, text) for x, y, text in self.lines[first_index:]]

    def _break_lines(self, style: _TextStyle, left: float, width: float) -> None:
        """Break `pending_words` greedily into lines of at most `width`, and add them."""
        words, self.pending_words = self.pending_words, []
        line: list[tuple[str, _TextStyle]] = []
        line_width = 0.0
        for word, word_style in words:
            if word == " " and (not line or line[-1][0] == " "):
                continue
            word_width = 0 if word == "\n" else word_style.measure_text(word)
            if word == "\n" or (line and line[-1][0] == " " and line_width + word_width > width):
                self.slack = self.slack if word == "\n" else min(self.slack, 0)
                self._add_line(line, style, left, width)
                line, line_width = [], 0
            if word != "\n":
                line.append((word, word_style))
                line_width += word_width
                self.slack = self.slack if word == " " else min(self.slack, width - line_width)
        if line:
            self._add_line(line, style, left, width)

    def _add_line(
        self, line: list[tuple[str, _TextStyle]], style: _TextStyle, left: float, width: float
    ) -> None:
        """Append `line` to `lines` as a <text> element, and advance `y` by its line height."""
        line = line[:-1] if line and line[-1][0] == " " else line
        tallest = max(
            [style, *(word_style for _, word_style in line)], key=lambda word_style: word_style.size
        )
        anchor, anchor_fraction = {"center": ("middle", 0.5), "right": ("end", 1)}.get(
            style.align, ("start", 0)
        )
        text = Element("text", style.to_attributes() | {"text-anchor": anchor})
        for word_style, run in groupby(line, key=lambda word: word[1]):
            changed = {
                name: value for name, value in word_style.to_attributes().items() if text.get(name) != value
            }
            SubElement(text, "tspan", changed).text = "".join(word for word, _ in run)
        top, self.margin = self.y + self.margin, 0
        self.y = top + tallest.compute_line_height()
        if line:
            self.lines.append(
                (
                    left + width * anchor_fraction,
                    (top + self.y + tallest.size * _ASCENT_MINUS_DESCENT) / 2,
                    text,
                )
            )


def convert_foreign_object(
    foreign_object: Element, root: Element, stylesheet: Stylesheet, warnings: WarningList
) -> Element:
    """Return an unsanitised <g> with the text of `foreign_object`, in a nested <svg> that clips it."""
    box = {name: foreign_object.get(name, "100%") for name in ("width", "height")}
    box |= {name: foreign_object.attrib[name] for name in ("x", "y") if name in foreign_object.attrib}
    canvas_size = parse_numbers(root.get("viewBox", ""))[2:] or [
        resolve_length(root.get(name), 0) or DEFAULT_CANVAS_SIZE for name in ("width", "height")
    ]
    width, height = (
        _resolve_css_length(box["width"], 16, canvas_size[0]),
        _resolve_css_length(box["height"], 16, canvas_size[1]),
    )
    layout = _BlockLayout(stylesheet, warnings, height)
    layout.add_element(foreign_object, _TextStyle(), 0, width)
    retained_names = (
        "id",
        "transform",
        "opacity",
        "filter",
        "clip-path",
        "mask",
        "systemLanguage",
        "systemlanguage",
    )
    group = Element(
        "g",
        {
            name: value
            for name, value in foreign_object.items()
            if name in retained_names or name[:5] == "data-"
        },
    )
    viewport = SubElement(group, "svg", box | {"stroke": "none"})
    for x, y, text in layout.lines:
        text.attrib |= {"x": format_number(round(x, 2)), "y": format_number(round(y, 2))}
        viewport.append(text)
    warnings.add("Set the text of a foreignObject as SVG text, without its HTML layout.")
    return group
