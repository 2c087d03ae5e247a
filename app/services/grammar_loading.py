"""Parses users' grammars and parameters in workers, under the deadline and the memory cap.

The length of a grammar does not bound the cost of parsing it, so even a short one goes to a worker.
"""

from collections.abc import Callable, Mapping
from typing import Any

from ..design.style import Style, list_parameters
from ..errors import LimitError
from ..grammar import loader
from ..grammar.model import Grammar
from ..grammar.parameters import ParameterValue
from ..grammar.source import GrammarSource
from ..settings import check_limit, get_variable_name
from .context import ServiceContext

MAX_INLINE_CHARACTERS = 1_000  # of parameter values that are validated in the calling process


def parse_grammar(context: ServiceContext, content: bytes | str, file_name: str, start: str = "") -> Grammar:
    """Parse `content` in a worker. `start` overrides the start rule."""
    check_limit("max_grammar_bytes", len(content), f"bytes in {file_name}")
    return _parse_in_worker(context, file_name, loader.read_grammar, content, file_name, start)


def load_source(context: ServiceContext, source: GrammarSource) -> Grammar:
    """Return the grammar of the stored `source`, parsing it in a worker unless it is cached."""
    if loader.is_built(source):
        return loader.rebuild_grammar(source)
    return _parse_in_worker(context, source.file.name, loader.rebuild_grammar, source)


def build_style(context: ServiceContext, grammar: Grammar, parameters: Mapping[str, Any]) -> Style:
    """Call `Style.create`, in a worker unless `parameters` are cheap to validate."""
    if are_parameters_cheap(grammar, parameters):
        return Style.create(grammar, parameters)
    return Style(grammar.source, context.executor.run(_parse_parameters, grammar.source, dict(parameters)))


def are_parameters_cheap(grammar: Grammar, parameters: Mapping[str, Any]) -> bool:
    """Return whether the values are short and the names declared. An unknown name needs a fuzzy search."""
    return parameters.keys() <= list_parameters(grammar).keys() and (
        sum(len(str(value)) for value in parameters.values()) <= MAX_INLINE_CHARACTERS
    )


def _parse_parameters(source: GrammarSource, parameters: dict[str, Any]) -> dict[str, ParameterValue]:
    return Style.create(loader.rebuild_grammar(source), parameters).parameters


def _parse_in_worker(
    context: ServiceContext, file_name: str, parse: Callable[..., Grammar], *arguments: Any
) -> Grammar:
    try:
        result = context.executor.run(_parse_and_pickle, file_name, parse, *arguments)
    except LimitError:
        limits = f"{get_variable_name('render_seconds')}, {get_variable_name('worker_megabytes')}"
        raise LimitError(f"{file_name} takes too much time or memory to read ({limits}).") from None
    if isinstance(result, LimitError):
        raise result
    return loader.unpickle_grammar(result)


def _parse_and_pickle(file_name: str, parse: Callable[..., Grammar], *arguments: Any) -> bytes | LimitError:
    """A LimitError is returned, not raised, to distinguish it from the deadline and the memory cap."""
    try:
        pickled = loader.read_and_pickle(parse, *arguments)
        check_limit("max_parsed_grammar_bytes", len(pickled), f"bytes in the parsed form of {file_name}")
    except LimitError as error:
        return error
    return pickled
