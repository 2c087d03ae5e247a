"""Parameters: typed values that a grammar declares and its users set.

PARAMETER_TYPES holds everything that depends on a parameter's type, so a new type is one entry there.
"""

import re
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from .source import suggest_name

ParameterValue = int | float | bool | str | list[str]

MAX_TEXT_LENGTH = 1_000
MAX_OUTLINE_LENGTH = 100_000
MAX_COLOUR_COUNT = 64
MAX_COLOUR_LENGTH = 200
MAX_MAGNITUDE = 1e9
FLAG_VALUES = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "off", "0"], False
)
_POINT = r"-?[0-9]{1,4}[ -][0-9]{1,4}"
_OUTLINE_PATH = f"(?:M{_POINT}(?:l{_POINT}(?:[ -][0-9]{{1,4}}[ -][0-9]{{1,4}})*)?z)*"


@dataclass(frozen=True)
class Parameter:
    """The declaration of one parameter. Its fields are the REST API's JSON."""

    name: str
    kind: str  # a key of PARAMETER_TYPES
    default: ParameterValue
    help: str = ""
    low: float = -MAX_MAGNITUDE
    high: float = MAX_MAGNITUDE
    options: tuple[str, ...] = ()

    @property
    def type(self) -> ParameterType:
        """The entry for `kind` in PARAMETER_TYPES."""
        return PARAMETER_TYPES[self.kind]

    def parse_value(self, raw_value: Any) -> ParameterValue:
        """Convert `raw_value`, which is text or decoded JSON, to its canonical form, or raise InputError."""
        try:
            return self.type.parse(self, raw_value)
        except ValueError, TypeError, KeyError, ArithmeticError:
            message = f"'{self.name}' must be {self.describe_expected()}, not {_abbreviate(raw_value)}."
            raise InputError(message) from None

    def describe_expected(self) -> str:
        """Return a phrase that names the valid values, for help text and error messages."""
        return self.type.expectation.format(
            range=f"from {self.low:,.12g} to {self.high:,.12g}", options=", ".join(self.options)
        )


@dataclass(frozen=True)
class ParameterType:
    """How the values of one `Parameter.kind` are parsed, described and edited."""

    parse: Callable[[Parameter, Any], ParameterValue]  # raises ValueError, TypeError or KeyError if invalid
    expectation: str  # completes "must be …". {range} and {options} are filled in from the parameter
    json_schema: dict[str, Any]  # of a parsed value
    control: dict[str, str]  # the parameter form's `widget`, and that widget's settings
    is_keyword: bool = True  # whether a grammar can write `@param name : KIND`


def _parse_number(parameter: Parameter, raw_value: Any) -> int | float:
    if isinstance(raw_value, bool):
        raise TypeError
    number = float(raw_value)
    if not parameter.low <= number <= parameter.high:
        raise ValueError
    return int(number) if number.is_integer() else number


def _parse_integer(parameter: Parameter, raw_value: Any) -> int:
    if not isinstance(number := _parse_number(parameter, raw_value), int):
        raise ValueError
    return number


def _parse_flag(_: Parameter, raw_value: Any) -> bool:
    return FLAG_VALUES[_normalise_word(raw_value)]


def _parse_option(parameter: Parameter, raw_value: Any) -> str:
    return {option.lower(): option for option in parameter.options}[_normalise_word(raw_value)]


def _parse_text(_: Parameter, raw_value: Any) -> str:
    if isinstance(raw_value, bool) or not isinstance(raw_value, str | int | float):
        raise TypeError
    text = re.sub("\r\n?", "\n", str(raw_value))
    if len(text) > MAX_TEXT_LENGTH or re.search("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", text):
        raise ValueError
    return text


def _parse_colour(_: Parameter, raw_value: Any) -> str:
    """Convert any CSS colour, or hex digits without a #, to the form #rrggbb."""
    word = _normalise_word(raw_value)
    if len(word) > MAX_COLOUR_LENGTH:
        raise ValueError
    if digits := re.fullmatch("#?([0-9a-f]{6})", word):
        return f"#{digits[1]}"
    from coloraide import Color  # slow to import, and most colours are given in hex

    colour = Color(f"#{word}" if re.fullmatch("[0-9a-f]{3}", word) else word)
    return colour.convert("srgb").to_string(hex=True, alpha=False)


def _parse_colour_list(parameter: Parameter, raw_value: Any) -> list[str]:
    """Accept a list, or text in which spaces, commas or semicolons separate the colours."""
    items = re.findall(r"[^\s,;(]+(?:\([^()]*\))?", raw_value) if isinstance(raw_value, str) else raw_value
    if isinstance(items, Mapping) or len(items) > MAX_COLOUR_COUNT:
        raise ValueError
    return [_parse_colour(parameter, item) for item in items]


def _parse_outline(_: Parameter, raw_value: Any) -> str:
    if len(raw_value) > MAX_OUTLINE_LENGTH or not re.fullmatch(_OUTLINE_PATH, raw_value):
        raise ValueError
    return str(raw_value)


_COLOUR_SCHEMA = {"type": "string", "pattern": "^#[0-9a-f]{6}$"}

PARAMETER_TYPES = {
    "int": ParameterType(
        parse=_parse_integer,
        expectation="a whole number {range}",
        json_schema={"type": "integer"},
        control={"widget": "number", "step": "1"},
    ),
    "number": ParameterType(
        parse=_parse_number,
        expectation="a number {range}",
        json_schema={"type": "number"},
        control={"widget": "number", "step": "any"},
    ),
    "flag": ParameterType(
        parse=_parse_flag,
        expectation="true or false",
        json_schema={"type": "boolean"},
        control={"widget": "checkbox"},
    ),
    "text": ParameterType(
        parse=_parse_text,
        expectation=f"text of at most {MAX_TEXT_LENGTH:,} characters, none a control character",
        json_schema={"type": "string", "maxLength": MAX_TEXT_LENGTH},
        control={"widget": "textarea"},
    ),
    "colour": ParameterType(
        parse=_parse_colour,
        expectation="a colour such as #1d3557 or teal",
        json_schema=_COLOUR_SCHEMA,
        control={"widget": "colour"},
    ),
    "colours": ParameterType(
        parse=_parse_colour_list,
        expectation=f"up to {MAX_COLOUR_COUNT} colours such as #1d3557,teal",
        json_schema={"type": "array", "items": _COLOUR_SCHEMA, "maxItems": MAX_COLOUR_COUNT},
        control={"widget": "colour-list"},
    ),
    "option": ParameterType(
        parse=_parse_option,
        expectation="one of {options}",
        json_schema={"type": "string"},
        control={"widget": "select"},
        is_keyword=False,  # declared by listing the options
    ),
    "outline": ParameterType(
        parse=_parse_outline,
        expectation="the edge of a cut-out, as a fit traces it",
        json_schema={"type": "string", "maxLength": MAX_OUTLINE_LENGTH, "pattern": f"^{_OUTLINE_PATH}$"},
        control={"widget": "text"},
        is_keyword=False,  # only post-processing declares one
    ),
}


def get_form_controls() -> dict[str, dict[str, str]]:
    """Return the form control of each parameter type, by `kind`, for a page to embed as JSON."""
    return {kind: parameter_type.control for kind, parameter_type in PARAMETER_TYPES.items()}


def parse_parameter_values(
    declared: Mapping[str, Parameter], raw_values: Mapping[str, Any]
) -> dict[str, ParameterValue]:
    """Parse `raw_values` by the `declared` parameters and sort them by name. Defaults are not added."""
    if not isinstance(raw_values, Mapping):
        raise InputError(f"The parameters must map names to values, not be {_abbreviate(raw_values)}.")
    for name in raw_values:
        if name not in declared:
            listing = f"It has: {', '.join(declared)}." if declared else "It has none."
            hint = suggest_name(str(name), declared) or listing
            raise InputError(f"The grammar has no parameter {name!r:.80}. {hint}")
    return {name: declared[name].parse_value(raw_values[name]) for name in sorted(raw_values)}


def _normalise_word(value: Any) -> str:
    """Convert the scalar `value` to stripped, lower-case text."""
    if isinstance(value, list | dict):  # str() of a deeply nested one overflows the stack
        raise TypeError
    return str(value).strip().lower()


def _abbreviate(value: Any) -> str:
    """Return a short repr for an error message, whatever the size or depth of `value`."""
    return reprlib.Repr(maxlevel=3, maxstring=80, maxother=80).repr(value)[:80]
