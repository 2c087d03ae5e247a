"""The result of mapping a chromosome: its text, the codons that were read, and its derivation tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ..grammar.model import Node
from .format_template import FormatTemplate
from .semantics import find_band


@dataclass(slots=True, eq=False)
class GrammarSite:
    """A position in the grammar that opens a subtree or makes a choice.

    A subtree is a `rule` call, a `value` that is chosen once, or a `turn`: one iteration of a repeat.
    A choice is of an `option` (categorical), a `number` (ordinal) or a `coordinate` of a latent vector.
    The inspector's API returns these names.
    """

    key: str  # the same in every process, and in every grammar that imports the rule
    kind: Literal["rule", "value", "turn", "option", "number", "coordinate"]
    rule: str  # the rule that is called, or else the rule that contains the site
    node: Node
    trait: str | None = None
    band_ends: tuple[int, ...] = ()  # empty unless the options are weighted

    def get_outcome(self, remainder: int) -> int:
        """Return the index of the option or value that `remainder` selects."""
        return find_band(self.band_ends, remainder) if self.band_ends else remainder


@dataclass(slots=True, eq=False)
class ChoiceNode:
    """A leaf of the derivation tree: one choice, decided by `codon mod modulus`."""

    site: GrammarSite
    modulus: int
    codon: int
    codon_index: int  # in the chromosome
    trait: str | None

    @property
    def outcome_count(self) -> int:
        """The number of options or values."""
        return len(self.site.band_ends) or self.modulus

    @property
    def outcome(self) -> int:
        """The index of the selected option or value."""
        return self.site.get_outcome(self.codon % self.modulus)


@dataclass(slots=True, eq=False)
class SubtreeNode:
    """An inner node of the derivation tree."""

    site: GrammarSite
    trait: str | None  # of the nearest rule that declares one, from this node up to the root
    children: list[SubtreeNode | ChoiceNode]
    choice_count: int = 0  # at any depth below this node
    closing_event: Any = ""  # the value, or the template that formats it

    @property
    def value(self) -> Any:
        """The text, number or list that this subtree evaluated to."""
        if isinstance(self.closing_event, FormatTemplate):
            return self.closing_event.format_text([choice.codon for choice in self.list_choices()])
        return self.closing_event

    def walk(self) -> Iterator[SubtreeNode | ChoiceNode]:
        """Yield this node and its descendants in pre-order."""
        stack: list[SubtreeNode | ChoiceNode] = [self]
        while stack:
            yield (node := stack.pop())
            if isinstance(node, SubtreeNode):
                stack.extend(reversed(node.children))

    def list_choices(self) -> list[ChoiceNode]:
        """Return the choices below this node, in pre-order."""
        return [node for node in self.walk() if isinstance(node, ChoiceNode)]

    def list_subtrees(self) -> list[SubtreeNode]:
        """Return this node and the subtrees below it, in pre-order."""
        return [node for node in self.walk() if isinstance(node, SubtreeNode)]


class Derivation:
    """The result of one mapping. The tree is built from `log` on first use, which keeps mapping fast.

    `log` is a flat list of events: a GrammarSite opens a subtree, a `(site, modulus)` tuple is a choice, and
    any other value closes a subtree.
    """

    def __init__(self, text: str, codons: list[int], log: list[Any]):
        self.text = text
        self.codons = codons  # exactly those that were read, with wrapping unrolled
        self.log = log

    @cached_property
    def choice_events(self) -> list[tuple[GrammarSite, int]]:
        """The site and the modulus of each codon."""
        return [event for event in self.log if type(event) is tuple]

    @cached_property
    def choice_nodes(self) -> list[ChoiceNode]:
        """The leaves of `tree`, in pre-order."""
        return self.tree.list_choices()

    @cached_property
    def tree(self) -> SubtreeNode:
        """The root node. A value that is chosen once is a child of the root, whichever rule first used it."""
        subtree = root = SubtreeNode(self.log[0], self.log[0].trait, [])
        open_subtrees, codon_index, codons = [], 0, self.codons
        for event in self.log[1:-1]:
            if type(event) is GrammarSite:
                open_subtrees.append(subtree)
                parent = root if event.kind == "value" else subtree
                parent.children.append(subtree := SubtreeNode(event, event.trait or parent.trait, []))
            elif type(event) is tuple:
                subtree.children.append(
                    ChoiceNode(event[0], event[1], codons[codon_index], codon_index, subtree.trait)
                )
                subtree.choice_count += 1
                codon_index += 1
            else:
                subtree.closing_event = event
                choice_count, is_hoisted = subtree.choice_count, subtree.site.kind == "value"
                subtree = open_subtrees.pop()
                (root if is_hoisted else subtree).choice_count += choice_count
        root.closing_event = self.text
        return root
