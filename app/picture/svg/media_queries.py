"""Evaluates CSS media queries for a light-themed screen whose viewport is the size of the SVG."""

import operator
import re
from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element

from .attribute_types import NUMBER_PATTERN, SIZE, VIEW_BOX, parse_numbers, resolve_length
from .css_syntax import split_on_commas, tokenise_css
from .geometry import DEFAULT_CANVAS_SIZE
from .warnings import WarningList, quote_excerpt

_MAX_QUERY_LENGTH = 1_000
_KEYWORD_FEATURES = {
    "prefers-color-scheme": "light",
    "prefers-reduced-motion": "no-preference",
    "prefers-contrast": "no-preference",
    "forced-colors": "none",
}
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}
_QUANTITY = re.compile(rf"({NUMBER_PATTERN})(?:/({NUMBER_PATTERN})|([a-z]*+))")
_RESOLUTION_UNITS = {"dppx": 1, "x": 1, "dpi": 1 / 96, "dpcm": 2.54 / 96}


class MediaEvaluator:
    """Evaluates queries with the three-valued logic of CSS, in which None is an unknown feature."""

    def __init__(self, root: Element, warnings: WarningList) -> None:
        self._warnings = warnings
        width, height = _get_viewport_size(root)
        self._ranges = {"width": width, "height": height, "aspect-ratio": width / height, "resolution": 1}
        self._keywords = _KEYWORD_FEATURES | {"orientation": "landscape" if width > height else "portrait"}

    def match_queries(self, query_list: str) -> bool:
        """Return whether `query_list` matches. Add a warning if the result depends on the viewer."""
        text = query_list.strip().lower()
        if len(text) > _MAX_QUERY_LENGTH:
            self._warnings.add(
                f"Removed the CSS for the media query {quote_excerpt(text)}, which is too long."
            )
            return False
        is_match = not text or any(map(self._evaluate_query, split_on_commas(tokenise_css(text))))
        if text.count("(") > text.count("prefers-reduced-motion"):
            self._warnings.add(
                f"{'Applied' if is_match else 'Removed'} the CSS for the media query {quote_excerpt(text)},"
                " as on a light screen of the picture's own size."
            )
        return is_match

    def _evaluate_query(self, tokens: list[Any]) -> bool | None:
        tokens = [token for token in tokens if token.type != "whitespace"]
        match [token.value if token.type == "ident" else None for token in tokens]:
            case ["not" | "only" as modifier, str(), *_]:
                result = self._evaluate_query(tokens[1:])
                return result if modifier == "only" or result is None else not result
            case [str(media_type)]:
                return media_type in ("all", "screen")
            case [str(media_type), "and", *_]:
                return media_type in ("all", "screen") and self._evaluate_condition(tokens[2:])
        return self._evaluate_condition(tokens)

    def _evaluate_condition(self, tokens: list[Any]) -> bool | None:
        tokens = [token for token in tokens if token.type != "whitespace"]
        if len(tokens) == 2 and tokens[0].serialize() == "not":
            result = self._evaluate_block(tokens[1])
            return None if result is None else not result
        operators = {token.serialize() for token in tokens[1::2]}
        if len(tokens) % 2 == 0 or not (operators <= {"and"} or operators == {"or"}):
            return None
        results = [self._evaluate_block(token) for token in tokens[::2]]
        is_disjunction = "or" in operators
        if is_disjunction in results:
            return is_disjunction
        return None if None in results else not is_disjunction

    def _evaluate_block(self, block: Any) -> bool | None:
        if block.type != "() block":
            return None
        if any(token.type == "() block" for token in block.content):
            return self._evaluate_condition(block.content)
        return self._evaluate_feature("".join(block.serialize()[1:-1].replace("/**/", "").split()))

    def _evaluate_feature(self, feature: str) -> bool | None:
        name, colon, value = feature.partition(":")
        if keyword := self._keywords.get(name):
            return keyword == value if colon else keyword not in ("none", "no-preference")
        if colon:
            comparison = {"min-": ">=", "max-": "<="}.get(name[:4])
            feature = f"{name[4:]}{comparison}{value}" if comparison else f"{name}={value}"
        parts = re.split("([<>]=?|=)", feature)
        operands = [number for part in parts[::2] if (number := self._parse_operand(part)) is not None]
        if len(operands) < len(parts[::2]) or self._ranges.keys().isdisjoint(parts):
            return None
        if len(operands) == 1:
            return bool(operands[0])
        comparisons = zip(parts[1::2], operands, operands[1:], strict=False)
        return all(_COMPARISONS[symbol](left, right) for symbol, left, right in comparisons)

    def _parse_operand(self, text: str) -> float | None:
        if not (quantity := _QUANTITY.fullmatch(text)):
            return self._ranges.get(text)
        if quantity[2]:
            return float(quantity[1]) / float(quantity[2]) if float(quantity[2]) else None
        if quantity[3] in _RESOLUTION_UNITS:
            return float(quantity[1]) * _RESOLUTION_UNITS[quantity[3]]
        length = SIZE.sanitise_value(text, WarningList())
        return None if length is None else resolve_length(length, 0)


def _get_viewport_size(root: Element) -> tuple[float, float]:
    """Return the size of `root` in pixels, from its unsanitised attributes."""
    attributes = {name.lower(): value for name, value in root.items()}
    width, height = (
        resolve_length(SIZE.sanitise_value(attributes.get(name, ""), WarningList()), 0)
        for name in ("width", "height")
    )
    view_box = parse_numbers(VIEW_BOX.sanitise_value(attributes.get("viewbox", ""), WarningList()) or "")
    box_width, box_height = view_box[2:] or (DEFAULT_CANVAS_SIZE, DEFAULT_CANVAS_SIZE)
    width = width or height * box_width / box_height or box_width
    return width, height or width * box_height / box_width
