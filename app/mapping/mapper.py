"""The entry point of mapping: a Mapper turns codons, a seed or an edited parent into a Derivation."""

import html
import json
import re
import sys
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache
from random import Random
from typing import Any

from ..grammar.model import Grammar
from ..grammar.parameters import ParameterValue, parse_parameter_values
from ..grammar.values import ExactNumber
from .codons import check_codons, generate_random_codons, generate_seed_codons
from .compiler.compiled_grammar import compile_grammar
from .derivation import Derivation
from .evaluators import Evaluator, select_evaluator
from .replay import Edits, ReplayState
from .semantics import GROWTH_BUDGET
from .state import MappingState

# Each nested rule call takes a few Python frames. They are on the heap, so a high limit is safe.
RECURSION_LIMIT = 50_000


class Mapper:
    """Maps chromosomes for one grammar with fixed parameters."""

    def __init__(
        self,
        grammar: Grammar,
        parameters: Mapping[str, Any] | None = None,
        seed_mapper: Mapper | None = None,
    ):
        """With `seed_mapper`, a seed is mapped by that mapper and then replayed under `parameters`."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
        self.grammar = grammar
        self.growth_limit = GROWTH_BUDGET
        self.parameters = parse_parameter_values(grammar.parameters, parameters or {})
        self.parameter_values = {
            name: self._convert_parameter(self.parameters.get(name, declaration.default))
            for name, declaration in grammar.parameters.items()
        }
        self._seed_mapper = seed_mapper
        self._compiled = compile_grammar(grammar)

    def with_growth_limit(self, growth_limit: int) -> Mapper:
        """Return a copy that terminates a design after `growth_limit` growing choices, or its own limit."""
        mapper = copy(self)
        mapper.growth_limit = min(growth_limit, self.growth_limit)
        return mapper

    def map(self, codons: Sequence[int]) -> Derivation:
        """Map `codons`, wrapping if they run out. Raise InputError if one is out of range."""
        check_codons(codons)
        return self.map_unchecked(codons)

    def map_unchecked(self, codons: Sequence[int]) -> Derivation:
        """As `map`, for `codons` that are known to be in range, such as an operator's."""
        return self._evaluator.map(codons, self.parameter_values, self.growth_limit)

    def map_cached(self, codons: Sequence[int]) -> Derivation:
        """As `map`, with no growth limit and a small cache, since a parent has many offspring."""
        return _map_cached(self.grammar, json.dumps(self.parameters), tuple(codons))

    def map_seed(self, seed: str) -> Derivation:
        """Map the codon stream of `seed`."""
        if self._seed_mapper:
            return self.remap_parameters(self._seed_mapper.map_seed(seed))
        state = MappingState(generate_seed_codons(seed), self.parameter_values, self.growth_limit)
        return self._compiled.derive(state)

    def remap_parameters(self, design: Derivation) -> Derivation:
        """Replay `design`, which was mapped under other parameters. Its codons seed any new choices."""
        new_codons = generate_seed_codons(str(design.codons))
        state = ReplayState(design.tree, {}, new_codons, self.parameter_values, self.growth_limit)
        return self._compiled.derive(state)

    def replay(self, parent: Derivation, edits: Edits, rng: Random) -> Derivation:
        """Replay the choices of `parent` by tree path, with `edits`. New choices are drawn from `rng`."""
        new_codons = generate_random_codons(rng)
        state = ReplayState(parent.tree, edits, new_codons, self.parameter_values, self.growth_limit)
        return self._compiled.derive(state)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return select_evaluator(self.grammar)

    def _convert_parameter(self, value: ParameterValue) -> Any:
        """Convert the validated parameter `value` to the value that rules see."""
        if isinstance(value, list):
            return value
        if not isinstance(value, str):
            return ExactNumber(value)
        # In a grammar that writes markup, a user's text must not become markup.
        files = [self.grammar.source.file, *self.grammar.source.imports]
        escaped = html.escape(value)
        must_escape = escaped != value and any(re.search("<[a-zA-Z]", file.text) for file in files)
        return escaped if must_escape else value


@lru_cache(maxsize=12)
def _map_cached(grammar: Grammar, parameters_json: str, codons: tuple[int, ...]) -> Derivation:
    return Mapper(grammar, json.loads(parameters_json)).map(codons)
