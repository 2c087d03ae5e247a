"""A grammar as Python functions, one for each rule, and the derivation of a design by calling them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ...grammar.model import Grammar, Rule
from ...grammar.values import format_value
from ...settings import check_limit
from ..codons import wrap_codons
from ..derivation import Derivation, GrammarSite
from ..sites import SiteIndex
from ..state import EVALUATION_ERRORS, MappingState
from . import ebnf_emitters, expression_emitters
from .code_builder import translate_error
from .rules import RuleFunctions

EMITTERS = ebnf_emitters.EMITTERS | expression_emitters.EMITTERS


class CompiledGrammar:
    """The evaluator that accepts every grammar. Each rule is compiled when it is first called."""

    def __init__(self, grammar: Grammar):
        self.grammar = grammar
        self._functions = RuleFunctions(grammar, EMITTERS)
        self._start_rule = start = grammar.rules[grammar.start]
        self._root_site = GrammarSite("", "rule", start.name, start.body, start.trait)

    def get_sites(self, rule: Rule) -> SiteIndex:
        """Return the site index of `rule`."""
        return self._functions.templates.get_sites(rule)

    def map(self, codons: Sequence[int], parameter_values: dict[str, Any], growth_limit: int) -> Derivation:
        """Map `codons`, which are in range. `growth_limit` is as in Mapper.with_growth_limit."""
        return self.derive(MappingState(wrap_codons(codons), parameter_values, growth_limit))

    def derive(self, state: MappingState) -> Derivation:
        """Evaluate the start rule on a new `state`. Raise GrammarError if the evaluation fails."""
        start = self._start_rule
        try:
            text = format_value(self._functions.get_function(start)(state, self._root_site))
        except RecursionError:
            raise start.file.create_error(
                start.offset, "The rules nest too deeply to be evaluated."
            ) from None
        except EVALUATION_ERRORS as error:
            translated = translate_error(error, self.grammar.source.file)
            raise translated or start.file.create_error(
                start.offset, f"In '{start.name}', {error}."
            ) from None
        check_limit("max_svg_characters", len(text), "characters in a design")
        return Derivation(text, state.codons, state.log)


@lru_cache(maxsize=64)
def compile_grammar(grammar: Grammar) -> CompiledGrammar:
    """Return the compiled form of `grammar`, which all of its mappers share."""
    return CompiledGrammar(grammar)
