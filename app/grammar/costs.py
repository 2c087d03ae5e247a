"""Computes the minimum number of rule calls in which a node or a rule can finish."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import compress, count

from .model import (
    Call,
    Choice,
    Constant,
    CountedRepeat,
    For,
    If,
    Let,
    Name,
    Node,
    ProbabilisticRepeat,
    Range,
    Rule,
    get_children,
)

MAX_COST = 1e100  # far past any limit, and sums of it stay finite


@dataclass(slots=True, eq=False)
class _Operation:
    """The minimum or the sum of two or more terms."""

    is_minimum: bool
    terms: list[_Term]


type _Term = _Operation | str  # a string stands for the cost of the rule with that name


class _TermBuilder:
    """Reduces a node to the term for its cost, or to None if that cost is 0."""

    def __init__(
        self, rule_names: Container[str], local_names: Iterable[str], is_counted: Callable[[Call], bool]
    ):
        self.rule_names, self.local_names, self.is_counted = rule_names, Counter(local_names), is_counted

    def build_term(self, node: Node) -> _Term | None:
        match node:
            case Constant():
                return None
            case Name(name):
                return name if name in self.rule_names and not self.local_names.get(name) else None
            case Choice(options, weights):
                return self._build_minimum(compress(options, weights))
            case Call(name, arguments) if name in self.rule_names and self.is_counted(node):
                return _add_terms([name, *map(self.build_term, arguments)])
            case If(condition, then, otherwise):
                return _add_terms([self.build_term(condition), self._build_minimum((then, otherwise))])
            case ProbabilisticRepeat(body, _, minimum_count):
                return self.build_term(body) if minimum_count else None
            case CountedRepeat(body, repeat_count):
                lower_bound = repeat_count.low if isinstance(repeat_count, Range) else repeat_count
                is_required = isinstance(lower_bound, Constant) and lower_bound.value
                return _add_terms(
                    [self.build_term(repeat_count), self.build_term(body) if is_required else None]
                )
            case For(_, items):
                return self.build_term(items)
            case Let(bindings, body):
                terms = []
                for pattern, value in bindings:
                    terms.append(self.build_term(value))
                    self.local_names.update(pattern)
                terms.append(self.build_term(body))
                self.local_names.subtract(name for pattern, _ in bindings for name in pattern)
                return _add_terms(terms)
        return _add_terms([self.build_term(child) for child in get_children(node)])

    def _build_minimum(self, nodes: Iterable[Node]) -> _Term | None:
        terms = []
        for node in nodes:
            if (term := self.build_term(node)) is None:
                return None
            terms.append(term)
        return terms[0] if len(terms) == 1 else _Operation(True, terms)


def _add_terms(terms: list[_Term | None]) -> _Term | None:
    nonzero = [term for term in terms if term is not None]
    return _Operation(False, nonzero) if len(nonzero) > 1 else next(iter(nonzero), None)


def compute_cost(node: Node, costs: Mapping[str, float], local_names: Iterable[str] = ()) -> float:
    """Return the cost of `node`, given the `costs` of rules. `local_names` shadow rules."""

    def evaluate_term(term: _Term) -> float:
        if isinstance(term, str):
            return costs[term]
        values = [evaluate_term(operand) for operand in term.terms]
        return min(values) if term.is_minimum else sum(values)

    term = _TermBuilder(costs, local_names, lambda _: True).build_term(node)
    return 0 if term is None else evaluate_term(term)


def compute_rule_costs(rules: Mapping[str, Rule], is_counted: Callable[[Call], bool]) -> dict[str, float]:
    """Return the cost of each of `rules`, or infinity if it cannot finish.

    A call adds the cost of the rule with its name if `is_counted(call)`. This is Knuth's generalisation of
    Dijkstra's algorithm: terms are finalised once each, in order of cost, so it takes O(n log n) time.
    """
    dependents = defaultdict[_Term, list[_Term]](list)
    pending_counts: dict[_Term, int] = {}  # operands still to be finalised before the term is
    totals = defaultdict[_Term, float](float, dict.fromkeys(rules, 1.0))
    sequence = count()  # breaks ties in the heap
    heap: list[tuple[float, int, _Term]] = []
    for name, rule in rules.items():
        if (body := _TermBuilder(rules, rule.arguments, is_counted).build_term(rule.body)) is None:
            heapq.heappush(heap, (1.0, next(sequence), name))
            continue
        pending_counts[name] = 1
        edges: list[tuple[_Term, _Term]] = [(body, name)]
        for term, dependent in edges:
            dependents[term].append(dependent)
            if isinstance(term, _Operation):
                pending_counts[term] = 1 if term.is_minimum else len(term.terms)
                edges += [(operand, term) for operand in term.terms]

    costs = dict.fromkeys(rules, math.inf)
    while heap:
        value, _, term = heapq.heappop(heap)
        if isinstance(term, str):
            costs[term] = value
        for dependent in dependents[term]:
            pending_counts[dependent] -= 1
            totals[dependent] += value
            if not pending_counts[dependent]:
                heapq.heappush(heap, (min(totals[dependent], MAX_COST), next(sequence), dependent))
    return costs
