"""The grammar editor's stateless operations: validating, converting and sampling a grammar's text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from ..design.style import Style, list_parameters
from ..errors import RenderError
from ..grammar.loader import rebuild_grammar
from ..grammar.model import Grammar
from ..grammar.notations import ebnf_writer
from ..grammar.parameters import Parameter
from ..grammar.source import GrammarSource
from ..grammar.start_rules import find_drawing_start, list_start_rules
from ..picture.raster.thumbnails import render_thumbnail
from ..settings import get_settings
from . import grammar_loading
from .context import ServiceContext

MAX_SAMPLE_TEXT_LENGTH = 20_000  # a sample that is not a picture is truncated to this many characters

SeedOrCodons = str | Sequence[int]


@dataclass(frozen=True)
class GrammarText:
    """An unparsed grammar: its `text`, its file `name`, and its `start` rule or "" for the default."""

    text: str
    name: str
    start: str = ""

    @classmethod
    def from_source(cls, source: GrammarSource) -> Self:
        """Return the main file of `source`, without its imports."""
        return cls(source.file.text, source.file.name, source.start)

    def parse_grammar(self, context: ServiceContext) -> Grammar:
        """Parse the text in a worker, unless the result is cached."""
        cache, key = context.caches.parsed_grammars, (self.text, self.name, self.start)
        if (grammar := cache.get(key)) is None:
            grammar = cache[key] = grammar_loading.parse_grammar(context, self.text, self.name, self.start)
        return grammar


@dataclass
class ValidationResult:
    """A valid grammar's properties. `drawing_start` is a rule that generates SVG, if `start` does not."""

    notation: str
    start: str
    rules: list[str]
    drawing_start: str | None
    parameters: list[Parameter]
    warnings: list[str]


@dataclass
class SampleResult:
    """Either an `svg`, or the derived `text` and the `problem` that makes it an invalid picture."""

    svg: str | None = None
    caption: str = ""
    notes: list[str] = field(default_factory=list)
    text: str | None = None
    problem: str | None = None


def validate_grammar(context: ServiceContext, grammar_text: GrammarText) -> ValidationResult:
    """Parse and analyse `grammar_text` in a worker. An invalid grammar raises GrammarError."""
    return context.executor.run(_analyse_source, grammar_text.parse_grammar(context).source)


def convert_to_ebnf(context: ServiceContext, grammar_text: GrammarText) -> str:
    """Return `grammar_text`, which may be in any notation, as EBNF."""
    return context.executor.run(_convert_source, grammar_text.parse_grammar(context).source)


def generate_sample(context: ServiceContext, style: Style, seed_or_codons: SeedOrCodons) -> SampleResult:
    """Generate one design of `style`. The timeout is short, since a blocked worker delays the next edit."""
    timeout_seconds = min(get_settings().sample_seconds, get_settings().render_seconds)
    return context.executor.run(_derive_sample, style, seed_or_codons, timeout_seconds=timeout_seconds)


def build_sample(style: Style, text: str, annotated_text: str | None = None) -> SampleResult:
    """Build the picture of the derived `text`, or of `annotated_text` if given. Call it in a worker."""
    try:
        picture = style.build_picture(annotated_text or text)
    except RenderError as error:
        return SampleResult(text=text[:MAX_SAMPLE_TEXT_LENGTH], problem=str(error))
    if annotated_text is None:
        render_thumbnail(picture)  # as breeding does, so that a render timeout shows in the editor
    return SampleResult(picture.svg, picture.caption, list(picture.notes))


def _analyse_source(source: GrammarSource) -> ValidationResult:
    grammar = rebuild_grammar(source)
    return ValidationResult(
        notation=grammar.source.notation,
        start=grammar.start,
        rules=list_start_rules(grammar),
        drawing_start=find_drawing_start(grammar),
        parameters=list(list_parameters(grammar).values()),
        warnings=list(grammar.warnings),
    )


def _convert_source(source: GrammarSource) -> str:
    return ebnf_writer.format_ebnf(rebuild_grammar(source))


def _derive_sample(style: Style, seed_or_codons: SeedOrCodons) -> SampleResult:
    return build_sample(style, style.derive(seed_or_codons).text)
