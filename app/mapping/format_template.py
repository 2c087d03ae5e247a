"""A %-format string for text whose derivation tree has the same shape for all codons.

Most of a plain grammar is fixed markup around digits, ranges and lists of words. A template formats such text
in one operation. compiler/template_builder.py finds the parts of a grammar that qualify.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import getitem, mod
from typing import Any

MAX_TEMPLATE_SIZE = 10_000  # log events, and characters; larger text is joined from several templates


@dataclass(frozen=True, slots=True)
class FormatTemplate:
    """Text with a fixed sequence of choices, each of which reads one codon."""

    pattern: str  # with %s for each choice
    tables: tuple[Sequence[Any], ...] = ()  # for each choice, what each remainder prints
    moduli: tuple[int, ...] = ()
    events: tuple[Any, ...] = ()  # for Derivation.log. A subtree's closing event is its own template

    def format_text(self, codons: Sequence[int]) -> str:
        """Return the text for `codons`, which has one codon for each choice."""
        return self.pattern % tuple(
            map(getitem, self.tables, map(mod, codons, self.moduli, strict=False), strict=False)
        )

    @property
    def size(self) -> int:
        """The measure that MAX_TEMPLATE_SIZE limits."""
        return max(len(self.events), len(self.pattern))

    @classmethod
    def concatenate(cls, templates: Sequence[FormatTemplate]) -> FormatTemplate:
        """Return one template that is equivalent to `templates` in sequence."""
        return cls(
            "".join(template.pattern for template in templates),
            tuple(table for template in templates for table in template.tables),
            tuple(modulus for template in templates for modulus in template.moduli),
            tuple(event for template in templates for event in template.events),
        )

    def wrap_in_subtree(self, site: object) -> FormatTemplate:
        """Return a copy whose events are enclosed in a subtree that opens at `site`."""
        return FormatTemplate(self.pattern, self.tables, self.moduli, (site, *self.events, self))
