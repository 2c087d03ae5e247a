"""The codon rules: how the remainder `codon mod modulus` decides each type of choice.

The rule compiler, the format templates, the table mapper and the fit's symbolic executor evaluate a grammar
over different values, but all take these rules from here. Stored chromosomes depend on every one of them.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from ..grammar.costs import compute_cost
from ..grammar.model import (
    Call,
    Choice,
    Constant,
    CountedRepeat,
    Grammar,
    Name,
    Node,
    ProbabilisticRepeat,
    Range,
    Rule,
    get_children,
)
from ..grammar.values import count_range_values, get_range_value

# Weight bands. A choice's modulus is the sum of its weights. An option's band is the interval of remainders
# that select it, whose length is the option's weight.


def compute_band_ends(weights: Iterable[int]) -> tuple[int, ...]:
    """Return the exclusive end of the band of each of `weights`. The last end is the modulus."""
    return tuple(accumulate(weights))


def get_band(band_ends: Sequence[int], index: int) -> range:
    """Return the remainders that select the option at `index`."""
    return range(band_ends[index - 1] if index else 0, band_ends[index])


def list_bands(weights: Iterable[int]) -> list[range]:
    """Return the remainders that select each option, given the options' `weights`."""
    band_ends = compute_band_ends(weights)
    return [get_band(band_ends, index) for index in range(len(band_ends))]


# find_band(band_ends, remainder) returns the index of the selected option. A wrapper would slow every choice.
find_band = bisect_right

# Percentages. An open repeat and a call of `chance` are choices between two bands: yes, then no.

PERCENT_MODULUS = 100
STOP_REMAINDER = PERCENT_MODULUS - 1  # ends an open repeat


def get_percent_weights(percent: int) -> tuple[int, int]:
    """Return the weights of yes and no for a choice that is yes with a probability of `percent`."""
    return percent, PERCENT_MODULUS - percent


def convert_to_percent(probability: float) -> float:
    """Return `probability` as a percentage, without the floating-point error of 0.07 * 100."""
    return round(probability * PERCENT_MODULUS, 9)


@lru_cache(maxsize=1_024)  # rounding is slow, and most probabilities are constants
def compute_chance_threshold(probability: float) -> int:
    """Return how many remainders, from 0 upwards, make `chance(probability)` true."""
    percent = convert_to_percent(probability)
    return PERCENT_MODULUS if percent > PERCENT_MODULUS else math.ceil(percent) if percent > 0 else 0


# Range steps. The modulus is the number of values, and the remainder is the index of one.


class RangeSteps(NamedTuple):
    """The values of a range. It reads a codon only if `value_count` is over 1."""

    low: float
    step: float
    value_count: int

    def get_value(self, remainder: int) -> float:
        """Return the value that `remainder` selects."""
        return get_range_value(self.low, self.step, remainder)


_count_range_values = lru_cache(maxsize=1_024)(count_range_values)  # most bounds are parameters


def compute_range_modulus(low: float, high: float, step: float) -> int:
    """Count the values of `low..high by step`. A reversed range, or one with no positive step, has `low`."""
    return count if step > 0 and (count := _count_range_values(low, high, step)) > 1 else 1


def resolve_constant_range(node: Node) -> RangeSteps | None:
    """Return the values of `node` if it is a range whose bounds and step are literal numbers."""
    match node:
        case Range(Constant(float(low)), Constant(float(high)), Constant(float(step))):
            return RangeSteps(low, step, compute_range_modulus(low, high, step))
    return None


# Growth. Past either budget, a choice that can grow the design reads no codon and takes the option that
# terminates soonest. The budgets affect pictures, so they are part of the format and are not settings.

DEPTH_BUDGET = 200  # nested rule calls
GROWTH_BUDGET = 2_000  # choices that can grow the design


def is_within_budgets(growth_count: int, depth: int) -> bool:
    """Return whether growing choice number `growth_count`, from 1, reads a codon at call depth `depth`."""
    return growth_count <= GROWTH_BUDGET and depth <= DEPTH_BUDGET


def can_grow(grammar: Grammar, node: Node) -> bool:
    """Return whether `node` can lead to recursion or to an open repeat."""
    if isinstance(node, ProbabilisticRepeat) or (
        isinstance(node, Name | Call) and node.name in grammar.unbounded_rules
    ):
        return True
    return any(can_grow(grammar, child) for child in get_children(node))


def has_growing_count(grammar: Grammar, repeat: CountedRepeat) -> bool:
    """Return whether the count of `repeat` is a growing choice. Past a budget it is its lower bound."""
    return isinstance(repeat.count, Range) and can_grow(grammar, repeat.body)


def find_terminating_remainder(
    grammar: Grammar, rule: Rule, choice: Choice, local_names: Iterable[str] = ()
) -> int | None:
    """Return the remainder that selects the option of `choice` that terminates soonest.

    Return None if `choice`, which is in `rule`, cannot grow. Names in `local_names` shadow rules.
    """
    if rule.name not in grammar.unbounded_rules or not can_grow(grammar, choice):
        return None
    ranks = [
        (not weight, compute_cost(option, grammar.costs, frozenset(local_names)), can_grow(grammar, option))
        for option, weight in zip(choice.options, choice.weights, strict=True)
    ]
    return get_band(compute_band_ends(choice.weights), ranks.index(min(ranks))).start


# Stack operations. They read no codon.


class SymbolStacks(dict[str, list[list[Any]]]):
    """Tracery's saved values: for each name, a stack of lists of options."""

    __slots__ = ()

    def push_options(self, name: str, options: list[Any]) -> None:
        """Push `options` on the stack `name`."""
        self.setdefault(name, []).append(options)

    def pop_options(self, name: str) -> None:
        """Remove the top of the stack `name`. Popping an empty stack is not an error."""
        del self.setdefault(name, [])[-1:]

    def peek_options(self, name: str) -> list[Any] | None:
        """Return the top of the stack `name`, or None if the stack is empty."""
        return stack[-1] if (stack := self.get(name)) else None
