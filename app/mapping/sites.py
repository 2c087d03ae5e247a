"""Creates the GrammarSite, with a stable key, for each node that opens a subtree or makes a choice."""

import re

from ..grammar.model import Choice, Constant, Node, ProbabilisticRepeat, Range, Rule, get_children
from ..grammar.values import format_value
from .derivation import GrammarSite
from .semantics import compute_band_ends, get_percent_weights


class SiteIndex:
    """The sites of one rule. A key is the rule's name and the node's pre-order index among non-constants."""

    def __init__(self, rule: Rule):
        self.rule = rule
        self._node_indexes: dict[int, int] = {}
        stack = [rule.body]
        while stack:
            if type(node := stack.pop()) is not Constant:
                self._node_indexes[id(node)] = len(self._node_indexes)
                stack.extend(reversed(get_children(node)))

    def _get_key(self, node: Node) -> str:
        return f"{self.rule.name}#{self._node_indexes[id(node)]}"

    def create_call_site(self, node: Node, callee: Rule) -> GrammarSite:
        """Return the site at which `node` calls `callee`. All uses of a value chosen once share one key."""
        if callee.is_memoised:
            return GrammarSite(callee.name, "value", callee.name, node, callee.trait)
        return GrammarSite(self._get_key(node), "rule", callee.name, node, callee.trait)

    def create_iteration_site(self, repeat: Node) -> GrammarSite:
        """Return the site that opens each iteration of `repeat`."""
        return GrammarSite(f"{self._get_key(repeat)}*", "turn", self.rule.name, repeat)

    def create_coordinate_site(self, call: Node) -> GrammarSite:
        """Return the site at which `call` reads the coordinates of a latent vector."""
        return GrammarSite(self._get_key(call), "coordinate", self.rule.name, call)

    def create_choice_site(self, node: Node) -> GrammarSite:
        """Return the site at which `node` reads a codon."""
        band_ends: tuple[int, ...] = ()
        if isinstance(node, ProbabilisticRepeat):
            band_ends = compute_band_ends(get_percent_weights(node.percent))
        elif isinstance(node, Choice) and set(node.weights) != {1}:
            band_ends = compute_band_ends(node.weights)
        is_ordinal = isinstance(node, Range) or (
            isinstance(node, Choice) and not band_ends and _lists_ascending_numbers(node)
        )
        return GrammarSite(
            self._get_key(node), "number" if is_ordinal else "option", self.rule.name, node, None, band_ends
        )


def _lists_ascending_numbers(choice: Choice) -> bool:
    """Return whether `choice` lists four or more numbers in order, as Tracery and BNF write a range."""
    numbers = []
    for option in choice.options:
        if not (
            isinstance(option, Constant)
            and re.fullmatch(r"-?(\d++(\.\d*+)?|\.\d++)", format_value(option.value))
        ):
            return False
        numbers.append(float(option.value))
    return len(numbers) > 3 and numbers == sorted(numbers)
