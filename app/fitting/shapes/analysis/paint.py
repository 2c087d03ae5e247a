"""Parses an element's colour and opacity into tables of their possible values, from 0 to 1."""

import re
from dataclasses import dataclass

import numpy as np

from .... import colour_spaces
from ....grammar.values import format_value
from ....picture.svg import css_colour
from .attributes import Attributes
from .errors import UnsupportedConstructError
from .symbolic_values import LinearExpression, LookupTable, SymbolTable

MAX_PALETTE_SIZE = 1_024  # the search tries every colour for every candidate
_TOKEN = r"\s*([^\s,/()]+)\s*"
_RGB_FUNCTION = re.compile(
    rf"(?i)rgba?\({_TOKEN},{_TOKEN},{_TOKEN}(?:,{_TOKEN})?\)"
    rf"|rgba?\({_TOKEN} {_TOKEN} {_TOKEN}(?:/{_TOKEN})?\)"
)
_FUNCTION_WITH_ALPHA = re.compile(rf"(?i)(hsla?\([^,]*,[^,]*,[^,]*),{_TOKEN}\)|(\w+\([^,/]*)/{_TOKEN}\)")


@dataclass
class Paint:
    """The possible colours and opacities of a fill or a stroke."""

    channels: list[LookupTable]  # red, green and blue; or one palette, with the channels on its last axis
    opacity: LookupTable


def parse_paint(attributes: Attributes, property_name: str) -> Paint:
    """Return the paint that `attributes` give to `property_name`, which is "fill" or "stroke"."""
    symbols, text = attributes.symbols, attributes.values.get(property_name, "#000")
    opacity_factors = attributes.values.get("opacity", "1").split("*")
    opacity_factors.append(attributes.values.get(f"{property_name}-opacity", "1"))
    # Channels are parsed separately, so check at both extremes that they also form a valid colour.
    variables = symbols.find_variables(text)
    for assignment in dict.fromkeys(variables, 0), {variable: len(variable) - 1 for variable in variables}:
        _parse_colour(symbols.substitute(text, assignment))
    channels = _parse_hex_channels(symbols, text)
    if match := _RGB_FUNCTION.fullmatch(text):
        tokens = [token for token in match.groups() if token]
        opacity_factors += tokens[3:]
        text = f"rgb({','.join(tokens[:3])})"
        levels = [_convert_to_table(attributes.parse_number(token, 2.55)) for token in tokens[:3]]
        channels = [
            LookupTable(level.variables, np.floor(level.values.clip(0, 255) + 0.5) / 255) for level in levels
        ]
    elif match := _FUNCTION_WITH_ALPHA.fullmatch(text):
        text, alpha_token = (token for token in match.groups() if token)
        text += ")"
        opacity_factors.append(alpha_token)
    if not channels or not (_are_independent(channels) or is_grey(channels)):
        palette, alpha = _parse_palette(symbols, text, property_name)
        channels = [palette]
        opacity_factors.append(f"{alpha:f}")
    return Paint(channels, _parse_opacity(attributes, opacity_factors))


def is_grey(channels: list[LookupTable]) -> bool:
    """Return whether all three `channels` are the same non-constant table."""
    red, *others = channels
    return bool(others and red.variables) and all(
        other.variables == red.variables and np.array_equal(other.values, red.values) for other in others
    )


def _parse_colour(text: str) -> tuple[colour_spaces.Triple, float]:
    if not (colour := css_colour.parse_colour(text.strip())):
        raise UnsupportedConstructError(f"paints with {text[:30]!r}, which is not a flat colour", text[:4])
    return colour


def _are_independent(tables: list[LookupTable]) -> bool:
    variables = [variable for table in tables for variable in table.variables]
    return len(variables) == len(set(variables))


def _convert_to_table(number: LinearExpression) -> LookupTable:
    if len(number.terms) > 1:
        raise UnsupportedConstructError("adds up several choices in a colour or an opacity")
    if not number.terms:
        return LookupTable((), np.array(float(number.constant)))
    return LookupTable(number.terms[0].variables, number.terms[0].values + number.constant)


def _parse_hex_channels(symbols: SymbolTable, text: str) -> list[LookupTable]:
    """Return the channels of `text` if it is a hex colour whose digits are chosen singly or in pairs."""
    if (
        not text.startswith("#")
        or len(text) not in (4, 7)
        or any(len(symbols.find_variables(character)) > 1 for character in text)
    ):
        return []
    width = len(text) // 3
    tables = [
        symbols.tabulate(format_value, text[start : start + width]) for start in range(1, len(text), width)
    ]
    tokens = [token for table in tables for token in table.values.flat]
    if set(map(len, tokens)) not in ({1}, {2}) or not all(
        re.fullmatch("(?i)[0-9a-f]+", token) for token in tokens
    ):
        return []
    parse_level = np.vectorize(lambda digits: int((digits * 2)[:2], 16) / 255)
    return [LookupTable(table.variables, parse_level(table.values)) for table in tables]


def _parse_palette(symbols: SymbolTable, text: str, property_name: str) -> tuple[LookupTable, float]:
    """Return every colour that `text` can be, and the alpha that they share."""
    variables = symbols.find_variables(text)
    if np.prod([float(len(variable)) for variable in variables]) > MAX_PALETTE_SIZE:
        reason = f"has over {MAX_PALETTE_SIZE:,} colours that are not separate choices of red, green and blue"
        raise UnsupportedConstructError(reason, text[:3] if text.isascii() else property_name)
    texts = symbols.tabulate(str.strip, text).values
    colours, alphas = zip(*map(_parse_colour, texts.flat), strict=True)
    if len(set(alphas)) > 1:
        raise UnsupportedConstructError("chooses colour and opacity together", property_name)
    values = np.floor(np.array(colours) * 255 + 0.5).reshape(*texts.shape, 3) / 255
    return LookupTable(variables, values), alphas[0]


def _parse_opacity(attributes: Attributes, factors: list[str]) -> LookupTable:
    """Return the product of `factors`, of which at most one may be symbolic."""
    tables = [_convert_to_table(attributes.parse_number(factor, 0.01)) for factor in factors]
    if sum(bool(table.variables) for table in tables) > 1:
        raise UnsupportedConstructError("chooses the opacity of one shape twice", "opacity")
    product = np.array(1.0)
    for table in tables:
        product = product * table.values.clip(0, 1)
    return LookupTable(sum((table.variables for table in tables), ()), np.asarray(product))
