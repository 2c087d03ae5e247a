"""The interface for mapping a list of codons, and the selection of its fastest implementation."""

from collections.abc import Sequence
from typing import Any, Protocol

from ..grammar.model import Grammar
from .compiler.compiled_grammar import compile_grammar
from .derivation import Derivation
from .table_mapper import get_table_mapper


class Evaluator(Protocol):
    """Maps chromosomes for one grammar. All implementations give the same derivation."""

    def map(self, codons: Sequence[int], parameter_values: dict[str, Any], growth_limit: int) -> Derivation:
        """Map `codons`, which are in range. `growth_limit` is as in Mapper.with_growth_limit."""


def select_evaluator(grammar: Grammar) -> Evaluator:
    """Return the table mapper if `grammar` is recursive and context-free, and otherwise its compiled rules.

    Without recursion, most of a context-free grammar compiles to format templates, which are faster still.
    """
    return (get_table_mapper(grammar) if grammar.unbounded_rules else None) or compile_grammar(grammar)
