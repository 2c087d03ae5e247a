"""Breed SVG art, or anything else that a grammar describes, by grammatical evolution. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import SvgardenError
    from .python_api.designs import Design, Grammar, load, load_design, parse
    from .python_api.encodings import Bits, Floats, Gray, Indexes, Integers, Permutation
    from .python_api.fitting import Fit, fit, placeholder
    from .python_api.search import Search, evolve
    from .python_api.statistics import Statistics

__all__ = [
    "Bits",
    "Design",
    "Fit",
    "Floats",
    "Grammar",
    "Gray",
    "Indexes",
    "Integers",
    "Permutation",
    "Search",
    "Statistics",
    "SvgardenError",
    "evolve",
    "fit",
    "load",
    "load_design",
    "parse",
    "placeholder",
]

# Every command imports this file, so a name's module is loaded only when the name is first used.
_EXPORTING_MODULES = (
    ".errors",
    ".python_api.designs",
    ".python_api.encodings",
    ".python_api.search",
    ".python_api.fitting",
)

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'svgarden' has no attribute {name!r}")
        modules = (import_module(path, __name__) for path in _EXPORTING_MODULES)
        globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
