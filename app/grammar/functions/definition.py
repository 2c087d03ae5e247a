"""The description of a built-in function, and the mapping state that a stateful one receives."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

MAX_VARIADIC_ARGUMENT_COUNT = 1_000_000


class OptionStacks(Protocol):
    """Named stacks of option lists, which last for one derivation."""

    def push_options(self, name: str, options: list[Any]) -> None:
        """Push `options` onto the stack `name`."""

    def pop_options(self, name: str) -> None:
        """Remove the top entry of the stack `name`, if it has one."""

    def peek_options(self, name: str) -> list[Any] | None:
        """Return the top entry of the stack `name`, or None if it is empty."""


class ChoiceSource(Protocol):
    """What a stateful function can ask of the mapper, which this package cannot import."""

    @property
    def stacks(self) -> OptionStacks:
        """The stacks of this derivation."""

    def choose(self, site: Any, modulus: int) -> int:
        """Read a codon for the choice at `site`, and return `codon mod modulus`."""

    def choose_chance(self, site: Any, probability: float) -> bool:
        """Read a codon for the choice at `site`, and return True with `probability`."""

    def get_band_offset(self) -> int:
        """Return the last codon's offset in the band of the weighted option that it chose, or 0."""

    def consume_steps(self, step_count: int) -> None:
        """Count `step_count` steps against the `max_steps` setting."""


@dataclass(frozen=True)
class BuiltinFunction:
    """A function or operator of the grammar language. Its arity is that of `call`."""

    call: Callable[..., Any]
    takes_state: bool = False  # `call` receives a ChoiceSource and the call site before its arguments
    reads_vector: bool = False  # its choices are coordinates: perturbed and interpolated, not resampled

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.call).parameters.values())[2 if self.takes_state else 0 :]

    @cached_property
    def _is_variadic(self) -> bool:
        return any(parameter.kind is parameter.VAR_POSITIONAL for parameter in self._parameters)

    @cached_property
    def arguments(self) -> tuple[str, ...]:
        """The argument names that an arity error shows."""
        return tuple(parameter.name for parameter in self._parameters)

    @cached_property
    def min_argument_count(self) -> int:
        """The number of arguments without a default."""
        return sum(parameter.default is parameter.empty for parameter in self._parameters) - self._is_variadic

    @cached_property
    def max_argument_count(self) -> int:
        """The number of arguments, including the optional ones."""
        return MAX_VARIADIC_ARGUMENT_COUNT if self._is_variadic else len(self._parameters)


def define_functions(
    calls: dict[str, Callable[..., Any]], *, takes_state: bool = False, reads_vector: bool = False
) -> dict[str, BuiltinFunction]:
    """Build a module's FUNCTIONS table from `calls`, which is keyed by the names in the grammar language."""
    return {name: BuiltinFunction(call, takes_state, reads_vector) for name, call in calls.items()}
