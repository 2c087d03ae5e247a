"""The fast path for context-free grammars: mapping by lookup table, with no log and no tree.

Each choice is a ChoicePoint, whose table has an Expansion for each remainder. A design is a pre-order list of
expansions, in which a subtree is a slice, so evolution/operators/context_free.py can splice subtrees.
Any design that a growth budget might affect falls back to the compiled rules, which alone apply the budgets.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from ..grammar.model import Choice, Concatenation, Constant, Grammar, Name, Node, Range, Rule, get_children
from ..grammar.values import format_value
from ..settings import check_limit
from .codons import wrap_codons
from .compiler.compiled_grammar import CompiledGrammar, compile_grammar
from .derivation import Derivation, GrammarSite
from .format_template import MAX_TEMPLATE_SIZE
from .semantics import (
    DEPTH_BUDGET,
    GROWTH_BUDGET,
    RangeSteps,
    find_terminating_remainder,
    resolve_constant_range,
)

MAX_CODON_COUNT = 4_000
MAX_CACHED_EXPANSION_COUNT = 1_000  # of one choice point, which may be a range of millions of values
MAX_EXPANSION_SIZE = 2 * MAX_TEMPLATE_SIZE  # characters plus grammar nodes


class ExpansionTooLargeError(Exception):
    """An expansion exceeds MAX_EXPANSION_SIZE."""


@dataclass(slots=True, eq=False)
class ChoicePoint:
    """A choice or a range in the grammar."""

    site: GrammarSite
    modulus: int
    terminating_remainder: int | None  # None if the choice cannot grow
    options: Sequence[Node] | RangeSteps
    expansions: dict[int, Expansion] = field(default_factory=dict)  # by remainder, built on first use


class Expansion(str):
    """The text of an option, up to its first choice point. Joining a design's expansions gives its text."""

    __slots__ = ("choice_point", "depth", "remainder", "successors")

    def __init__(self, text: str):
        self.choice_point: ChoicePoint | None = None  # None for the start rule, and for text after a choice
        self.remainder = 0
        self.successors: tuple[Expansion | ChoicePoint, ...] = ()  # in reverse, to be pushed on a stack
        self.depth = 0  # in rule calls, of the deepest successor that can grow


class _TableDerivation(Derivation):
    """A derivation that keeps its expansions, and computes its log with the compiled rules on first use."""

    def __init__(self, table_mapper: TableMapper, expansions: list[Expansion], codons: list[int]):
        self.table_mapper, self.expansions, self.codons = table_mapper, expansions, codons
        self.text = "".join(expansions)
        check_limit("max_svg_characters", len(self.text), "characters in a design")

    @cached_property
    def log(self) -> list[Any]:  # type: ignore[override]
        return self.table_mapper.compiled.map(self.codons, {}, GROWTH_BUDGET).log


def is_context_free(grammar: Grammar) -> bool:
    """Return whether `grammar` has only rules, text, choices and constant ranges, as all BNF has."""

    def is_supported(node: Node) -> bool:
        if isinstance(node, Range):
            return resolve_constant_range(node) is not None
        if isinstance(node, Name):
            return node.name in grammar.rules and node.name not in grammar.parameters
        return isinstance(node, Choice | Constant | Concatenation) and all(
            map(is_supported, get_children(node))
        )

    return all(
        not (rule.is_memoised or rule.arguments) and is_supported(rule.body)
        for rule in grammar.rules.values()
    )


@lru_cache(maxsize=64)
def get_table_mapper(grammar: Grammar) -> TableMapper | None:
    """Return the table mapper of `grammar`, or None if `grammar` is not context-free."""
    return TableMapper(compile_grammar(grammar)) if is_context_free(grammar) else None


class TableMapper:
    """Converts between codons, expansions and derivations for one context-free grammar.

    Every `growth_limit` parameter is as in Mapper.with_growth_limit.
    """

    def __init__(self, compiled: CompiledGrammar):
        self.compiled, self._grammar = compiled, compiled.grammar
        self._choice_points: dict[tuple[str, int], ChoicePoint] = {}
        self._max_depth = 1  # of any expansion so far
        # For derivations that another evaluator made.
        self._expansion_cache = WeakKeyDictionary[Derivation, list[Expansion] | None]()

    def map(self, codons: Sequence[int], parameter_values: dict[str, Any], growth_limit: int) -> Derivation:
        """Map `codons` by table if possible, and otherwise with the compiled rules."""
        if result := self.expand_codons(wrap_codons(codons), growth_limit):
            return _TableDerivation(self, *result)
        return self.compiled.map(codons, parameter_values, growth_limit)

    def get_expansions(self, derivation: Derivation) -> list[Expansion] | None:
        """Return the expansions of `derivation`, or None if it is too large or a budget might affect it."""
        if type(derivation) is _TableDerivation and derivation.table_mapper is self:
            return derivation.expansions
        try:
            return self._expansion_cache[derivation]
        except KeyError:
            result = self.expand_codons(wrap_codons(derivation.codons), GROWTH_BUDGET)
            return self._expansion_cache.setdefault(derivation, result[0] if result else None)

    def build_derivation(self, expansions: list[Expansion], growth_limit: int) -> Derivation:
        """Return the design of `expansions`. If it exceeds a limit, its codons are mapped under the limit."""
        codons = [expansion.remainder for expansion in expansions if expansion.choice_point]
        if len(codons) <= MAX_CODON_COUNT and self._is_within_limits(expansions, growth_limit):
            return _TableDerivation(self, expansions, codons)
        return self.map(codons, {}, growth_limit)

    def expand_codons(
        self, codons: Iterable[int], growth_limit: int, start: ChoicePoint | None = None
    ) -> tuple[list[Expansion], list[int]] | None:
        """Expand `start`, or else the start rule, and return the expansions and the codons that were read.

        Return None if `codons` run out, the result is too large, or a budget might affect it.
        """
        read_codons, growth_count = [], 0
        try:
            expansions = [] if start else [self._start_expansion]
            stack: list[Expansion | ChoicePoint | None] = (
                [None, start] if start else [None, *self._start_expansion.successors]
            )
            top = stack.pop()
            for codon in islice(codons, MAX_CODON_COUNT):
                if type(top) is not ChoicePoint:
                    break
                if (
                    top.terminating_remainder is not None
                    and (growth_count := growth_count + 1) > growth_limit
                ):
                    codon = top.terminating_remainder
                if (expansion := top.expansions.get(codon % top.modulus)) is None:
                    expansion = self._expand_option(top, codon % top.modulus)
                read_codons.append(codon)
                expansions.append(expansion)
                stack += expansion.successors
                while type(top := stack.pop()) is Expansion:
                    expansions.append(top)
        except ExpansionTooLargeError:
            return None
        is_valid = top is None and self._is_within_limits(expansions, GROWTH_BUDGET)
        return (expansions, read_codons) if is_valid else None

    def _is_within_limits(self, expansions: list[Expansion], growth_limit: int) -> bool:
        """Return True only if `expansions` can reach neither DEPTH_BUDGET nor `growth_limit`."""
        if len(expansions) <= growth_limit and len(expansions) * self._max_depth < DEPTH_BUDGET:
            return True
        pending_depths = [0]
        for expansion in expansions:
            if (depth := pending_depths.pop() + expansion.depth) >= DEPTH_BUDGET:
                return False
            pending_depths += [depth] * len(expansion.successors)
        growth_count = sum(
            expansion.choice_point.terminating_remainder is not None
            for expansion in expansions
            if expansion.choice_point
        )
        return growth_count <= growth_limit

    @cached_property
    def _start_expansion(self) -> Expansion:
        rule = self._grammar.rules[self._grammar.start]
        return self._expand_node(rule.body, rule)

    def _expand_option(self, choice_point: ChoicePoint, remainder: int) -> Expansion:
        """Build and cache the expansion that `remainder` selects at `choice_point`."""
        options, site = choice_point.options, choice_point.site
        if isinstance(options, RangeSteps):
            option: Node = Constant(options.get_value(remainder))
        else:
            option = options[site.get_outcome(remainder)]
        expansion = self._expand_node(option, self._grammar.rules[site.rule])
        expansion.choice_point, expansion.remainder = choice_point, remainder
        if len(choice_point.expansions) < MAX_CACHED_EXPANSION_COUNT:
            choice_point.expansions[remainder] = expansion
        return expansion

    def _expand_node(self, root: Node, rule: Rule) -> Expansion:
        """Build the expansion of `root`, a node of `rule`, inlining rule calls down to their choices."""
        choice_points, texts = list[ChoicePoint](), [""]  # a text before each choice, and one after the last
        stack, max_depth, size = [(root, rule, 0)], 0, 0
        while stack:
            node, rule, depth = stack.pop()
            if isinstance(node, Concatenation):
                stack += [(part, rule, depth) for part in reversed(node.parts)]
            elif isinstance(node, Name):
                callee = self._grammar.rules[node.name]
                stack.append((callee.body, callee, depth + 1))
            elif isinstance(leaf := self._convert_leaf(node, rule), str):
                texts[-1] += leaf
                size += len(leaf)
            else:
                choice_points.append(leaf)
                texts.append("")
                if leaf.terminating_remainder is not None:
                    max_depth = max(max_depth, depth)
            if (size := size + 1) > MAX_EXPANSION_SIZE:
                raise ExpansionTooLargeError
        self._max_depth = max(self._max_depth, max_depth)
        successors = [
            successor
            for choice_point, text in zip(choice_points, texts[1:], strict=True)
            for successor in (choice_point, Expansion(text))
            if successor
        ]
        expansion = Expansion(texts[0])
        expansion.successors, expansion.depth = tuple(reversed(successors)), max_depth
        return expansion

    def _convert_leaf(self, node: Node, rule: Rule) -> str | ChoicePoint:
        """Return the choice point of a constant, choice or range in `rule`, or its text if it has none."""
        if choice_point := self._choice_points.get(key := (rule.name, id(node))):
            return choice_point
        options: Sequence[Node] | RangeSteps
        match node:
            case Constant(value):
                return format_value(value)
            case Choice(options, weights):
                modulus = sum(weights)
                terminating_remainder = find_terminating_remainder(self._grammar, rule, node)
            case Range() if steps := resolve_constant_range(node):
                if steps.value_count == 1:
                    return format_value(steps.get_value(0))
                options, modulus, terminating_remainder = steps, steps.value_count, None
        site = self.compiled.get_sites(rule).create_choice_site(node)
        return self._choice_points.setdefault(key, ChoicePoint(site, modulus, terminating_remainder, options))
