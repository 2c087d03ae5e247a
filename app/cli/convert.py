"""`svgarden convert`: rewrites a grammar in weighted EBNF."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..design.files import check_output_path, get_grammar_paths, write_file
from ..errors import InputError
from .messages import GRAMMAR_HELP, print_warnings


def convert(
    grammar: Annotated[str, Argument(help=GRAMMAR_HELP)],
    output: Annotated[Path | None, Option("-o", "--output", help="An .ebnf file.")] = None,
    start: Annotated[str, Option(help="The rule to start from.")] = "",
) -> None:
    """Write a grammar as weighted EBNF that gives the same pictures from the same codons."""
    from ..design.loading import load_grammar
    from ..grammar.notations.ebnf_writer import format_ebnf
    from ..jobs.deadline import run_with_deadline

    if output and output.suffix.lower() != ".ebnf":
        raise InputError(f"{output} would hold EBNF. Give it a name that ends in .ebnf.")
    check_output_path(output, get_grammar_paths(grammar))
    loaded_grammar = load_grammar(grammar, start)
    print_warnings("Warning", loaded_grammar.warnings)
    text = run_with_deadline(f"Converting {grammar}", lambda: format_ebnf(loaded_grammar))
    write_file(output, text.removesuffix("\n"))
