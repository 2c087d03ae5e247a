"""`svgarden generate`: reads the options, and plans the output paths of a batch of designs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..design.files import check_output_path, get_grammar_paths
from ..design.formats import (
    PNG_FORMAT,
    SVG_FORMAT,
    describe_extensions,
    get_path_format,
    validate_output_side,
)
from ..errors import InputError
from .messages import GRAMMAR_HELP, parse_assignments, print_message, print_warnings

NUMBER_PLACEHOLDER = "{n}"  # in an output path, for each design's number


def generate(
    grammar: Annotated[str | None, Argument(help=GRAMMAR_HELP)] = None,
    seed: Annotated[str | None, Option(help="Any text. The same seed gives the same design.")] = None,
    codons: Annotated[str | None, Option(help="In place of a seed, such as 92,45,2.")] = None,
    export_path: Annotated[Path | None, Option("--from", help="An exported SVG to regenerate.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter.")
    ] = None,
    count: Annotated[
        int, Option(min=1, help="Numbered files. A PNG is one contact sheet, unless its name has {n}.")
    ] = 1,
    output: Annotated[Path | None, Option("-o", "--output", help=f"{describe_extensions()}.")] = None,
    width: Annotated[int | None, Option(min=1, help="Of the output, in pixels.")] = None,
    start: Annotated[str, Option(help="The rule to start from.")] = "",
    raw: Annotated[bool, Option("--raw", help="Print the derived text untouched.")] = False,
    plain: Annotated[bool, Option("--plain", help="Leave out the metadata that --from needs.")] = False,
) -> None:
    """Generate designs from a grammar."""
    from ..design.batch import generate_seed, list_batch_inputs
    from ..design.deadlines import create_style
    from ..design.loading import load_export, load_grammar
    from ..mapping.codons import parse_codons
    from .generate_batch import write_derived_texts, write_designs

    export_format = None if raw else get_path_format(output)
    validate_output_side("--width", width)
    chromosome = None if codons is None else parse_codons(codons)
    if export_path:
        if seed is not None or codons is not None:
            raise InputError("--from has its own codons. Give it without --seed or --codons.")
        style, chromosome = load_export(export_path, grammar, start, parse_assignments(assignments))
    elif grammar:
        loaded_grammar = load_grammar(grammar, start)
        print_warnings("Warning", loaded_grammar.warnings)
        style = create_style(loaded_grammar, parse_assignments(assignments))
    else:
        raise InputError("Name a grammar, such as geometric, or give --from an exported SVG.")
    if seed is None and chromosome is None:
        seed = generate_seed()
        print_message(f"Seed: {seed}")
    batch_inputs = list_batch_inputs(seed, chromosome, count)

    is_contact_sheet = export_format is PNG_FORMAT and count > 1 and NUMBER_PLACEHOLDER not in str(output)
    output_paths = [output] if raw or is_contact_sheet else _list_output_paths(output, count)
    input_paths = get_grammar_paths(grammar) if output else []
    if export_path and export_format is not SVG_FORMAT:  # only an export may replace the export
        input_paths.append(export_path)
    for path in output_paths:
        check_output_path(path, input_paths)

    if export_format is None:
        write_derived_texts(style, batch_inputs, output)
        return
    write_designs(style, batch_inputs, output_paths, export_format, width, plain)
    if is_contact_sheet:
        print_message(
            f"{output} is a contact sheet. For a file of each design, put {NUMBER_PLACEHOLDER} in the name."
        )


def _list_output_paths(output: Path | None, count: int) -> list[Path | None]:
    """Return a path for each of `count` designs, with a zero-padded number. None is standard output."""
    numbers = [str(number).zfill(len(str(count))) for number in range(1, count + 1)]
    if NUMBER_PLACEHOLDER in str(output):
        return [Path(str(output).replace(NUMBER_PLACEHOLDER, number)) for number in numbers]
    if output and count > 1:
        return [output.with_stem(f"{output.stem}-{number}") for number in numbers]
    return [output] * count
