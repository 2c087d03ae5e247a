"""The types of SVG attribute values, and helpers that parse and format numbers and lengths.

Each type has a fast test for a canonical value, and a repair function for other values. A repair function
takes the value and a `WarningList`, and returns the canonical form, or None if the value is invalid.
"""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from . import css_colour
from .warnings import WarningList, quote_excerpt

Repair = Callable[[str, WarningList], str | None]

MAX_MAGNITUDE = 9_999_999  # renderers use 32-bit floats, which lose integer precision soon above this
NUMBER_PATTERN = r"[+-]?+(?:[0-9]++(?:\.[0-9]++)?+|\.[0-9]++)(?:[eE][+-]?+[0-9]++)?+"
_UNSIGNED = r"(?:[0-9]{1,7}+(?:\.[0-9]++)?+|\.[0-9]++)"
_BOUNDED_NUMBER = rf"-?+{_UNSIGNED}"
_DIMENSION = re.compile(rf"({NUMBER_PATTERN})([a-zA-Z]*|%)")
_PIXELS_PER_UNIT = {
    "": 1,
    "px": 1,
    "pt": 4 / 3,
    "pc": 16,
    "mm": 96 / 25.4,
    "cm": 96 / 2.54,
    "in": 96,
    "rem": 16,
}
_DEGREES_PER_UNIT = {"deg": 1, "turn": 360, "rad": 180 / math.pi, "grad": 0.9}


class AttributeType(NamedTuple):
    """The validator and the repair function for one type of attribute value."""

    is_canonical: Callable[[str], object]
    repair: Repair = lambda value, warnings: None

    def sanitise_value(self, value: str, warnings: WarningList) -> str | None:
        """Return the canonical form of `value`, or None if a browser would ignore it."""
        if self.is_canonical(value) or self.is_canonical(value := " ".join(value.split())):
            return value
        return self.repair(value, warnings)


def create_pattern_type(pattern: str, repair: Repair = lambda value, warnings: None) -> AttributeType:
    """Return a type whose canonical values fully match the regular expression `pattern`."""
    return AttributeType(re.compile(pattern).fullmatch, repair)


def create_keyword_type(keywords: str) -> AttributeType:
    """Return a type for the space-separated `keywords`. Its repair corrects letter case."""
    canonical_keywords = {keyword.lower(): keyword for keyword in keywords.split()}
    return AttributeType(
        frozenset(keywords.split()).__contains__,
        lambda value, warnings: canonical_keywords.get(value.lower()),
    )


def create_union_type(first: AttributeType, second: AttributeType) -> AttributeType:
    """Return a type that accepts the values of both `first` and `second`."""
    return AttributeType(
        first.is_canonical,
        lambda value, warnings: second.sanitise_value(value, warnings) or first.repair(value, warnings),
    )


def reject_value(value: str) -> bool:
    """Return False, as the `is_canonical` test of a type whose values always need repair."""
    return False


def format_number(number: float) -> str:
    """Format `number` with at most six decimal places, and no trailing zeros or negative zero."""
    return f"{round(number, 6) + 0.0:f}".rstrip("0").rstrip(".")


def parse_numbers(value: str) -> list[float]:
    """Return all numbers in `value`, ignoring other text."""
    return [float(number) for number in re.findall(NUMBER_PATTERN, value)]


def resolve_length(length: str | None, percentage_reference: float) -> float:
    """Convert the sanitised `length` to user units, or return 0 if it is missing or is a keyword.

    A percentage is relative to `percentage_reference`. `em` and `ex` assume a font size of 16.
    """
    if not (dimension := _DIMENSION.fullmatch(length or "")):
        return 0
    return float(dimension[1]) * {"": 1, "%": percentage_reference / 100, "em": 16, "ex": 8}[dimension[2]]


def _clamp_number(number: float, warnings: WarningList, maximum: float = MAX_MAGNITUDE) -> str:
    """Format `number`. If its magnitude exceeds `maximum`, clamp it and add a warning."""
    if abs(number) > maximum:
        warnings.add(f"Reduced a number beyond {maximum:,}, which is too large to draw.")
        number = math.copysign(maximum, number)
    return f"{number + 0.0:.9g}" if 0 < abs(number) < 0.001 else format_number(number)


def _repair_number(value: str, warnings: WarningList) -> str | None:
    return _clamp_number(float(value), warnings) if re.fullmatch(NUMBER_PATTERN, value) else None


def _repair_length(value: str, warnings: WarningList, maximum: float = MAX_MAGNITUDE) -> str | None:
    if not (dimension := _DIMENSION.fullmatch(value)):
        return None
    if (unit := dimension[2].lower()) in _PIXELS_PER_UNIT:
        return _clamp_number(float(dimension[1]) * _PIXELS_PER_UNIT[unit], warnings, maximum)
    return _clamp_number(float(dimension[1]), warnings, maximum) + unit if unit in ("%", "em", "ex") else None


def _repair_size(value: str, warnings: WarningList) -> str | None:
    """Repair a length, replacing a negative value with 0."""
    length = _repair_length(value, warnings)
    return "0" if length and length[0] == "-" else length


def _repair_non_negative_length(value: str, warnings: WarningList) -> str | None:
    length = _repair_length(value, warnings)
    return None if length and length[0] == "-" else length


def _repair_fraction(value: str, warnings: WarningList) -> str | None:
    if not re.fullmatch(f"{NUMBER_PATTERN}%?", value):
        return None
    return format_number(min(1, max(0, float(value[:-1]) / 100 if value[-1] == "%" else float(value))))


def _create_list_repair(repair: Repair) -> Repair:
    """Return a function that applies `repair` to each item of a comma- or space-separated list."""

    def repair_items(value: str, warnings: WarningList) -> str | None:
        items = [repair(item, warnings) for item in value.replace(",", " ").split()]
        return " ".join(filter(None, items)) if items and all(items) else None

    return repair_items


def _repair_view_box(value: str, warnings: WarningList) -> str | None:
    box = _create_list_repair(_repair_number)(value, warnings) or ""
    return box if len(box.split()) == 4 and min(parse_numbers(box)[2:]) >= 1e-6 else None


_FONT_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24}
_FONT_SIZES |= {"xx-large": 32, "xxx-large": 48}


def _repair_font_size(value: str, warnings: WarningList) -> str | None:
    value = {"larger": "1.2em", "smaller": "0.833em"}.get(value, str(_FONT_SIZES.get(value.lower(), value)))
    return (
        None if value.startswith("-") else _repair_length(value, warnings, 10_000)
    )  # the maximum in browsers


def _repair_octaves(value: str, warnings: WarningList) -> str | None:
    return "9" if re.fullmatch("[0-9]+", value) else None  # more than 9 octaves change no pixel


def escape_identifier(value: str) -> str:
    """Escape the id `value` so that it is safe inside `url(#…)`. References get the same escaping."""
    return re.sub(r"[^\w.:-]", lambda match: f"_{ord(match[0]):x}", value)


def _repair_reference(value: str, warnings: WarningList) -> str | None:
    """Return `value` as `url(#id)`. An external URL produces a warning and becomes `none`."""
    if not (reference := re.fullmatch(r"(?i)url\((.*)\)", value)):
        return None
    if (url := reference[1].strip(" '\"")).startswith("#") and url != "#":
        return f"url(#{escape_identifier(url[1:])})"
    warnings.add(f"Removed the reference to {quote_excerpt(url)}: nothing is fetched from outside.")
    return "none"


def _repair_colour(value: str, warnings: WarningList) -> str | None:
    return "currentColor" if value.lower() == "currentcolor" else css_colour.normalise_colour(value)


def _repair_paint(value: str, warnings: WarningList) -> str | None:
    if value.lower() in ("none", "context-fill", "context-stroke"):
        return value.lower()
    if not value.lower().startswith("url("):
        return _repair_colour(value, warnings)
    url, _, rest = value.partition(")")
    reference, fallback = (
        _repair_reference(f"{url})", warnings),
        _repair_colour(rest.strip(), warnings) if rest else None,
    )
    if reference == "none":
        return fallback or reference
    return f"{reference} {fallback}" if fallback else reference


_FUNCTION_CALL = re.compile(r"([\w-]++) ?\(((?:[^()]++|\([^()]*+\))*+)\)[ ,]*+")


def _parse_function_calls(value: str) -> list[tuple[str, str]]:
    """Split `value` into (name, arguments) pairs. Return [] if it is not a list of function calls."""
    calls, end = [], 0
    while call := _FUNCTION_CALL.match(value, end):
        calls.append((call[1], call[2].strip()))
        end = call.end()
    return calls if end == len(value) else []


_TRANSFORM_ARITIES = {
    "matrix": [6],
    "translate": [1, 2],
    "scale": [1, 2],
    "rotate": [1, 3],
    "skewX": [1],
    "skewY": [1],
}


def _repair_transform(value: str, warnings: WarningList) -> str | None:
    functions = []
    for name, arguments in _parse_function_calls(value):
        operands = parse_numbers(arguments)
        if len(operands) not in _TRANSFORM_ARITIES.get(name, ()) or re.sub(
            NUMBER_PATTERN, "", arguments
        ).strip(" ,"):
            return None
        functions.append(f"{name}({' '.join(_clamp_number(operand, warnings) for operand in operands)})")
    return " ".join(functions) or None


_CSS_TRANSFORM_TEMPLATES = {
    "translatex": "translate({} 0)",
    "translatey": "translate(0 {})",
    "translate3d": "translate({} {})",
    "scalex": "scale({} 1)",
    "scaley": "scale(1 {})",
    "rotatez": "rotate({})",
    "skewx": "skewX({})",
    "skewy": "skewY({})",
}


def convert_css_transform(value: str) -> str | None:
    """Convert the CSS transform `value` to the unitless attribute syntax, or return None if unsupported."""
    functions = []
    for name, arguments in _parse_function_calls(" ".join(value.lower().split())):
        units = _DEGREES_PER_UNIT if name.startswith(("rotate", "skew")) else _PIXELS_PER_UNIT
        units = {"": 1, "%": 0.01} if name.startswith("scale") else units
        dimensions = [_DIMENSION.fullmatch(argument.strip()) for argument in arguments.split(",")]
        if not all(dimension and (dimension[2] in units or dimension[0] == "0") for dimension in dimensions):
            return None
        operands = [float(dimension[1]) * units.get(dimension[2], 0) for dimension in dimensions if dimension]
        if name == "skew" and all(map(math.isfinite, operands)):
            x_slope, y_slope, *_ = (math.tan(math.radians(angle)) for angle in [*operands, 0])
            name, operands = "matrix", [1, y_slope, x_slope, 1, 0, 0]
        template = _CSS_TRANSFORM_TEMPLATES.get(name, f"{name}({' '.join(['{}'] * len(operands))})")
        functions.append(template.format(*operands, 0))
    return "scale(1)" if value.lower() == "none" else " ".join(functions) or None


_FILTER_FUNCTIONS = {
    "blur",
    "brightness",
    "contrast",
    "grayscale",
    "hue-rotate",
    "invert",
    "opacity",
    "saturate",
    "sepia",
}


def _repair_filter(value: str, warnings: WarningList) -> str | None:
    effects = []
    for name, arguments in _parse_function_calls(value):
        if (name := name.lower()) == "url":
            effect = _repair_reference(f"url({arguments})", warnings)
        elif name == "drop-shadow":
            parts = re.findall(r"[^ (]++(?:\([^)]*+\))?", arguments)
            sanitised = [
                f"{length}px"
                if (length := _repair_number(part.removesuffix("px"), warnings))
                else _repair_colour(part, warnings)
                for part in parts
            ]
            effect = f"{name}({' '.join(filter(None, sanitised))})" if all(sanitised) else None
        else:
            is_allowed = name in _FILTER_FUNCTIONS and re.fullmatch(
                rf"(?:{_BOUNDED_NUMBER}(?:px|%|deg|turn|rad|em)?)?", arguments
            )
            effect = f"{name}({arguments})" if is_allowed else None
        if effect in (None, "none"):
            return effect
        effects.append(effect)
    return " ".join(filter(None, effects)) or None


def _compile_path_grammar(number_pattern: str, is_path: bool) -> re.Pattern[str]:
    """Compile the grammar of path data if `is_path`, or else that of a list of points."""
    coordinate = f"{number_pattern} *+,?+ *+"
    pair = f"(?:{coordinate}){{2}}"
    if not is_path:
        return re.compile(f"(?:{pair})*+")
    arc = f"(?:{coordinate}){{3}}(?:[01] *+,?+ *+){{2}}{pair}"
    commands = {
        "MmLlTt": pair,
        "Cc": f"(?:{coordinate}){{6}}",
        "HhVv": coordinate,
        "SsQq": f"(?:{coordinate}){{4}}",
        "Aa": arc,
    }
    alternatives = "|".join(f"[{letters}] *+(?:{arguments})++" for letters, arguments in commands.items())
    return re.compile(f"(?=[Mm])(?:{alternatives}|[Zz] *+)*+")


def _create_path_type(is_path: bool) -> AttributeType:
    """Return the type of path data if `is_path`, or else of points. Its repair truncates at an error."""

    def repair(value: str, warnings: WarningList) -> str | None:
        match = _compile_path_grammar(NUMBER_PATTERN, is_path).match(value)
        valid = match[0] if match else ""
        if valid != value:
            warnings.add(
                f"Cut an outline short at {quote_excerpt(value[len(valid) :][:20])}, as a browser does."
            )
        clamped = re.sub(NUMBER_PATTERN, lambda number: _clamp_path_number(number[0], warnings), valid)
        # Clamping can remove arc flags that had no separator before the next number, so validate again.
        return " ".join(clamped.split()).rstrip(" ,") if clamped == valid else repair(clamped, warnings)

    # The lookahead prevents a long number from matching as two short numbers.
    match_canonical = _compile_path_grammar(rf"{_BOUNDED_NUMBER}(?![0-9])", is_path).fullmatch
    # Tiles and motifs repeat a few short paths many times.
    match_canonical_cached = lru_cache(maxsize=256)(match_canonical)
    return AttributeType(
        lambda value: match_canonical_cached(value) if len(value) < 1_000 else match_canonical(value), repair
    )


def _clamp_path_number(number: str, warnings: WarningList) -> str:
    return number if abs(float(number)) <= MAX_MAGNITUDE else f" {_clamp_number(float(number), warnings)} "


_HEX_COLOUR = "#(?:[0-9a-fA-F]{3}){1,2}"
_SEPARATOR = "(?:, ?| )"

NUMBER_VALUE = create_pattern_type(_BOUNDED_NUMBER, _repair_number)
NUMBER_LIST = create_pattern_type(
    f"{_BOUNDED_NUMBER}(?:{_SEPARATOR}{_BOUNDED_NUMBER})*+", _create_list_repair(_repair_number)
)
LENGTH = create_pattern_type(f"{_BOUNDED_NUMBER}%?", _repair_length)
LENGTH_LIST = AttributeType(LENGTH.is_canonical, _create_list_repair(_repair_length))
SIZE = create_pattern_type(f"{_UNSIGNED}%?", _repair_size)
NON_NEGATIVE_LENGTH = AttributeType(SIZE.is_canonical, _repair_non_negative_length)
DASH_ARRAY = create_pattern_type(
    f"none|{_UNSIGNED}(?: {_UNSIGNED})*+", _create_list_repair(_repair_non_negative_length)
)
FRACTION = create_pattern_type(r"[01]|0?\.[0-9]++|1\.0+", _repair_fraction)
FONT_SIZE = create_pattern_type(r"[0-9]{1,4}(?:\.[0-9]++)?", _repair_font_size)
OCTAVES = create_pattern_type("0*[0-9]", _repair_octaves)
VIEW_BOX = AttributeType(reject_value, _repair_view_box)
COLOUR = create_pattern_type(_HEX_COLOUR, _repair_colour)
PAINT = create_pattern_type(f"{_HEX_COLOUR}|none", _repair_paint)
REFERENCE = create_pattern_type("none", _repair_reference)
FILTER = create_pattern_type("none", _repair_filter)
PATH = _create_path_type(is_path=True)
POINTS = _create_path_type(is_path=False)
TRANSFORM = create_pattern_type(
    rf"(?:(?:(?:translate|scale)\({_BOUNDED_NUMBER}(?:{_SEPARATOR}{_BOUNDED_NUMBER})?|rotate\({_BOUNDED_NUMBER}(?:(?:{_SEPARATOR}{_BOUNDED_NUMBER}){{2}})?"
    rf"|matrix\({_BOUNDED_NUMBER}(?:{_SEPARATOR}{_BOUNDED_NUMBER}){{5}})\) ?)++",
    _repair_transform,
)
IDENTIFIER = create_pattern_type(r"[\w.:-]++", lambda value, warnings: escape_identifier(value) or None)
FREE_TEXT = AttributeType(
    str.isprintable, lambda value, warnings: "".join(character for character in value if character >= " ")
)
