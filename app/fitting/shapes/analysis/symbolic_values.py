"""Symbolic values: numbers and texts that are functions of choices whose codons are not yet known."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....grammar.values import ExactNumber, format_value
from ....picture.svg.attribute_types import MAX_MAGNITUDE
from .errors import UnsupportedConstructError

MAX_OUTCOME_COUNT = 10_000  # of variables that are tabulated together: four decimal digits
MAX_RANGE_LENGTH = 100_000  # a longer range is subsampled to values that float32 can tell apart

# In text, a symbolic value is one placeholder character from a private-use plane of Unicode.
FIRST_PLACEHOLDER = 0xF0000
PLACEHOLDER_RANGE = "\U000f0000-\U000ffffd"  # for a character class


class CodonConstraint(NamedTuple):
    """One codon with a known outcome: `start <= codon % modulus < end`."""

    modulus: int
    start: int
    end: int

    @classmethod
    def from_remainder(cls, modulus: int, remainder: int) -> CodonConstraint:
        """Return the constraint `codon % modulus == remainder`."""
        return cls(modulus, remainder, remainder + 1)

    def matches(self, codon: int) -> bool:
        """Return whether `codon` satisfies the constraint."""
        return self.start <= codon % self.modulus < self.end


@dataclass(frozen=True, eq=False)
class SymbolicVariable:
    """An undecided choice, whose length is its number of outcomes.

    An outcome is one of `alternatives`, each a sequence of codons. If there are none, it is every `stride`th
    remainder of a single codon with `modulus`.
    """

    modulus: int = 0
    stride: int = 1
    alternatives: tuple[tuple[CodonConstraint, ...], ...] = ()

    def __len__(self) -> int:
        return len(self.alternatives) or math.ceil(self.modulus / self.stride)

    def get_constraints(self, outcome: int) -> tuple[CodonConstraint, ...]:
        """Return the constraint on each of the codons that select `outcome`."""
        if self.alternatives:
            return self.alternatives[outcome]
        return (CodonConstraint.from_remainder(self.modulus, outcome * self.stride),)

    def encode_outcome(self, outcome: int) -> list[int]:
        """Return the smallest codons that select `outcome`."""
        if self.alternatives:
            return [constraint.start for constraint in self.alternatives[outcome]]
        return [outcome * self.stride]

    def decode_outcome(self, codons: Sequence[int], offset: int) -> int | None:
        """Return the outcome that `codons` select from `offset` on, or None if there are too few."""
        if not self.alternatives:
            return codons[offset] % self.modulus // self.stride if offset < len(codons) else None
        for outcome, constraints in enumerate(self.alternatives):
            end = offset + len(constraints)
            if end <= len(codons) and all(
                map(CodonConstraint.matches, constraints, codons[offset:end], strict=False)
            ):
                return outcome
        return None


# The outcome of each of some variables.
type Assignment = dict[SymbolicVariable, int]
# What reads the codons on one execution path, in order.
type CodonPlan = Sequence[CodonConstraint | SymbolicVariable]


def match_codon_plan(plan: CodonPlan, codons: Sequence[int], offset: int) -> tuple[Assignment, int] | None:
    """Read `codons` from `offset` on by `plan`, and return the assignment and the next offset.

    Return None if they select another execution path, or run out.
    """
    assignment: Assignment = {}
    for entry in plan:
        if isinstance(entry, CodonConstraint):
            if offset >= len(codons) or not entry.matches(codons[offset]):
                return None
            offset += 1
        elif (outcome := entry.decode_outcome(codons, offset)) is None:
            return None
        else:
            assignment[entry] = outcome
            offset += len(entry.get_constraints(outcome))
    return assignment, offset


@dataclass(frozen=True, eq=False)
class LookupTable:
    """A value for every assignment of `variables`. `values` has an axis for each variable."""

    variables: tuple[SymbolicVariable, ...]
    values: NDArray[Any]

    def get_value(self, assignment: Assignment) -> Any:
        """Return the value under `assignment`."""
        return self.values[tuple(assignment[variable] for variable in self.variables)]


@dataclass(frozen=True, eq=False)
class LinearExpression:
    """A number that is the sum of `constant` and of numeric `terms`."""

    constant: float
    terms: tuple[LookupTable, ...] = ()

    def __add__(self, other: LinearExpression) -> LinearExpression:
        sums: dict[tuple[SymbolicVariable, ...], NDArray[Any]] = {}
        for term in (*self.terms, *other.terms):
            sums[term.variables] = sums.get(term.variables, 0) + term.values
        terms = tuple(LookupTable(variables, values) for variables, values in sums.items() if values.any())
        return LinearExpression(self.constant + other.constant, terms)

    def __mul__(self, factor: float) -> LinearExpression:
        terms = tuple(LookupTable(term.variables, term.values * factor) for term in self.terms if factor)
        return LinearExpression(self.constant * factor, terms)

    def __sub__(self, other: LinearExpression) -> LinearExpression:
        return self + other * -1

    def equals(self, other: LinearExpression | float) -> bool:
        """Return whether this equals `other` under every assignment."""
        difference = self - (other if isinstance(other, LinearExpression) else LinearExpression(other))
        return not difference.constant and not difference.terms

    def check_magnitude(self) -> LinearExpression:
        """Return self, or raise if the sanitiser could clamp it. The kernels rely on having no overflow."""
        if not abs(self.constant) + sum(np.abs(term.values).max() for term in self.terms) <= MAX_MAGNITUDE:
            raise UnsupportedConstructError(f"has a number beyond {MAX_MAGNITUDE:,}")
        return self

    def compute_lower_bound(self) -> float:
        """Return the sum of the constant and of each term's minimum."""
        return self.constant + sum(float(term.values.min()) for term in self.terms)


class SymbolTable:
    """Maps placeholder characters to symbolic values, and evaluates values that contain either."""

    def __init__(self) -> None:
        self._values: dict[str, LookupTable | LinearExpression] = {}

    def get_value(self, placeholder: str) -> LookupTable | LinearExpression | None:
        """Return the value of `placeholder`, or None if it is any other text."""
        return self._values.get(placeholder)

    def format_value(self, value: Any) -> str:
        """Return the text of `value`, with a new placeholder for each symbolic value in it."""
        if isinstance(value, list) and self.find_variables(value):
            points = (item if isinstance(item, list) else [item] for item in value)
            return " ".join(",".join(map(self.format_value, point)) for point in points)
        if not isinstance(value, LookupTable | LinearExpression):
            return format_value(value)
        self._values[placeholder := chr(FIRST_PLACEHOLDER + len(self._values))] = value
        return placeholder

    def find_variables(self, value: Any) -> tuple[SymbolicVariable, ...]:
        """Return the distinct variables on which `value` depends, in order of first use."""
        parts: Iterable[Any] = ()
        match value:
            case LookupTable():
                return value.variables
            case LinearExpression():
                parts = value.terms
            case list():
                parts = value
            case str() if not value.isascii():
                parts = map(self._values.get, value)
        return tuple(dict.fromkeys(variable for part in parts for variable in self.find_variables(part)))

    def substitute(self, value: Any, assignment: Assignment) -> Any:
        """Return the concrete value of `value` under `assignment`."""
        match value:
            case LookupTable():
                return value.get_value(assignment)
            case LinearExpression():
                total = value.constant + sum(term.get_value(assignment) for term in value.terms)
                return ExactNumber(round(total, 12))
            case list():
                return [self.substitute(item, assignment) for item in value]
            case str() if not value.isascii():
                replacements = {
                    ord(placeholder): format_value(self.substitute(self._values[placeholder], assignment))
                    for placeholder in self._values.keys() & value
                }
                return value.translate(replacements)
        return value

    def tabulate(self, function: Callable[..., Any], *arguments: Any) -> LookupTable:
        """Return the result of `function` for every assignment of the variables in `arguments`."""
        variables = self.find_variables(list(arguments))
        if (outcome_count := math.prod(map(len, variables))) > MAX_OUTCOME_COUNT:
            raise UnsupportedConstructError(
                f"combines several choices into one value that has over {MAX_OUTCOME_COUNT:,} outcomes"
            )
        values = np.empty(outcome_count, object)
        for index, assignment in enumerate(enumerate_assignments(variables)):
            values[index] = function(*self.substitute(list(arguments), assignment))
        return LookupTable(variables, values.reshape([len(variable) for variable in variables]))


def enumerate_assignments(variables: Sequence[SymbolicVariable]) -> Iterable[Assignment]:
    """Yield every assignment of `variables`, in row-major order."""
    combinations = product(*(range(len(variable)) for variable in variables))
    return (dict(zip(variables, outcomes, strict=True)) for outcomes in combinations)


def convert_to_linear(value: Any) -> LinearExpression | None:
    """Return `value` as a linear expression, or None if it is not always a number."""
    if isinstance(value, LookupTable) and all(isinstance(number, float) for number in value.values.flat):
        term = LookupTable(value.variables, value.values.astype(float))
        return LinearExpression(0, (term,)) if value.variables else LinearExpression(float(term.values))
    if isinstance(value, float):
        return LinearExpression(value)
    return value if isinstance(value, LinearExpression) else None


def apply_linear_operator(operator: str, operands: list[LinearExpression | None]) -> LinearExpression | None:
    """Apply `operator` to `operands`, or return None if the result is not linear."""
    match operator, operands:
        case "+", [LinearExpression() as left, LinearExpression() as right]:
            return left + right
        case "-", [LinearExpression() as left, LinearExpression() as right]:
            return left - right
        case "*", [LinearExpression() as left, LinearExpression(factor, ())]:
            return left * factor
        case "*", [LinearExpression(factor, ()), LinearExpression() as right]:
            return right * factor
        case "/", [LinearExpression() as left, LinearExpression(divisor, ())] if divisor:
            return left * (1 / divisor)
    return None
