"""Converts valid command-line values without pydantic, whose import is a third of a short command's time."""

import re
from inspect import unwrap
from pathlib import Path
from types import NoneType
from typing import Any, Union, get_args, get_origin, get_type_hints

from typer.core import TyperCommand

NUMBER_PATTERNS = {int: r"[0-9]{1,18}", float: r"[0-9]{1,18}(\.[0-9]{1,18})?"}


class _UnsupportedValueError(Exception):
    """Typer must convert this value, or report it."""


class FastCommand(TyperCommand):
    """Handles `str`, `Path`, flags, plain decimal numbers with `min` and `max`, and lists of these.

    Any other value, --help and every usage error go to typer. Commands must use no other validation.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Store the converted `args` in `ctx.params`, or delegate to typer if any is unsupported."""
        assert self.callback is not None
        values, extra_arguments, _ = self.make_parser(ctx).parse_args(list(args))
        hints = get_type_hints(unwrap(self.callback))
        if extra_arguments or not values.keys() <= hints.keys():
            return super().parse_args(ctx, args)
        try:
            ctx.params.update(
                {
                    parameter.name: _convert_parameter(parameter, hints, values.get(parameter.name or ""))
                    for parameter in self.params
                }
            )
        except _UnsupportedValueError:
            return super().parse_args(ctx, args)
        return []


def _convert_parameter(parameter: Any, hints: dict[str, Any], value: Any) -> Any:
    """Convert the raw `value` to the type that `hints` give `parameter`, or return its default."""
    if value is None or value == ():
        if parameter.required:
            raise _UnsupportedValueError
        return parameter.default
    hint = hints[parameter.name]
    if get_origin(hint) is Union:
        [hint] = [member for member in get_args(hint) if member is not NoneType]
    if get_origin(hint) is list:
        return [_convert_value(parameter, get_args(hint)[0], item) for item in value]
    return _convert_value(parameter, hint, value)


def _convert_value(parameter: Any, value_type: type, value: Any) -> Any:
    if value_type in (str, bool, Path):
        return value_type(value)
    if value_type in NUMBER_PATTERNS and re.fullmatch(NUMBER_PATTERNS[value_type], value):
        number = value_type(value)
        if (parameter.min is None or parameter.min <= number) and (
            parameter.max is None or number <= parameter.max
        ):
            return number
    raise _UnsupportedValueError
