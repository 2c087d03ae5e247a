"""Maps a parent's derivation tree again with edits, keeping every choice outside the edited nodes.

Choices are matched by tree path: the sites from the root, each with its occurrence index among its siblings.
Splicing codons would not work, as an edit or a parameter can change how many codons a later subtree reads.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from .derivation import ChoiceNode, GrammarSite, SubtreeNode
from .format_template import FormatTemplate
from .state import MappingState

# For a choice, its new codon. For a subtree, its replacement. None resamples either.
type Edits = Mapping[SubtreeNode | ChoiceNode, SubtreeNode | int | None]


class ReplayState(MappingState):
    """Takes codons from `tree` as changed by `edits`, and from `codon_source` for paths that it lacks."""

    __slots__ = ("edits", "pending_children", "replayed_event_count")

    def __init__(
        self,
        tree: SubtreeNode,
        edits: Edits,
        codon_source: Iterator[int],
        parameter_values: dict[str, Any],
        growth_limit: int,
    ):
        super().__init__(codon_source, parameter_values, growth_limit)
        self.edits = edits
        self.replayed_event_count = 0
        # For each open subtree, the parent's children that are not yet matched, by site key and in reverse.
        self.pending_children: list[dict[str, list[Any]]] = [{tree.site.key: [tree]}]

    def choose(self, site: GrammarSite, modulus: int) -> int:
        self.log.append((site, modulus))
        self._replay_new_events()
        return self.codons[-1] % modulus

    def read_template_codons(self, template: FormatTemplate) -> list[int]:
        self.log += template.events
        start = len(self.codons)
        self._replay_new_events()
        return self.codons[start:]

    def _replay_new_events(self) -> None:
        """Advance through the parent's tree by the newest log events, and append a codon for each choice."""
        pending, edits = self.pending_children, self.edits
        for event in self.log[self.replayed_event_count :]:
            if type(event) is GrammarSite:
                matches = pending[1 if event.kind == "value" else -1].get(event.key)
                children: dict[str, list[Any]] = {}
                if matches and isinstance(subtree := edits.get(old := matches.pop(), old), SubtreeNode):
                    for child in reversed(subtree.children):
                        children.setdefault(child.site.key, []).append(child)
                pending.append(children)
            elif type(event) is tuple:
                site, modulus = event
                matches = pending[-1].get(site.key)
                if not matches or not isinstance(codon := edits.get(old := matches.pop(), old.codon), int):
                    codon = next(self.codon_source)
                elif modulus != old.modulus and site.kind == "number":  # keeps the fraction of the range
                    codon = round(codon % old.modulus * (modulus - 1) / (old.modulus - 1))
                self.codons.append(codon)
            else:
                pending.pop()
        self.replayed_event_count = len(self.log)
