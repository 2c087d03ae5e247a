"""`Style`, a grammar with its parameter values, and `Design`, the codons and picture that it generates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any

from ..grammar import builtins
from ..grammar.loader import rebuild_grammar
from ..grammar.model import Grammar
from ..grammar.parameters import Parameter, ParameterValue, parse_parameter_values
from ..grammar.source import GrammarSource
from ..mapping.derivation import Derivation
from ..mapping.mapper import Mapper
from ..picture.finish import (
    LISTED_PARAMETERS,
    RENDERING_PARAMETER_NAMES,
    STAGES,
    TEXT_STAGE,
    UNLISTED_PARAMETERS,
    Finish,
    finish,
)
from ..picture.svg.normalise import SvgDocument

type SeedOrCodons = str | Sequence[int]


def list_parameters(grammar: Grammar) -> dict[str, Parameter]:
    """Return the parameters that users can set: those of the post-processing stages, then `grammar`'s own."""
    return LISTED_PARAMETERS | grammar.parameters


@dataclass(frozen=True)
class Design:
    """Codons, and the picture that they always give under their style."""

    codons: list[int]
    picture: SvgDocument
    # Multiplies the default mutation step so that offspring stay similar. They inherit a corrected value.
    mutation_step_scale: float = field(default=1.0, kw_only=True, compare=False)


@dataclass(frozen=True)
class Style:
    """A grammar's source and validated parameter values. It is plain data, so it can be sent to a worker.

    For values that come from a user, call `Style.create`.
    """

    source: GrammarSource
    parameters: dict[str, ParameterValue] = field(default_factory=dict)

    @classmethod
    def create(cls, grammar: Grammar, parameters: Mapping[str, Any] | None = None) -> Style:
        """Parse `parameters` for `grammar`. Raise InputError for an unknown name or an invalid value."""
        raw_values = parameters or {}
        # An unlisted parameter is accepted when it is given, yet never appears in a hint.
        unlisted = {name: parameter for name, parameter in UNLISTED_PARAMETERS.items() if name in raw_values}
        values = parse_parameter_values(unlisted | list_parameters(grammar), raw_values)
        for stage in STAGES:
            for parameter in stage.parameters:
                is_applied = (
                    parameter.name not in grammar.parameters or stage.delegation_rule in grammar.rules
                )
                if stage.validate and is_applied and (value := values.get(parameter.name)):
                    stage.validate(str(value))
        return cls(rebuild_grammar(grammar.source).source, values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Style, (self.source, self.parameters)  # without the cached mapper

    @cached_property
    def mapper(self) -> Mapper:
        """The grammar's mapper, with the values of the parameters that the grammar declares."""
        grammar = rebuild_grammar(self.source)
        declared_values = {
            name: value for name, value in self.parameters.items() if name in grammar.parameters
        }
        # Text, size and colours can change the order of choices, yet must not change a seed's design.
        # So a seed is mapped without them, and the result is replayed with them.
        seed_values = {
            name: value for name, value in declared_values.items() if name not in LISTED_PARAMETERS
        }
        requires_replay = any(
            declared_values[name] != grammar.parameters[name].default
            for name in declared_values.keys() - seed_values
        )
        seed_mapper = Mapper(grammar, seed_values) if requires_replay else None
        return Mapper(grammar, declared_values, seed_mapper=seed_mapper)

    @property
    def is_built_in(self) -> bool:
        """Whether the grammar is a released version of a built-in one."""
        return builtins.find_released(PurePath(self.source.file.name).stem, self.source.digest) is not None

    @property
    def has_text_overlay(self) -> bool:
        """Whether a headline or subtitle is set."""
        return any(self.parameters.get(parameter.name) for parameter in TEXT_STAGE.parameters)

    @property
    def requires_rendering(self) -> bool:
        """Whether post-processing renders the picture, so that `build_picture` belongs in a worker."""
        return any(self.parameters.get(name) for name in RENDERING_PARAMETER_NAMES)

    def derive(self, seed_or_codons: SeedOrCodons) -> Derivation:
        """Map a seed, given as a string, or a sequence of codons."""
        if isinstance(seed_or_codons, str):
            return self.mapper.map_seed(seed_or_codons)
        return self.mapper.map(seed_or_codons)

    def remap_parameters(self, old_style: Style, codons: Sequence[int]) -> Derivation:
        """Replay the choices that `codons` make under `old_style` with this style's parameters."""
        return self.mapper.remap_parameters(old_style.derive(codons))

    def generate_design(self, seed_or_codons: SeedOrCodons) -> Design:
        """Derive `seed_or_codons` and post-process the text."""
        return self.build_design(self.derive(seed_or_codons))

    def build_design(self, derivation: Derivation) -> Design:
        """Pair the codons of `derivation` with the picture of its text."""
        return Design(derivation.codons, self.build_picture(derivation.text))

    def build_picture(self, text: str, include_text: bool = True) -> SvgDocument:
        """Post-process derived `text` with the values that the grammar has not applied itself.

        `include_text=False` skips the headline and subtitle, which saves a render.
        """
        declared = self.mapper.grammar.parameters
        values: dict[str, Any] = {}
        for stage in STAGES:
            if stage is TEXT_STAGE and not include_text:
                continue
            is_delegated = stage.delegation_marker is not None and stage.delegation_marker in text
            for name in (parameter.name for parameter in stage.parameters):
                if name in declared:
                    if is_delegated:
                        values[name] = self.parameters.get(name, declared[name].default)
                elif (value := self.parameters.get(name)) is not None:
                    values[name] = tuple(value) if isinstance(value, list) else value
        return finish(text, Finish(**values))
