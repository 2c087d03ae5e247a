"""Loads grammars and exported designs by name or path, for the command and Python, under the CPU deadline."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..grammar import builtins
from ..grammar.loader import read_grammar
from ..grammar.model import Grammar
from ..jobs.deadline import run_with_deadline
from ..settings import get_settings
from .files import read_file

if TYPE_CHECKING:
    from .style import Style


def load_grammar(name: str, start_rule: str = "") -> Grammar:
    """Load the grammar file or built-in grammar `name`. An empty `start_rule` selects its default one."""
    content: str | bytes
    if _is_built_in_name(name):
        grammar = builtins.load_builtin(name)
        if start_rule in ("", grammar.start):
            return grammar
        content, file_name = grammar.source.file.text, grammar.source.file.name
    else:
        content, file_name = read_file(Path(name), get_settings().max_grammar_bytes + 1), Path(name).name
    return run_with_deadline(f"Reading {name}", lambda: read_grammar(content, file_name, start_rule))


def load_export(
    path: Path, grammar_name: str | None, start_rule: str, changed_parameters: Mapping[str, Any]
) -> tuple[Style, list[int]]:
    """Return the style and codons of the exported SVG at `path`, replayed with `changed_parameters`.

    `grammar_name` is required unless the grammar is built in. It and `start_rule`, where given, must be
    those that the export was made with.
    """
    # Imported here so that `svgarden convert` does not load the mapper and the sanitiser.
    from .deadlines import DERIVE_OPERATION, create_style
    from .export import read_metadata

    metadata = run_with_deadline(f"Reading {path}", partial(read_metadata, read_file(path), str(path)))
    if grammar_name is None:
        if (grammar := builtins.find_released(metadata.grammar_name, metadata.digest)) is None:
            raise InputError(
                f"{path} was made with the grammar '{metadata.grammar_name}'. Give its file too."
            )
    elif (grammar := _find_grammar_version(grammar_name, start_rule, metadata.digest)) is None:
        raise InputError(
            f"{grammar_name} is not the version of '{metadata.grammar_name}' that {path} was made with. "
            "An export can be regenerated only with its own grammar and start rule."
        )
    if start_rule not in ("", grammar.start):
        raise InputError(f"{path} was made with the start rule '{grammar.start}', not {start_rule!r:.40}.")
    old_style = create_style(grammar, metadata.parameters)
    style = create_style(grammar, {**metadata.parameters, **changed_parameters})
    derivation = run_with_deadline(
        DERIVE_OPERATION, lambda: style.remap_parameters(old_style, metadata.codons)
    )
    return style, derivation.codons


def _is_built_in_name(name: str) -> bool:
    """Whether `name` is a bare word that names no file."""
    path = Path(name)
    return not path.is_file() and not path.suffix and path.name == name


def _find_grammar_version(name: str, start_rule: str, digest: str) -> Grammar | None:
    """Find grammar `name` with the imports, and for a built-in the text, of the release that has `digest`."""
    if _is_built_in_name(name) and (grammar := builtins.find_released(name, digest)):
        return grammar
    file = load_grammar(name, start_rule).source.file
    for release_directory in builtins.list_release_directories():
        grammar = run_with_deadline(
            f"Reading {name}", partial(read_grammar, file.text, file.name, start_rule, release_directory)
        )
        if grammar.source.digest == digest:
            return grammar
    return None
