"""Evaluates part of a grammar as the mapper would, but keeps each choice of a number or a colour symbolic.

Any other choice is a branch, and `execute_all_paths` takes each of its alternatives in turn.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, assert_never

import numpy as np

from ....grammar import functions
from ....grammar.functions.choices import format_missing_symbol
from ....grammar.functions.lists import get_item, require_list
from ....grammar.model import (
    Call,
    Choice,
    Concatenation,
    Constant,
    CountedRepeat,
    For,
    If,
    Let,
    List,
    Name,
    Node,
    Pattern,
    ProbabilisticRepeat,
    Range,
    Rule,
)
from ....grammar.validation import find_called_rule
from ....grammar.values import format_value
from ....mapping.semantics import (
    DEPTH_BUDGET,
    RangeSteps,
    can_grow,
    compute_chance_threshold,
    compute_range_modulus,
    get_percent_weights,
    has_growing_count,
    list_bands,
)
from ....mapping.state import EVALUATION_ERRORS
from ....picture.svg import css_colour
from ....picture.svg.attribute_types import NUMBER_PATTERN
from .context import AnalysisContext, TrackedStacks
from .errors import UnsupportedConstructError, UnsupportedGrammarError
from .symbolic_values import (
    MAX_OUTCOME_COUNT,
    MAX_RANGE_LENGTH,
    PLACEHOLDER_RANGE,
    CodonConstraint,
    CodonPlan,
    LinearExpression,
    LookupTable,
    SymbolicVariable,
    apply_linear_operator,
    convert_to_linear,
    enumerate_assignments,
)

# The value of each local name of the grammar.
type Scope = dict[str, Any]
# An option of a choice, with the constraint on the codon that selects it.
type Alternative = tuple[CodonConstraint, Node]

STACK_FUNCTIONS = ("push", "pop", "pushed", "recall")
MAX_PATH_COUNT = 256  # each path is a shape type, and the search tries all types for each new shape
MAX_TEXT_LENGTH = 1_000_000  # enough for 75,000 slots
_UNBOUNDED_REASON = "lets one shape grow without end"
_NUMERIC_TOKEN = re.compile(f"{NUMBER_PATTERN}%?|[0-9a-fA-F]{{1,2}}")
_PLACEHOLDER = re.compile(f"[{PLACEHOLDER_RANGE}]")


class _BranchRequiredError(Exception):
    """An option branches or modifies a stack, so its choice cannot be one symbolic variable."""


class SymbolicExecutor:
    """Evaluates nodes along one execution path, and records in `codon_plan` what reads each codon."""

    def __init__(
        self,
        context: AnalysisContext,
        rule_name: str,
        stacks: TrackedStacks,
        path_prefix: list[int] | None = None,
        depth: int = 0,
    ) -> None:
        """`path_prefix` has the alternative to take at each branch; later branches take their first.

        With None, the executor evaluates one option of a symbolic choice, and must not branch.
        """
        self.context, self.grammar, self.symbols = context, context.grammar, context.symbols
        self.rule_name, self.stacks, self.path_prefix, self.depth = rule_name, stacks, path_prefix, depth
        self.branches: list[tuple[int, int]] = []  # the index that was taken, and the count of alternatives
        self.codon_plan: list[Any] = []

    def evaluate(self, node: Node, scope: Scope) -> Any:
        """Return the value of `node` in `scope`, or raise UnsupportedGrammarError for the current rule."""
        try:
            self.context.consume_steps(1)
            match node:
                case Constant():
                    return self._evaluate_constant(node)
                case Name():
                    return self._evaluate_name(node, scope)
                case Concatenation():
                    return self._join_texts(self.evaluate_text(part, scope) for part in node.parts)
                case Range():
                    return self._evaluate_range(node, scope)
                case Call():
                    return self._evaluate_call(node, scope)
                case Choice():
                    return self._evaluate_choice(node, scope)
                case List():
                    return self._evaluate_list(node, scope)
                case Let():
                    return self._evaluate_let(node, scope)
                case If():
                    condition = self._require_constant(self.evaluate(node.condition, scope), "a condition")
                    return self.evaluate(node.then if condition else node.otherwise, scope)
                case For():
                    return self._evaluate_for(node, scope)
                case CountedRepeat():
                    return self._evaluate_counted_repeat(node, scope)
                case ProbabilisticRepeat():
                    return self._evaluate_probabilistic_repeat(node, scope)
                case _:
                    assert_never(node)
        except UnsupportedConstructError as error:
            raise UnsupportedGrammarError(self.rule_name, error.reason) from None
        except EVALUATION_ERRORS:
            reason = "computes a value that the search cannot follow"
            raise UnsupportedGrammarError(self.rule_name, reason) from None

    def evaluate_text(self, node: Node, scope: Scope) -> str:
        """Return the text of `node` in `scope`, with placeholders for symbolic values."""
        return self.symbols.format_value(self.evaluate(node, scope))

    def call_rule(self, rule: Rule, arguments: Sequence[Any]) -> Any:
        """Return the value of `rule` for `arguments`."""
        if self.depth > 2 * DEPTH_BUDGET:
            raise UnsupportedConstructError("is nested too deeply")
        caller, self.rule_name, self.depth = self.rule_name, rule.name, self.depth + 1
        value = self.evaluate(rule.body, dict(zip(rule.arguments, arguments, strict=True)))
        self.rule_name, self.depth = caller, self.depth - 1
        return value

    def _select_branch(self, constraints: Sequence[CodonConstraint]) -> int:
        """Return the index of the one of `constraints` that this path takes, and add that one to the plan."""
        if self.path_prefix is None:
            raise _BranchRequiredError
        index = self.path_prefix[len(self.branches)] if len(self.branches) < len(self.path_prefix) else 0
        self.branches.append((index, len(constraints)))
        self.codon_plan.append(constraints[index])
        return index

    def _evaluate_branch(self, alternatives: Sequence[Alternative], scope: Scope) -> Any:
        """Evaluate the one of `alternatives` that this path takes."""
        index = self._select_branch([constraint for constraint, _ in alternatives])
        return self.evaluate(alternatives[index][1], scope)

    def _require_constant(self, value: Any, description: str) -> Any:
        """Return `value` as a concrete value. If it is symbolic, raise an error that names `description`."""
        if self.symbols.find_variables(value):
            raise UnsupportedConstructError(f"has {description} that depends on another choice")
        return value.constant if isinstance(value, LinearExpression) else value

    def _join_texts(self, texts: Iterator[str]) -> str:
        """Concatenate `texts`, but stop evaluating them at MAX_TEXT_LENGTH."""
        parts, length = [], 0
        for text in texts:
            if (length := length + len(text)) > MAX_TEXT_LENGTH:
                raise UnsupportedConstructError("writes too much text to be a background and flat shapes")
            parts.append(text)
        return "".join(parts)

    def _evaluate_constant(self, node: Constant) -> Any:
        if isinstance(node.value, str):
            if _PLACEHOLDER.search(node.value):
                raise UnsupportedConstructError("writes a private-use character")
            self.context.rules_by_literal[node.value] = self.rule_name
        return node.value

    def _evaluate_list(self, node: List, scope: Scope) -> list[Any]:
        return [self.evaluate(child, scope) for child in node.items]

    def _evaluate_range_steps(self, node: Range, scope: Scope) -> RangeSteps:
        low, high, step = (
            self._require_constant(self.evaluate(child, scope), "a range")
            for child in (node.low, node.high, node.step)
        )
        return RangeSteps(low, step, compute_range_modulus(low, high, step))

    def _evaluate_range(self, node: Range, scope: Scope) -> Any:
        low, step, value_count = steps = self._evaluate_range_steps(node, scope)
        if value_count == 1:
            return steps.get_value(0)
        variable = SymbolicVariable(value_count, math.ceil(value_count / MAX_RANGE_LENGTH))
        self.codon_plan.append(variable)
        self.context.consume_steps(len(variable) // 100)
        values = low + step * np.arange(0, value_count, variable.stride)  # get_value, before its rounding
        return LinearExpression(0, (LookupTable((variable,), values),))

    def _evaluate_choice(self, node: Choice, scope: Scope) -> Any:
        if can_grow(self.grammar, node):
            raise UnsupportedConstructError(_UNBOUNDED_REASON)
        alternatives = list_alternatives(node)
        if (table := self._tabulate_choice(alternatives, scope)) is not None:
            return table
        return self._evaluate_branch(alternatives, scope)

    def _tabulate_choice(self, alternatives: Sequence[Alternative], scope: Scope) -> LookupTable | None:
        """Return `alternatives` as one variable, if their outcomes are few and all numbers or all colours."""
        constraint_sequences: list[tuple[CodonConstraint, ...]] = []
        values: list[Any] = []
        for constraint, option in alternatives:
            executor = SymbolicExecutor(self.context, self.rule_name, self.stacks, depth=self.depth)
            try:
                value = executor.evaluate(option, scope)
            except _BranchRequiredError:
                return None
            variables = [entry for entry in executor.codon_plan if isinstance(entry, SymbolicVariable)]
            outcome_count = math.prod(map(len, variables))
            if (
                len(values) + outcome_count > MAX_OUTCOME_COUNT
                or not set(self.symbols.find_variables(value)) <= set(variables)
                or isinstance(value, list)
                or (isinstance(value, str) and re.search('[<>="]', value))
            ):
                return None
            self.context.consume_steps(outcome_count)
            for assignment in enumerate_assignments(variables):
                constraints = (
                    entry.get_constraints(assignment[entry])
                    if isinstance(entry, SymbolicVariable)
                    else (entry,)
                    for entry in executor.codon_plan
                )
                constraint_sequences.append(sum(constraints, (constraint,)))
                values.append(self.symbols.substitute(value, assignment))
        if any(isinstance(value, list) for value in values):
            return None
        if not _are_homogeneous([format_value(value).strip() for value in values]):
            return None
        self.codon_plan.append(variable := SymbolicVariable(alternatives=tuple(constraint_sequences)))
        return LookupTable((variable,), np.array(values, object))

    def _evaluate_count(self, count: Node, body: Node, scope: Scope) -> Any:
        """Evaluate the `count` of a repeat of `body`. Each value of a range is a branch."""
        if not isinstance(count, Range):
            return self._require_constant(self.evaluate(count, scope), "a count")
        steps = self._evaluate_range_steps(count, scope)
        if steps.value_count == 1:
            return steps.get_value(0)
        remainders = range(min(steps.value_count, MAX_PATH_COUNT + 1))
        constraints = [
            CodonConstraint.from_remainder(steps.value_count, remainder) for remainder in remainders
        ]
        return steps.get_value(self._select_branch(constraints))

    def _evaluate_counted_repeat(self, node: CountedRepeat, scope: Scope) -> Any:
        if has_growing_count(self.grammar, node):
            raise UnsupportedConstructError(_UNBOUNDED_REASON)
        count = int(self._evaluate_count(node.count, node.body, scope))
        return self._join_texts(self.evaluate_text(node.body, scope) for _ in range(count))

    def _evaluate_probabilistic_repeat(self, node: ProbabilisticRepeat, scope: Scope) -> Any:
        raise UnsupportedConstructError(_UNBOUNDED_REASON)

    def _evaluate_let(self, node: Let, scope: Scope) -> Any:
        for pattern, value in node.bindings:
            scope = _bind_pattern(scope, pattern, self.evaluate(value, scope))
        return self.evaluate(node.body, scope)

    def _evaluate_for(self, node: For, scope: Scope) -> Any:
        if isinstance(node.items, List):
            source: Any = self._evaluate_list(node.items, scope)
        else:
            source = self._evaluate_count(node.items, node.body, scope)
        values = map(float, range(int(source))) if isinstance(source, float) else require_list(source)
        results = [
            self._evaluate_for_body(node, _bind_pattern(scope, node.pattern, value)) for value in values
        ]
        if node.gather == "text":
            return self._join_texts(map(self.symbols.format_value, results))
        return results if node.gather == "list" else [value for result in results for value in result]

    def _evaluate_for_body(self, node: For, scope: Scope) -> Any:
        return self.evaluate(node.body, scope)

    def _evaluate_name(self, node: Name, scope: Scope) -> Any:
        if node.name in scope:
            if scope[node.name] is None:  # the variable of a repeat of shapes
                raise UnsupportedConstructError(
                    f"uses '{node.name}', so a shape depends on its index in the repeat"
                )
            return scope[node.name]
        if node.name in self.grammar.parameters:
            self.context.shapes_parameter_use_count += node.name == "shapes"
            return self.context.values[node.name]
        if (rule := self.grammar.rules.get(node.name)) is None:
            return functions.CONSTANTS[node.name]
        return self._evaluate_shared_value(rule) if rule.is_memoised else self.call_rule(rule, ())

    def _evaluate_shared_value(self, rule: Rule) -> Any:
        """Return the value of `rule`, which is chosen once. Within a shape it must be a constant."""
        values, plan_length = self.context.values, len(self.codon_plan)
        value = values[rule.name] if rule.name in values else self.call_rule(rule, ())
        if len(self.codon_plan) > plan_length or self.symbols.find_variables(value):
            raise UnsupportedGrammarError(
                rule.name, "is chosen once for all shapes, so they are not independent"
            )
        values[rule.name] = value
        return value

    def _pick_item(self, items: list[Any]) -> Any:
        """Evaluate `pick(items)` as an unweighted choice."""
        if len(items) <= 1:
            return get_item(items, 0)
        scope = {str(index): value for index, value in enumerate(items)}
        return self.evaluate(Choice(tuple(Name(name, 0) for name in scope), (1,) * len(items)), scope)

    def _call_stack_function(self, function_name: str, stack_name: str, *options: Any) -> Any:
        """Evaluate one of STACK_FUNCTIONS on the stack `stack_name`."""
        if function_name in ("pushed", "recall"):
            top = self.stacks.peek_options(stack_name)
            if function_name == "pushed":
                return float(top is not None)
            return format_missing_symbol(stack_name) if top is None else self._pick_item(top)
        if self.path_prefix is None:
            raise _BranchRequiredError
        if function_name == "push":
            self.stacks.push_options(stack_name, list(options))
        else:
            self.stacks.pop_options(stack_name)
        return ""

    def _evaluate_call(self, node: Call, scope: Scope) -> Any:
        arguments = [self.evaluate(argument, scope) for argument in node.arguments]
        if rule := find_called_rule(node, self.grammar.rules):
            return self.call_rule(rule, arguments)
        function = functions.find_function(node.name)
        assert function is not None  # validation rejects unknown names
        if node.name == "pick":
            return self._pick_item(require_list(arguments[0]))
        if node.name == "chance":
            threshold = compute_chance_threshold(self._require_constant(arguments[0], "a probability"))
            choice = Choice((Constant(1.0), Constant(0.0)), get_percent_weights(threshold))
            return self._evaluate_branch(list_alternatives(choice), scope)
        if node.name in STACK_FUNCTIONS:
            stack_name = self._require_constant(arguments[0], "a stack name")
            return self._call_stack_function(node.name, stack_name, *arguments[1:])
        if function.takes_state:
            raise UnsupportedConstructError(f"calls '{node.name}', which the search cannot follow")
        if not self.symbols.find_variables(arguments):
            return function.call(*self.symbols.substitute(arguments, {}))
        if (result := apply_linear_operator(node.name, [*map(convert_to_linear, arguments)])) is not None:
            return result
        table = self.symbols.tabulate(function.call, *arguments)
        self.context.consume_steps(table.values.size)
        return table


def list_constraints(weights: Sequence[int]) -> list[CodonConstraint]:
    """Return the constraint that selects each option of a choice with `weights`."""
    modulus = sum(weights)
    return [CodonConstraint(modulus, band.start, band.stop) for band in list_bands(weights)]


def list_alternatives(choice: Choice) -> list[Alternative]:
    """Return the options of `choice` that have a non-zero weight, each with its constraint."""
    alternatives = zip(list_constraints(choice.weights), choice.options, strict=True)
    return [(constraint, option) for constraint, option in alternatives if constraint.start < constraint.end]


def _bind_pattern(scope: Scope, pattern: Pattern, value: Any) -> Scope:
    return scope | dict(zip(pattern, [value] if len(pattern) == 1 else require_list(value), strict=True))


def _are_homogeneous(tokens: list[str]) -> bool:
    """Return whether `tokens` are all numbers or hex digits, or all colours of one opacity."""
    if all(map(_NUMERIC_TOKEN.fullmatch, tokens)):
        return True
    colours = list(map(css_colour.parse_colour, tokens))
    return all(colours) and len({colour[1] for colour in colours if colour}) == 1


def execute_all_paths(
    context: AnalysisContext, rule_name: str, node: Node, scope: Scope
) -> Iterator[tuple[str, CodonPlan]]:
    """Yield the text and the codon plan of each execution path of `node`, which is in `rule_name`."""
    path_prefix: list[int] = []
    inherited_names: set[str] = set()
    modified_names: set[str] = set()
    for _ in range(MAX_PATH_COUNT):
        executor = SymbolicExecutor(context, rule_name, TrackedStacks(context.initial_stacks), path_prefix)
        yield executor.evaluate_text(node, scope), executor.codon_plan
        inherited_names |= executor.stacks.inherited_names
        modified_names |= executor.stacks.modified_names
        if shared_names := inherited_names & modified_names:
            raise UnsupportedGrammarError(
                rule_name, f"passes '{min(shared_names)}' from one shape to the next"
            )
        branches = executor.branches
        while branches and branches[-1][0] + 1 == branches[-1][1]:
            branches.pop()
        if not branches:
            return
        path_prefix = [*(index for index, _ in branches[:-1]), branches[-1][0] + 1]
    raise UnsupportedGrammarError(rule_name, f"makes more than {MAX_PATH_COUNT} types of shape")
