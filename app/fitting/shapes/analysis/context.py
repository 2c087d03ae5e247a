"""The state that the symbolic executions of one grammar share."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ....grammar.model import Grammar
from ....mapping.semantics import SymbolStacks
from .errors import UnsupportedConstructError, UnsupportedGrammarError
from .symbolic_values import SymbolTable

MAX_STEP_COUNT = 200_000  # nodes and table entries evaluated, which keeps a rejection under a second

type StackSnapshot = dict[str, list[list[Any]]]


def copy_stacks(stacks: StackSnapshot) -> StackSnapshot:
    """Return a copy of `stacks` that pushes and pops on the original do not affect."""
    return {name: stack.copy() for name, stack in stacks.items()}


class TrackedStacks(SymbolStacks):
    """Stacks that record which names are modified and which inherited. A name with both links shapes."""

    def __init__(self, initial: StackSnapshot) -> None:
        super().__init__(copy_stacks(initial))
        self.modified_names: set[str] = set()
        self.inherited_names: set[str] = set()  # of the stacks whose `initial` content was used
        self._push_counts: Counter[str] = Counter()  # the entries on each stack that are not from `initial`

    def push_options(self, name: str, options: list[Any]) -> None:
        super().push_options(name, options)
        self._push_counts[name] += 1
        self.modified_names.add(name)

    def pop_options(self, name: str) -> None:
        self._record_read(name)
        super().pop_options(name)
        self._push_counts[name] = max(self._push_counts[name] - 1, 0)
        self.modified_names.add(name)

    def peek_options(self, name: str) -> list[Any] | None:
        self._record_read(name)
        return super().peek_options(name)

    def _record_read(self, name: str) -> None:
        if not self._push_counts[name]:
            self.inherited_names.add(name)


@dataclass
class AnalysisContext:
    """The state of the analysis of `grammar`."""

    grammar: Grammar
    values: dict[str, Any]  # the parameters, then the values that are chosen once
    symbols: SymbolTable = field(default_factory=SymbolTable)
    rules_by_literal: dict[str, str] = field(default_factory=dict)  # for `attribute_error_to_rule`
    initial_stacks: StackSnapshot = field(default_factory=dict)  # at the start of each shape
    shapes_parameter_use_count: int = 0
    step_count: int = 0

    def consume_steps(self, step_count: int) -> None:
        """Add `step_count` to the total, and raise UnsupportedConstructError past MAX_STEP_COUNT."""
        self.step_count += step_count
        if self.step_count > MAX_STEP_COUNT:
            raise UnsupportedConstructError("takes too many steps to be a repeat of flat shapes")

    def attribute_error_to_rule(
        self, error: UnsupportedConstructError, default_rule: str
    ) -> UnsupportedGrammarError:
        """Attribute `error` to the rule of the latest literal that has its fragment, or to `default_rule`."""
        fragment = error.fragment.lower()
        literals = reversed(self.rules_by_literal.items())
        rules = (rule for text, rule in literals if fragment and fragment in text.lower())
        return UnsupportedGrammarError(next(rules, default_rule), error.reason)
