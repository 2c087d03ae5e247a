"""The built-in functions and operators of the grammar language. Each module has a FUNCTIONS table."""

import math
from collections.abc import Iterator

from .definition import BuiltinFunction

CONSTANTS = {"true": 1.0, "false": 0.0, "pi": math.pi}


def list_names() -> list[str]:
    """Return the name of every built-in function and operator. This imports NumPy."""
    return [name for table in _iterate_tables() for name in table]


def find_function(name: str) -> BuiltinFunction | None:
    """Return the function or operator that a grammar calls as `name`, or None."""
    return next((table[name] for table in _iterate_tables() if name in table), None)


def _iterate_tables() -> Iterator[dict[str, BuiltinFunction]]:
    """Yield the FUNCTIONS tables, importing lazily so that NumPy loads only for a grammar that needs it."""
    from . import arithmetic, choices, lists, strings

    yield from (arithmetic.FUNCTIONS, lists.FUNCTIONS, choices.FUNCTIONS, strings.FUNCTIONS)
    from . import colour, noise, paths

    yield from (colour.FUNCTIONS, noise.FUNCTIONS, paths.FUNCTIONS)
    from . import fields

    yield fields.FUNCTIONS
    from . import outlines

    yield outlines.FUNCTIONS
