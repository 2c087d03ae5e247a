"""Parses the attributes of an SVG element that contains symbolic values. Unknown attributes are rejected."""

import math
import re
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from ....picture.svg.attribute_types import NUMBER_PATTERN
from ....picture.svg.geometry import Box
from .errors import UnsupportedConstructError
from .symbolic_values import PLACEHOLDER_RANGE, LinearExpression, SymbolTable, convert_to_linear

SYMBOLIC_NUMBER = rf"[+-]?[0-9.{PLACEHOLDER_RANGE}]+(?:[eE][+-]?[0-9]+)?"
INHERITED_ATTRIBUTES = {"fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width", "stroke-linecap"}
_STYLE_PROPERTIES = INHERITED_ATTRIBUTES | {"opacity", "background", "background-color"}
# None of these affects an outline that never crosses itself, or a stroke without joins.
_IGNORED_NAME = re.compile(r"id|class|role|version|xmlns(:.*)?|(data|aria)-.*|fill-rule|stroke-linejoin")


@dataclass(frozen=True)
class Attributes:
    """The computed attributes of an element: its own, over those that it inherits."""

    symbols: SymbolTable
    view_box: Box
    values: dict[str, str]
    transform: str = ""

    def compute_child(self, element: Element, allowed_names: set[str]) -> Attributes:
        """Return the attributes of the child `element`. It may set `allowed_names`, paint and a transform."""
        inherited = {name: value for name, value in self.values.items() if name in INHERITED_ATTRIBUTES}
        declared = parse_declared_attributes(element)
        for name in declared.keys() - allowed_names - INHERITED_ATTRIBUTES - {"opacity", "transform"}:
            if not _IGNORED_NAME.fullmatch(name):
                raise UnsupportedConstructError(f"sets '{name}', which the search cannot score", name)
        transform = f"{self.transform} {declared.pop('transform', '')}".strip()
        if "opacity" in self.values:  # of a group of one shape, so it multiplies the shape's own
            declared["opacity"] = f"{self.values['opacity']}*{declared.get('opacity', '1')}"
        return replace(self, values=inherited | declared, transform=transform)

    def parse_number(self, text: str, percent_scale: float | None = None) -> LinearExpression:
        """Parse `text` as one number. `percent_scale` is the value of 1%, or None to reject percentages."""

        def parse_concrete(token: str) -> float:
            if not (
                match := re.fullmatch(
                    f"({NUMBER_PATTERN})({'%|' if percent_scale else ''}px|)", token.strip()
                )
            ):
                reason = f"writes {token.strip()[:20]!r} where the search needs a number"
                raise UnsupportedConstructError(reason, token)
            return float(match[1]) * (percent_scale if percent_scale and match[2] == "%" else 1)

        if isinstance(number := self.symbols.get_value(text.strip()), LinearExpression):
            return number.check_magnitude()
        number = convert_to_linear(self.symbols.tabulate(parse_concrete, text))
        assert number is not None
        return number.check_magnitude()

    def parse_numbers(self, text: str) -> list[LinearExpression]:
        """Parse `text` as numbers that are separated by commas, spaces or signs."""
        if rest := re.sub(SYMBOLIC_NUMBER, "", text).replace(",", " ").strip():
            raise UnsupportedConstructError(f"writes {rest[:20]!r} where the search needs a number", rest)
        return [self.parse_number(token) for token in re.findall(SYMBOLIC_NUMBER, text)]

    def parse_length(self, name: str, default: str = "0") -> LinearExpression:
        """Parse the attribute `name`, or else `default`, as a length. Percentages refer to the viewBox."""
        reference = math.hypot(self.view_box.width, self.view_box.height) / math.sqrt(2)
        if name == "width" or "x" in name:
            reference = self.view_box.width
        elif name == "height" or "y" in name:
            reference = self.view_box.height
        return self.parse_number(self.values.get(name, default), reference / 100)

    def parse_size(self, name: str, default: str = "0") -> LinearExpression:
        """As `parse_length`, for a length that must never be negative."""
        if (size := self.parse_length(name, default)).compute_lower_bound() < 0:
            raise UnsupportedConstructError(f"lets '{name}' be negative", f"{name}=")
        return size


def parse_declared_attributes(element: Element) -> dict[str, str]:
    """Return the attributes of `element`, overridden by its inline style, by lower-case name.

    picture/svg/stylesheet.py recovers from errors and resolves comments, escapes and `!important`. Here those
    stay in the name or the value, so that the grammar is rejected and not scored wrongly.
    """
    declared = {name.lower(): value.strip() for name, value in element.items()}
    for declaration in filter(str.strip, declared.pop("style", "").split(";")):
        name, _, value = (part.strip() for part in declaration.partition(":"))
        if name.lower() not in _STYLE_PROPERTIES and not _IGNORED_NAME.fullmatch(name):
            raise UnsupportedConstructError(
                f"has {name[:30]!r} in a style, which the search cannot score", name
            )
        declared[name.lower()] = value
    return declared
