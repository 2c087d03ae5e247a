"""`svgarden check`: validates a grammar, runs it on sample seeds, and lists its parameters."""

from functools import partial
from typing import Annotated

from typer import Argument

from ..errors import RenderError
from .messages import GRAMMAR_HELP, print_message, print_warnings

SAMPLE_COUNT = 12  # enough seeds to find the errors that occur only at run time


def check(grammar: Annotated[str, Argument(help=GRAMMAR_HELP)]) -> None:
    """Report a grammar's errors, warnings and parameters, and how it fits a photo."""
    from ..design.deadlines import ANALYSE_OPERATION, DRAW_OPERATION
    from ..design.loading import load_grammar
    from ..design.style import Style, list_parameters
    from ..fitting.shapes.adapter import get_unsupported_reason
    from ..jobs.deadline import run_with_deadline

    loaded_grammar = load_grammar(grammar)
    style = Style.create(loaded_grammar)
    picture_warnings: list[str] = []
    for seed in range(SAMPLE_COUNT):
        try:
            design = run_with_deadline(DRAW_OPERATION, partial(style.generate_design, str(seed)))
        except RenderError as error:
            picture_warnings.insert(0, str(error))
        else:
            picture_warnings += design.picture.notes
    for warning in loaded_grammar.warnings:
        print_message(f"Warning: {warning}")
    print_warnings("Warning", picture_warnings)
    source, rule_count = loaded_grammar.source, len(loaded_grammar.costs)
    print(f"{source.file.name}: {source.notation}, {rule_count} rules from '{loaded_grammar.start}'.")
    if reason := run_with_deadline(ANALYSE_OPERATION, lambda: get_unsupported_reason(style.mapper)):
        print(f"Photos are fitted by the genetic algorithm, the slow path. {reason}")
    else:
        print("Photos are fitted by the compiled search, the fast path.")
    for parameter in list_parameters(loaded_grammar).values():
        default = f", by default {parameter.default}" if parameter.default else ""
        print(f"  --set {parameter.name}: {parameter.describe_expected()}{default}")
