"""Symbolically executes a whole picture down to its repeat of shapes, leaving a slot for each shape.

The repeat may be written as a count, an open repeat, a recursive list or one name many times over.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ....grammar.model import (
    Call,
    Choice,
    Constant,
    CountedRepeat,
    For,
    If,
    Name,
    Node,
    ProbabilisticRepeat,
    Range,
    Rule,
    get_children,
)
from ....mapping.semantics import (
    PERCENT_MODULUS,
    can_grow,
    get_percent_weights,
    has_growing_count,
    is_within_budgets,
)
from ....picture.svg.allowlist import GRAPHICS_TAGS
from .context import AnalysisContext, TrackedStacks, copy_stacks
from .errors import UnsupportedConstructError, UnsupportedGrammarError
from .symbolic_executor import Scope, SymbolicExecutor, list_alternatives, list_constraints
from .symbolic_values import CodonConstraint

SLOT_TAG = "shape-slot"
SLOT = None  # in a codon plan: the codons of one shape
GLOBAL_CHOICE_REASON = "makes a choice for the whole picture other than the background's colour"
_GRAPHICS_START_TAG = re.compile(rf"<(?:{'|'.join(GRAPHICS_TAGS)})(?![\w-])", re.I)
_ADJACENT_SLOTS = re.compile(rf"(?:<{SLOT_TAG}/>\s*+)++")


@dataclass
class ShapePlaceholder:
    """The node that generates the shape in a slot, with its rule and its scope."""

    rule_name: str
    node: Node
    scope: Scope


class LayoutExecutor(SymbolicExecutor):
    """Replaces each node that draws exactly one element by a slot, unless its rule is in `inlined_rules`.

    Where codons decide the number of slots, it aims for `target_slot_count`.
    """

    def __init__(
        self, context: AnalysisContext, target_slot_count: int, inlined_rules: frozenset[str]
    ) -> None:
        super().__init__(context, context.grammar.start, TrackedStacks({}), path_prefix=[])
        self.target_slot_count, self.inlined_rules = target_slot_count, inlined_rules
        # The key of a slot is the name of its rule, or else the id of its node.
        self.placeholders: dict[str | int, ShapePlaceholder] = {}
        self.slot_counts: Counter[str | int] = Counter()
        self.repeated_keys: set[str | int] = set()
        self.uses_stacks_after_first_slot = False
        self.is_counted_by_shapes_parameter = False
        self._growth_count = 0
        self._element_counts: dict[str, float] = {}  # by rule

    def _count_max_elements(self, node: Node) -> float:
        """Return how many elements `node` can draw. Any repeat of an element counts as infinite."""
        match node:
            case Constant(value):
                return len(_GRAPHICS_START_TAG.findall(str(value)))
            case Choice() | If():
                return max(map(self._count_max_elements, get_children(node)))
            case CountedRepeat(body) | ProbabilisticRepeat(body) | For(body=body):
                return math.inf if self._count_max_elements(body) else 0
            case Name(name) | Call(name) if name in self.grammar.rules:
                if name not in self._element_counts:
                    self._element_counts[name] = 0
                    count = self._count_max_elements(self.grammar.rules[name].body)
                    self._element_counts[name] = (
                        math.inf if count and name in self.grammar.unbounded_rules else count
                    )
                return self._element_counts[name] + sum(map(self._count_max_elements, get_children(node)))
        return sum(map(self._count_max_elements, get_children(node)))

    def _add_slot(self, node: Node, scope: Scope, *, is_repeated: bool) -> str:
        """Record a slot for the shape that `node` draws, and return the slot's markup."""
        key = node.name if isinstance(node, Name) else id(node)
        rule_name = key if isinstance(key, str) else self.rule_name
        placeholder = self.placeholders.setdefault(key, ShapePlaceholder(rule_name, node, scope))
        if not isinstance(node, Name) and any(
            value is not placeholder.scope.get(name) for name, value in scope.items()
        ):
            raise UnsupportedConstructError(
                "gives each shape its own local values, so the shapes are not alike"
            )
        self.context.consume_steps(1)
        self.slot_counts[key] += 1
        if self.slot_counts[key] == 1:
            self.context.initial_stacks = copy_stacks(self.stacks)
        self.uses_stacks_after_first_slot |= self.stacks != self.context.initial_stacks
        if is_repeated or self.slot_counts[key] > 1:
            self.repeated_keys.add(key)
        self.codon_plan.append(SLOT)
        return f"<{SLOT_TAG}/>"

    def _evaluate_iteration(self, body: Node, scope: Scope) -> str:
        """Return a slot if `body` draws one element, and otherwise its text."""
        if self._count_max_elements(body) == 1:
            return self._add_slot(body, scope, is_repeated=True)
        return self.evaluate_text(body, scope)

    def _count_missing_slots(self) -> int:
        return self.target_slot_count - self.slot_counts.total()

    def _count_growth(self) -> bool:
        """As MappingState.count_growth."""
        self._growth_count += 1
        return is_within_budgets(self._growth_count, self.depth)

    def _join_texts(self, texts: Iterator[str]) -> str:
        """Also merge adjacent slots into one element, which keeps the text short."""
        return _ADJACENT_SLOTS.sub(f"<{SLOT_TAG}/>", super()._join_texts(texts))

    def _select_branch(self, constraints: Sequence[CodonConstraint]) -> int:
        if len(constraints) > 1:
            raise UnsupportedConstructError(GLOBAL_CHOICE_REASON)
        self.codon_plan.append(constraints[0])
        return 0

    def _evaluate_count(self, count: Node, body: Node, scope: Scope) -> Any:
        if not self._count_max_elements(body):
            return super()._evaluate_count(count, body, scope)
        if isinstance(count, Name) and count.name == "shapes" and "shapes" in self.grammar.parameters:
            self.is_counted_by_shapes_parameter = "shapes" not in scope
        if not isinstance(count, Range):
            return super()._evaluate_count(count, body, scope)
        low, step, value_count = steps = self._evaluate_range_steps(count, scope)
        if value_count == 1:
            return steps.get_value(0)
        remainder = min(max(int((self._count_missing_slots() - low) / step), 0), value_count - 1)
        self.codon_plan.append(CodonConstraint.from_remainder(value_count, remainder))
        return steps.get_value(remainder)

    def _call_stack_function(self, function_name: str, stack_name: str, *options: Any) -> Any:
        self.uses_stacks_after_first_slot |= bool(self.slot_counts) and function_name != "pop"
        return super()._call_stack_function(function_name, stack_name, *options)

    def _evaluate_shared_value(self, rule: Rule) -> Any:
        if rule.name not in self.context.values:
            self.context.values[rule.name] = self.call_rule(rule, ())
        return self.context.values[rule.name]

    def _evaluate_for_body(self, node: For, scope: Scope) -> Any:
        if self._count_max_elements(node.body) != 1:
            return super()._evaluate_for_body(node, scope)
        return self._add_slot(node.body, scope | dict.fromkeys(node.pattern), is_repeated=True)

    def _evaluate_name(self, node: Name, scope: Scope) -> Any:
        rule = None if node.name in scope else self.grammar.rules.get(node.name)
        if (
            rule
            and not rule.is_memoised
            and rule.name not in self.inlined_rules
            and self._count_max_elements(node) == 1
        ):
            return self._add_slot(node, scope, is_repeated=False)
        return super()._evaluate_name(node, scope)

    def _evaluate_counted_repeat(self, node: CountedRepeat, scope: Scope) -> Any:
        count_node = node.count
        if (
            isinstance(count_node, Range)
            and has_growing_count(self.grammar, node)
            and not self._count_growth()
        ):
            count_node = count_node.low
        count = int(self._evaluate_count(count_node, node.body, scope))
        return self._join_texts(self._evaluate_iteration(node.body, scope) for _ in range(count))

    def _evaluate_probabilistic_repeat(self, node: ProbabilisticRepeat, scope: Scope) -> Any:
        if not self._count_max_elements(node.body):
            raise UnsupportedConstructError("has an open repeat of something other than shapes")
        continue_constraint, stop_constraint = list_constraints(get_percent_weights(node.percent))
        texts = [self._evaluate_iteration(node.body, scope)] if node.min_count else []
        while self._count_growth():
            if node.percent < PERCENT_MODULUS and (node.percent <= 0 or self._count_missing_slots() <= 0):
                self.codon_plan.append(stop_constraint)
                break
            self.codon_plan.append(continue_constraint)
            texts.append(self._evaluate_iteration(node.body, scope))
        return self._join_texts(iter(texts))

    def _evaluate_choice(self, node: Choice, scope: Scope) -> Any:
        if not self._count_max_elements(node):
            return super()._evaluate_choice(node, scope)
        alternatives = sorted(list_alternatives(node), key=lambda pair: self._count_max_elements(pair[1]))
        element_counts = [self._count_max_elements(option) for _, option in alternatives]
        if not can_grow(self.grammar, node) or element_counts.count(math.inf) != 1 or element_counts[0] > 1:
            return self._evaluate_branch(alternatives, scope)
        # A recursive list. It must end within the budgets, past which the mapper would read no codon.
        if not self._count_growth():
            raise UnsupportedConstructError("branches too often to be a list of shapes")
        next_slot_count = max(self.slot_counts.total() + 1, self._growth_count) + element_counts[0]
        # The next choice is one rule call deeper, or up to three through other rules.
        should_recurse = next_slot_count <= self.target_slot_count and is_within_budgets(
            self._growth_count + 1, self.depth + 3
        )
        constraint, option = alternatives[-1 if should_recurse else 0]
        self.codon_plan.append(constraint)
        return self.evaluate(option, scope)


def execute_layout(
    context: AnalysisContext, target_slot_count: int
) -> tuple[str, LayoutExecutor, ShapePlaceholder]:
    """Return the picture's text with a SLOT_TAG element for its shapes, the executor, and the slots' node."""
    start = context.grammar.rules[context.grammar.start]
    parameter_values, inlined_rules = context.values, frozenset[str]()
    while True:
        context.values, context.shapes_parameter_use_count = parameter_values.copy(), 0
        context.initial_stacks = {}
        executor = LayoutExecutor(context, target_slot_count, inlined_rules)
        text = context.symbols.format_value(executor.call_rule(start, ()))
        # A rule that draws one element, and is used once, is part of the background.
        if not (
            single_use_rules := {str(key) for key in executor.placeholders.keys() - executor.repeated_keys}
        ):
            break
        inlined_rules |= single_use_rules
    placeholders = list(executor.placeholders.values())
    if not placeholders:
        raise UnsupportedGrammarError(start.name, "has no repeat of single shapes")
    if executor.uses_stacks_after_first_slot:
        raise UnsupportedGrammarError(start.name, "saves or recalls a value between one shape and the next")
    if len(placeholders) > 1:
        reason = f"is a second repeat of shapes, after that of '{placeholders[0].rule_name}'"
        raise UnsupportedGrammarError(placeholders[1].rule_name, reason)
    return text, executor, placeholders[0]
